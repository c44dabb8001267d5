//! One round, from a selected task to its verdict.

use crate::Lane;
use crate::halt::Halt;
use crate::position::Flight;
use crate::run::Run;
use crate::step::{Step, next_step};

impl Run<'_> {
    /// Takes the round in flight to its end. Each step records an event, which decides the next.
    pub(crate) async fn finish_round(&mut self) -> Result<(), Halt> {
        while let Some(flight) = self.position().flight.clone() {
            self.heed()?;
            if self.leave_if_unwanted(&flight).await? {
                break;
            }
            let step = next_step(&flight, &self.engine.policy, self.lane);
            match step {
                Step::Integrate | Step::Block(_) | Step::Escalate(_) | Step::AwaitHosts => {
                    self.take_turn().await?
                }
                // Work that was moved to the tip is gated there before any other lands.
                Step::Gate => {}
                _ => self.turn = None,
            }
            if step == Step::Execute && self.lane == Lane::Interactive {
                break;
            }
            let is_at_gate = step == Step::Gate;
            if let Err(halt) = self.take_step(&flight, step).await {
                self.fail_if_broken(&flight, is_at_gate, halt).await?;
            }
        }
        self.protect_work().await
    }

    async fn take_step(&mut self, flight: &Flight, step: Step) -> Result<(), Halt> {
        self.protect_work().await?;
        match step {
            Step::Refine => self.refine(flight).await,
            Step::Begin => self.begin_attempt(flight).await,
            Step::Execute => self.execute(flight).await,
            Step::Gate => self.gate(flight).await,
            Step::Amend => self.amend(flight).await,
            Step::Challenge => self.challenge(flight).await,
            Step::Judge => self.judge(flight).await,
            Step::Learn { passed } => self.learn(flight, passed).await,
            Step::Integrate => self.integrate(flight).await,
            Step::Block(reason) => self.block(flight, reason).await,
            Step::Escalate(ask) => self.escalate(flight, ask).await,
            Step::AwaitHosts => self.await_hosts(flight).await,
        }
    }
}
