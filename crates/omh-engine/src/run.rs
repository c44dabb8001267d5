//! One `omh run`: orient, then plan or work, until the goal is proven or the loop must yield.

use std::time::Duration;

use omh_core::{Ask, CheckResult, Event, Fact, Fault, Goal, Id, Outcome, Pending, Record, Sha};
use omh_project::Ledger;
use tokio::time::{Instant, sleep};

use crate::agenda::{self, Next, Tally};
use crate::budget::Meter;
use crate::halt::{Ending, Halt};
use crate::journal::Journal;
use crate::prompt::Prompts;
use crate::{Engine, Position, RunReport, Signal, new_id};

/// How often a person's wish is looked at during a long step.
pub(crate) const POLL: Duration = Duration::from_millis(100);

pub(crate) struct Run<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) id: Id,
    pub(crate) journal: Journal,
    pub(crate) prompts: Prompts,
    pub(crate) meter: Meter,
    pub(crate) tally: Tally,
    /// What this run stored, each with its checkpoint if it has one.
    pub(crate) stored: Vec<(Record, Option<Sha>)>,
}

impl<'a> Run<'a> {
    pub(crate) fn open(engine: &'a Engine) -> Result<Self, Fault> {
        let prompts = Prompts::load(&engine.project)?;
        let (journal, damage) = Journal::open(&engine.state)?;
        let (id, meter) = (new_id('N', engine.clock.now()), Meter::start(engine.budget));
        let run = Self {
            engine,
            id,
            journal,
            prompts,
            meter,
            tally: Tally::default(),
            stored: Vec::new(),
        };
        damage.into_iter().for_each(|text| run.notice(text));
        Ok(run)
    }

    pub(crate) async fn run(mut self, goal: Option<Goal>) -> Result<RunReport, Fault> {
        let branch = self.engine.checkpoints.branch().to_owned();
        self.record(Event::RunStarted { run: self.id.clone(), branch })?;
        if let Some(goal) = goal {
            self.record(Event::GoalGiven { goal })?;
        }
        if let Some((_, round)) = self.position().round() {
            self.show(&Event::RoundResumed { round: Box::new(round.clone()) });
        }
        let ending = loop {
            match self.advance().await {
                Ok(()) => {}
                Err(Halt::Paused) => self.hold().await,
                // Ctrl-C reaches git too, whose death is then no fault.
                Err(Halt::End(ending)) if ending.outcome == Outcome::Blocked => {
                    sleep(POLL / 10).await;
                    break if let Err(Halt::End(cancelled)) = self.heed() {
                        cancelled
                    } else {
                        ending
                    };
                }
                Err(Halt::End(ending)) => break ending,
            }
        };
        Ok(self.close(ending).await)
    }

    async fn advance(&mut self) -> Result<(), Halt> {
        self.heed()?;
        self.store_leftovers()?;
        if self.position().flight.is_some() {
            self.meter.allow_round()?;
            return self.finish_round().await;
        }
        let tip = self.engine.checkpoints.tip().await?;
        self.engine.checkpoints.reconcile().await?;
        let ledger = self.engine.project.ledger()?;
        if self.reclaim_parked(&ledger, &tip).await? {
            return Ok(());
        }
        if let Some((goal, commit)) = self.position().proven.clone()
            && !self.engine.checkpoints.diff(&commit, &tip).await.is_ok_and(|it| it.is_empty())
        {
            // The code has changed since the audit, which therefore proves nothing.
            self.record(Event::GoalGiven { goal })?;
        }
        let goal = self.goal(&ledger);
        let next =
            agenda::next(&ledger, goal.as_ref(), self.position().proven.is_some(), &self.tally);
        if matches!(&next, Err(Halt::End(it)) if it.outcome == Outcome::QueueEmpty) {
            self.check_queue(&tip).await?;
        }
        match next? {
            Next::Work(_)
                if let Some(goal) = &goal
                    && self.roadmap_is_due(&ledger)? =>
            {
                self.plan(&ledger, goal, &tip).await
            }
            Next::Work(standing) => self.select(standing, &tip).await,
            Next::Plan(goal) => self.plan(&ledger, goal, &tip).await,
            Next::Authorise(task, needed) => {
                let request = self.request(Some(&task.id), Ask::Authority(needed.clone()));
                self.conclude(vec![request])
            }
        }
    }

    async fn hold(&mut self) {
        let since = Instant::now();
        self.show(&Event::Waiting { until: None, why: "Paused; `omh resume` goes on.".into() });
        while self.engine.controls.signal() == Signal::Pause {
            sleep(POLL).await;
        }
        self.meter.deadline += since.elapsed();
    }

    async fn close(mut self, ending: Ending) -> RunReport {
        let report = self.report(ending).await;
        if let Err(fault) = self.record(Event::RunEnded { outcome: report.outcome }) {
            self.notice(fault.to_string());
        }
        report
    }

    /// The project's checks at `commit`.
    pub(crate) async fn baseline(&mut self, commit: &Sha) -> Result<Vec<CheckResult>, Halt> {
        let start = Instant::now();
        let results = self.interruptibly(self.engine.verifier.baseline(commit)).await??;
        self.tally.suite = self.tally.suite.max(start.elapsed());
        Ok(results)
    }

    pub(crate) fn position(&self) -> &Position {
        &self.journal.position
    }

    pub(crate) fn goal(&self, ledger: &Ledger) -> Option<Goal> {
        self.position().goal.clone().or_else(|| ledger.goal.clone())
    }

    pub(crate) fn request(&self, task: Option<&Id>, ask: Ask) -> Fact {
        Fact::Request(Pending::new(new_id('P', self.engine.clock.now()), task.cloned(), ask))
    }

    pub(crate) fn record(&mut self, event: Event) -> Result<(), Fault> {
        self.journal.append(&event)?;
        self.show(&event);
        Ok(())
    }

    pub(crate) fn show(&self, event: &Event) {
        (self.engine.observer)(event, self.position().round().map(|it| it.0));
    }

    pub(crate) fn notice(&self, text: impl Into<String>) {
        self.show(&Event::Notice { text: text.into() });
    }

    pub(crate) fn heed(&self) -> Result<(), Halt> {
        match self.engine.controls.signal() {
            Signal::Go => Ok(()),
            Signal::Pause => Err(Halt::Paused),
            Signal::Stop => Err(Halt::cancelled()),
        }
    }

    /// Runs a commit, which is worth finishing, unless it outlasts a person's stop by a second.
    pub(crate) async fn patiently<T>(&self, work: impl Future<Output = T>) -> Result<T, Halt> {
        let halted = async {
            loop {
                if let Err(halt) = self.heed() {
                    sleep(Duration::from_secs(1)).await;
                    return halt;
                }
                sleep(POLL).await;
            }
        };
        self.heed()?;
        tokio::select! {
            done = work => Ok(done),
            halt = halted => Err(halt),
        }
    }

    /// Runs `work`, and drops it, with its processes, when a person or the time budget says so.
    pub(crate) async fn interruptibly<T>(&self, work: impl Future<Output = T>) -> Result<T, Halt> {
        let mut work = std::pin::pin!(work);
        loop {
            self.heed()?;
            if Instant::now() >= self.meter.deadline {
                return Err(self.meter.out_of_time());
            }
            if let Ok(done) = tokio::time::timeout(POLL, &mut work).await {
                return Ok(done);
            }
        }
    }
}
