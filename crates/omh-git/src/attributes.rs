//! Whether an attribute could change a file on its way into git or out. In doubt, one could.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use gix::bstr::ByteSlice;

use crate::Repository;
use crate::config::Config;

pub(crate) const ATTRIBUTES: &str = ".gitattributes";

/// What must stand in an attribute file before git changes plain text that it stores.
pub(crate) const ON_STORING: &[&str] = &["filter", "encoding"];
/// The same for plain text that git checks out.
pub(crate) const ON_CHECKOUT: &[&str] = &["filter", "encoding", "crlf"];

const LARGEST_READ: u64 = 1 << 20;

pub(crate) fn mentions(text: &[u8], words: &[&str]) -> bool {
    words.iter().any(|word| text.contains_str(word))
}

impl Repository {
    /// Whether one of `words` may stand in a file that gives attributes to `paths` in `tree`.
    pub(crate) fn may_say<'a>(
        &self,
        config: &Config,
        tree: &Path,
        paths: impl Iterator<Item = &'a Path>,
        words: &[&str],
    ) -> bool {
        let folders: BTreeSet<_> = paths.flat_map(|it| it.ancestors().skip(1)).collect();
        let installed = self.git.program().ok().and_then(|it| it.ancestors().nth(2));
        let system = installed.into_iter().chain([Path::new("/")]);
        let mut files = (folders.into_iter().map(|it| tree.join(it).join(ATTRIBUTES)))
            .chain([self.common_dir.join("info/attributes"), self.user_folder().join("attributes")])
            .chain(system.map(|it| it.join("etc/gitattributes")));
        let may_say = |file: PathBuf| {
            // An agent could have left a pipe there, or a link to a file that never ends.
            file.symlink_metadata().is_ok_and(|it| {
                !(it.is_file() && it.len() <= LARGEST_READ)
                    || std::fs::read(&file).map_or(true, |text| mentions(&text, words))
            })
        };
        ["core.attributesfile", "attr.tree"].iter().any(|it| config.get(it).is_some())
            || files.any(may_say)
    }
}
