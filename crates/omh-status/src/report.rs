//! The morning summary, from the records alone.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;
use omh_core::{
    Assessment, ChangedTest, CheckResult, Criterion, Fact, Finding, Pending, Period, Round,
    Spending, add_spending,
};
use omh_engine::Position;
use omh_workspace::Result;
use serde::Serialize;

use crate::account::Account;
use crate::rounds::{RoundState, RoundSummary};
use crate::status::Status;

const DAY: Duration = Duration::from_secs(24 * 3600);
const ROUNDS_LISTED: usize = 200;

/// What happened since some time. [`markdown`](Self::markdown) puts it into words, and it
/// serialises as `omh report --json` prints it.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The time from which it counts.
    pub(crate) since: Timestamp,
    /// The closing reply of the verdict that proved the latest goal, if it did so in that time.
    pub(crate) reply: Option<String>,
    /// What auditors had to tell the person.
    pub(crate) remarks: Vec<String>,
    /// The rounds that landed, oldest first.
    pub(crate) landed: Vec<ReportedRound>,
    /// The branches that they landed on.
    #[serde(skip)]
    pub(crate) branches: BTreeSet<String>,
    /// The rounds that landed, and were then reverted.
    pub(crate) reverted: Vec<ReportedRound>,
    /// The rounds that did not land.
    pub(crate) not_landed: Vec<ReportedRound>,
    /// How many earlier rounds in that time are in none of those lists, which hold the latest 200.
    pub(crate) unlisted: usize,
    /// What each role consumed in that time.
    pub(crate) spending: Spending,
    /// What that cost, as far as the agents report it.
    pub(crate) cost_usd: f64,
    /// The same in words.
    pub(crate) cost: String,
    /// Where the project stands now, with what waits for a person.
    pub(crate) status: Status,
}

/// A round with the evidence on its last attempt.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct ReportedRound {
    /// The round in brief.
    #[serde(flatten)]
    pub(crate) summary: RoundSummary,
    /// The files that it changed.
    pub(crate) files: Vec<String>,
    /// The checks that omh ran, without their output.
    pub(crate) checks: Vec<CheckResult>,
    /// What had to be true.
    pub(crate) criteria: Vec<Criterion>,
    /// What the judge said of each. Empty if none was asked.
    pub(crate) assessments: Vec<Assessment>,
    /// Why its attempts were refused.
    pub(crate) objections: Vec<Finding>,
    /// What the judge had to tell the person.
    pub(crate) remarks: Vec<String>,
    /// The executor's own account, which nobody has verified.
    pub(crate) account: String,
    /// The existing tests that it changed.
    pub(crate) changed_tests: Vec<ReportedTest>,
}

/// An existing test that was changed.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct ReportedTest {
    /// Which, and how.
    #[serde(flatten)]
    pub(crate) test: ChangedTest,
    /// Why that was allowed.
    pub(crate) why: String,
}

impl Account {
    /// What happened in the last `period`, or else in the day that ends with the latest record.
    pub async fn report(&self, period: Option<Period>, own: Vec<Pending>) -> Result<Report> {
        let status = self.status(own).await?;
        let (end, length) = match period {
            Some(period) => (None, period.into()),
            None => (self.checkout.project.ledger()?.latest, DAY),
        };
        let since = end.unwrap_or_else(Timestamp::now).checked_sub(length).unwrap_or_default();
        let mut lines = self.round_lines(None, ROUNDS_LISTED)?;
        let is_more = lines.len() == ROUNDS_LISTED && lines.iter().all(|it| it.at >= since);
        let all = if is_more { self.checkout.project.rounds()? } else { Vec::new() };
        let unlisted = all.iter().filter(|it| it.at >= since).count().saturating_sub(ROUNDS_LISTED);
        lines.retain(|it| it.at >= since);
        let summaries = self.summaries(lines).await?.into_iter();
        let mut summaries: BTreeMap<_, _> = summaries.map(|it| (it.id.clone(), it)).collect();
        let (mut rounds, mut spending) =
            (Vec::new(), self.unrecorded(&Position::read_all(&self.checkout.state)?));
        let (mut reply, mut remarks, mut branches) = (None, Vec::new(), BTreeSet::new());
        self.checkout.project.records_since(since, |record| {
            if let Fact::Audit(audit) = &record.fact
                && let Some(judgment) = audit.judgment.as_ref().filter(|_| audit.proven())
            {
                remarks.extend(judgment.remarks.iter().cloned());
                remarks.drain(..remarks.len().saturating_sub(ROUNDS_LISTED));
                let is_proven = status.proven.as_ref().is_some_and(|it| it.id == audit.goal);
                if is_proven && audit.milestone.is_none() {
                    reply.clone_from(&judgment.text);
                }
            }
            add_spending(&mut spending, &record.spending);
            let has_landed =
                summaries.get(&record.id).is_some_and(|it| it.state == RoundState::Landed);
            branches.extend(record.branch.clone().filter(|_| has_landed));
            rounds.extend(
                summaries
                    .remove(&record.id)
                    .zip(record.round())
                    .map(|(it, round)| ReportedRound::of(it, round)),
            );
        })?;
        let mut those = |state| rounds.extract_if(.., |it| it.summary.state == state).collect();
        let (landed, reverted) = (those(RoundState::Landed), those(RoundState::Reverted));
        let (not_landed, total) = (rounds, omh_core::total(&spending));
        let (cost_usd, cost) = (total.cost_usd.unwrap_or(0.0), total.cost_text());
        Ok(Report {
            since,
            reply,
            remarks,
            landed,
            branches,
            reverted,
            not_landed,
            unlisted,
            spending,
            cost_usd,
            cost,
            status,
        })
    }
}

impl ReportedRound {
    fn of(summary: RoundSummary, round: &Round) -> Self {
        let last = round.attempts.last().cloned().unwrap_or_default();
        let mut gate = last.gate.unwrap_or_default();
        gate.checks.iter_mut().for_each(|it| it.output = String::new());
        let mut objections = Vec::new();
        for finding in round.attempts.iter().flat_map(|it| it.objections(&round.task)) {
            objections
                .retain(|it: &Finding| (it.rule, &it.subject) != (finding.rule, &finding.subject));
            objections.push(finding);
        }
        Self {
            summary,
            files: gate.files,
            checks: gate.checks,
            criteria: round.task.acceptance(),
            assessments: last.judgment.map(|it| it.criteria).unwrap_or_default(),
            objections,
            remarks: round.remarks().to_vec(),
            account: last.summary,
            changed_tests: (round.changed_tests())
                .map(|(test, why)| ReportedTest { test: test.clone(), why })
                .collect(),
        }
    }
}
