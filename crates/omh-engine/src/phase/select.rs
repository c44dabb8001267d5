//! Starting a round, from scratch or from work that an earlier one left.

use omh_core::{Ask, Attempt, Event, Fact, Round, Sha, TaskState, Verdict};
use omh_project::{Ledger, Standing};

use crate::agenda::CLEAR_THE_WAY;
use crate::halt::Halt;
use crate::run::Run;
use crate::{Moved, new_id};

impl Run<'_> {
    pub(crate) async fn select(&mut self, standing: &Standing, tip: &Sha) -> Result<(), Halt> {
        self.record_spending()?;
        self.meter().allow_round(0)?;
        self.claim = self.engine.checkpoints.claim(&standing.task.id).await?;
        if self.claim.is_none() {
            self.notice(format!(
                "A run in another worktree is working on \"{}\".",
                standing.task.title
            ));
            self.tally().taken.push(standing.task.clone());
            return Ok(());
        }
        self.parts.verifier.vet(tip, &standing.task.checks).await?;
        self.baseline(tip).await?;
        let now = self.engine.clock.now();
        let mut round = Round::new(standing.task.clone(), tip.clone(), now);
        let mut carried = None;
        if let Some(earlier) = self.last_round(standing)? {
            let last = earlier.attempts.last().cloned().unwrap_or_default();
            let faultless = last.gate.is_some() && last.objections(&earlier.task).is_empty();
            let waited = earlier.verdict == Verdict::Escalate;
            if earlier.verdict != Verdict::Pass
                && (faultless || waited)
                && let Some(Moved::Clean(work)) = self.move_work(&earlier, tip).await
            {
                let widened = standing
                    .decisions
                    .last()
                    .is_some_and(|it| it.granted && matches!(it.request.ask, Ask::Amendment(_)));
                let denied = standing.decisions.last().is_some_and(|it| !it.granted) && waited;
                if earlier.task.acceptance() == standing.task.acceptance()
                    && (faultless || widened || last.check_lacked_host)
                    && !denied
                {
                    let mut attempt = last;
                    attempt.amendment.iter().for_each(|it| {
                        if !it.is_empty() {
                            round.task.amend(it)
                        }
                    });
                    (attempt.candidate, attempt.gate) = (Some(work.clone()), None);
                    (attempt.check_lacked_host, attempt.on_goal) = (false, None);
                    round.attempts.push(attempt);
                }
                carried = Some(work);
            }
        }
        Ok(self.record(Event::RoundStarted {
            id: new_id('R', now),
            round: Box::new(round),
            carried,
        })?)
    }

    /// Tries once a run to land verified work that waits on a side branch.
    pub(crate) async fn reclaim_parked(
        &mut self,
        ledger: &Ledger,
        tip: &Sha,
    ) -> Result<bool, Halt> {
        for standing in ledger.tasks.iter().filter(|it| it.state == TaskState::Blocked) {
            if self.tally().looked_at.contains(&standing.task.id) {
                continue;
            }
            self.tally().looked_at.push(standing.task.id.clone());
            let earlier = self.last_round(standing)?.filter(|it| it.parked.is_some());
            let (Some(mut round), Some(id)) = (earlier, &standing.last_round) else { continue };
            self.tally().parked.push(standing.task.id.clone());
            let merged = self.engine.checkpoints.find(id).await?.is_some();
            match if merged { Some(Moved::Absorbed) } else { self.move_work(&round, tip).await } {
                Some(Moved::Clean(_)) => self.select(standing, tip).await?,
                Some(Moved::Absorbed) => {
                    (round.verdict, round.parked) = (Verdict::Pass, None);
                    round.reason = Some(format!("A person merged the work of round {id}."));
                    self.conclude(vec![Fact::Round(Box::new(round))])?;
                }
                // What was in its way has since been committed. An executor joins the two.
                Some(Moved::Conflict(conflicts))
                    if round.reason.as_ref().is_some_and(|it| it.ends_with(CLEAR_THE_WAY)) =>
                {
                    self.take_up_conflict(standing, &round, tip, conflicts).await?
                }
                _ => continue,
            }
            return Ok(true);
        }
        Ok(false)
    }

    async fn take_up_conflict(
        &mut self,
        standing: &Standing,
        earlier: &Round,
        tip: &Sha,
        conflicts: Vec<String>,
    ) -> Result<(), Halt> {
        self.meter().allow_round(0)?;
        let (now, work) = (self.engine.clock.now(), earlier.candidate().unwrap_or(&earlier.base));
        let candidate = self.parts.workshop.rebase_with_markers(&earlier.base, work, tip).await?;
        let mut round = Box::new(Round::new(standing.task.clone(), tip.clone(), now));
        round.attempts.push(Attempt::default());
        let (id, carried) = (new_id('R', now), Some(candidate.clone()));
        self.record(Event::RoundStarted { id, round, carried })?;
        Ok(self.record(Event::Rebased { base: tip.clone(), candidate, conflicts })?)
    }

    pub(crate) fn last_round(&self, standing: &Standing) -> Result<Option<Round>, Halt> {
        let record =
            standing.last_round.as_ref().map(|id| self.engine.project.record(id)).transpose()?;
        Ok(record.as_ref().and_then(|it| it.round()).cloned())
    }

    /// An earlier round's work on `tip`. Another clone does not have it, and starts afresh.
    async fn move_work(&self, earlier: &Round, tip: &Sha) -> Option<Moved> {
        self.engine.checkpoints.rebase(&earlier.base, earlier.candidate()?, tip).await.ok()
    }
}
