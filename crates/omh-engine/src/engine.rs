//! The engine's parts.

use std::path::PathBuf;
use std::sync::Arc;

use omh_attention::{BudgetRouter, ContextRouter, Retriever};
use omh_core::Prices;
use omh_memory::MemoryStore;
use omh_project::Project;

use crate::{
    Budget, Checkpoints, Clock, Controls, Gated, JobId, JobParts, Notifier, Observer, Paths,
    Permits, Policy, Recipes, Roles, SystemClock, Verifier, Workers, Workshop,
};

/// The loop, with everything that it works on. The caller sees to it that only one runs at a time.
#[derive(Clone)]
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
    pub notifier: Arc<dyn Notifier>,
    /// What waits for a person's word on this machine.
    pub permits: Arc<dyn Permits>,
    /// What tokens cost, where an agent does not say.
    pub prices: Prices,
    /// The folders of this machine, which no record is to name.
    pub paths: Paths,
    /// Gives each further job a place to work.
    pub job_parts: Option<Arc<dyn Fn(JobId) -> JobParts + Send + Sync>>,
    /// Lets the researcher say how the project is tested, where omh has found no way.
    pub recipes: Option<Arc<dyn Recipes>>,
    /// Makes the run follow the gated workflow.
    pub gated: Option<Gated>,
    pub(crate) workers: Option<Arc<dyn Workers>>,
    pub(crate) project: Project,
    pub(crate) roles: Roles,
    pub(crate) parts: JobParts,
    pub(crate) checkpoints: Arc<dyn Checkpoints>,
    pub(crate) state: PathBuf,
}

impl Engine {
    /// An engine that keeps its journal and transcripts in the folder `state`.
    pub fn new(
        project: Project,
        roles: Roles,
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
            roles,
            notifier: Arc::new(()),
            permits: Arc::new(()),
            prices: Prices::default(),
            paths: Paths::default(),
            job_parts: None,
            recipes: None,
            gated: None,
            workers: None,
            parts: JobParts::new(workshop, verifier),
            checkpoints,
            state,
        }
    }

    /// Has `workers` make every attempt, and `verifier`, which all jobs share, every check.
    pub fn use_workers(&mut self, workers: Arc<dyn Workers>, verifier: Arc<dyn Verifier>) {
        (self.workers, self.parts.verifier) = (Some(workers), verifier);
    }

    pub(crate) fn jobs(&self) -> usize {
        let most = if self.job_parts.is_some() { self.policy.jobs.max(1) } else { 1 };
        let workers = self.workers.as_ref().filter(|_| self.policy.jobs_follow_workers);
        workers.map_or(most, |it| it.capacity().clamp(1, most))
    }
}
