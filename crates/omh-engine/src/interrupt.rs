//! Waiting in a way that a person can cut short.

use std::time::Duration;

use omh_core::Outcome;
use tokio::time::sleep;

use crate::Signal;
use crate::halt::{Ending, Halt};
use crate::run::{POLL, Run};
use crate::team::Team;

/// How long a step that notices neither a stop nor the time budget may go on after either.
const OVERRUN: Duration = Duration::from_secs(5);

impl Team<'_> {
    /// Ends a step that has overrun. That is as safe as a crash, after which nothing is lost.
    pub(crate) async fn overdue(&self) -> Halt {
        let due = || match self.engine.controls.signal() {
            Signal::Stop => Err(Ending::cancelled().into()),
            _ => self.meter.get().allow_time(),
        };
        loop {
            let was_due = due().is_err();
            sleep(if was_due { OVERRUN } else { POLL }).await;
            if let Some(halt) = due().err().filter(|_| was_due) {
                return halt;
            }
        }
    }
}

impl Run<'_> {
    pub(crate) fn check_signal(&self) -> Result<(), Halt> {
        match self.engine.controls.signal() {
            // A breach in one job halts them all.
            _ if self.team.outcome() == Some(Outcome::Unsafe) => Err(Ending::cancelled().into()),
            Signal::Go => Ok(()),
            Signal::Pause => Err(Halt::Paused),
            Signal::Stop => Err(Ending::cancelled().into()),
        }
    }

    /// Runs a commit, which is worth finishing, unless it outlasts a person's stop by a second or
    /// overruns the time budget.
    pub(crate) async fn patiently<T>(&self, work: impl Future<Output = T>) -> Result<T, Halt> {
        let halted = async {
            loop {
                if let Err(halt) = self.check_signal() {
                    sleep(Duration::from_secs(1)).await;
                    return halt;
                }
                sleep(POLL).await;
            }
        };
        self.check_signal()?;
        tokio::select! {
            done = work => Ok(done),
            halt = halted => Err(halt),
            halt = self.team.overdue() => Err(halt),
        }
    }

    /// Runs `work`, and drops it, with its processes, when a person or the time budget says so.
    pub(crate) async fn interruptibly<T>(&self, work: impl Future<Output = T>) -> Result<T, Halt> {
        self.while_allowed(work, || self.meter().allow_time()).await
    }

    /// Runs `work`, however late it is, and drops it when a person says so.
    pub(crate) async fn untimed<T>(&self, work: impl Future<Output = T>) -> Result<T, Halt> {
        self.while_allowed(work, || Ok(())).await
    }

    async fn while_allowed<T>(
        &self,
        work: impl Future<Output = T>,
        allow: impl Fn() -> Result<(), Halt>,
    ) -> Result<T, Halt> {
        let mut work = std::pin::pin!(work);
        loop {
            self.check_signal()?;
            allow()?;
            if let Ok(done) = tokio::time::timeout(POLL, &mut work).await {
                return Ok(done);
            }
        }
    }

    /// Waits until no other job is landing work or choosing a task.
    pub(crate) async fn take_turn(&mut self) -> Result<(), Halt> {
        while self.turn.is_none() {
            let turn = self.untimed(self.team.turn.clone().lock_owned()).await?;
            // Nothing comes between the parts of a batch.
            let is_free = self.team.landings.get().next().is_none_or(|it| it == self.job);
            if is_free {
                self.turn = Some(turn);
            } else {
                drop(turn);
                sleep(POLL / 10).await;
            }
        }
        Ok(())
    }
}
