//! The engine's ways in.

use std::collections::BTreeSet;
use std::pin::pin;

use futures_util::StreamExt;
use futures_util::future::{Either, select};
use futures_util::stream::FuturesUnordered;
use omh_core::memory::RuleDraft;
use omh_core::{Charter, Fault, Goal, Id, Outcome, Role, Task};

use crate::halt::{Ending, Halt};
use crate::run::{POLL, Run};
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
        let places = self.engine.jobs();
        self.seats.add_permits(places - 1);
        let mut runs = vec![lead];
        for job in self.other_jobs(places)? {
            runs.push_mut(Run::open(self, job)?).start(None)?;
        }
        let mut runs = self.attending(self.work_all(runs, places)).await;
        if let Some(workers) = &self.engine.workers {
            workers.close().await;
        }

        let ending = self.board.get().ending.take().unwrap_or_else(Ending::cancelled);
        runs.sort_by_key(|it| it.job);
        for other in &mut runs[1..] {
            // The leading job's journal is the one that says how the run ended.
            let _ = other.journal.append(&ending.event());
        }
        Ok(runs.swap_remove(0).close(ending).await)
    }

    /// Has `runs` work until the end, and adds a job for each place that new workers bring.
    async fn work_all<'t>(&'t self, runs: Vec<Run<'t>>, mut places: usize) -> Vec<Run<'t>> {
        let work = |mut run: Run<'t>| async move {
            run.work().await;
            run
        };
        let mut busy: BTreeSet<_> = runs.iter().map(|it| it.job).collect();
        let mut working: FuturesUnordered<_> = runs.into_iter().map(work).collect();
        let mut ended: Vec<Run<'t>> = Vec::new();
        while !working.is_empty() {
            if let Ok(Some(run)) = tokio::time::timeout(POLL, working.next()).await {
                busy.remove(&ended.push_mut(run).job);
            }
            while places < self.engine.jobs() && self.outcome().is_none() {
                let job = JobId::Number(places);
                places += 1;
                self.seats.add_permits(1);
                if busy.insert(job) {
                    ended.retain(|it| it.job != job);
                    match Run::open(self, job).and_then(|mut it| it.start(None).map(|()| it)) {
                        Ok(run) => working.push(work(run)),
                        Err(it) => self.end(Ending::new(Outcome::Blocked, it.cause, it.cure)),
                    }
                }
            }
        }
        ended
    }

    /// Does `work`, and meanwhile keeps in touch with the workers.
    async fn attending<T>(&self, work: impl Future<Output = T>) -> T {
        let Some(workers) = &self.engine.workers else { return work.await };
        match select(pin!(work), workers.attend()).await {
            Either::Left((done, _)) => done,
            Either::Right(((), work)) => work.await,
        }
    }

    /// One for each further job, and any in which a run with more jobs left a round.
    fn other_jobs(&self, places: usize) -> Result<Vec<JobId>, Fault> {
        let (engine, mut jobs) = (self.engine, Vec::new());
        jobs.extend((1..places).map(JobId::Number));
        for job in job::used(&engine.state) {
            if matches!(job, JobId::Number(number) if number >= places)
                && engine.job_parts.is_some()
                && Position::read_job(&engine.state, job)?.round().is_some()
            {
                jobs.push(job);
            }
        }
        Ok(jobs)
    }
}
