//! Everything that comes before a run's first model call.

use std::sync::Arc;

use omh_control::{gated, note_server, typed_checks, typed_text};
use omh_core::{GoalMode, JudgePolicy, Period};
use omh_engine::{Engine, Position};
use omh_forge::remote_for_workers;
use omh_memory::MemoryStore;
use omh_process::{Confinement, Launcher};
use omh_status::{Banner, Feed};
use omh_toolchain::package_at;
use omh_workspace::{Checkout, Editor, Error, Result, Workspace, is_gated};

use crate::agents::Agents;
use crate::app::App;
use crate::launch::Launch;
use crate::notify::Notify;
use crate::options::RunOptions;
use crate::settings::MOST_JOBS;
use crate::workers::use_workers;

impl App {
    /// Checks the settings, the agents and the repository, and sets the project up if it is not.
    pub async fn start(&self, options: RunOptions) -> Result<Launch> {
        let feed = Feed::default();
        let app = Self { observer: feed.tap(self.observer.clone()), ..self.clone() };
        // Its future is too large for the stack of a thread that holds several.
        Box::pin(app.prepare(options, &feed)).await
    }

    async fn prepare(mut self, mut options: RunOptions, feed: &Feed) -> Result<Launch> {
        self.only_for_people("run")?;
        let mut text = options.goal.as_deref().map(|it| typed_text("The goal", it)).transpose()?;
        let checks = typed_checks(&options.checks)?;
        if options.stage.is_some() {
            options.mode = GoalMode::Gated;
        }
        if let Some(branch) = &options.branch {
            omh_git::check_branch_name(branch).map_err(Error::refusal)?;
        }
        let (mut lock, found) = (options.lock.clone(), self.find_to_read().await?);
        if let Some(checkout) = &found {
            if lock.is_none() {
                lock = Some(checkout.lock().await?.into());
            }
            self.refuse_unreadable(checkout, &options).await?;
        }
        let mut settings = self.settings(&options.settings, found.as_ref())?;
        options.check(&settings.merged)?;
        let workers = match options.workers.clone() {
            Some(server) => {
                Some((server, remote_for_workers(found.as_ref(), &settings.merged).await?))
            }
            None => None,
        };
        let launcher = self.sandbox(&settings)?;
        launcher.require()?;
        let time = settings.budget().time;
        let given = options.clone();
        let agents = match options.agent.take() {
            Some(agent) => Agents::of_one(agent),
            None => self.agents(&settings, &launcher).map_err(Error::refusal)?,
        };
        // Getting a task may need no agent at all, and a call that fails says why.
        let found_agents = if options.interactive {
            Vec::new()
        } else {
            within(time, agents.preflight()).await?.map_err(Error::refusal)?
        };

        let checkout = self.adopt_or_create(found).await?;
        let lock = match lock {
            Some(lock) => lock,
            None => checkout.lock().await?.into(),
        };
        for note in checkout.repo.preflight().await.map_err(Error::refusal)? {
            self.notice(note);
        }
        text = text.map(|it| self.persons_paths(&checkout).hide_in_text(&it));
        checkout.save().await?;
        let (checkout, branch) =
            self.choose_branch(checkout, &settings, &mut text, &mut options).await?;
        let (ledger, position) =
            (checkout.project.on_branch(&branch).ledger()?, Position::read(&checkout.state)?);
        let editor = omh_control::editor(&checkout, &position, &options.wish())?;
        if omh_control::continues_evolution(&position, &ledger, text.as_deref(), options.mode) {
            (text, options.mode) = (None, GoalMode::Plain);
        }
        let unshipped = ledger.gated_goal().filter(|_| is_gated(&branch)).cloned();
        let open = position.goal_on(&branch, ledger.goal.or(unshipped));
        let here = self.dir.canonicalize().ok().and_then(|it| package_at(checkout.repo.top(), &it));
        let wish = (text, here.clone());
        let goal = omh_control::goal(&checkout, open.as_ref(), wish, &checks, options.mode)?;
        if !checkout.project.is_set_up() {
            // A first set-up can take long enough to be killed in.
            goal.iter()
                .try_for_each(|it| Position::give_goal(&checkout.state, &branch, it.clone()))?;
            let workspace =
                self.workspace(&checkout, &branch, &settings, launcher.clone(), None).await?;
            within(time, self.set_up_unasked(&workspace, &agents, &settings, &options.settings))
                .await??;
            // The set-up has just chosen the checks.
            settings = self.settings(&options.settings, Some(&checkout))?;
        }
        settings.package = goal.as_ref().or(open.as_ref()).map_or(here, |it| it.package.clone());
        let workers = workers.filter(|_| editor.is_none());
        let jobs_follow_workers = workers.is_some() && settings.merged.jobs.is_none();
        settings.merged.jobs = settings.merged.jobs.or(jobs_follow_workers.then_some(MOST_JOBS));
        let workspace = self.workspace(&checkout, &branch, &settings, launcher, editor).await?;
        within(time, workspace.bring_up_to_date()).await??;

        let mut engine = self.engine(&workspace, agents.billed_roles(&found_agents), &settings)?;
        engine.permits = Arc::new(self.requests(&checkout, &options.settings).await?);
        let address = workers.as_ref().map(|it| it.0.address().to_owned());
        note_server(&checkout, address.as_deref())?;
        if let Some(workers) = workers {
            use_workers(&mut engine, &workspace, workers).await?;
            engine.policy.jobs_follow_workers = jobs_follow_workers;
        }
        if options.forever {
            engine.budget = settings.endless_budget();
        }
        (engine.policy.closing_checks, engine.policy.forever) = (checks, options.forever);
        if editor == Some(Editor::Executor) {
            self.work_in_place(&mut engine, &workspace);
        }
        if !options.interactive
            && goal.as_ref().or(open.as_ref()).is_some_and(|it| it.mode == GoalMode::Gated)
        {
            engine.gated = Some(gated(&workspace, options.stage).await?);
        }
        let pull_request =
            options.connection.clone().map(|it| self.pull_request_work(&workspace, it));
        if pull_request.is_some() {
            engine.notifier =
                Arc::new(Notify { workspace: workspace.clone(), tells_of_end: false });
            engine.policy.forever = false;
        }
        let mut banner =
            Banner::of(&engine, &workspace, goal.clone().or(open), &agents.roles, &found_agents)
                .await?;
        banner.workers = address;
        feed.open(&checkout.state, &banner);
        let options = RunOptions { lock: Some(lock), connection: options.connection, ..given };
        Ok(Launch {
            app: self,
            banner,
            engine,
            workspace,
            goal,
            options,
            pull_request,
            scratch: None,
        })
    }

    /// What this omh cannot read must stop it before it commits or pushes anything.
    async fn refuse_unreadable(&self, checkout: &Checkout, options: &RunOptions) -> Result<()> {
        checkout.manifest()?;
        checkout.project.shared_ledger()?;
        Position::read_all(&checkout.state)?;
        self.memory_of(checkout)?.consolidated()?;
        if options.branch.is_none()
            && options.mode != GoalMode::Gated
            && checkout.side_branch().is_none()
        {
            checkout.current_branch().await.map_err(Error::refusal)?;
        }
        Ok(())
    }

    fn work_in_place(&self, engine: &mut Engine, workspace: &Workspace) {
        (engine.policy.in_place, engine.policy.judge) = (true, JudgePolicy::Always);
        if workspace.tools().sandbox.confinement() == Confinement::Landlock {
            self.notice(
                "Under Landlock the executor cannot add or remove a file directly in the \
                 checkout's top folder. Installing bubblewrap lifts that.",
            );
        }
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
