//! The agent alone, confined and on a budget as a role is, for comparing the loop with.

use omh_core::{ExecutorReply, ExecutorStatus, Fault, Outcome, Packet, Request, Role, Sha, Task};

use crate::halt::Halt;
use crate::run::Run;
use crate::shape::Shape;
use crate::{View, new_id};

const REPLY: &str = "Make this change in the repository that you are in. End with the JSON \
    `{\"status\": \"done\"}` once it is done, or `{\"status\": \"blocked\"}` if you cannot do it.";

impl Run<'_> {
    /// Gives the executor's files, and whether it calls `goal` done.
    pub(crate) async fn work_bare(mut self, goal: &str) -> Result<(Sha, bool), Fault> {
        self.start(None)?;
        let base = self.engine.checkpoints.tip().await?;
        let overdue = self.team.overdue();
        let claim = tokio::select! {
            claim = self.ask_bare(goal, &base) => claim,
            halt = overdue => Err(halt),
        };
        self.record_spending().map_err(Halt::into_fault)?;
        let is_claimed = match claim {
            Err(Halt::End(it)) if it.outcome == Outcome::BudgetExhausted && !it.is_outage => false,
            other => other.map_err(Halt::into_fault)?,
        };
        Ok((self.parts.workshop.capture(&base).await?, is_claimed))
    }

    async fn ask_bare(&mut self, goal: &str, base: &Sha) -> Result<bool, Halt> {
        let place = self.parts.workshop.equip(View::Work { base, files: base, keep: true }).await?;
        let schema = Shape::of::<ExecutorReply>().schema.clone();
        let mut request = Request::new(Role::Executor, self.team.id.clone(), schema);
        let title = omh_core::text::headline(goal).0;
        request.task = Some((&Task::new(new_id('T', self.engine.clock.now()), title)).into());
        let mut packet = Packet::new("executor-bare".into(), request, format!("{goal}\n\n{REPLY}"));
        packet.idle_timeout = Some(self.engine.policy.idle_timeout);
        let reply = self.send(&packet, &place, |it: ExecutorReply, _| Ok(it.status)).await?;
        Ok(matches!(reply, Ok(ExecutorStatus::Done | ExecutorStatus::AlreadyDone)))
    }
}
