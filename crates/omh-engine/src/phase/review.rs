//! The challenger and the judge, who see the change and the evidence but never the executor's words.

use omh_core::{ChallengerReply, Event, JudgeReply, Provenance, Role};

use super::verdict::{after_those_of, complete, split};
use crate::halt::Halt;
use crate::position::ActiveRound;
use crate::question::Question;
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
        let (task, project) = (&active.round.task, &self.engine.project);
        let documents = brief::documents(&project.documents(project.dir()).list());
        let mut question = (self.on_the_change(active, Role::Judge).await?)
            .with("documents", Provenance::Workspace, documents)
            .with("earlier", Provenance::Evidence, brief::earlier_verdicts(&active.round))
            .with("challenge", Provenance::Untrusted, challenge);
        let mut bar = Vec::new();
        if let Some((goal, checks)) = self.goal_in_reach(active).await? {
            bar = after_those_of(task, &goal);
            question.subject.iter_mut().for_each(|it| it.criteria.extend(bar.iter().cloned()));
            question =
                question.with("goal", Provenance::Instruction, brief::goal_too(&bar, &checks));
        }
        let gate = active.round.attempts.last().and_then(|it| it.gate.as_ref());
        let changed = gate.map_or(&[][..], |it| &it.files);
        let accept = |it: JudgeReply, tree: &std::path::Path| {
            Ok((complete(it.judgment, &task.acceptance(), tree, changed)?, Box::new(it.proposals)))
        };
        match self.ask_for(question, accept).await? {
            Ok((judgment, proposals)) => {
                let (judgment, on_goal) = split(judgment, &bar);
                let on_goal = on_goal.map(Box::new);
                Ok(self.record(Event::Judged { judgment, on_goal, proposals })?)
            }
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
        question.offers.push(brief::change("The change", &diff));
        Ok(question)
    }
}
