//! The gate's work as data, so that another machine can do it.

use async_trait::async_trait;
use omh_core::{Check, CheckResult, Fault, GateReport, Sha, Task};
use omh_verify::{Gate, KnownResult};
use serde::{Deserialize, Serialize};

/// One call of the gate.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum GateCall {
    Baseline(Sha),
    Examine { base: Sha, candidate: Sha, task: Box<Task> },
    Audit { commit: Sha, required: Vec<String> },
}

impl GateCall {
    pub(crate) fn commits(&self) -> Vec<&Sha> {
        match self {
            Self::Baseline(commit) | Self::Audit { commit, .. } => vec![commit],
            Self::Examine { base, candidate, .. } => vec![base, candidate],
        }
    }

    pub(crate) async fn make(&self, gate: &Gate, checks: &[Check]) -> Result<GateReport, Fault> {
        let of_checks = |checks: Vec<CheckResult>| {
            let mut report = GateReport::default();
            report.checks = checks;
            report
        };
        match self {
            Self::Baseline(commit) => gate.baseline(commit, checks).await.map(of_checks),
            Self::Examine { base, candidate, task } => {
                gate.examine(base, candidate, task, checks).await
            }
            Self::Audit { commit, required } => {
                gate.audit(commit, required, checks).await.map(of_checks)
            }
        }
    }
}

/// Checks for another machine to run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CheckOrder {
    pub(crate) call: GateCall,
    pub(crate) checks: Vec<Check>,
    /// The ignored files that the candidate's executor left behind.
    pub(crate) ignored: Vec<String>,
    pub(crate) known: Vec<KnownResult>,
}

impl CheckOrder {
    /// The commits that it needs.
    pub fn commits(&self) -> Vec<Sha> {
        self.call.commits().into_iter().cloned().collect()
    }

    /// What it is for, in a few words.
    pub fn title(&self) -> String {
        match &self.call {
            GateCall::Baseline(commit) => format!("checks of the base {}", commit.short()),
            GateCall::Examine { task, .. } => format!("checks of {}", task.title),
            GateCall::Audit { commit, .. } => format!("checks of {}", commit.short()),
        }
    }
}

/// What they have shown.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checked {
    pub(crate) report: GateReport,
    pub(crate) known: Vec<KnownResult>,
}

/// Runs checks on other machines.
#[async_trait]
pub trait RemoteGate: Send + Sync {
    /// Has one of them carry `order` out. Dropping the future calls it off.
    async fn check(&self, order: CheckOrder) -> Result<Checked, Fault>;
}
