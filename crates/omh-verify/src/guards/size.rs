//! Files that a forge would refuse, and the whole branch with them.

use omh_core::{Finding, Objection, Task};

use crate::Diff;
use crate::pattern::quoted;

/// GitHub's limit. What Git LFS holds is stored as a small pointer.
const LARGEST: usize = 100 << 20;

pub(super) fn large_files(diff: &Diff, _: &Task) -> Vec<Finding> {
    let findings = diff.files.iter().filter_map(|file| {
        let new = file.new.as_ref().filter(|it| it.size > LARGEST)?;
        // A file that only moves is in the history already.
        let mut olds = diff.files.iter().flat_map(|it| &it.old);
        let message = format!(
            "{} has {} MiB, and forges refuse a file of more than {} MiB. Remove it, have git \
             ignore it, or keep it in Git LFS.",
            quoted(&file.path),
            new.size.div_ceil(1 << 20),
            LARGEST >> 20
        );
        (!olds.any(|old| old.entry.object == new.entry.object))
            .then(|| Finding::new(Objection::LargeFile, &file.path, message).at(&file.path, None))
    });
    findings.collect()
}
