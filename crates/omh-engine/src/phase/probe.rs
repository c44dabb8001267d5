//! Finding out whether a role's model can be reached and gives a reply that omh can read.

use omh_core::memory::LearnerReply;
use omh_core::{
    ChallengerReply, ExecutorReply, Fault, JudgeReply, PlannerReply, RefinerReply, ResearchReply,
    Role, ScorerReply, Task, TextReply,
};

use crate::halt::Halt;
use crate::question::Question;
use crate::run::Run;
use crate::{View, new_id};

impl Run<'_> {
    pub(crate) async fn probe(mut self, role: Role) -> Result<(), Halt> {
        let tip = self.engine.checkpoints.tip().await?;
        let mut question =
            Question::new(role, View::Read(&tip), format!("{role}-{}", self.team.id.tail()));
        let task = Task::new(new_id('T', self.engine.clock.now()), "Give a valid reply");
        (question.template, question.subject) = ("probe", Some((&task).into()));
        let missed = match role {
            Role::Planner => self.ask::<PlannerReply>(question).await?.err(),
            Role::Refiner => self.ask::<RefinerReply>(question).await?.err(),
            Role::Executor => self.ask::<ExecutorReply>(question).await?.err(),
            Role::Challenger => self.ask::<ChallengerReply>(question).await?.err(),
            Role::Learner => self.ask::<LearnerReply>(question).await?.err(),
            Role::Researcher => self.ask::<ResearchReply>(question).await?.err(),
            Role::Scorer => self.ask::<ScorerReply>(question).await?.err(),
            Role::Judge | Role::Auditor => self.ask::<JudgeReply>(question).await?.err(),
            _ => self.ask::<TextReply>(question).await?.err(),
        };
        let cure =
            format!("Choose another agent or model for the {role} under `roles` in the manifest.");
        missed.map_or(Ok(()), |miss| {
            Err(Fault::new(format!("No usable reply: {miss}."), cure).into())
        })
    }
}
