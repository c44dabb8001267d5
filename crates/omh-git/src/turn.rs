//! Taking turns with other processes, and with git children that have outlived a killed omh.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use crate::error::At;
use crate::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(120);

/// A lock that the system holds for as long as any process has its file open.
#[derive(Debug)]
pub struct Turn(File);

impl Turn {
    /// Waits until nobody else has the turn that `path` stands for.
    pub(crate) async fn take(path: &Path) -> Result<Self> {
        let file = File::options().create(true).append(true).read(true).open(path).at(path)?;
        let start = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Self(file)),
                Err(TryLockError::Error(error)) => return Err(error).at(path),
                Err(TryLockError::WouldBlock) if start.elapsed() > PATIENCE => {
                    return Err(Error::Busy(path.into()));
                }
                Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(5)).await,
            }
        }
    }

    /// The file for a child to hold, as one of its standard streams.
    pub(crate) fn share(&self) -> Result<File> {
        self.0.try_clone().at("a lock file")
    }
}
