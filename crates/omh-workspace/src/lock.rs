//! One run at a time, and the signals to it.
//!
//! The system frees the lock when its holder dies, so none is ever stale.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;

use crate::checkout::Checkout;
use crate::disk::{entries, remove, write_state};
use crate::error::{Error, Result, at};

/// `omh status` holds the lock for an instant to test it, which must not turn a run away.
const TRIES: u32 = 10;

/// How long `stop` waits for the run, which may be in the middle of landing a commit.
const STOP_PATIENCE: Duration = Duration::from_secs(60);

/// What a person wants of a running loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// Work.
    Go,
    /// Hold everything.
    Pause,
    /// End the run.
    Stop,
}

/// The right to run in a checkout.
pub struct Lock {
    _held: [File; 2],
}

impl Checkout {
    /// Takes the right to run here, or says who has it.
    pub async fn lock(&self) -> Result<Lock> {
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

    /// Whether a run is in progress.
    pub fn is_locked(&self) -> bool {
        let file = File::open(self.state.join("lock"));
        file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// The files of the messages that no run has taken in, oldest first.
    pub fn inbox(&self) -> Vec<PathBuf> {
        let mut files = entries(&self.state.join("inbox"));
        files.retain(|it| it.extension().is_some_and(|it| it == "txt"));
        files
    }

    fn signal_file(&self) -> PathBuf {
        self.state.join("signal")
    }

    /// Tells the running loop `word`: `stop`, `pause` or anything else to go on.
    pub fn send(&self, word: &str) -> Result<()> {
        Ok(write_state(&self.signal_file(), word)?)
    }

    /// What it was last told.
    pub fn signal(&self) -> Signal {
        match fs::read_to_string(self.signal_file()).as_deref() {
            Ok("stop") => Signal::Stop,
            Ok("pause") => Signal::Pause,
            _ => Signal::Go,
        }
    }

    /// Ends the running loop and waits for it. False if none was running.
    pub async fn stop_run(&self) -> Result<bool> {
        if !self.is_locked() {
            return Ok(false);
        }
        self.send("stop")?;
        let ended = async {
            while self.is_locked() && self.signal() == Signal::Stop {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        };
        tokio::time::timeout(STOP_PATIENCE, ended).await.map_err(|_| {
            Error::failure(
                "The run was told to stop, and has not yet.",
                "See `omh status`; killing it loses nothing.",
            )
        })?;
        Ok(true)
    }
}
