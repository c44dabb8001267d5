//! Calling the person: when omh needs a decision, yields or finishes.

use async_trait::async_trait;
use omh_core::{Fault, Outcome, Pending};
use serde::Serialize;

use crate::run::Run;
use crate::{Lane, how_to_answer};

/// Why a person is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Occasion {
    /// Something waits for their decision.
    Decision,
    /// The run has yielded, with work remaining.
    Yielded,
    /// No work remains.
    Finished,
}

/// What a person is told.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct News {
    /// Why they are called.
    pub event: Occasion,
    /// The branch.
    pub branch: String,
    /// What happened, in words.
    pub text: String,
    /// What they should do.
    pub next: String,
    /// How the run ended, if it has.
    pub outcome: Option<Outcome>,
    /// What waits for their decision.
    pub pending: Vec<Pending>,
    /// What the run has cost so far.
    pub cost_usd: f64,
}

/// Reaches a person who is away. `()` reaches nobody.
#[async_trait]
pub trait Herald: Send + Sync {
    /// Passes `news` on. A fault is shown, and changes nothing else.
    async fn tell(&self, news: &News) -> Result<(), Fault>;
}

#[async_trait]
impl Herald for () {
    async fn tell(&self, _: &News) -> Result<(), Fault> {
        Ok(())
    }
}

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
        if self.lane == Lane::Interactive {
            return;
        }
        let branch = self.engine.checkpoints.branch().to_owned();
        let cost_usd = self.meter().usage.cost_usd.unwrap_or(0.0);
        let news = News { event, branch, text, next, outcome, pending, cost_usd };
        if let Ok(Err(fault)) = self.untimed(self.engine.herald.tell(&news)).await {
            self.notice(fault.to_string());
        }
    }
}
