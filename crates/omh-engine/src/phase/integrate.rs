//! Bringing verified work to the branch, or to a side branch where that would harm the user's.

use omh_core::{Ask, Event, Fact, Fault, Round, Verdict};

use crate::halt::Halt;
use crate::message::with_evidence;
use crate::position::Flight;
use crate::run::Run;
use crate::{Delivered, Delivery, Moved, brief};

/// The cure for work that only the state of the checkout keeps from landing.
pub(super) const CLEAR_THE_WAY: &str = "Clear the way, and `omh run` lands it.";

impl Run<'_> {
    pub(crate) async fn integrate(&mut self, flight: &Flight) -> Result<(), Halt> {
        let (checkpoints, base) = (&self.engine.checkpoints, &flight.round.base);
        if let Err(fault) = self.untimed(checkpoints.ready()).await? {
            return Err(self.set_aside(flight, fault).await);
        }
        let tip = checkpoints.tip().await?;
        if !self.position().is_concluding() && self.needs_review(flight)? {
            if let Some(place) = self.patiently(checkpoints.offer(&self.delivery(flight))).await?? {
                self.notice(format!("The work waits for your review at {place}"));
            }
            let (round, category) = (flight.id.clone(), flight.round.task.category);
            return self.escalate(flight, Ask::Review { round, category }).await;
        }
        if tip == *base {
            return self.land(flight).await;
        }
        if let Some(checkpoint) = checkpoints.find(&flight.id).await? {
            self.seal(passed(flight))?;
            return self.store(Some(checkpoint));
        }
        match checkpoints.rebase(base, flight.work(), &tip).await? {
            Moved::Clean(candidate) => {
                Ok(self.record(Event::Rebased { base: tip, candidate, conflicts: Vec::new() })?)
            }
            Moved::Absorbed => {
                self.seal(passed(flight))?;
                self.store(None)
            }
            Moved::Conflict(conflicts) if self.engine.jobs() > 1 || !self.lane.leads() => {
                self.keep_work(flight).await?;
                let candidate = self.station.workshop.entangle(base, flight.work(), &tip).await?;
                Ok(self.record(Event::Rebased { base: tip, candidate, conflicts })?)
            }
            Moved::Conflict(files) => {
                let why = format!("it conflicts with newer commits in {}", files.join(", "));
                self.park(
                    flight,
                    &why,
                    "Merge that branch, or have it redone with `omh task retry`.",
                )
                .await
            }
        }
    }

    fn delivery(&self, flight: &Flight) -> Delivery {
        let round = self.engine.paths.hide(flight.round.clone(), &[]);
        let (task, base) = (round.task.id.clone(), round.base.clone());
        let mut delivery = Delivery::new(task, base, flight.work().clone());
        delivery.message = with_evidence(&flight.message, &round);
        delivery.evidence = brief::proof(&round);
        delivery
    }

    /// Whether the category is supervised, and no person has approved just this work.
    fn needs_review(&self, flight: &Flight) -> Result<bool, Halt> {
        let task = &flight.round.task;
        if !self.engine.memory.is_supervised(task.category)? {
            return Ok(false);
        }
        let ledger = self.engine.project.shared_ledger()?;
        let last = ledger.task(&task.id).and_then(|it| it.decisions.last());
        Ok(!(flight.inherited
            && last.is_some_and(|it| it.granted && matches!(it.request.ask, Ask::Review { .. }))))
    }

    async fn land(&mut self, flight: &Flight) -> Result<(), Halt> {
        self.seal(passed(flight))?;
        let delivery = self.delivery(flight);
        match self.patiently(self.engine.checkpoints.land(&delivery)).await? {
            Ok(Delivered::At(checkpoint)) => self.store(Some(checkpoint)),
            Ok(Delivered::Empty) => self.store(None),
            Ok(Delivered::Overtaken) => Ok(()),
            Ok(Delivered::Refused(findings)) => Ok(self.record(Event::Refused { findings })?),
            Ok(Delivered::Obstructed(why)) => {
                self.park(flight, why.trim_end_matches('.'), CLEAR_THE_WAY).await
            }
            Err(fault) => {
                let kept = self.keep_work(flight).await?;
                Err(Fault::new(fault.cause + &kept, fault.cure).into())
            }
        }
    }

    /// Ends the round with its work on a side branch, so that other tasks can go on.
    async fn park(&mut self, flight: &Flight, why: &str, cure: &str) -> Result<(), Halt> {
        let branch = self.engine.checkpoints.park(&self.delivery(flight)).await?;
        let mut round = flight.round.clone();
        round.verdict = Verdict::Blocked;
        round.reason = Some(format!("Verified, and waiting on the branch {branch}: {why}. {cure}"));
        round.parked = Some(branch);
        self.tally().looked_at.push(round.task.id.clone());
        self.tally().parked.push(round.task.id.clone());
        self.keep_work(flight).await?;
        self.conclude(vec![Fact::Round(Box::new(round))])
    }

    /// Yields with the round still in flight, while nothing can land.
    async fn set_aside(&self, flight: &Flight, fault: Fault) -> Halt {
        match self.engine.checkpoints.park(&self.delivery(flight)).await {
            Ok(branch) => Fault::new(
                format!("{} Verified work waits on the branch {branch}.", fault.cause),
                fault.cure,
            ),
            Err(_) => fault,
        }
        .into()
    }
}

fn passed(flight: &Flight) -> Vec<Fact> {
    let mut round: Round = flight.round.clone();
    round.verdict = Verdict::Pass;
    vec![Fact::Round(Box::new(round))]
}
