//! One job of a run: it works on one round at a time, until the run ends.

use omh_workspace::TaskClaim;
use std::collections::BTreeMap;
use std::sync::MutexGuard;
use std::time::Duration;

use omh_agents::Conversation;
use omh_core::{
    Ask, CheckResult, CheckStatus, Event, Fact, Fault, Goal, Id, Outcome, Pending, Role, Sha, Tier,
};
use omh_project::Ledger;
use tokio::sync::OwnedMutexGuard;
use tokio::time::{Instant, sleep};

use crate::agenda::Tally;
use crate::budget::Meter;
use crate::halt::{Ending, Halt};
use crate::journal::Journal;
use crate::pending::for_want_of;
use crate::team::Team;
use crate::{Engine, JobId, JobParts, Position, Signal, new_id};

/// How often a person's wish is looked at during a long step.
pub(crate) const POLL: Duration = Duration::from_millis(100);

/// A role's last conversation. It is not journalled, so after a crash a fresh one takes over.
pub(crate) struct LastConversation {
    pub(crate) agent: String,
    pub(crate) conversation: Conversation,
    pub(crate) tier: Tier,
    /// The round, the attempt and the commit that the work started from.
    pub(crate) during: Option<(Id, u32, Sha)>,
}

pub(crate) struct Run<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) team: &'a Team<'a>,
    pub(crate) job: JobId,
    pub(crate) parts: JobParts,
    pub(crate) journal: Journal,
    /// The team's turn, while this job has it.
    pub(crate) turn: Option<OwnedMutexGuard<()>>,
    pub(crate) conversations: BTreeMap<Role, LastConversation>,
    /// Keeps other worktrees from its task, until the round's record is saved.
    pub(crate) claim: Option<TaskClaim>,
    /// The work in flight that a ref protects.
    pub(crate) protected: Option<Sha>,
    /// Whether it has stored records that are not saved yet.
    pub(crate) has_stored: bool,
    /// How many of the person's messages its last planner, researcher or executor was told.
    pub(crate) told: usize,
}

impl<'a> Run<'a> {
    pub(crate) fn open(team: &'a Team<'a>, job: JobId) -> Result<Self, Fault> {
        let engine = team.engine;
        let (journal, damage) = Journal::open(&job.folder(&engine.state))?;
        let mut parts = match &engine.job_parts {
            Some(parts) if !job.leads() => parts(job),
            _ => engine.parts.clone(),
        };
        if engine.workers.is_some() {
            parts.verifier = engine.parts.verifier.clone();
        }
        let (turn, conversations, claim, protected, has_stored, told) = Default::default();
        let run = Self {
            engine,
            team,
            job,
            parts,
            journal,
            turn,
            conversations,
            claim,
            protected,
            has_stored,
            told,
        };
        team.note(job, run.position());
        damage.into_iter().for_each(|text| run.notice(text));
        Ok(run)
    }

    pub(crate) fn start(&mut self, goal: Option<Goal>) -> Result<(), Fault> {
        let branch = self.engine.checkpoints.branch().to_owned();
        let started = Event::RunStarted { run: self.team.id.clone(), branch };
        if self.job.leads() {
            self.record(started)?
        } else {
            self.journal.append(&started)?
        }
        if let Some(goal) = goal {
            self.record(Event::GoalGiven { goal })?;
        }
        if let Some((_, round)) = self.position().round() {
            self.show(&Event::RoundResumed { round: Box::new(round.clone()) });
            self.team.board.get().is_open = true;
        }
        Ok(())
    }

    /// Works until the run ends. A round in flight is finished first, if it can be.
    pub(crate) async fn work(&mut self) {
        while self.position().active.is_some()
            || self.team.outcome().is_none() && self.takes_tasks()
        {
            let overdue = self.team.overdue();
            let advanced = tokio::select! {
                advanced = self.advance() => advanced,
                halt = overdue => Err(halt),
            };
            self.team.landings.get().leave(self.job);
            let advanced = advanced.map_err(|halt| self.blame_refusals(halt));
            if matches!(advanced, Err(Halt::End(_)))
                && let Err(halt) = self.record_spending()
            {
                self.notice(halt.into_fault().to_string());
            }
            // The last of a batch to land saves for all.
            let is_last = self.team.landings.get().next().is_none();
            if std::mem::take(&mut self.has_stored) && is_last {
                self.save().await;
            }
            if self.position().active.is_none() {
                self.claim = None;
            }
            self.turn = None;
            self.tell_of_requests().await;
            let waited = match advanced {
                Err(Halt::End(ending)) if self.engine.policy.forever => self.outlast(ending).await,
                other => other,
            };
            match waited {
                Ok(()) | Err(Halt::Unwanted) => {}
                Err(Halt::Paused) => self.hold().await,
                Err(Halt::End(ending)) => return self.team.end(self.unless_stopped(ending).await),
            }
        }
    }

    fn takes_tasks(&self) -> bool {
        !matches!(self.job, JobId::Number(number) if number >= self.engine.jobs())
    }

    pub(crate) async fn advance(&mut self) -> Result<(), Halt> {
        self.check_signal()?;
        self.meter().turn_day(self.engine.clock.now());
        self.restore_state().await;
        self.store_leftovers()?;
        if self.position().active.is_none() {
            return match self.orient().await {
                Err(halt) if self.was_for_want_of_state(&halt).await => Ok(()),
                oriented => oriented,
            };
        }
        // An earlier run may have left more rounds in flight than this one has room for.
        let ahead = self.team.board.get().busy.range(..self.job).count();
        self.meter().allow_round(ahead)?;
        self.allow_round_in_stage()?;
        let _seat = self.interruptibly(self.team.seats.acquire()).await?;
        self.finish_round().await
    }

    /// Ctrl-C reaches git too, whose death is then no fault.
    async fn unless_stopped(&self, ending: Ending) -> Ending {
        if ending.outcome == Outcome::Blocked {
            sleep(POLL / 10).await;
            if self.engine.controls.signal() == Signal::Stop {
                return Ending::cancelled();
            }
        }
        ending
    }

    async fn hold(&self) {
        if self.meter().pause() {
            self.show(&Event::Waiting { until: None, why: "Paused; `omh resume` goes on.".into() });
        }
        while self.engine.controls.signal() == Signal::Pause {
            sleep(POLL).await;
        }
        self.meter().resume();
    }

    /// The project's checks at `commit`.
    pub(crate) async fn baseline(&self, commit: &Sha) -> Result<Vec<CheckResult>, Halt> {
        // Another job's checks may be running, and there is no need to wait for them.
        let known = self.team.board.get().baseline.clone().filter(|it| it.0 == *commit);
        if let Some((_, results)) = known {
            return Ok(results);
        }
        let start = Instant::now();
        let results = self.interruptibly(self.parts.verifier.baseline(commit)).await??;
        let mut request = None;
        for (host, open) in self.ask_for_hosts(self.parts.verifier.refusals())? {
            self.show(&Event::HostRefused { host, by_check: true, awaited: false });
            request = request.or(open);
        }
        // A base that is red for want of a host would let through whatever breaks that check.
        let red = results.iter().find(|it| it.status != CheckStatus::Passed);
        if let Some((request, check)) = request.zip(red) {
            return Err(for_want_of(&request, &format!("Before any work, {}.", check.line())));
        }
        self.parts.verifier.refuse_differences(&results)?;
        self.tally().note_suite(start.elapsed());
        let earlier = self.team.board.get().baseline.replace((commit.clone(), results.clone()));
        // Later on, each verdict says how the checks stand.
        for check in results.iter().filter(|it| earlier.is_none() && !it.is_pass()) {
            self.notice(match check.no_evidence {
                Some(_) => format!("Before any work, {}. That is no evidence.", check.line()),
                None => format!("The base is red, and may only get greener. {}.", check.line()),
            });
        }
        Ok(results)
    }

    pub(crate) fn position(&self) -> &Position {
        &self.journal.position
    }

    pub(crate) fn meter(&self) -> MutexGuard<'a, Meter> {
        self.team.meter.get()
    }

    pub(crate) fn tally(&self) -> MutexGuard<'a, Tally> {
        self.team.tally.get()
    }

    pub(crate) fn goal(&self, ledger: &Ledger) -> Option<Goal> {
        self.team.board.get().goal.clone().or_else(|| ledger.goal.clone())
    }

    pub(crate) fn request(&self, task: Option<&Id>, ask: Ask) -> Fact {
        self.request_because(task, ask, None)
    }

    pub(crate) fn request_because(
        &self,
        task: Option<&Id>,
        ask: Ask,
        reason: Option<String>,
    ) -> Fact {
        let mut request = Pending::new(new_id('P', self.engine.clock.now()), task.cloned(), ask);
        request.reason = reason.filter(|it| !it.trim().is_empty());
        Fact::Request(request)
    }

    pub(crate) fn record(&mut self, event: Event) -> Result<(), Fault> {
        self.journal.append(&event)?;
        self.team.note(self.job, self.position());
        self.show(&event);
        Ok(())
    }

    pub(crate) fn show(&self, event: &Event) {
        (self.engine.observer)(event, self.position().round().map(|it| it.0));
    }

    pub(crate) fn notice(&self, text: impl Into<String>) {
        self.show(&Event::Notice { text: text.into() });
    }
}
