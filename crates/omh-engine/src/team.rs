//! What the lanes of one run share, and the run from its start to its report.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::future::join_all;
use jiff::Timestamp;
use omh_core::{CheckResult, Fault, Goal, Id, Outcome, Pending, Sha, Task};
use omh_project::Standing;
use tokio::sync::{Semaphore, watch};

use crate::agenda::Tally;
use crate::budget::Meter;
use crate::halt::Ending;
use crate::prompt::Prompts;
use crate::report::Harvest;
use crate::run::Run;
use crate::{Engine, Lane, Position, RunReport, journal, new_id};

/// A value that lanes take turns at. No lane holds it across an `await`.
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
    /// The task in flight in each lane that has one.
    pub(crate) busy: BTreeMap<Lane, Task>,
    /// Whether the leading lane has found the queue fit to be worked on.
    pub(crate) is_open: bool,
    /// The leading lane's goal, until it is recorded.
    pub(crate) goal: Option<Goal>,
    /// What the person has said in each lane.
    pub(crate) said: BTreeMap<Lane, Vec<String>>,
    /// Requests of which the person has not been told yet.
    pub(crate) untold: Vec<Pending>,
    /// The project's checks at the commit that was last asked about.
    pub(crate) baseline: Option<(Sha, Vec<CheckResult>)>,
    /// The latest record and the tasks, as the leading lane last saw them.
    pub(crate) seen: Option<(Option<Timestamp>, Vec<Standing>)>,
    pub(crate) ending: Option<Ending>,
}

pub(crate) struct Team<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) id: Id,
    pub(crate) prompts: Prompts,
    pub(crate) meter: Shared<Meter>,
    pub(crate) tally: Shared<Tally>,
    pub(crate) harvest: Shared<Harvest>,
    pub(crate) board: Shared<Board>,
    /// Held while a lane chooses its next task or lands one, so that the branch holds still.
    pub(crate) turn: Arc<tokio::sync::Mutex<()>>,
    /// One for each round that may be worked on at once.
    pub(crate) seats: Semaphore,
    /// Wakes the lanes that wait for a task.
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
            harvest: Shared::default(),
            board: Shared::default(),
            turn: Arc::default(),
            seats: Semaphore::new(engine.jobs()),
            changed: watch::Sender::new(()),
        })
    }

    pub(crate) async fn run(&self, goal: Option<Goal>) -> Result<RunReport, Fault> {
        self.meter.get().has_flags = true;
        let mut lead = Run::open(self, Lane::MAIN)?;
        lead.start(goal)?;
        let mut others = Vec::new();
        for lane in self.other_lanes()? {
            others.push_mut(Run::open(self, lane)?).start(None)?;
        }
        join_all(std::iter::once(&mut lead).chain(&mut others).map(Run::work)).await;

        let ending = self.board.get().ending.take().unwrap_or_else(Ending::cancelled);
        for other in &mut others {
            // The leading lane's journal is the one that says how the run ended.
            let _ = other.journal.append(&ending.event());
        }
        Ok(lead.close(ending).await)
    }

    /// One for each further job, and any in which a run with more jobs left a round.
    fn other_lanes(&self) -> Result<Vec<Lane>, Fault> {
        let (engine, mut lanes) = (self.engine, Vec::new());
        lanes.extend((1..engine.jobs()).map(Lane::Job));
        for lane in journal::lanes(&engine.state) {
            if matches!(lane, Lane::Job(number) if number >= engine.jobs())
                && engine.stations.is_some()
                && Position::read_lane(&engine.state, lane)?.round().is_some()
            {
                lanes.push(lane);
            }
        }
        Ok(lanes)
    }

    /// Keeps the board in step with a lane's journal.
    pub(crate) fn note(&self, lane: Lane, position: &Position) {
        let mut board = self.board.get();
        let was_busy = match position.round() {
            Some((_, round)) => board.busy.insert(lane, round.task.clone()),
            None => board.busy.remove(&lane),
        };
        board.said.insert(lane, position.said.clone());
        if lane.leads() {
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
