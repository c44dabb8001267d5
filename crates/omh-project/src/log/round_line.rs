//! A round in brief.

use jiff::Timestamp;
use omh_core::{Id, Record, Round, Verdict};
use serde::{Deserialize, Serialize};

/// A round in brief.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RoundLine {
    /// The round, and its record.
    pub id: Id,
    /// The task.
    pub task: Id,
    /// The task's title.
    pub title: String,
    /// How it ended.
    pub verdict: Verdict,
    /// How many attempts it took.
    pub attempts: usize,
    /// When it ended.
    pub at: Timestamp,
    /// What it cost, where the agent reports that.
    pub cost_usd: Option<f64>,
    /// Why it did not pass.
    pub reason: Option<String>,
    /// What its checks ran.
    pub ran: String,
}

impl RoundLine {
    pub(crate) fn of(record: &Record, round: &Round) -> Self {
        Self {
            id: record.id.clone(),
            task: round.task.id.clone(),
            title: round.task.title.clone(),
            verdict: round.verdict,
            attempts: round.attempts.len(),
            at: record.at,
            cost_usd: omh_core::cost(&record.spending),
            reason: round.reason.clone(),
            ran: omh_core::CheckResult::lines(round.checks()),
        }
    }
}
