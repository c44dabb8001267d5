//! Attempts that are made away from their job: what is sent, what comes back, and who takes them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use jiff::Timestamp;
use omh_core::{AttemptInput, Event, Fault, Id, Outcome, Returned, Task, Usage};
use omh_workspace::{Remote, RemoteGate, Signal, Workspace};
use serde::{Deserialize, Serialize};

use crate::halt::Ending;
use crate::{Budget, Controls};

/// An attempt for another slot or another machine to make.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AttemptOrder {
    /// Its name, which a run that was killed gives it again.
    pub id: String,
    /// The round.
    pub round: Id,
    /// The round's task.
    pub task: Task,
    /// The commits and the packet.
    pub input: AttemptInput,
    /// What it may consume.
    pub budget: Budget,
    /// The try that it belongs to, from 0, which chooses among several agents.
    pub(crate) try_index: usize,
}

/// What has become of an [`AttemptOrder`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Served {
    /// The work and its cost.
    pub returned: Returned,
    /// What the executor was refused.
    pub(crate) refusals: Vec<Event>,
    /// Why no other try at it would fare better for now.
    pub(crate) ending: Option<Ending>,
}

impl Served {
    /// Why the attempt could not be made where it was.
    pub fn fault(&self) -> Option<Fault> {
        let ending = self.ending.as_ref().filter(|it| it.outcome == Outcome::Blocked)?;
        Some(Fault::new(&ending.reason, &ending.next))
    }

    /// Has the run end for `fault`. With none, an attempt that could not be made is sent again.
    pub fn set_fault(&mut self, fault: Option<Fault>) {
        let other = self.ending.take().filter(|it| it.outcome != Outcome::Blocked);
        let blocked = |it: Fault| Ending {
            is_outage: true,
            ..Ending::new(Outcome::Blocked, it.cause, it.cure)
        };
        self.ending = fault.map(blocked).or(other);
    }

    /// Whether it has used up the budget that it was given.
    pub fn is_out_of_budget(&self) -> bool {
        self.ending.as_ref().is_some_and(|it| it.outcome == Outcome::BudgetExhausted)
    }

    /// Says in which worker's hands it was.
    pub fn by(&mut self, worker: &str) {
        self.returned.agent += &format!(" on {worker}");
        self.ending.iter_mut().for_each(|it| it.reason = format!("On {worker}: {}", it.reason));
    }
}

/// How far an attempt has come. It holds none of the agent's words.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AttemptProgress {
    /// The agent and its model, once it is called.
    pub agent: Option<(String, String)>,
    /// What it has consumed.
    pub usage: Usage,
    /// Until when it waits for an agent that is rate-limited or down.
    pub waits_until: Option<Timestamp>,
}

/// What is shared by whoever makes an attempt and whoever waits for it.
#[derive(Default)]
pub struct AttemptHandle {
    progress: Mutex<AttemptProgress>,
    is_cancelled: AtomicBool,
}

impl AttemptHandle {
    /// How far the attempt has come.
    pub fn progress(&self) -> MutexGuard<'_, AttemptProgress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Asks for the attempt to come back now, with the files as they are.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    /// Whether that has been asked.
    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }
}

impl Controls for AttemptHandle {
    fn signal(&self) -> Signal {
        if self.is_cancelled() { Signal::Stop } else { Signal::Go }
    }
}

/// Other machines, which make a run's attempts and run its checks.
#[async_trait]
pub trait Workers: RemoteGate {
    /// The most attempts that they have been able to take at once.
    fn capacity(&self) -> usize;

    /// Has one of them make the attempt, or waits for the one that has an order of that id. After an
    /// error the attempt may still be out.
    async fn attempt(&self, order: &AttemptOrder, handle: &AttemptHandle) -> Result<Served, Fault>;

    /// Lets go of the order `id`, whose result is in the journal.
    fn release(&self, id: &str);

    /// Ends the jobs that a killed run has left with them. Their work stays for the next run.
    async fn call_back(&self) -> Result<(), Fault>;

    /// Keeps in touch with them for as long as it is awaited. It never ends.
    async fn attend(&self);

    /// Calls off what is left, as the run ends.
    async fn close(&self);
}

/// The way to a run's workers.
#[async_trait]
pub trait WorkerServer: Send + Sync {
    /// Where it is, for a person to read.
    fn address(&self) -> &str;

    /// The workers for the work in `workspace`, whose code travels through `remote`.
    async fn workers(
        &self,
        workspace: &Workspace,
        remote: Remote,
    ) -> Result<Arc<dyn Workers>, Fault>;
}
