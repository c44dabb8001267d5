//! Everything that comes before a run's first model call.

use std::sync::Arc;

use jiff::Timestamp;
use omh_agents::Agent;
use omh_core::text::one_line;
use omh_core::{Goal, GoalMode, JudgePolicy, Manifest, Period, Sha};
use omh_engine::{Checkpoints, Engine, Position, RunReport, Stage, new_id};
use omh_memory::MemoryStore;
use omh_process::{Confinement, Launcher};
use omh_project::{Ledger, SetUp};

use crate::App;
use crate::agents::Company;
use crate::banner::Banner;
use crate::error::{Error, Result};
use crate::gated::{gated_goal, is_gated};
use crate::lock::Lock;
use crate::modes::{continues_evolution, goes_on};
use crate::settings::Settings;
use crate::site::Site;
use crate::typed::typed_text;
use crate::watch::Feed;
use crate::workplace::{Hand, Workplace};

/// What `omh run` is told.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// The goal. With none, the open goal or the queue is worked on.
    pub goal: Option<String>,
    /// Commands that must pass before the goal counts as complete.
    pub checks: Vec<String>,
    /// The branch to put everything on, leaving the checkout alone.
    pub branch: Option<String>,
    /// Settings for this run, above the environment's and the manifest's.
    pub settings: Manifest,
    /// An agent of the caller's own, which then plays every role.
    pub agent: Option<Arc<dyn Agent>>,
    /// How the goal is pursued. An open goal keeps its mode, unless this names another.
    pub mode: GoalMode,
    /// The one step of the gated workflow to take.
    pub stage: Option<Stage>,
    /// Whether to wait, and not end, when there is nothing to do. It needs a cost or time budget.
    pub forever: bool,
    /// Whether the executor works in the checkout itself, and on whatever it reaches from there.
    pub in_place: bool,
    /// Whether the executor is a person's own agent.
    pub(crate) interactive: bool,
}

/// A run that is ready to go. No other can start while it exists.
pub struct Launch {
    /// What it is about to do.
    pub banner: Banner,
    pub(crate) engine: Engine,
    pub(crate) place: Arc<Workplace>,
    goal: Option<Goal>,
    pub(crate) _lock: Lock,
    /// State that lasts only as long as the run.
    pub(crate) scratch: Option<tempfile::TempDir>,
}

impl Launch {
    /// The engine, whose retriever, router, memory or clock can be replaced before it runs.
    pub fn engine_mut(&mut self) -> &mut Engine {
        &mut self.engine
    }

    /// Works until the goal is proven or the loop must yield.
    pub async fn run(self) -> Result<RunReport> {
        self.engine.run(self.goal).await.map_err(Error::refusal)
    }
}

impl App {
    /// Checks the settings, the agents and the repository, and sets the project up if it is not.
    pub async fn start(&self, options: RunOptions) -> Result<Launch> {
        let feed = Feed::default();
        feed.tap(self).prepare(options, &feed).await
    }

    async fn prepare(&self, mut options: RunOptions, feed: &Feed) -> Result<Launch> {
        self.only_for_people("run")?;
        let mut text = options.goal.as_deref().map(|it| typed_text("The goal", it)).transpose()?;
        let checks = options
            .checks
            .iter()
            .map(|it| typed_text("The check", it))
            .collect::<Result<Vec<_>>>()?;
        self.set_up_for(&mut options).await?;
        if let Some(branch) = &options.branch {
            omh_git::check_branch_name(branch).map_err(Error::refusal)?;
        }
        let (mut lock, mut found) = (None, self.find_site().await?);
        if let Some(site) = &mut found {
            lock = Some(site.lock().await?);
            site.manifest()?;
            let open = site.ledger_so_far()?.goal;
            self.choose_branch(site, open.as_ref(), &mut text, &mut options).await?;
            *site = site.desk_for(options.branch.as_deref()).await?;
        }
        let settings = self.settings(&options.settings, found.as_ref())?;
        options.check(&settings.merged)?;
        let launcher = self.sandbox(&settings)?;
        launcher.require()?;
        let time = settings.budget().time;
        let company = match options.agent.take() {
            Some(agent) => Company::of_one(agent),
            None => self.company(&settings, &launcher).map_err(Error::refusal)?,
        };
        // Getting a task may need no agent at all, and a call that fails says why.
        let presences = if options.interactive {
            Vec::new()
        } else {
            within(time, company.preflight()).await?.map_err(Error::refusal)?
        };

        let mut site = self.adopt_or_create(found).await?;
        let lock = match lock {
            Some(lock) => lock,
            None => {
                let lock = site.lock().await?;
                site = site.desk_for(options.branch.as_deref()).await?;
                lock
            }
        };
        for note in site.repo.preflight().await.map_err(Error::refusal)? {
            self.notice(note);
        }
        let (ledger, position) = (site.ledger_so_far()?, Position::read(&site.state)?);
        let (branch, hand) =
            (site.target(options.branch.clone()).await?, self.hand(&site, &position, &options)?);
        if continues_evolution(&position, &ledger, text.as_deref(), options.mode) {
            (text, options.mode) = (None, GoalMode::Plain);
        }
        let unshipped = gated_goal(&ledger).filter(|_| is_gated(&branch)).cloned();
        let open = position.goal_on(&branch, ledger.goal.or(unshipped));
        let goal = self.goal(open.as_ref(), text, &checks, options.mode)?;
        // A first set-up can take long enough to be killed in.
        if let Some(goal) = goal.clone().filter(|_| !site.project.is_set_up()) {
            Position::give_goal(&site.state, &branch, goal)?;
        }
        let place = self.workplace(site, branch, settings.merged.clone(), launcher).await?;
        let ready = self.make_ready(place, &company, &settings, &options.settings);
        let mut place = within(time, ready).await??;
        place.hand = hand;
        let place = Arc::new(place);

        let mut engine = self.engine(&place, company.billed_cast(&presences), &settings)?;
        engine.permits = Arc::new(self.requests(&place.site, &options.settings).await?);
        if options.forever {
            engine.budget = settings.endless_budget();
        }
        (engine.policy.closing_checks, engine.policy.forever) = (checks, options.forever);
        if hand == Some(Hand::Executor) {
            self.work_in_place(&mut engine, &place);
        }
        if !options.interactive
            && goal.as_ref().or(open.as_ref()).is_some_and(|it| it.mode == GoalMode::Gated)
        {
            engine.gated = Some(place.gated(options.stage).await?);
        }
        let banner =
            Banner::of(&engine, &place, goal.clone().or(open), &company.cast, &presences).await?;
        feed.open(&place.site.state, &banner);
        Ok(Launch { banner, engine, place, goal, _lock: lock, scratch: None })
    }

    /// Takes in what happened since the last run, or sets the project up if there was none.
    async fn make_ready(
        &self,
        mut place: Workplace,
        company: &Company,
        settings: &Settings,
        flags: &Manifest,
    ) -> Result<Workplace> {
        let was_set_up = place.site.project.is_set_up();
        if was_set_up {
            // Notes that this omh cannot read must stop it before it commits or pushes anything.
            place.memory.consolidated()?;
            place.reconcile().await?;
        }
        self.set_up(&Arc::new(place.clone()), SetUp::default(), Some(company), settings).await?;
        if !was_set_up {
            // The set-up has just chosen the checks.
            let merged = self.settings(flags, Some(&place.site))?.merged;
            place = self.workplace(place.site, place.branch, merged, place.launcher).await?;
        }
        place.site.trim().await?;
        Ok(place)
    }

    fn work_in_place(&self, engine: &mut Engine, place: &Workplace) {
        (engine.policy.in_place, engine.policy.judge) = (true, JudgePolicy::Always);
        if place.launcher.confinement() == Confinement::Landlock {
            self.notice(
                "Under Landlock the executor cannot add or remove a file directly in the \
                 checkout's top folder. Installing bubblewrap lifts that.",
            );
        }
    }

    /// The goal to record: a new one for new words, the open one with further checks, or none.
    fn goal(
        &self,
        open: Option<&Goal>,
        text: Option<String>,
        checks: &[String],
        mode: GoalMode,
    ) -> Result<Option<Goal>> {
        let mut goal = match (open, text) {
            (Some(open), text) if goes_on(open, text.as_deref()) => open.clone(),
            (_, Some(text)) => {
                open.iter().for_each(|it| {
                    self.notice(format!(
                        "The new goal replaces the open one: {}",
                        one_line(&it.text)
                    ))
                });
                Goal::new(new_id('G', Timestamp::now()), text)
            }
            _ if mode == GoalMode::Plain => return Ok(None),
            _ => {
                return Err(Error::usage(
                    "No goal is open.",
                    "Give one, in quotes, after the command.",
                ));
            }
        };
        if mode != GoalMode::Plain {
            goal.mode = mode;
        }
        if !checks.is_empty() {
            goal.checks = checks.to_vec();
        }
        Ok(Some(goal).filter(|it| Some(it) != open))
    }
}

/// Holds a step that comes before the run to the run's `time` budget.
async fn within<T>(time: Period, step: impl Future<Output = T>) -> Result<T> {
    /// A short budget is for the work, and must not keep a run from starting.
    const LEAST: std::time::Duration = std::time::Duration::from_secs(15);
    tokio::time::timeout(LEAST.max(time.into()), step).await.map_err(|_| {
        let cause = format!("The run did not start within its budget of {time}.");
        Error::failure(cause, "`omh doctor` shows what is slow: an agent, a hook or the set-up.")
    })
}

impl Site {
    /// The ledger, which is empty before the set-up.
    fn ledger_so_far(&self) -> Result<Ledger> {
        Ok(if self.project.is_set_up() { self.project.ledger()? } else { Ledger::default() })
    }

    /// The site whose `.omh` is that of `branch`, or else of the branch that is checked out.
    async fn desk_for(&self, branch: Option<&str>) -> Result<Self> {
        match branch {
            Some(branch) if self.repo.branch().await?.as_deref() != Some(branch) => {
                self.open_desk(branch).await
            }
            _ => self.current_branch().await.map_err(Error::refusal).map(|_| self.clone()),
        }
    }

    /// The branch to commit to. A named one that does not exist starts where the checkout is.
    async fn target(&self, named: Option<String>) -> Result<String> {
        let Some(branch) = named else {
            return self.current_branch().await.map_err(Error::refusal);
        };
        if self.repo.tip(&branch).await?.is_none() {
            let head: Option<Sha> = self.repo.head().await?;
            if let Some(head) = head {
                self.repo.create_branch(&branch, &head).await.map_err(Error::refusal)?;
                self.note_tip(&head)?;
            }
        }
        Ok(branch)
    }
}
