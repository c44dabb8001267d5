//! What a run on a gated goal is told.

use omh_core::Sha;
use serde::Serialize;

/// A step of the gated workflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Stage {
    /// Writes `research.md`, or addresses the notes in it.
    Research,
    /// Writes `plan.md`, or addresses the notes in it, and asks for approval.
    Plan,
    /// Carries out the approved plan.
    Implement,
    /// Audits the result by the rubric, and writes `eval_report.md`.
    Evaluate,
}

/// What a run on a gated goal needs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Gated {
    /// The commit from which the work's branch sets out.
    pub base: Sha,
    /// The one step to take. With none, all are walked.
    pub stage: Option<Stage>,
}

impl Gated {
    /// All the steps, for work that sets out from `base`.
    pub fn new(base: Sha) -> Self {
        Self { base, stage: None }
    }
}
