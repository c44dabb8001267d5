//! Step 1: the candidate changes something, only what the task owns, and nothing of omh's.

use omh_core::globs::Declared;
use omh_core::{Finding, Objection, Task};

use crate::globs::Globs;
use crate::pattern::{listed, quoted, re};
use crate::{Diff, FileChange};

pub(super) fn empty_diff(diff: &Diff, _: &Task) -> Vec<Finding> {
    let message = "No file was changed; files that git ignores do not count. Make the change, or \
                   reply `already-done` if none is needed.";
    Vec::from_iter(diff.files.is_empty().then(|| Finding::new(Objection::EmptyDiff, ".", message)))
}

pub(super) fn ownership(diff: &Diff, task: &Task) -> Vec<Finding> {
    let (owned, declared) = (Globs::new(&task.owns), Declared::new(&task.changes_tests));
    let object = |file: &FileChange| {
        let (path, name) = (&file.path, quoted(&file.path));
        if re!(r"(?i)^\.omh(/|$)").is_match(path) {
            let message = format!("{name} is omh's own file. Undo your change to it.");
            Some(Finding::new(Objection::HarnessFile, path, message))
        } else if changes_managed_block(file) {
            let message = format!(
                "The block between `omh:begin` and `omh:end` in {name} is omh's. Put it back as \
                 it was, and write outside it."
            );
            Some(Finding::new(Objection::HarnessFile, path, message))
        } else if owned.is_empty() || owned.covers(path) || declared.touches(path) {
            None
        } else {
            let owns = listed(&task.owns);
            let message =
                format!("{name} is outside what the task owns ({owns}). Undo that change.");
            Some(Finding::new(Objection::Scope, path, message))
        }
    };
    diff.files.iter().filter_map(object).collect()
}

fn changes_managed_block(file: &FileChange) -> bool {
    let block = |text: &str| -> Vec<String> {
        let blocks = re!(r"(?ms)^[ \t]*<!-- omh:begin -->.*?(<!-- omh:end -->|\z)").find_iter(text);
        blocks.flat_map(|block| block.as_str().lines()).map(|line| line.trim().to_owned()).collect()
    };
    re!(r"(?i)^(agents|claude)\.md$").is_match(&file.path)
        && block(file.before()) != block(file.after())
}
