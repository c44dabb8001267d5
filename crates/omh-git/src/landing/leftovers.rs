//! What a landing leaves when it dies with all its children, as in a power cut.

use std::fs;

use crate::{Repository, Result, disk};

/// Removes its locks; only the holder of the landing's turn may call this. Its lock on the index
/// reads `omh COMMIT REF`, so the locks of the user's own git are never taken for these.
pub(super) fn clear(repository: &Repository) -> Result<()> {
    disk::sweep_scratch(&repository.work_folder()?);
    let index_lock = repository.git_dir.join("index.lock");
    let text = fs::read_to_string(&index_lock).unwrap_or_default();
    let ["omh", commit, name] = text.split_whitespace().collect::<Vec<_>>()[..] else {
        return Ok(());
    };
    let ref_lock = repository.common_dir.join(format!("{name}.lock"));
    if fs::read_to_string(&ref_lock).is_ok_and(|target| target.trim() == commit) {
        disk::remove(&repository.git_dir.join("HEAD.lock"))?;
        disk::remove(&ref_lock)?;
    }
    disk::remove(&index_lock)
}
