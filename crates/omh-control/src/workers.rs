//! The workers in a clone, and the server of its last run.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use omh_engine::{Controls, Position, Signal};
use omh_workspace::disk::{entries, remove, write_state};
use omh_workspace::{Checkout, Error, Result, at};

/// The file with the address that the latest run used, if it used one.
const SERVER: &str = "workers-server";

/// How many workers may share one clone.
const MOST_WORKERS: usize = 256;

/// A worker's own folder, which it holds for as long as it lives.
pub struct WorkerFolder {
    /// Where it is.
    pub path: PathBuf,
    interrupt: Arc<AtomicBool>,
    _lock: File,
}

impl Controls for WorkerFolder {
    fn signal(&self) -> Signal {
        let is_stopped = self.interrupt.load(Ordering::Relaxed) || self.path.join("stop").exists();
        if is_stopped { Signal::Stop } else { Signal::Go }
    }
}

impl WorkerFolder {
    /// The first that no other worker holds. Setting `interrupt` stops the worker.
    pub fn take(checkout: &Checkout, interrupt: Arc<AtomicBool>) -> Result<Self> {
        for number in 0..MOST_WORKERS {
            let path = checkout.state.join(format!("workers/{number}"));
            let lock = fs::create_dir_all(&path).and_then(|()| File::create(path.join("lock")));
            let lock = lock.map_err(at(&path))?;
            if lock.try_lock().is_ok() {
                remove(&path.join("stop"))?;
                return Ok(Self { path, interrupt, _lock: lock });
            }
        }
        Err(Error::usage(
            format!("{MOST_WORKERS} workers run in this clone."),
            "Give one of them more --jobs.",
        ))
    }
}

/// Tells the workers in `checkout` to stop, and says whether there were any.
pub fn stop_workers(checkout: &Checkout) -> Result<bool> {
    let mut folders = entries(&checkout.state.join("workers"));
    folders.retain(|it| File::open(it.join("lock")).is_ok_and(|it| it.try_lock_shared().is_err()));
    folders.iter().try_for_each(|it| write_state(&it.join("stop"), ""))?;
    Ok(!folders.is_empty())
}

/// Keeps the `address` of the server that a run uses.
pub fn note_server(checkout: &Checkout, address: Option<&str>) -> Result<()> {
    let file = checkout.state.join(SERVER);
    Ok(address.map_or_else(|| remove(&file), |it| write_state(&file, it))?)
}

/// That address, if a killed run has left an attempt with its workers.
pub fn server_with_attempts(checkout: &Checkout) -> Option<String> {
    let address = fs::read_to_string(checkout.state.join(SERVER)).ok()?;
    let positions = Position::read_all(&checkout.state).ok()?;
    positions
        .iter()
        .any(Position::has_attempt_out)
        .then_some(address)
        .filter(|_| !checkout.is_locked())
}
