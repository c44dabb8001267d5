//! The rounds in brief, each of which is one piece of work.

use std::collections::{BTreeMap, VecDeque};

use jiff::Timestamp;
use omh_core::{CheckResult, Fact, Id, Record, Round, Spending, Verdict, add_spending};
use serde::{Deserialize, Serialize};

/// A round in brief. One that waited for a person is part of the round that went on from it.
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
    /// What each role consumed.
    pub spending: Spending,
    /// Why it did not pass.
    pub reason: Option<String>,
    /// What its checks ran.
    pub ran: String,
    /// Whether its work waits for a person's word, or for them to clear the way.
    pub is_held: bool,
    /// The held rounds that it went on from.
    pub continues: Vec<Id>,
}

impl RoundLine {
    /// The line of `record` alone.
    pub fn of(record: &Record, round: &Round) -> Self {
        Self {
            id: record.id.clone(),
            task: round.task.id.clone(),
            title: round.task.title.clone(),
            verdict: round.verdict,
            attempts: round.attempts.len(),
            at: record.at,
            cost_usd: omh_core::cost(&record.spending),
            spending: record.spending.clone(),
            reason: round.reason.clone(),
            ran: CheckResult::lines(round.checks()),
            is_held: round.verdict == Verdict::Escalate || round.parked.is_some(),
            continues: Vec::new(),
        }
    }
}

/// The fold of the records into lines.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Rounds {
    /// Oldest first.
    pub(crate) lines: VecDeque<RoundLine>,
    pub(crate) count: usize,
    /// What is recorded of the cost of rounds that have not ended.
    pub(crate) unfinished: BTreeMap<Id, Spending>,
    /// By task.
    held: BTreeMap<Id, RoundLine>,
}

impl Rounds {
    pub(crate) fn apply(&mut self, record: &Record) {
        match &record.fact {
            Fact::Spent(spent) if let Some(round) = &spent.round => {
                add_spending(self.unfinished.entry(round.clone()).or_default(), &record.spending);
            }
            Fact::Round(round) => self.push(RoundLine::of(record, round)),
            _ => {}
        }
    }

    fn push(&mut self, mut line: RoundLine) {
        add_spending(&mut line.spending, &self.unfinished.remove(&line.id).unwrap_or_default());
        match self.held.remove(&line.task) {
            Some(held) => {
                self.lines.retain(|it| it.id != held.id);
                add_spending(&mut line.spending, &held.spending);
                line.continues = [held.continues, vec![held.id]].concat();
            }
            None => self.count += 1,
        }
        line.cost_usd = omh_core::cost(&line.spending);
        self.held.extend(line.is_held.then(|| (line.task.clone(), line.clone())));
        self.lines.push_back(line);
    }
}
