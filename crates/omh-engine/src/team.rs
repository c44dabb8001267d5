//! What the jobs of one run share.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use omh_core::{CheckResult, Fault, Goal, Id, Outcome, Pending, Sha, Task};
use omh_project::Standing;
use tokio::sync::{Semaphore, watch};

use crate::agenda::Tally;
use crate::budget::Meter;
use crate::halt::Ending;
use crate::landings::Landings;
use crate::messages::Messages;
use crate::prompt::Prompts;
use crate::summary::Summary;
use crate::{Engine, JobId, Position, new_id};

/// A value that jobs take turns at. No job holds it across an `await`.
#[derive(Default)]
pub(crate) struct Shared<T>(Mutex<T>);

impl<T> Shared<T> {
    pub(crate) fn get(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Who is doing what.
#[derive(Default)]
pub(crate) struct Board {
    /// The task in flight in each job that has one.
    pub(crate) busy: BTreeMap<JobId, Task>,
    /// Whether the leading job has found the queue fit to be worked on.
    pub(crate) is_open: bool,
    /// The leading job's goal, until it is recorded.
    pub(crate) goal: Option<Goal>,

    /// Requests of which the person has not been told yet.
    pub(crate) untold: Vec<Pending>,
    /// The project's checks at the commit that was last asked about.
    pub(crate) baseline: Option<(Sha, Vec<CheckResult>)>,
    /// The latest record and the tasks, as the leading job last saw them.
    pub(crate) seen: Option<(Option<Timestamp>, Vec<Standing>)>,
    pub(crate) ending: Option<Ending>,
}

pub(crate) struct Team<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) id: Id,
    pub(crate) prompts: Prompts,
    pub(crate) meter: Shared<Meter>,
    pub(crate) tally: Shared<Tally>,
    pub(crate) summary: Shared<Summary>,
    pub(crate) messages: Shared<Messages>,
    pub(crate) board: Shared<Board>,
    pub(crate) landings: Shared<Landings>,
    /// Held while a job chooses its next task or lands one, so that the branch holds still.
    pub(crate) turn: Arc<tokio::sync::Mutex<()>>,
    /// One for each round that may be worked on at once.
    pub(crate) seats: Semaphore,
    /// Wakes the jobs that wait for a task.
    pub(crate) changed: watch::Sender<()>,
}

impl<'a> Team<'a> {
    pub(crate) fn new(engine: &'a Engine) -> Result<Self, Fault> {
        let now = engine.clock.now();
        let mut meter = Meter::start(engine.budget, now);
        if engine.budget.daily {
            meter.carry_over(&engine.project.ledger()?, &Position::read_all(&engine.state)?, now);
        }
        Ok(Self {
            engine,
            id: new_id('N', now),
            prompts: Prompts::load(&engine.project)?,
            meter: Shared(meter.into()),
            tally: Shared::default(),
            summary: Shared::default(),
            messages: Shared(Messages::read(&engine.state)?.into()),
            board: Shared::default(),
            landings: Shared::default(),
            turn: Arc::default(),
            seats: Semaphore::new(1),
            changed: watch::Sender::new(()),
        })
    }

    /// Keeps the board in step with a job's journal.
    pub(crate) fn note(&self, job: JobId, position: &Position) {
        let mut board = self.board.get();
        let was_busy = match position.round() {
            Some((_, round)) => board.busy.insert(job, round.task.clone()),
            None => board.busy.remove(&job),
        };

        if job.leads() {
            board.goal.clone_from(&position.goal);
        }
        if was_busy.is_some() != position.round().is_some() {
            self.changed.send_replace(());
        }
    }

    /// Starts no more rounds. The first reason stands, unless a graver one follows.
    pub(crate) fn end(&self, ending: Ending) {
        let gravity = |it: &Ending| match it.outcome {
            Outcome::Unsafe => 2,
            Outcome::Cancelled => 1,
            _ => 0,
        };
        let mut board = self.board.get();
        if board.ending.as_ref().is_none_or(|first| gravity(first) < gravity(&ending)) {
            board.ending = Some(ending);
        }
        self.changed.send_replace(());
    }

    pub(crate) fn outcome(&self) -> Option<Outcome> {
        self.board.get().ending.as_ref().map(|it| it.outcome)
    }
}
