//! One landing at a time in a checkout, counting one whose process has died.

use std::fs::{self, File, TryLockError};
use std::time::{Duration, Instant};

use crate::error::At;
use crate::{Repository, Result, disk};

const PATIENCE: Duration = Duration::from_secs(60);

/// The right to land. The system holds it for as long as any process has the file open.
pub(super) struct Turn(pub(super) File);

impl Turn {
    /// Waits for an earlier landing to end. `None` if it does not.
    pub(super) async fn take(repository: &Repository) -> Result<Option<Self>> {
        let path = repository.git_dir.join("omh-landing");
        let file = File::options().create(true).append(true).read(true).open(&path).at(&path)?;
        let start = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => return clear_leftovers(repository).map(|()| Some(Self(file))),
                Err(TryLockError::Error(error)) => return Err(error).at(path),
                Err(TryLockError::WouldBlock) if start.elapsed() > PATIENCE => return Ok(None),
                Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(5)).await,
            }
        }
    }
}

/// Removes the locks of a landing that died with all its children, as in a power cut. Its lock on
/// the index reads `omh COMMIT REF`, so the locks of the user's own git are never taken for these.
fn clear_leftovers(repository: &Repository) -> Result<()> {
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
