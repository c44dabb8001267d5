//! Text that git stores as it is, so that omh can store it without starting git.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use omh_core::Entry;

use crate::config::Config;
use crate::wire::Placement;
use crate::{Repository, Result, disk};

/// Past these, starting git costs little beside the work.
const MOST_FILES: usize = 32;
const MOST_BYTES: u64 = 256 << 10;

/// Whether no attribute can change `text`: no filter, line ending, encoding or `ident` applies.
pub(crate) fn is_plain(config: &Config, text: &[u8]) -> bool {
    let is_usual = |it: char| !it.is_control() || matches!(it, '\n' | '\t');
    !config.settings().iter().any(|it| it.key.starts_with("filter."))
        && str::from_utf8(text).is_ok_and(|it| it.chars().all(is_usual) && !it.contains("$Id"))
}

impl Repository {
    /// Stores the files at `paths` in `tree`, if all are plain. Otherwise git must.
    pub(crate) async fn store_plain(
        &self,
        config: &Config,
        tree: &Path,
        paths: &[PathBuf],
    ) -> Result<Option<Vec<Placement>>> {
        let read = |path: &PathBuf| {
            let meta =
                disk::stat(tree, path).filter(|it| it.is_file() && it.len() <= MOST_BYTES)?;
            let text = std::fs::read(tree.join(path)).ok().filter(|it| is_plain(config, it))?;
            Some((if meta.mode() & 0o100 == 0 { Entry::FILE } else { 0o100755 }, text))
        };
        if paths.len() > MOST_FILES || !trusts_the_disk(config) {
            return Ok(None);
        }
        let Some(files) = paths.iter().map(read).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        let objects = self.store(files.iter().map(|(_, text)| text).collect()).await?;
        let entries = files.iter().zip(objects).map(|(&(mode, _), object)| Entry { mode, object });
        Ok(Some(paths.iter().cloned().zip(entries.map(Some)).collect()))
    }
}

/// Whether git takes a file's name, kind and mode from the disk, and none from the index.
fn trusts_the_disk(config: &Config) -> bool {
    let is_unset = |key| !config.settings().iter().any(|it| it.key == key);
    ["core.filemode", "core.symlinks"].into_iter().all(|key| is_unset(key) || config.is_on(key))
        && !config.is_on("core.ignorecase")
        && !config.is_on("core.precomposeunicode")
}
