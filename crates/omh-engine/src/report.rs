//! The end of a run: the closing commit, and an answer from verified facts alone.

use omh_core::text::{count, one_line, shorten};
use omh_core::{
    Ask, Fact, Fault, Outcome, Pending, Proof, Provenance, Record, Role, Round, Sha, TextReply,
    Usage, Verdict,
};
use serde::Serialize;

use crate::ask::Question;
use crate::halt::Ending;
use crate::run::Run;
use crate::{View, brief};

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
    /// What it cost, as far as the agents report it.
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

/// The commands with which a person settles `pending`.
pub fn how_to_answer(pending: &Pending) -> String {
    let id = &pending.id;
    match pending.ask {
        Ask::Question { .. } => {
            format!("`omh answer {id} \"…\"` or `omh deny {id}`, then `omh run`.")
        }
        _ => format!("`omh approve {id}` or `omh deny {id}`, then `omh run`."),
    }
}

impl Run<'_> {
    pub(crate) async fn report(&mut self, ending: Ending) -> RunReport {
        let Ending { outcome, reason, next } = ending;
        let pending = self.engine.project.ledger().map(|it| it.pending).unwrap_or_default();
        let summary = self.summary(&reason, &pending);
        if let Ok(Err(fault)) = self.patiently(self.commit_records(outcome)).await {
            self.notice(format!("The records under .omh/ are not committed yet. {fault}"));
        }
        // While work remains, no model gets the chance to make it sound finished.
        let worded = if outcome.is_done() && !self.stored.is_empty() {
            self.word(&summary).await
        } else {
            None
        };
        RunReport {
            outcome,
            reason,
            rounds: self.meter.rounds,
            checkpoints: self.stored.iter().filter_map(|it| it.1.clone()).collect(),
            cost_usd: self.meter.usage.cost_usd.unwrap_or(0.0),
            usage: self.meter.usage,
            pending,
            next,
            reply: worded.unwrap_or_else(|| summary.clone()),
            summary,
        }
    }

    async fn commit_records(&self, outcome: Outcome) -> Result<(), Fault> {
        // A passed round's record may be half way into its checkpoint.
        if self.position().concluded.is_empty() {
            self.engine
                .checkpoints
                .close(&format!("chore: record the omh run ({outcome})\n"))
                .await?;
        }
        Ok(())
    }

    fn summary(&self, reason: &str, pending: &[Pending]) -> String {
        let rounds = |passed: bool| {
            let all = self.stored.iter().filter_map(|(record, at)| Some((round_of(record)?, at)));
            all.filter(move |(round, _)| (round.verdict == Verdict::Pass) == passed)
        };
        let landed: Vec<_> = rounds(true)
            .map(|(round, at)| {
                format!("{} {}", at.as_ref().map_or("(merged)", Sha::short), round.task.title)
            })
            .collect();
        let stuck = rounds(false).map(|(round, _)| {
            let why = round.reason.as_deref().unwrap_or_default();
            format!("{} ({}): {why}", round.task.title, round.task.id)
        });
        let asked = pending
            .iter()
            .map(|it| format!("{}\n{}", one_line(&it.ask.to_string()), how_to_answer(it)));
        let list = |title: String, items: String| {
            if items.is_empty() { items } else { format!("\n\n{title}:\n{}", items.trim_end()) }
        };
        let branch = self.engine.checkpoints.branch();
        reason.to_owned()
            + &list(
                format!("{} on {branch}", count(landed.len(), "checkpoint")),
                brief::bullets(&landed),
            )
            + &list("Not landed".into(), brief::bullets(stuck))
            + &list("Waiting for you".into(), brief::bullets(asked))
    }

    async fn word(&mut self, summary: &str) -> Option<String> {
        let mut proofs = Vec::new();
        for (record, _) in self.stored.iter().rev().take(10) {
            let judgment = match &record.fact {
                Fact::Audit(audit) if audit.proven() => audit.judgment.as_ref(),
                Fact::Round(round) if round.verdict == Verdict::Pass => {
                    round.attempts.last()?.judgment.as_ref()
                }
                Fact::Round(_) => return None,
                _ => None,
            };
            let proven =
                judgment.iter().flat_map(|it| &it.criteria).filter(|it| it.status == Proof::Pass);
            proofs.extend(
                proven.map(|it| shorten(&one_line(&it.evidence), 300)).filter(|it| !it.is_empty()),
            );
        }
        let facts =
            brief::section("The goal", self.position().proven.as_ref().map_or("", |it| &it.0.text))
                + &brief::section("The outcome", brief::data(summary))
                + &brief::section("The evidence", brief::data(&brief::bullets(proofs)));
        let tip = self.engine.checkpoints.tip().await.ok()?;
        let view = View::Review { base: &tip, candidate: &tip };
        let question = Question::new(Role::Reporter, view, self.id.tail().to_owned()).with(
            "facts",
            Provenance::Evidence,
            facts,
        );
        let reply = self.ask::<TextReply>(question).await.ok()?.ok()?;
        Some(reply.text).filter(|text| !text.trim().is_empty())
    }
}

pub(crate) fn round_of(record: &Record) -> Option<&Round> {
    match &record.fact {
        Fact::Round(round) => Some(round),
        _ => None,
    }
}

/// `record` with only what the report needs, so that a long run's memory stays small.
pub(crate) fn without_output(record: &Record) -> Record {
    let mut record = record.clone();
    record.contexts.clear();
    match &mut record.fact {
        Fact::Round(round) => {
            round.attempts.drain(..round.attempts.len().saturating_sub(1));
            round.attempts.iter_mut().for_each(|it| it.gate = None);
        }
        Fact::Audit(audit) => audit.checks.clear(),
        Fact::Plan(plan) => plan.tasks.clear(),
        _ => {}
    }
    record
}
