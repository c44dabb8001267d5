//! Sparing a large folder from being listed again after each of a burst of writes.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use crate::stamps::{settle, settled_folder_stamp, stamp};

/// A change by another process in the midst of an addition goes unseen for no longer than this.
const TRUSTED: Duration = Duration::from_secs(1);

/// The files that this process has added to a folder since it listed it.
#[derive(Debug, Default)]
pub(crate) struct Additions {
    listed: Option<Instant>,
    /// The folder's stamp, while nothing else is known to have changed it.
    folder: Option<u64>,
    files: Vec<PathBuf>,
}

impl Additions {
    /// For a folder that is being listed now, and has this settled stamp.
    pub(crate) fn after_listing(folder: Option<u64>) -> Self {
        Self { listed: Some(Instant::now()), folder, files: Vec::new() }
    }

    /// Has `write` write `file`, and settles its folder.
    pub(crate) fn add<E>(
        &mut self,
        file: &Path,
        write: impl FnOnce() -> Result<(), E>,
    ) -> Result<(), E> {
        let folder = file.parent().unwrap_or(file);
        let look = || settled_folder_stamp(&folder.metadata().ok()?, SystemTime::now());
        let is_all = self.folder.take().is_some_and(|it| look() == Some(it)) && !file.exists();
        write()?;
        settle(folder);
        if is_all {
            self.folder = look();
            self.files.push(file.into());
        }
        Ok(())
    }

    /// The files that were added since the last call, by name. `None` if the `folder` may have
    /// changed in another way, and must be listed.
    pub(crate) fn take(&mut self, folder: &Metadata) -> Option<Vec<(String, Metadata)>> {
        self.listed.filter(|it| it.elapsed() < TRUSTED && self.folder == Some(stamp(folder)))?;
        let describe = |file: PathBuf| {
            Some((file.file_name()?.to_str()?.to_owned(), file.symlink_metadata().ok()?))
        };
        self.files.drain(..).map(describe).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// A folder that holds the file `old`, and has just been listed for a trust that will last.
    fn listed() -> (tempfile::TempDir, Additions) {
        let dir = tempfile::tempdir().unwrap();
        fs::write(dir.path().join("old"), "").unwrap();
        settle(dir.path());
        let mut additions = Additions::after_listing(Some(stamp(&dir.path().metadata().unwrap())));
        additions.listed = Some(Instant::now() + Duration::from_hours(1));
        (dir, additions)
    }

    fn add(additions: &mut Additions, file: PathBuf) {
        additions.add(&file, || fs::write(&file, "text")).unwrap();
    }

    fn take(additions: &mut Additions, dir: &Path) -> Option<Vec<String>> {
        let files = additions.take(&dir.metadata().unwrap())?;
        Some(files.into_iter().map(|(name, _)| name).collect())
    }

    #[test]
    fn additions_are_told_once_and_only_while_the_listing_is_recent() {
        let (dir, mut additions) = listed();
        ["a", "b"].iter().for_each(|it| add(&mut additions, dir.path().join(it)));
        assert_eq!(take(&mut additions, dir.path()).unwrap(), ["a", "b"]);
        assert!(take(&mut additions, dir.path()).unwrap().is_empty());
        additions.listed = Instant::now().checked_sub(TRUSTED);
        assert_eq!(take(&mut additions, dir.path()), None);
    }

    #[test]
    fn any_other_change_calls_for_a_listing() {
        for steps in [["theirs", "ours"], ["ours", "theirs"], ["old", "ours"], ["fails", "ours"]] {
            let (dir, mut additions) = listed();
            for step in steps {
                let file = dir.path().join(step);
                match step {
                    "theirs" => fs::write(file, "").unwrap(),
                    "fails" => assert_eq!(additions.add(&file, || Err(7)), Err(7)),
                    _ => add(&mut additions, file),
                }
            }
            assert_eq!(take(&mut additions, dir.path()), None, "{steps:?}");
        }
    }
}
