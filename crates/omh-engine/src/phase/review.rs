//! The challenger and the judge, who see the change and the evidence but never the executor's words.

use std::path::Path;

use omh_attention::Offer;
use omh_core::{ChallengerReply, Criterion, Event, Judgment, Provenance, Role, Verdict};
use omh_memory::missing_citations;

use crate::ask::Question;
use crate::halt::Halt;
use crate::position::ActiveRound;
use crate::run::Run;
use crate::{View, brief};

impl Run<'_> {
    pub(crate) async fn challenge(&mut self, active: &ActiveRound) -> Result<(), Halt> {
        let question = self.on_the_change(active, Role::Challenger).await?;
        match self.ask::<ChallengerReply>(question).await? {
            Ok(reply) => Ok(self.record(Event::Challenged { findings: reply.findings })?),
            Err(miss) => {
                self.block(active, format!("The challenger gave no usable reply: {miss}.")).await
            }
        }
    }

    pub(crate) async fn judge(&mut self, active: &ActiveRound) -> Result<(), Halt> {
        let findings = active.round.attempts.last().and_then(|it| it.challenge.as_ref());
        let findings: String = findings
            .into_iter()
            .flatten()
            .map(|it| omh_core::text::fenced("text", it) + "\n")
            .collect();
        let challenge = brief::section("A challenger's findings: confirm or refute each", findings);
        let question = self.on_the_change(active, Role::Judge).await?.with(
            "challenge",
            Provenance::Untrusted,
            challenge,
        );
        let criteria = active.round.task.acceptance();
        let gate = active.round.attempts.last().and_then(|it| it.gate.as_ref());
        let changed = gate.map_or(&[][..], |it| &it.files);
        match self.ask_for(question, |it, tree| complete(it, &criteria, tree, changed)).await? {
            Ok(judgment) => Ok(self.record(Event::Judged { judgment })?),
            Err(miss) => {
                self.block(active, format!("The judge gave no usable verdict: {miss}.")).await
            }
        }
    }

    pub(super) async fn on_the_change<'f>(
        &self,
        active: &'f ActiveRound,
        role: Role,
    ) -> Result<Question<'f>, Halt> {
        let (base, candidate) = (&active.round.base, active.work());
        let gate = active.round.attempts.last().and_then(|it| it.gate.as_ref());
        let diff = self.engine.checkpoints.diff(base, candidate).await?;
        let mut question = Question::about(active, role, View::Review { base, candidate }).with(
            "evidence",
            Provenance::Evidence,
            brief::evidence(gate) + if self.engine.policy.in_place { brief::IN_PLACE } else { "" },
        );
        let mut change = Offer::required("change", Provenance::Untrusted, brief::change(&diff));
        change.stand_in = Some(brief::files_changed(gate.map_or(&[], |it| &it.files)));
        question.offers.push(change);
        Ok(question)
    }
}

/// Refuses a pass that leaves a criterion out or invents its evidence: that is the judge's slip,
/// not the executor's. A file that the change touches may be cited even though it is gone, and so may
/// omh's own pages, which the prompt quotes.
pub(crate) fn complete(
    judgment: Judgment,
    criteria: &[Criterion],
    tree: &Path,
    changed: &[String],
) -> Result<Judgment, String> {
    if judgment.verdict != Verdict::Pass {
        return Ok(judgment);
    }
    let missing: Vec<_> = judgment.unanswered(criteria).iter().map(|it| it.id.as_str()).collect();
    if !missing.is_empty() {
        return Err(format!(
            "the verdict is `pass`, but `criteria` has no entry for {}",
            missing.join(", ")
        ));
    }
    let removed =
        |cited: &String| changed.iter().any(|it| cited.starts_with(it) && !tree.join(it).exists());
    let cited =
        judgment.criteria.iter().flat_map(|it| missing_citations(&it.evidence, &tree.to_owned()));
    match cited.filter(|it| !removed(it) && !it.starts_with(".omh/")).collect::<Vec<_>>().join(", ")
    {
        none if none.is_empty() => Ok(judgment),
        invented => Err(format!("its evidence cites what does not exist: {invented}")),
    }
}
