//! Ending a round that is no longer wanted or cannot go on, so that the rest of the work can.

use omh_core::{Event, Fact, Outcome, Round, Task, Verdict};

use crate::halt::Halt;
use crate::position::Flight;
use crate::run::Run;
use crate::{View, agenda};

impl Run<'_> {
    /// Whether a person has dropped, ticked or rewritten the task. In doubt, they have not.
    pub(crate) fn is_unwanted(&self, flight: &Flight) -> bool {
        let Ok(ledger) = self.engine.project.shared_ledger() else { return false };
        let goal = self.goal(&ledger);
        let is_listed = agenda::wanted(&ledger, goal.as_ref()).any(|it| {
            it.task.id == flight.round.task.id
                && it.state.is_open()
                && has_same_terms(it.task.clone(), &flight.round)
        });
        // A concluded round may have landed.
        !self.position().is_concluding()
            && (!is_listed || self.may_write_code(&ledger).is_ok_and(|may| !may))
    }

    /// Gives such a round up. What it has cost stays on record.
    pub(crate) async fn leave_if_unwanted(&mut self, flight: &Flight) -> Result<bool, Halt> {
        self.may_write_code(&*self.engine.project.shared_ledger()?)?;
        if !self.is_unwanted(flight) {
            return Ok(false);
        }
        let mut flight = flight.clone();
        if let Some(attempt) = flight.round.attempts.last_mut().filter(|it| it.candidate.is_none())
        {
            attempt.candidate = self.station.workshop.capture(&flight.round.base).await.ok();
        }
        let why = "was dropped, finished or changed meanwhile.";
        let kept = self.try_to_keep(&flight).await;
        self.notice(format!("\"{}\" {why}{kept}", flight.round.task.title));
        if self.position().spending.is_empty() {
            self.record(Event::RoundAbandoned)?;
        } else {
            self.take_turn().await?;
            flight.round.reason = Some(format!("The task {why}{kept}"));
            self.conclude(vec![Fact::Round(Box::new(flight.round))])?;
        }
        Ok(true)
    }

    /// Fails the round if `halt` comes of its work, and not of the machine. A fault at the gate
    /// that ended the last run too counts as the work's.
    pub(crate) async fn fail_if_broken(
        &mut self,
        flight: &Flight,
        is_at_gate: bool,
        halt: Halt,
    ) -> Result<(), Halt> {
        let cause = match &halt {
            Halt::End(it) if it.outcome == Outcome::Blocked => it.reason.clone(),
            _ => return Err(halt),
        };
        let (workshop, tip) = (&self.station.workshop, self.engine.checkpoints.tip().await?);
        let opens = async |commit| {
            self.interruptibly(workshop.open(View::Read(commit))).await.map(|it| it.is_ok())
        };
        let is_broken = match opens(flight.work()).await? {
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
            ledger.task(&flight.round.task.id).map(|it| self.last_round(it)).transpose()?;
        let is_repeated = earlier.flatten().is_some_and(|it| it.verdict == Verdict::Revise);
        let verdict = if is_repeated { Verdict::Blocked } else { Verdict::Revise };
        self.take_turn().await?;
        let round =
            self.unpassed(flight, verdict, format!("The round cannot go on: {cause}")).await?;
        self.conclude(vec![round])
    }

    /// Puts the work in flight under a ref, where `git gc` leaves it alone.
    pub(crate) async fn protect_work(&mut self) -> Result<(), Halt> {
        let flight = self.position().flight.as_ref();
        let work = flight.filter(|it| *it.work() != it.round.base).map(|it| it.work().clone());
        if work != self.protected {
            self.engine.checkpoints.protect(&self.lane.name(), work.as_ref()).await?;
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
            it.stakes,
            it.authority.clone(),
        )
    };
    terms(&task) == terms(&round.task)
}
