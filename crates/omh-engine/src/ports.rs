//! What the engine needs from the world beside a workspace, as traits.

use std::sync::Arc;

use jiff::Timestamp;
use omh_core::Fault;
use omh_workspace::{Signal, Verifier, Workshop};

/// Where one lane's roles work, and what verifies their work.
#[derive(Clone)]
pub struct Station {
    pub(crate) workshop: Arc<dyn Workshop>,
    pub(crate) verifier: Arc<dyn Verifier>,
}

impl Station {
    /// A station whose `workshop` no other lane uses. Lanes may share a `verifier`.
    pub fn new(workshop: Arc<dyn Workshop>, verifier: Arc<dyn Verifier>) -> Self {
        Self { workshop, verifier }
    }
}

/// A person's line to a running loop. `()` never says anything.
pub trait Controls: Send + Sync {
    /// The current wish. It is polled several times a second.
    fn signal(&self) -> Signal {
        Signal::Go
    }

    /// Hands each new message to `hear`, and forgets it once that has succeeded.
    fn drain(&self, hear: &mut dyn FnMut(String) -> Result<(), Fault>) -> Result<(), Fault> {
        let _ = hear;
        Ok(())
    }
}

impl Controls for () {}

/// The time of day.
pub trait Clock: Send + Sync {
    /// Now.
    fn now(&self) -> Timestamp;
}

/// The machine's clock.
#[derive(Clone, Copy, Debug, Default)]
#[expect(clippy::exhaustive_structs, reason = "it has no state")]
pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }
}
