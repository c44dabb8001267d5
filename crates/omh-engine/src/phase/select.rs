//! Starting a round, from scratch or from work that an earlier one left.

use omh_core::{Ask, Event, Fact, Round, Sha, Task, TaskState, Verdict};
use omh_project::{Ledger, Standing};

use crate::halt::Halt;
use crate::position::Flight;
use crate::report::round_of;
use crate::run::Run;
use crate::{Moved, agenda, new_id};

impl Run<'_> {
    pub(crate) async fn select(&mut self, standing: &Standing, tip: &Sha) -> Result<(), Halt> {
        self.meter().allow_round(0)?;
        self.station.verifier.vet(tip, &standing.task.checks).await?;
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
                    attempt.check_lacked_host = false;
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
                _ => continue,
            }
            return Ok(true);
        }
        Ok(false)
    }

    /// Gives the round up if a person has dropped, ticked or rewritten its task meanwhile.
    pub(crate) async fn leave_if_unwanted(&mut self, flight: &Flight) -> Result<bool, Halt> {
        // A concluded round may have landed, and on another branch the queue is another queue.
        if !self.position().concluded.is_empty() {
            return Ok(false);
        }
        let task = &flight.round.task;
        let wanted = self.engine.project.shared_ledger().map_err(Halt::from).and_then(|ledger| {
            let goal = self.goal(&ledger);
            let is_listed = agenda::wanted(&ledger, goal.as_ref()).any(|it| {
                it.task.id == task.id
                    && it.state.is_open()
                    && has_same_terms(it.task.clone(), &flight.round)
            });
            Ok(is_listed && self.may_write_code(&ledger)?)
        });
        if matches!(wanted, Ok(true)) || self.engine.checkpoints.tip().await.is_err() || wanted? {
            return Ok(false);
        }
        let mut flight = flight.clone();
        if let Some(attempt) = flight.round.attempts.last_mut().filter(|it| it.candidate.is_none())
        {
            attempt.candidate = Some(self.station.workshop.capture(&flight.round.base).await?);
        }
        let kept = self.keep_work(&flight).await?;
        self.notice(format!(
            "\"{}\" was dropped, finished or changed meanwhile.{kept}",
            task.title
        ));
        self.record(Event::RoundAbandoned)?;
        Ok(true)
    }

    fn last_round(&self, standing: &Standing) -> Result<Option<Round>, Halt> {
        let record =
            standing.last_round.as_ref().map(|id| self.engine.project.record(id)).transpose()?;
        Ok(record.as_ref().and_then(round_of).cloned())
    }

    /// An earlier round's work on `tip`. Another clone does not have it, and starts afresh.
    async fn move_work(&self, earlier: &Round, tip: &Sha) -> Option<Moved> {
        self.engine.checkpoints.rebase(&earlier.base, earlier.candidate()?, tip).await.ok()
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
