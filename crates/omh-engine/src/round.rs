//! One round, from a selected task to its verdict.

use crate::JobId;
use crate::halt::Halt;
use crate::position::ActiveRound;
use crate::run::Run;
use crate::step::{Step, next_step};

impl Run<'_> {
    /// Takes the round in flight to its end. Each step records an event, which decides the next.
    pub(crate) async fn finish_round(&mut self) -> Result<(), Halt> {
        while let Some(active) = self.position().active.clone() {
            self.check_signal()?;
            self.restore_state().await;
            if self.claim.is_none() {
                // A round that was left in flight is finished, even if another run has begun too.
                self.claim = self.engine.checkpoints.claim(&active.round.task.id).await?;
            }
            if self.leave_if_unwanted(&active).await? {
                break;
            }
            let step = next_step(&active, &self.engine.policy, self.job);
            match step {
                Step::Integrate => self.wait_to_land(&active)?,
                _ => self.team.landings.get().leave(self.job),
            }
            match step {
                Step::Integrate | Step::Block(_) | Step::Escalate(_) | Step::AwaitHosts => {
                    self.take_turn().await?
                }
                // Work that was moved to the tip is gated there before any other lands.
                Step::Gate => {}
                _ => self.turn = None,
            }
            if step == Step::Execute && self.job == JobId::Interactive {
                break;
            }
            let is_at_gate = step == Step::Gate;
            if let Err(halt) = self.take_step(&active, step).await
                && !self.was_for_want_of_state(&halt).await
            {
                self.fail_if_broken(&active, is_at_gate, halt).await?;
            }
        }
        self.protect_work().await
    }

    async fn take_step(&mut self, active: &ActiveRound, step: Step) -> Result<(), Halt> {
        self.protect_work().await?;
        match step {
            Step::Refine => self.refine(active).await,
            Step::Begin => self.begin_attempt(active).await,
            Step::Execute => self.execute(active).await,
            Step::Gate => self.gate(active).await,
            Step::EndTry => self.end_try(active).await,
            Step::Choose => self.choose(active).await,
            Step::Amend => self.amend(active).await,
            Step::Challenge => self.challenge(active).await,
            Step::Judge => self.judge(active).await,
            Step::Learn { passed } => self.learn(active, passed).await,
            Step::Integrate => self.integrate(active).await,
            Step::Block(reason) => self.block(active, reason).await,
            Step::Escalate(ask) => self.escalate(active, ask).await,
            Step::AwaitHosts => self.await_hosts(active).await,
        }
    }
}
