//! The end of a run: an answer from verified facts alone.

use omh_core::{Outcome, Pending, Provenance, Role, Sha, TextReply, Usage};
use serde::Serialize;

use crate::ask::Question;
use crate::halt::Ending;
use crate::run::Run;
use crate::{View, agenda, brief};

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
    /// The final answer: the reporter's wording of finished work, and otherwise the summary.
    pub reply: String,
}

impl Run<'_> {
    pub(crate) async fn close(mut self, ending: Ending) -> RunReport {
        let report = self.report(ending).await;
        let ended = Ending::new(report.outcome, &report.reason, &report.next).event();
        if let Err(fault) = self.record(ended) {
            self.notice(fault.to_string());
        }
        self.tell_of_end(report.outcome, &report.summary, &report.next).await;
        report
    }

    async fn report(&mut self, ending: Ending) -> RunReport {
        let Ending { outcome, reason, next, .. } = ending;
        let ledger = self.engine.project.ledger().unwrap_or_default();
        let is_finished = outcome.is_done() && agenda::blocked(&ledger, None).is_none();
        let pending = self.pending(ledger.pending);
        self.save().await;
        let summary =
            self.team.summary.get().text(&reason, self.engine.checkpoints.branch(), &pending);
        let summary = self.with_warning(summary);
        // While work remains, no model gets the chance to make it sound finished.
        let worded = if is_finished { self.word(&summary).await } else { None };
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

    async fn word(&mut self, summary: &str) -> Option<String> {
        let proofs = self.team.summary.get().proofs()?;
        let facts =
            brief::section("The goal", self.position().proven.as_ref().map_or("", |it| &it.0.text))
                + &brief::section("The outcome", brief::data(summary))
                + &brief::section("The evidence", brief::data(&proofs));
        let tip = self.engine.checkpoints.tip().await.ok()?;
        let view = View::Review { base: &tip, candidate: &tip };
        let question = Question::new(Role::Reporter, view, self.team.id.tail().to_owned()).with(
            "facts",
            Provenance::Evidence,
            facts,
        );
        let reply = self.ask::<TextReply>(question).await.ok()?.ok()?;
        Some(reply.text).filter(|text| !text.trim().is_empty())
    }
}
