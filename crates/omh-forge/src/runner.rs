//! What a watch needs of the loop, which this crate does not know.

use std::time::Duration;

use omh_core::{Manifest, Outcome};
use omh_project::Ledger;
use omh_workspace::Result;

use crate::work::PullRequestWork;

/// Has agents work on issues.
#[async_trait::async_trait]
pub trait IssueRunner: Send + Sync {
    /// The settings in force.
    fn settings(&self) -> &Manifest;

    /// The branch of the last run.
    fn last_branch(&self) -> Result<Option<String>>;

    /// What may still be spent on the issue whose `ledger` this is.
    fn funds(&self, ledger: &Ledger) -> Result<Funds>;

    /// The work on `branch`, for all that needs no agent.
    async fn work(&self, branch: &str) -> Result<PullRequestWork>;

    /// One run on the issue, for at most so many dollars and so much time.
    async fn run(&self, issue: u64, dollars: f64, time: Option<Duration>) -> Result<IssueRun>;
}

/// Amounts in US dollars.
pub struct Funds {
    /// The limit for each issue.
    pub limit: f64,
    /// What is left of that.
    pub for_issue: f64,
    /// What is left of the day's.
    pub today: f64,
}

/// How a run on an issue ended.
pub struct IssueRun {
    /// Why it ended.
    pub outcome: Outcome,
    /// The same in words.
    pub reason: String,
    /// What happened.
    pub summary: String,
    /// How many rounds it finished.
    pub rounds: u32,
    /// What it cost.
    pub cost_usd: f64,
    /// The part of that which counts against a budget.
    pub billed_usd: f64,
}
