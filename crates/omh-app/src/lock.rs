//! One run at a time. The system frees the lock when its holder dies, so none is ever stale.

use std::fs::{self, File, TryLockError};
use std::time::Duration;

use jiff::Timestamp;

use crate::disk::{remove, write_state};
use crate::error::{Error, Result, at};
use crate::site::Site;

/// `omh status` holds the lock for an instant to test it, which must not turn a run away.
const TRIES: u32 = 10;

pub(crate) struct Lock {
    _held: [File; 2],
}

impl Site {
    pub(crate) async fn lock(&self) -> Result<Lock> {
        let (path, top) = (self.state.join("lock"), self.repo.top());
        let own = fs::create_dir_all(&self.state)
            .and_then(|()| File::create(&path))
            .map_err(at(&path))?;
        // The checkout itself is locked too, against a run with another OMH_HOME.
        let checkout = File::open(top).map_err(at(top))?;
        for _ in 0..TRIES {
            match own.try_lock() {
                Ok(()) if !matches!(checkout.try_lock(), Err(TryLockError::WouldBlock)) => {
                    remove(&self.signal_file())?;
                    let holder =
                        format!("process {}, since {:.0}", std::process::id(), Timestamp::now());
                    write_state(&self.state.join("holder"), &holder)?;
                    return Ok(Lock { _held: [own, checkout] });
                }
                Ok(()) => own.unlock().map_err(at(&path))?,
                Err(TryLockError::WouldBlock) => {}
                Err(TryLockError::Error(error)) => return Err(at(&path)(error).into()),
            }
            tokio::time::sleep(Duration::from_millis(30)).await;
        }
        let holder =
            fs::read_to_string(self.state.join("holder")).ok().filter(|_| self.is_locked());
        Err(Error::usage(
            format!(
                "Another omh is already running in this project ({}).",
                holder.as_deref().unwrap_or("with another OMH_HOME")
            ),
            "`omh status` shows what it is doing, and `omh stop` ends it.",
        ))
    }

    pub(crate) fn is_locked(&self) -> bool {
        let file = File::open(self.state.join("lock"));
        file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}
