//! What the engine needs from the world beside a workspace, as traits.

use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use omh_core::{Fault, Id, Outcome, Pending};
use omh_workspace::{Signal, Verifier, Workshop};
use serde::Serialize;

/// Where one job's roles work, and what verifies their work.
#[derive(Clone)]
pub struct JobParts {
    pub(crate) workshop: Arc<dyn Workshop>,
    pub(crate) verifier: Arc<dyn Verifier>,
}

impl JobParts {
    /// Parts whose `workshop` no other job uses. Jobs may share a `verifier`.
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

impl Controls for omh_workspace::Signals {
    fn signal(&self) -> Signal {
        self.wish()
    }

    fn drain(&self, hear: &mut dyn FnMut(String) -> Result<(), Fault>) -> Result<(), Fault> {
        for file in &self.checkout.inbox() {
            hear(std::fs::read_to_string(file).map_err(omh_workspace::at(file))?)?;
            omh_workspace::disk::remove(file)?;
        }
        Ok(())
    }
}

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

/// Why a person is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Occasion {
    /// Something waits for their decision.
    Decision,
    /// The run has yielded, with work remaining.
    Yielded,
    /// No work remains.
    Finished,
}

/// What a person is told.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Notification {
    /// Why they are called.
    pub event: Occasion,
    /// The branch.
    pub branch: String,
    /// What happened, in words.
    pub text: String,
    /// What they should do.
    pub next: String,
    /// How the run ended, if it has.
    pub outcome: Option<Outcome>,
    /// What waits for their decision.
    pub pending: Vec<Pending>,
    /// What the run has cost so far.
    pub cost_usd: f64,
}

impl Notification {
    /// That a run on `branch` has ended, unless a person has ended it.
    #[doc(hidden)]
    pub fn of_end(outcome: Outcome, branch: &str, text: &str, next: &str) -> Option<Self> {
        let event = match outcome {
            Outcome::Cancelled => return None,
            Outcome::StepDone => Occasion::Finished,
            _ if outcome.is_done() => Occasion::Finished,
            _ => Occasion::Yielded,
        };
        let (branch, text, next) = (branch.into(), text.into(), next.into());
        Some(Self {
            event,
            branch,
            text,
            next,
            outcome: Some(outcome),
            pending: Vec::new(),
            cost_usd: 0.0,
        })
    }
}

/// Reaches a person who is away. `()` reaches nobody.
#[async_trait]
pub trait Notifier: Send + Sync {
    /// Passes `notification` on. A fault is shown, and changes nothing else.
    async fn notify(&self, notification: &Notification) -> Result<(), Fault>;
}

#[async_trait]
impl Notifier for () {
    async fn notify(&self, _: &Notification) -> Result<(), Fault> {
        Ok(())
    }
}

/// The requests that are in no record, since an answer holds on one machine only. `()` has none.
pub trait Permits: Send + Sync {
    /// Those that are open.
    fn pending(&self) -> Vec<Pending> {
        Vec::new()
    }

    /// The one request for `host`, unless a person has decided it. Their answer reopens `task`.
    fn ask_for_host(&self, host: &str, task: Option<&Id>) -> Result<Option<Pending>, Fault> {
        let _ = (host, task);
        Ok(None)
    }
}

impl Permits for () {}
