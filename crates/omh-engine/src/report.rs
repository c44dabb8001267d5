//! The end of a run: an answer from verified facts alone.

use omh_core::{Fault, Outcome, Pending, Sha, Usage};
use serde::Serialize;

use crate::agenda;
use crate::halt::Ending;
use crate::run::Run;

/// How a run ended.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RunReport {
    /// Why it ended.
    pub outcome: Outcome,
    /// The same in words.
    pub reason: String,
    /// How many rounds it finished.
    pub rounds: u32,
    /// The checkpoints that it made, oldest first.
    pub checkpoints: Vec<Sha>,
    /// What it cost. `usage` says whether that is an estimate.
    pub cost_usd: f64,
    /// What it consumed.
    pub usage: Usage,
    /// What waits for a person.
    pub pending: Vec<Pending>,
    /// What a person should do next.
    pub next: String,
    /// What happened, as omh itself tells it.
    pub summary: String,
    /// The final answer: the closing reply of the verdict that proved the goal, or else the summary.
    pub reply: String,
    /// The address of the pull request that holds the work.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pull_request: Option<String>,
    /// Whether it ended because an agent cannot be called.
    #[doc(hidden)]
    #[serde(skip)]
    pub is_outage: bool,
}

impl Run<'_> {
    pub(crate) async fn close(mut self, ending: Ending) -> RunReport {
        let report = self.report(ending).await;
        let ended = Ending::new(report.outcome, &report.reason, &report.next).event();
        if let Err(fault) = self.end_messages().and_then(|()| self.record(ended)) {
            self.notice(fault.to_string());
        }
        self.tell_of_end(report.outcome, &report.summary, &report.next).await;
        report
    }

    async fn report(&self, ending: Ending) -> RunReport {
        let Ending { outcome, reason, next, is_outage, .. } = ending;
        let ledger = self.engine.project.ledger().unwrap_or_default();
        let is_finished = outcome.is_done() && agenda::blocked(&ledger, None).is_none();
        let pending = self.pending(ledger.pending);
        self.save().await;
        let summary =
            self.team.summary.get().text(&reason, self.engine.checkpoints.branch(), &pending);
        let summary = self.with_warning(summary);
        // While work remains, no model gets the chance to make it sound finished.
        let worded = self.team.summary.get().closing_reply.take().filter(|_| is_finished);
        let meter = self.meter();
        RunReport {
            outcome,
            reason,
            rounds: meter.rounds,
            checkpoints: self.team.summary.get().checkpoints.clone(),
            cost_usd: meter.usage.cost_usd.unwrap_or(0.0),
            usage: meter.usage,
            pending,
            next,
            reply: worded.unwrap_or_else(|| summary.clone()),
            summary,
            pull_request: None,
            is_outage,
        }
    }

    /// A round in flight is still to hear all that was said during it.
    pub(crate) fn end_messages(&self) -> Result<(), Fault> {
        if self.team.board.get().busy.is_empty() {
            self.team.messages.get().end_run()
        } else {
            Ok(())
        }
    }

    /// The records are on the disk, so a failure here holds nothing up.
    pub(crate) async fn save(&self) {
        if let Ok(Err(fault)) = self.patiently(self.engine.checkpoints.save()).await {
            self.notice(fault.to_string());
        }
    }

    pub(crate) fn with_warning(&self, text: String) -> String {
        text + &self.engine.checkpoints.warning().map(|it| format!("\n\n{it}")).unwrap_or_default()
    }
}
