//! The slot in which checks run.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use async_trait::async_trait;
use omh_core::{Fault, Sha};
use omh_toolchain::PrepareError;
use omh_verify::{Bench, BenchError, Gate, Options, Origin, Site};

use crate::edits::Editor;
use crate::pool::{Kind, Lease, Pool, to_fault};
use crate::ports::WorkDir;
use crate::trees::Commits;

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The slot as the gate sees it, which can be used only during a lease.
pub(crate) struct CheckSlot {
    pool: Arc<Pool>,
    pub(crate) job: usize,
    editor: Option<Editor>,
    scope: Scope,
    lease: Mutex<Weak<Lease>>,
    /// The candidate's ignored files, where it was not made in the job's own slot.
    pub(crate) left_behind: Mutex<Option<Vec<String>>>,
}

/// Where the checks of one run are made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    /// All of them here.
    Alone,
    /// On workers, of which this is one. They are taken to be alike, and share results.
    Worker,
    /// On workers, so that the gate has only the results that they have given it.
    Coordinator,
}

impl CheckSlot {
    pub(crate) fn new(pool: Arc<Pool>, job: usize, editor: Option<Editor>, scope: Scope) -> Self {
        Self { pool, job, editor, scope, lease: Mutex::default(), left_behind: Mutex::default() }
    }

    /// The commit, ready for its hooks or its checks.
    pub(crate) async fn site(&self, commit: &Sha) -> Result<Site, BenchError> {
        let place = self.set_up(commit).await.map_err(|error| match error {
            PrepareError::Setup { command, output } => BenchError::Setup { command, output },
            other => BenchError::Fault(to_fault(other)),
        })?;
        let mut site = Site::new(place.dir, place.scratch);
        (site.env, site.access, site.is_disposable) = (place.env, place.access, true);
        Ok(site)
    }

    pub(crate) async fn take(&self) -> Result<Arc<Lease>, Fault> {
        let lease = Arc::new(self.pool.lease(Kind::Check, self.job).await?);
        *locked(&self.lease) = Arc::downgrade(&lease);
        Ok(lease)
    }

    pub(crate) fn lease(&self) -> Result<Arc<Lease>, Fault> {
        let lease = locked(&self.lease).upgrade();
        lease.ok_or_else(|| Fault::new("The slot for checks is not leased.", "Report this fault."))
    }

    pub(crate) async fn set_up(&self, commit: &Sha) -> Result<WorkDir, PrepareError> {
        let lease = self.lease().map_err(PrepareError::Fault)?;
        lease.slot().reset(commit).await.map_err(|it| PrepareError::Fault(it.into()))?;
        lease.prepare(false).await
    }

    /// The working trees that people and roles see, and that a check therefore might name.
    pub(crate) fn other_trees(&self) -> Vec<PathBuf> {
        let slots = [Kind::Work, Kind::Read, Kind::Review]
            .map(|it| self.pool.dir(it, self.job).join("tree"));
        // Work that is done in place is checked in the checkout.
        let top =
            (self.editor != Some(Editor::Executor)).then(|| self.pool.checkout.repo.top().into());
        top.into_iter().chain(slots).collect()
    }
}

#[async_trait]
impl Bench for CheckSlot {
    async fn check_out(&self, commit: &Sha) -> Result<Site, BenchError> {
        if self.scope == Scope::Coordinator {
            return Err(
                Fault::new("Only workers run this run's checks.", "Report this fault.").into()
            );
        }
        self.site(commit).await
    }

    async fn conditions(&self) -> Result<String, Fault> {
        match self.scope {
            Scope::Alone => self.pool.surroundings().await,
            _ => Ok(self.pool.build().setup.clone().unwrap_or_default()),
        }
    }

    async fn ignored(&self, origin: Origin) -> Result<Vec<String>, Fault> {
        let left_behind = locked(&self.left_behind).clone().filter(|_| origin == Origin::Candidate);
        let Some(mut files) = left_behind else {
            return self.pool.ignored_elsewhere(origin, self.job, self.editor.is_none()).await;
        };
        let tree = self.pool.dir(Kind::Check, self.job).join("tree");
        files.retain(|it| !tree.join(it).exists());
        Ok(files)
    }
}

impl Pool {
    pub(crate) fn gate_options(&self) -> Options {
        let (mut options, settings) = (Options::default(), &self.tools.settings);
        let checkout = self.checkout.clone();
        options.logs = Some(self.store.join("transcripts/checks"));
        options.timeout = self.tools.check_timeout();
        options.timeout_is_explicit = settings.timeouts.check.is_some();
        options.allow = settings.allow.clone().unwrap_or_default();
        options.progress =
            Some(Arc::new(move |command| checkout.announce(format!("running {command}"))));
        options
    }

    pub(crate) fn gate(&self, bench: Arc<dyn Bench>, options: Options) -> Gate {
        let commits = Arc::new(Commits(self.checkout.repo.clone()));
        Gate::new(commits, bench, self.tools.sandbox.clone(), options)
    }
}
