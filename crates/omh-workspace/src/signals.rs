//! Waiting, in a way that a person can stop or pause.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::time::sleep;

use crate::checkout::Checkout;
use crate::lock::Signal;

const POLL: Duration = Duration::from_millis(100);

/// What a person wants of the run in a checkout.
#[derive(Clone)]
pub struct Signals {
    /// Where other terminals leave their word.
    pub checkout: Checkout,
    /// Whether this process itself was told to stop.
    pub interrupt: Arc<AtomicBool>,
}

impl Signals {
    /// The current wish.
    pub fn wish(&self) -> Signal {
        if self.interrupt.load(Ordering::Relaxed) { Signal::Stop } else { self.checkout.signal() }
    }

    /// Does `work`, unless a person stops the run first.
    pub async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let stopped = async {
            while self.wish() != Signal::Stop {
                sleep(POLL).await;
            }
        };
        tokio::select! { biased; () = stopped => None, done = work => Some(done) }
    }

    /// Waits for `length`, and for as long as the run is paused. False if it is stopped.
    pub async fn rest(&self, length: Duration) -> bool {
        let waited = async {
            sleep(length).await;
            while self.wish() == Signal::Pause {
                sleep(POLL).await;
            }
        };
        self.unless_stopped(waited).await.is_some()
    }
}
