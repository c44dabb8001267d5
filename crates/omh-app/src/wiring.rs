//! Putting the default parts together.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use omh_engine::{Checkpoints, Engine, JobId, JobParts, Paths, Roles};
use omh_forge::Publisher;
use omh_git::Git;
use omh_workspace::{Checkout, Editor, Error, Result, Sandbox, Workspace, at};
use tempfile::TempDir;

use crate::app::App;
use crate::notify::Notify;
use crate::settings::Settings;

impl App {
    /// The work on `branch`, for whoever holds the checkout's lock.
    pub(crate) async fn workspace(
        &self,
        checkout: &Checkout,
        branch: &str,
        settings: &Settings,
        sandbox: Arc<Sandbox>,
        editor: Option<Editor>,
    ) -> Result<Workspace> {
        self.workspace_in(checkout.state.clone(), checkout, branch, (settings, sandbox), editor)
            .await
    }

    /// The same with slots of its own, which are new, disturb no run and last as long as the guard.
    pub(crate) async fn workspace_apart(
        &self,
        checkout: &Checkout,
        branch: &str,
        settings: &Settings,
        sandbox: Arc<Sandbox>,
    ) -> Result<(Workspace, TempDir)> {
        let state = &checkout.state;
        let store = std::fs::create_dir_all(state).and_then(|()| tempfile::tempdir_in(state));
        let store = store.map_err(at(state))?;
        let workspace =
            self.workspace_in(store.path().into(), checkout, branch, (settings, sandbox), None);
        Ok((workspace.await?, store))
    }

    pub(crate) async fn workspace_in(
        &self,
        store: PathBuf,
        checkout: &Checkout,
        branch: &str,
        (settings, sandbox): (&Settings, Arc<Sandbox>),
        editor: Option<Editor>,
    ) -> Result<Workspace> {
        // The same repository, with a launcher that can confine its hooks.
        let found =
            Git::new(self.env.clone(), sandbox.clone()).discover(checkout.repo.top()).await?;
        let mut checkout = checkout.clone();
        checkout.repo = found
            .ok_or_else(|| Error::failure("The repository has vanished.", "Run omh again."))?;
        let tools = self.tools(&checkout.repo, settings, sandbox)?;
        Workspace::open(checkout, branch, tools, store, editor).await
    }

    pub(crate) fn engine(
        &self,
        workspace: &Workspace,
        roles: Roles,
        settings: &Settings,
    ) -> Result<Engine> {
        let (checkout, verifier) = (&workspace.checkout, workspace.verifier(0));
        let mut engine = Engine::new(
            checkout.project.clone(),
            roles,
            Arc::new(workspace.slots(0)),
            verifier.clone(),
            checkpoints(workspace),
            workspace.store().into(),
        );
        #[cfg(feature = "search")]
        {
            engine.retriever = Some(Arc::new(self.index(checkout.repo.top(), &settings.merged)?));
        }
        engine.memory = workspace.memory.clone();
        engine.prices = settings.merged.prices.clone().into();
        (engine.policy, engine.budget) = (settings.policy(), settings.budget());
        engine.paths = self.paths(workspace, engine.policy.seats())?;
        let program = self.program.as_ref().and_then(|it| shlex::try_quote(it.to_str()?).ok());
        engine.policy.guard_command = program.as_ref().map(|program| format!("{program} screen"));
        engine.policy.context_command = program.as_ref().map(|it| format!("{it} context"));
        engine.policy.ask_command = program.map(|program| format!("{program} ask"));
        engine.notifier = Arc::new(Notify { workspace: workspace.clone(), tells_of_end: true });
        if workspace.edits.is_none() {
            engine.recipes = Some(Arc::new(workspace.clone()));
            let (workspace, is_parallel) =
                (workspace.clone(), settings.merged.parallel_checks == Some(true));
            engine.job_parts = Some(Arc::new(move |job| {
                let job =
                    if let JobId::Number(number) | JobId::Seat(number) = job { number } else { 0 };
                let verifier = if is_parallel { workspace.verifier(job) } else { verifier.clone() };
                JobParts::new(Arc::new(workspace.slots(job)), verifier)
            }));
        }
        engine.observer = self.observer.clone();
        if workspace.store() == checkout.state {
            engine.controls = Arc::new(self.signals(checkout));
        }
        Ok(engine)
    }

    pub(crate) fn paths(
        &self,
        workspace: &Workspace,
        jobs: impl Iterator<Item = usize>,
    ) -> Result<Paths> {
        let mut paths = self.persons_paths(&workspace.checkout);
        jobs.flat_map(|job| workspace.trees(job)).for_each(|it| paths.add(&it, "."));
        paths.add(&workspace.checkout.state, "$OMH_STATE");
        paths.add(&self.home()?, "$OMH_HOME");
        self.var("TMPDIR").into_iter().for_each(|it| paths.add(Path::new(it), "$TMPDIR"));
        Ok(paths)
    }

    /// The folders that a person may name in a goal, a task or a message.
    pub(crate) fn persons_paths(&self, checkout: &Checkout) -> Paths {
        let mut paths = Paths::default();
        paths.add(checkout.repo.top(), ".");
        self.var("HOME").into_iter().for_each(|it| paths.add(Path::new(it), "~"));
        paths
    }
}

/// The workspace's branch, for whoever lands or saves work on it.
pub(crate) fn checkpoints(workspace: &Workspace) -> Arc<dyn Checkpoints> {
    if workspace.tools().settings.remote.is_some() {
        Arc::new(publisher(workspace))
    } else {
        workspace.branch.clone()
    }
}

pub(crate) fn publisher(workspace: &Workspace) -> Publisher {
    Publisher::new(workspace.clone())
}
