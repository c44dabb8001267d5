//! Claims that hold across all worktrees of a repository, for as long as their process lives.

use std::fs::{File, TryLockError};
use std::path::PathBuf;

use crate::error::At;
use crate::{Repository, Result};

/// A claim, which ends when it is dropped.
#[derive(Debug)]
pub struct Claim {
    path: PathBuf,
    _lock: File,
}

impl Repository {
    /// Claims `name`, unless somebody else has.
    pub fn claim(&self, name: &str) -> Result<Option<Claim>> {
        let path = self.common_dir.join(format!("omh-claim-{name}"));
        let file = File::options().create(true).append(true).open(&path).at(&path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Claim { path, _lock: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).at(&path),
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        // A file that stays behind claims nothing.
        let _ = std::fs::remove_file(&self.path);
    }
}
