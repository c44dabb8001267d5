//! A run that goes on forever waits, at no cost, where another would end.

use std::time::Duration;

use omh_core::{Event, Outcome};
use tokio::time::sleep;

use crate::agenda::Tally;
use crate::halt::{Ending, Halt};
use crate::run::Run;

const LOOK_AGAIN: Duration = Duration::from_millis(500);

impl Run<'_> {
    /// Waits until the reason for `ending` has passed, if it is one that passes.
    pub(crate) async fn outlast(&mut self, ending: Ending) -> Result<(), Halt> {
        let renewal = self.meter().renewal();
        match renewal {
            _ if ending.at_rest => self.rest(ending).await,
            Some(until) if ending.outcome == Outcome::BudgetExhausted => {
                if self.job.leads() {
                    let next = "The run goes on by itself after midnight, UTC.";
                    self.tell_of_end(ending.outcome, &ending.reason, next).await;
                }
                self.show(&Event::Waiting { until: Some(until), why: ending.reason });
                while self.engine.clock.now() < until && self.team.outcome().is_none() {
                    self.untimed(sleep(LOOK_AGAIN)).await?;
                }
                Ok(())
            }
            _ => Err(ending.into()),
        }
    }

    /// Waits until a person changes the queue, decides a request or says something.
    async fn rest(&mut self, Ending { outcome, reason, next, .. }: Ending) -> Result<(), Halt> {
        let engine = self.engine;
        let look = || engine.project.ledger().ok().map(|it| (it.latest, it.tasks));
        // What made the run rest may have changed already.
        let seen = self.team.board.get().seen.take();
        self.save().await;
        self.tell_of_end(outcome, &self.with_warning(reason.clone()), &next).await;
        let (run, branch) = (self.team.id.clone(), engine.checkpoints.branch().to_owned());

        self.journal.append(&Event::RunEnded { outcome, reason: reason.clone(), next })?;
        self.journal.append(&Event::RunStarted { run, branch })?;

        let mut why = format!("{reason} omh waits for a task or a decision.");
        if !self.tally().parked.is_empty() {
            why += " Once the way is clear for verified work, `omh say TEXT` has it try again.";
        }
        self.show(&Event::Waiting { until: None, why });

        if engine.budget.daily || engine.budget.open_ended {
            self.meter().pause();
        }
        let mut is_spoken_to = false;
        // A queue that cannot be read is one that a person is still editing.
        while !is_spoken_to && look().is_none_or(|now| Some(now) == seen) {
            self.interruptibly(sleep(LOOK_AGAIN)).await?;
            is_spoken_to = self.listen()?;
        }
        self.meter().resume();
        let suite = self.tally().suite;
        *self.tally() = Tally { suite, ..Tally::default() };
        Ok(())
    }
}
