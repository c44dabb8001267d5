//! Bringing verified work to the branch, or to a side branch where that would harm the user's.

use crate::agenda::CLEAR_THE_WAY;
use omh_core::{Ask, Event, Fact, Fault, Round, Verdict};

use crate::halt::Halt;
use crate::message::with_evidence;
use crate::position::ActiveRound;
use crate::run::Run;
use crate::{Delivered, Delivery, Moved, brief};

impl Run<'_> {
    pub(crate) async fn integrate(&mut self, active: &ActiveRound) -> Result<(), Halt> {
        let (checkpoints, base) = (&self.engine.checkpoints, &active.round.base);
        if let Err(fault) = self.untimed(checkpoints.ready()).await? {
            return Err(self.set_aside(active, fault).await);
        }
        let tip = checkpoints.tip().await?;
        if !self.position().is_concluding() && self.needs_review(active)? {
            if let Some(place) = self.patiently(checkpoints.offer(&self.delivery(active))).await?? {
                self.notice(format!("The work waits for your review at {place}"));
            }
            let (round, category) = (active.id.clone(), active.round.task.category);
            return self.escalate(active, Ask::Review { round, category }).await;
        }
        if tip == *base {
            return self.land(active).await;
        }
        if let Some(checkpoint) = checkpoints.find(&active.id).await? {
            self.fix_records(passed(active))?;
            return self.store(Some(checkpoint));
        }
        match checkpoints.rebase(base, active.work(), &tip).await? {
            Moved::Clean(candidate) => self.move_to_tip(active, tip, candidate).await,
            Moved::Absorbed => {
                self.fix_records(passed(active))?;
                self.store(None)
            }
            Moved::Conflict(conflicts) if self.engine.jobs() > 1 || !self.job.leads() => {
                self.keep_work(active).await?;
                let candidate =
                    self.parts.workshop.rebase_with_markers(base, active.work(), &tip).await?;
                Ok(self.record(Event::Rebased { base: tip, candidate, conflicts })?)
            }
            Moved::Conflict(files) => {
                let why = format!("it conflicts with newer commits in {}", files.join(", "));
                self.park(
                    active,
                    &why,
                    "Merge that branch, or have it redone with `omh task retry`.",
                )
                .await
            }
        }
    }

    fn delivery(&self, active: &ActiveRound) -> Delivery {
        let round = self.engine.paths.hide(active.round.clone(), &[]);
        let (task, base) = (round.task.id.clone(), round.base.clone());
        let mut delivery = Delivery::new(task, base, active.work().clone());
        delivery.message = with_evidence(&active.message, &round);
        delivery.evidence = brief::proof(&round);
        delivery
    }

    /// Whether the category is supervised, and no person has approved just this work.
    pub(super) fn needs_review(&self, active: &ActiveRound) -> Result<bool, Halt> {
        let task = &active.round.task;
        if !self.engine.memory.is_supervised(task.category)? {
            return Ok(false);
        }
        let ledger = self.engine.project.shared_ledger()?;
        let last = ledger.task(&task.id).and_then(|it| it.decisions.last());
        Ok(!(active.inherited
            && last.is_some_and(|it| it.granted && matches!(it.request.ask, Ask::Review { .. }))))
    }

    async fn land(&mut self, active: &ActiveRound) -> Result<(), Halt> {
        self.fix_records(passed(active))?;
        let delivery = self.delivery(active);
        match self.patiently(self.engine.checkpoints.land(&delivery)).await? {
            Ok(Delivered::At(checkpoint)) => {
                self.team.landings.get().landed(self.job);
                self.store(Some(checkpoint))
            }
            Ok(Delivered::Empty) => self.store(None),
            Ok(Delivered::Overtaken) => Ok(()),
            Ok(Delivered::Refused(findings)) => Ok(self.record(Event::Refused { findings })?),
            Ok(Delivered::Obstructed(why)) => {
                self.park(active, why.trim_end_matches('.'), CLEAR_THE_WAY).await
            }
            Err(fault) => {
                let kept = self.keep_work(active).await?;
                Err(Fault::new(fault.cause + &kept, fault.cure).into())
            }
        }
    }

    /// Ends the round with its work on a side branch, so that other tasks can go on.
    async fn park(&mut self, active: &ActiveRound, why: &str, cure: &str) -> Result<(), Halt> {
        let branch = self.engine.checkpoints.park(&self.delivery(active)).await?;
        let mut round = active.round.clone();
        round.verdict = Verdict::Blocked;
        round.reason = Some(format!("Verified, and waiting on the branch {branch}: {why}. {cure}"));
        round.parked = Some(branch);
        self.tally().looked_at.push(round.task.id.clone());
        self.tally().parked.push(round.task.id.clone());
        self.keep_work(active).await?;
        self.conclude(vec![Fact::Round(Box::new(round))])
    }

    /// Yields with the round still in flight, while nothing can land.
    async fn set_aside(&self, active: &ActiveRound, fault: Fault) -> Halt {
        match self.engine.checkpoints.park(&self.delivery(active)).await {
            Ok(branch) => Fault::new(
                format!("{} Verified work waits on the branch {branch}.", fault.cause),
                fault.cure,
            ),
            Err(_) => fault,
        }
        .into()
    }
}

fn passed(active: &ActiveRound) -> Vec<Fact> {
    let mut round: Round = active.round.clone();
    round.verdict = Verdict::Pass;
    vec![Fact::Round(Box::new(round))]
}
