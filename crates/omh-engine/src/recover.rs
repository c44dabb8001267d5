//! Ending a round that is no longer wanted or cannot go on, so that the rest of the work can.

use omh_core::{Event, Fact, Outcome, Round, Task, Verdict};

use crate::halt::Halt;
use crate::position::ActiveRound;
use crate::run::Run;
use crate::{JobId, View, agenda};

impl Run<'_> {
    /// Whether a person has dropped, ticked or rewritten the task. In doubt, they have not.
    pub(crate) fn is_unwanted(&self, active: &ActiveRound) -> bool {
        // The job that sent an attempt has the queue, and calls it back.
        if matches!(self.job, JobId::Seat(_)) || !self.engine.project.is_whole() {
            return false;
        }
        let Ok(ledger) = self.engine.project.shared_ledger() else { return false };
        let goal = self.goal(&ledger);
        let is_listed = agenda::wanted(&ledger, goal.as_ref()).any(|it| {
            it.task.id == active.round.task.id
                && it.state.is_open()
                && has_same_terms(it.task.clone(), &active.round)
        });
        // A concluded round may have landed.
        !self.position().is_concluding()
            && (!is_listed || self.may_write_code(&ledger).is_ok_and(|may| !may))
    }

    /// Brings `.omh` back if git has taken it, as `git clean -x` does, and says whether it did.
    pub(crate) async fn restore_state(&self) -> bool {
        let project = &self.engine.project;
        if matches!(self.job, JobId::Seat(_)) || project.is_whole() {
            return false;
        }
        self.save().await;
        project.is_whole()
    }

    /// Whether `halt` came of a missing `.omh` that is back now, so that the step can be repeated.
    pub(crate) async fn was_for_want_of_state(&self, halt: &Halt) -> bool {
        matches!(halt, Halt::End(it) if matches!(it.outcome, Outcome::Blocked | Outcome::QueueEmpty))
            && self.restore_state().await
    }

    /// Gives up a round that is unwanted. What it has cost stays on record.
    pub(crate) async fn leave_if_unwanted(&mut self, active: &ActiveRound) -> Result<bool, Halt> {
        self.may_write_code(&*self.engine.project.shared_ledger()?)?;
        if !self.is_unwanted(active) {
            return Ok(false);
        }
        self.call_back(active).await?;
        let mut active = self.position().active.clone().unwrap_or_else(|| active.clone());
        let returned = active.detached.get(&active.serial()).and_then(|it| it.so_far.files.clone());
        if let Some(attempt) = active.round.attempts.last_mut().filter(|it| it.candidate.is_none())
        {
            attempt.candidate = match active.is_detached {
                true => returned,
                false => self.parts.workshop.capture(&active.round.base).await.ok(),
            };
        }
        let why = match self.engine.project.shared_ledger()?.is_elsewhere(&active.round.task) {
            true => "is for another branch, and is left to the next run there.",
            false => "was dropped, finished or changed meanwhile.",
        };
        let kept = self.try_to_keep(&active).await;
        self.notice(format!("\"{}\" {why}{kept}", active.round.task.title));
        let is_charged =
            self.engine.project.shared_ledger()?.unfinished_spending.contains_key(&active.id);
        if self.position().spending.is_empty() && !is_charged {
            self.record(Event::RoundAbandoned)?;
        } else {
            self.take_turn().await?;
            active.round.reason = Some(format!("The task {why}{kept}"));
            self.conclude(vec![Fact::Round(Box::new(active.round))])?;
        }
        Ok(true)
    }

    /// Fails the round if `halt` comes of its work, and not of the machine. A fault at the gate
    /// that ended the last run too counts as the work's.
    pub(crate) async fn fail_if_broken(
        &mut self,
        active: &ActiveRound,
        is_at_gate: bool,
        halt: Halt,
    ) -> Result<(), Halt> {
        let cause = match &halt {
            Halt::End(it) if it.outcome == Outcome::Blocked => it.reason.clone(),
            _ => return Err(halt),
        };
        let (workshop, tip) = (&self.parts.workshop, self.engine.checkpoints.tip().await?);
        let opens = async |commit| {
            self.interruptibly(workshop.open(View::Read(commit))).await.map(|it| it.is_ok())
        };
        let is_broken = match opens(active.work()).await? {
            false => opens(&tip).await?,
            true => {
                is_at_gate && self.position().reason == cause && self.baseline(&tip).await.is_ok()
            }
        };
        if !is_broken {
            return Err(halt);
        }
        // Work that was lost is done again, but only once.
        let ledger = self.engine.project.shared_ledger()?;
        let earlier =
            ledger.task(&active.round.task.id).map(|it| self.last_round(it)).transpose()?;
        let is_repeated = earlier.flatten().is_some_and(|it| it.verdict == Verdict::Revise);
        let verdict = if is_repeated { Verdict::Blocked } else { Verdict::Revise };
        self.take_turn().await?;
        let round =
            self.unpassed(active, verdict, format!("The round cannot go on: {cause}")).await?;
        self.conclude(vec![round])
    }

    /// Puts the work in flight under a ref, where `git gc` leaves it alone.
    pub(crate) async fn protect_work(&mut self) -> Result<(), Halt> {
        let active = self.position().active.as_ref();
        let work = active.filter(|it| *it.work() != it.round.base).map(|it| it.work().clone());
        if work != self.protected {
            self.engine.checkpoints.protect(&self.job.name(), work.as_ref()).await?;
            self.protected = work;
        }
        Ok(())
    }
}

/// Whether the queue's `task` still asks, allows and forbids what `round` is being verified by.
fn has_same_terms(mut task: Task, round: &Round) -> bool {
    let amendments = round.attempts.iter().flat_map(|it| &it.amendment);
    amendments.filter(|it| !it.is_empty()).for_each(|it| task.amend(it));
    let terms = |it: &Task| {
        (
            it.acceptance(),
            [&it.checks, &it.owns, &it.changes_tests].map(Vec::clone),
            it.authority.clone(),
        )
    };
    task.stakes <= round.task.stakes && terms(&task) == terms(&round.task)
}
