//! The engine's ways in.

use futures_util::future::join_all;
use omh_core::memory::RuleDraft;
use omh_core::{Charter, Fault, Goal, Id, Role, Task};

use crate::halt::{Ending, Halt};
use crate::run::Run;
use crate::team::Team;
use crate::{Engine, JobId, Position, RunReport, job};

impl Engine {
    /// Works on `goal`, or else on the open goal or the queue, until it is done or must yield.
    ///
    /// An error means that the run could not start; whatever goes wrong later is an outcome.
    pub async fn run(&self, goal: Option<Goal>) -> Result<RunReport, Fault> {
        Team::new(self)?.run(goal).await
    }

    /// Has the planner derive a charter, and the first tasks of the goal `goal`, from `about`.
    #[doc(hidden)]
    pub async fn charter(&self, about: &str, goal: &Id) -> Result<(Charter, Vec<Task>), Fault> {
        Run::open(&Team::new(self)?, JobId::MAIN)?
            .charter(about, goal)
            .await
            .map_err(Halt::into_fault)
    }

    /// Has the learner turn a person's `words` into an operating rule, not yet admitted.
    #[doc(hidden)]
    pub async fn draft_rule(&self, words: &str) -> Result<RuleDraft, Fault> {
        Run::open(&Team::new(self)?, JobId::MAIN)?.draft_rule(words).await.map_err(Halt::into_fault)
    }

    /// Has the executor work on `goal` with no loop around it, and lands nothing. Gives its files,
    /// and whether it calls the goal done.
    #[doc(hidden)]
    pub async fn work_bare(&self, goal: &str) -> Result<(omh_core::Sha, bool), Fault> {
        Run::open(&Team::new(self)?, JobId::MAIN)?.work_bare(goal).await
    }

    /// Makes one small call as `role`. Gives who plays it, and whether a valid reply came.
    #[doc(hidden)]
    pub async fn probe(&self, role: Role) -> (String, Result<(), Fault>) {
        let probe = async {
            Run::open(&Team::new(self)?, JobId::MAIN)?.probe(role).await.map_err(Halt::into_fault)
        };
        (self.roles.describe(role), probe.await)
    }
}

impl Team<'_> {
    async fn run(&self, goal: Option<Goal>) -> Result<RunReport, Fault> {
        self.meter.get().has_flags = true;
        let mut lead = Run::open(self, JobId::MAIN)?;
        lead.start(goal)?;
        let mut others = Vec::new();
        for job in self.other_jobs()? {
            others.push_mut(Run::open(self, job)?).start(None)?;
        }
        join_all(std::iter::once(&mut lead).chain(&mut others).map(Run::work)).await;

        let ending = self.board.get().ending.take().unwrap_or_else(Ending::cancelled);
        for other in &mut others {
            // The leading job's journal is the one that says how the run ended.
            let _ = other.journal.append(&ending.event());
        }
        Ok(lead.close(ending).await)
    }

    /// One for each further job, and any in which a run with more jobs left a round.
    fn other_jobs(&self) -> Result<Vec<JobId>, Fault> {
        let (engine, mut jobs) = (self.engine, Vec::new());
        jobs.extend((1..engine.jobs()).map(JobId::Number));
        for job in job::used(&engine.state) {
            if matches!(job, JobId::Number(number) if number >= engine.jobs())
                && engine.job_parts.is_some()
                && Position::read_job(&engine.state, job)?.round().is_some()
            {
                jobs.push(job);
            }
        }
        Ok(jobs)
    }
}
