//! The engine's parts, and its ways in.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use omh_attention::{BudgetRouter, ContextRouter, Retriever};
use omh_core::memory::RuleDraft;
use omh_core::{
    Charter, Fact, Fault, Goal, Id, JudgePolicy, Prices, Record, Role, Task, TestPolicy,
};
use omh_memory::MemoryStore;
use omh_project::Project;

use crate::halt::Halt;
use crate::run::Run;
use crate::team::Team;
use crate::{
    Budget, Cast, Checkpoints, Clock, Controls, Gated, Herald, Lane, Observer, Paths, Permits,
    RunReport, Station, SystemClock, Verifier, Workshop,
};

/// How the loop behaves.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Policy {
    /// When the judge is asked.
    pub judge: JudgePolicy,
    /// Who may let a task change existing tests.
    pub tests: TestPolicy,
    /// How long an agent may be silent.
    pub idle_timeout: Duration,
    /// How long one agent call may take.
    pub call_timeout: Duration,
    /// The share of its context at which an executor hands over to a fresh one.
    pub rotate_at: f64,
    /// How many fresh contexts one attempt may take.
    pub max_handoffs: u32,
    /// The tokens of one prompt.
    pub context_budget: usize,
    /// The tokens of it that go to retrieved code.
    pub code_budget: usize,
    /// Commands that must pass before a run with no goal counts as done.
    pub closing_checks: Vec<String>,
    /// How many tasks may be worked on at once. More than one needs [`Engine::stations`].
    pub jobs: usize,
    /// Whether the run waits, and does not end, when there is nothing to do.
    pub forever: bool,
    /// The shell command with which an executor asks the advisor.
    pub ask_command: Option<String>,
    /// Whether the work is done on a live system, so that a change of files need not show it.
    pub in_place: bool,
    /// The shell command that screens agents' commands. It gets the approvals as a JSON argument.
    pub guard_command: Option<String>,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            judge: JudgePolicy::default(),
            tests: TestPolicy::default(),
            idle_timeout: Duration::from_secs(600),
            call_timeout: Duration::from_secs(3600),
            rotate_at: 0.7,
            max_handoffs: 10,
            context_budget: 32_000,
            code_budget: 1500,
            closing_checks: Vec::new(),
            jobs: 1,
            forever: false,
            ask_command: None,
            in_place: false,
            guard_command: None,
        }
    }
}

/// The loop, with everything that it works on. The caller sees to it that only one runs at a time.
#[non_exhaustive]
pub struct Engine {
    /// The limits of a run.
    pub budget: Budget,
    /// How the loop behaves.
    pub policy: Policy,
    /// A person's line to the loop.
    pub controls: Arc<dyn Controls>,
    /// Receives every event.
    pub observer: Observer,
    /// The time of day.
    pub clock: Arc<dyn Clock>,
    /// Finds the code that a role needs. With none, roles find their own.
    pub retriever: Option<Arc<dyn Retriever>>,
    /// Chooses what each role is given.
    pub router: Arc<dyn ContextRouter>,
    /// What the project has learned. By default, nothing is remembered.
    pub memory: Arc<dyn MemoryStore>,
    /// Reaches a person who is away.
    pub herald: Arc<dyn Herald>,
    /// What waits for a person's word on this machine.
    pub permits: Arc<dyn Permits>,
    /// What tokens cost, where an agent does not say.
    pub prices: Prices,
    /// The folders of this machine, which no record is to name.
    pub paths: Paths,
    /// Gives each further job a place to work.
    pub stations: Option<Arc<dyn Fn(Lane) -> Station + Send + Sync>>,
    /// Makes the run follow the gated workflow.
    pub gated: Option<Gated>,
    pub(crate) project: Project,
    pub(crate) cast: Cast,
    pub(crate) station: Station,
    pub(crate) checkpoints: Arc<dyn Checkpoints>,
    pub(crate) state: PathBuf,
}

impl Engine {
    /// An engine that keeps its journal and transcripts in the folder `state`.
    pub fn new(
        project: Project,
        cast: Cast,
        workshop: Arc<dyn Workshop>,
        verifier: Arc<dyn Verifier>,
        checkpoints: Arc<dyn Checkpoints>,
        state: PathBuf,
    ) -> Self {
        Self {
            budget: Budget::default(),
            policy: Policy::default(),
            controls: Arc::new(()),
            observer: Arc::new(|_, _| {}),
            clock: Arc::new(SystemClock),
            retriever: None,
            router: Arc::new(BudgetRouter),
            memory: Arc::new(()),
            project: project.on_branch(checkpoints.branch()),
            cast,
            herald: Arc::new(()),
            permits: Arc::new(()),
            prices: Prices::default(),
            paths: Paths::default(),
            stations: None,
            gated: None,
            station: Station::new(workshop, verifier),
            checkpoints,
            state,
        }
    }

    /// Works on `goal`, or else on the open goal or the queue, until it is done or must yield.
    ///
    /// An error means that the run could not start; whatever goes wrong later is an outcome.
    pub async fn run(&self, goal: Option<Goal>) -> Result<RunReport, Fault> {
        Team::new(self)?.run(goal).await
    }

    /// Has the planner derive a charter, and the first tasks of the goal `goal`, from `about`.
    #[doc(hidden)]
    pub async fn charter(&self, about: &str, goal: &Id) -> Result<(Charter, Vec<Task>), Fault> {
        Run::open(&Team::new(self)?, Lane::MAIN)?
            .charter(about, goal)
            .await
            .map_err(Halt::into_fault)
    }

    /// Has the learner turn a person's `words` into an operating rule, not yet admitted.
    #[doc(hidden)]
    pub async fn draft_rule(&self, words: &str) -> Result<RuleDraft, Fault> {
        Run::open(&Team::new(self)?, Lane::MAIN)?.draft_rule(words).await.map_err(Halt::into_fault)
    }

    /// Makes one small call as `role`. Gives who plays it, and whether a valid reply came.
    #[doc(hidden)]
    pub async fn probe(&self, role: Role) -> (String, Result<(), Fault>) {
        let probe = async {
            Run::open(&Team::new(self)?, Lane::MAIN)?.probe(role).await.map_err(Halt::into_fault)
        };
        (self.cast.describe(role), probe.await)
    }

    pub(crate) fn jobs(&self) -> usize {
        if self.stations.is_some() { self.policy.jobs.max(1) } else { 1 }
    }
}

/// A fresh id of `kind`.
pub fn new_id(kind: char, now: Timestamp) -> Id {
    Id::new(kind, now, fastrand::u64(..))
}

/// Records of `facts`, in order and after `latest`, even if another machine's clock ran ahead.
#[doc(hidden)]
pub fn stamp(facts: Vec<Fact>, latest: Option<Timestamp>, now: Timestamp) -> Vec<Record> {
    let after = |at: Timestamp| at.checked_add(SignedDuration::from_millis(1)).unwrap_or(at);
    let first = latest.map_or(now, |latest| after(latest).max(now));
    let times = std::iter::successors(Some(first), |at| Some(after(*at)));
    facts.into_iter().zip(times).map(|(fact, at)| Record::new(new_id('D', at), at, fact)).collect()
}
