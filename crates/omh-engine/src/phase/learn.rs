//! Drawing facts and lessons from a round, and an operating rule from a person's words.

use omh_core::memory::{LearnerReply, RuleDraft};
use omh_core::{Event, Fault, Goal, Outcome, Provenance, Role, Task};
use omh_memory::Episode;

use crate::halt::Halt;
use crate::position::ActiveRound;
use crate::question::Question;
use crate::run::Run;
use crate::step::digest;
use crate::{View, brief, new_id};

impl Run<'_> {
    pub(crate) async fn learn(&mut self, active: &ActiveRound, passed: bool) -> Result<(), Halt> {
        let round = &active.round;
        let view = View::Review { base: &round.base, candidate: active.work() };
        let refusals = round.attempts.iter().map(|it| it.objections(&round.task));
        let failures: Vec<_> = refusals.filter(|it| !it.is_empty()).map(|it| digest(&it)).collect();
        let mut reply = active.proposals.clone();
        // Where nothing was refused, a learner would know no more than the judge did.
        if !failures.is_empty()
            && let Some(own) = self.ask_learner(active, view, passed).await?
        {
            reply.facts.extend(own.facts);
            reply.lessons.extend(own.lessons);
            reply.documents.extend(own.documents);
            reply.diagnosis = own.diagnosis;
        }

        let mut episode =
            Episode::new(active.id.clone(), self.engine.clock.now(), round.task.clone(), passed);
        let gate = round.attempts.iter().rev().find_map(|it| it.gate.as_ref());
        (episode.attempts, episode.failures) =
            (round.attempts.len(), self.engine.paths.hide(failures, &[]));
        episode.files = gate.map(|it| it.files.clone()).unwrap_or_default();
        episode.shown = active.shown.iter().cloned().collect();
        let tree = self.parts.workshop.open(view).await?.dir;
        let learned = self.engine.memory.learn(&episode, Some(&reply), &tree)?;
        learned.warnings.iter().for_each(|it| self.notice(it));
        if passed && !reply.documents.is_empty() {
            self.document(active, reply.documents, &tree).await?;
        }
        Ok(self.record(Event::Learned {
            admitted: learned.admitted.len(),
            refused: learned.refused,
        })?)
    }

    /// Keeps what an auditor of `goal`, who was shown `view`, proposes to remember.
    pub(super) async fn learn_from_audit(
        &self,
        goal: &Goal,
        view: View<'_>,
        reply: &LearnerReply,
    ) -> Result<(), Halt> {
        if reply.facts.is_empty() && reply.lessons.is_empty() {
            return Ok(());
        }
        let (now, tree) = (self.engine.clock.now(), self.parts.workshop.open(view).await?.dir);
        let episode =
            Episode::new(new_id('D', now), now, Task::new(goal.id.clone(), &goal.text), true);
        let learned = self.engine.memory.learn(&episode, Some(reply), &tree)?;
        self.show(&Event::Learned { admitted: learned.admitted.len(), refused: learned.refused });
        Ok(())
    }

    async fn ask_learner(
        &mut self,
        active: &ActiveRound,
        view: View<'_>,
        passed: bool,
    ) -> Result<Option<LearnerReply>, Halt> {
        let project = &self.engine.project;
        let documents = if passed { project.documents(project.dir()).list() } else { Vec::new() };
        let question = Question::about(active, Role::Learner, view)
            .with("documents", Provenance::Workspace, brief::documents(&documents))
            .with("outcome", Provenance::Evidence, brief::outcome(&active.round, passed))
            .with("failures", Provenance::Evidence, brief::failures(&active.round));
        match self.ask(question).await {
            // A spent budget must not keep verified work from landing.
            Err(Halt::End(ending)) if ending.outcome == Outcome::BudgetExhausted => Ok(None),
            reply => Ok(reply?.ok()),
        }
    }

    pub(crate) async fn draft_rule(mut self, words: &str) -> Result<RuleDraft, Halt> {
        let tip = self.engine.checkpoints.tip().await?;
        let mut question =
            Question::new(Role::Learner, View::Read(&tip), self.team.id.tail().to_owned()).with(
                "words",
                Provenance::Instruction,
                brief::section("The person's words", words),
            );
        question.template = "remember";
        Ok(self.ask(question).await?.map_err(|miss| {
            Fault::new(
                format!("No rule could be drafted: {miss}."),
                "Try again, or write it out for `omh rule add`.",
            )
        })?)
    }
}
