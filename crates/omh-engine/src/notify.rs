//! Calling the person: when omh needs a decision, yields or finishes.

use omh_core::{Outcome, Pending};

use crate::run::Run;
use crate::{JobId, Notification, Occasion, how_to_answer};

impl Run<'_> {
    pub(crate) async fn tell_of_requests(&self) {
        let untold = std::mem::take(&mut self.team.board.get().untold);
        for request in untold {
            let (text, next) = (request.ask.to_string(), how_to_answer(&request));
            self.tell(Occasion::Decision, None, (text, next), vec![request]).await;
        }
    }

    pub(crate) async fn tell_of_end(&self, outcome: Outcome, text: &str, next: &str) {
        let event = match outcome {
            Outcome::Cancelled => return,
            Outcome::StepDone => Occasion::Finished,
            _ if outcome.is_done() => Occasion::Finished,
            _ => Occasion::Yielded,
        };
        let pending = self.pending(self.engine.project.ledger().unwrap_or_default().pending);
        self.tell(event, Some(outcome), (text.into(), next.into()), pending).await;
    }

    async fn tell(
        &self,
        event: Occasion,
        outcome: Option<Outcome>,
        (text, next): (String, String),
        pending: Vec<Pending>,
    ) {
        // In interactive use the person is there.
        if self.job == JobId::Interactive {
            return;
        }
        let branch = self.engine.checkpoints.branch().to_owned();
        let cost_usd = self.meter().usage.cost_usd.unwrap_or(0.0);
        let notification = Notification { event, branch, text, next, outcome, pending, cost_usd };
        if let Ok(Err(fault)) = self.untimed(self.engine.notifier.notify(&notification)).await {
            self.notice(fault.to_string());
        }
    }
}
