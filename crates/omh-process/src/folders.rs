//! Listing and removing folders.

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub(crate) fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten().map(|it| it.path());
    entries.filter(|it| it.to_str().is_some()).collect()
}

/// Removes a folder that a job has had, whatever modes it has given to those inside.
///
/// # Errors
///
/// The system refuses all the same.
pub fn remove_all(folder: &Path) -> io::Result<()> {
    if std::fs::remove_dir_all(folder).is_ok() || folder.symlink_metadata().is_err() {
        return Ok(());
    }
    let mut closed = vec![folder.to_owned()];
    while let Some(path) = closed.pop() {
        if path.symlink_metadata().is_ok_and(|it| it.is_dir()) {
            std::fs::set_permissions(&path, PermissionsExt::from_mode(0o700))?;
            closed.extend(path.read_dir()?.flatten().map(|it| it.path()));
        }
    }
    std::fs::remove_dir_all(folder)
}
