//! Text that git stores and checks out as it is, so that omh can do either without starting git.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use omh_core::Entry;

use crate::attributes::{ON_CHECKOUT, ON_STORING};
use crate::config::Config;
use crate::wire::{Delta, Placement};
use crate::{Repository, Result, disk};

/// Past these, starting git costs little beside the work.
const MOST_FILES: usize = 32;
const MOST_BYTES: u64 = 256 << 10;

const PROGRAM: u32 = 0o100755;

/// Whether git would find no line ending and no `ident` to change in `text`.
pub(crate) fn is_plain(text: &[u8]) -> bool {
    let is_usual = |it: char| !it.is_control() || matches!(it, '\n' | '\t');
    str::from_utf8(text).is_ok_and(|it| it.chars().all(is_usual) && !it.contains("$Id"))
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
            let text = std::fs::read(tree.join(path)).ok().filter(|it| is_plain(it))?;
            Some((if meta.mode() & 0o100 == 0 { Entry::FILE } else { PROGRAM }, text))
        };
        if paths.len() > MOST_FILES
            || !trusts_the_disk(config)
            || self.may_say(config, tree, paths.iter().map(AsRef::as_ref), ON_STORING)
        {
            return Ok(None);
        }
        let Some(files) = paths.iter().map(read).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        let objects = self.store(files.iter().map(|(_, text)| text).collect()).await?;
        let entries = files.iter().zip(objects).map(|(&(mode, _), object)| Entry { mode, object });
        Ok(Some(paths.iter().cloned().zip(entries.map(Some)).collect()))
    }

    /// What git would write to `tree` for each of `deltas`, if all leave plain text in a file.
    /// None of them may change an attribute.
    pub(crate) async fn read_plain(
        &self,
        config: &Config,
        tree: &Path,
        deltas: &[Delta],
    ) -> Result<Option<Vec<Vec<u8>>>> {
        let is_file = |it: &Entry| matches!(it.mode, Entry::FILE | PROGRAM);
        let object = |Delta { old, new, .. }: &Delta| {
            Some(new.as_ref().filter(|_| old.iter().chain(new).all(is_file))?.object.clone())
        };
        if deltas.len() > MOST_FILES
            || !trusts_the_disk(config)
            || config.is_on("core.autocrlf")
            || config.get("core.eol").is_some()
            || self.may_say(config, tree, deltas.iter().map(|it| &*it.path), ON_CHECKOUT)
        {
            return Ok(None);
        }
        let Some(objects) = deltas.iter().map(object).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        self.with_store(|store| {
            let mut texts = Vec::new();
            for object in &objects {
                match store.read_up_to(object, MOST_BYTES)? {
                    Some(text) if is_plain(&text) => texts.push(text),
                    _ => return Ok(None),
                }
            }
            Ok(Some(texts))
        })
        .await
    }
}

/// Whether git takes a file's name, kind and mode from the disk, and none from the index.
pub(crate) fn trusts_the_disk(config: &Config) -> bool {
    let is_unset = |key| !config.settings().iter().any(|it| it.key == key);
    ["core.filemode", "core.symlinks"].into_iter().all(|key| is_unset(key) || config.is_on(key))
        && !config.is_on("core.ignorecase")
        && !config.is_on("core.precomposeunicode")
}
