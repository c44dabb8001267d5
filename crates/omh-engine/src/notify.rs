//! Calling the person: when omh needs a decision, yields or finishes.

use omh_core::Outcome;

use crate::run::Run;
use crate::{JobId, Notification, Occasion, how_to_answer};

impl Run<'_> {
    pub(crate) async fn tell_of_requests(&self) {
        let untold = std::mem::take(&mut self.team.board.get().untold);
        for request in untold {
            let (text, next) = (request.ask.to_string(), how_to_answer(&request));
            let (event, branch) = (Occasion::Decision, self.engine.checkpoints.branch().into());
            self.tell(Notification {
                event,
                branch,
                text,
                next,
                outcome: None,
                pending: vec![request],
                cost_usd: 0.0,
            })
            .await;
        }
    }

    pub(crate) async fn tell_of_end(&self, outcome: Outcome, text: &str, next: &str) {
        if let Some(mut end) =
            Notification::of_end(outcome, self.engine.checkpoints.branch(), text, next)
        {
            end.pending = self.pending(self.engine.project.ledger().unwrap_or_default().pending);
            self.tell(end).await;
        }
    }

    async fn tell(&self, mut notification: Notification) {
        // In interactive use the person is there.
        if self.job == JobId::Interactive {
            return;
        }
        notification.cost_usd = self.meter().usage.cost_usd.unwrap_or(0.0);
        if let Ok(Err(fault)) = self.untimed(self.engine.notifier.notify(&notification)).await {
            self.notice(fault.to_string());
        }
    }
}
