//! The challenger and the judge, who see the change and the evidence but never the executor's words.

use omh_core::{ChallengerReply, Criterion, Event, Judgment, Role, Verdict};

use crate::ask::Question;
use crate::halt::Halt;
use crate::position::Flight;
use crate::run::Run;
use crate::{View, brief};

impl Run<'_> {
    pub(crate) async fn challenge(&mut self, flight: &Flight) -> Result<(), Halt> {
        let question = self.on_the_change(flight, Role::Challenger).await?;
        match self.ask::<ChallengerReply>(question).await? {
            Ok(reply) => Ok(self.record(Event::Challenged { findings: reply.findings })?),
            Err(miss) => {
                self.block(flight, format!("The challenger gave no usable reply: {miss}.")).await
            }
        }
    }

    pub(crate) async fn judge(&mut self, flight: &Flight) -> Result<(), Halt> {
        let findings = flight.round.attempts.last().and_then(|it| it.challenge.as_ref());
        let findings: String = findings
            .into_iter()
            .flatten()
            .map(|it| omh_core::text::fenced("text", it) + "\n")
            .collect();
        let challenge = brief::section("A challenger's findings: confirm or refute each", findings);
        let question = self.on_the_change(flight, Role::Judge).await?.with("challenge", challenge);
        let criteria = flight.round.task.acceptance();
        match self.ask_for(question, |it| complete(it, &criteria)).await? {
            Ok(judgment) => Ok(self.record(Event::Judged { judgment })?),
            Err(miss) => {
                self.block(flight, format!("The judge gave no usable verdict: {miss}.")).await
            }
        }
    }

    pub(super) async fn on_the_change<'f>(
        &self,
        flight: &'f Flight,
        role: Role,
    ) -> Result<Question<'f>, Halt> {
        let (base, candidate) = (&flight.round.base, flight.work());
        let gate = flight.round.attempts.last().and_then(|it| it.gate.as_ref());
        let diff = self.engine.checkpoints.diff(base, candidate).await?;
        Ok(Question::about(flight, role, View::Review { base, candidate })
            .with("evidence", brief::evidence(gate))
            .with("change", brief::change(&diff, gate.map_or(&[], |it| &it.files))))
    }
}

/// Refuses a pass that leaves a criterion out: that is the judge's slip, not the executor's.
pub(super) fn complete(judgment: Judgment, criteria: &[Criterion]) -> Result<Judgment, String> {
    let missing: Vec<_> = judgment.unanswered(criteria).iter().map(|it| it.id.as_str()).collect();
    if judgment.verdict == Verdict::Pass && !missing.is_empty() {
        return Err(format!(
            "the verdict is `pass`, but `criteria` has no entry for {}",
            missing.join(", ")
        ));
    }
    Ok(judgment)
}
