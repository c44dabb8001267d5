//! What a run is told, and which of that goes together.

use std::sync::Arc;

use omh_agents::Agent;
use omh_control::Wish;
use omh_core::{GoalMode, Manifest};
use omh_engine::{Stage, WorkerServer};
use omh_forge::Connection;
use omh_workspace::{Error, Lock, Result};

/// What `omh run` is told.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// The goal. With none, the open goal or the queue is worked on.
    pub goal: Option<String>,
    /// Commands that must pass before the goal counts as complete.
    pub checks: Vec<String>,
    /// The number or the address of an issue, which is then the goal.
    pub issue: Option<String>,
    /// The branch for the checkpoints, leaving the checkout alone.
    pub branch: Option<String>,
    /// Settings for this run, above the environment's and the manifest's.
    pub settings: Manifest,
    /// An agent of the caller's own, which then plays every role.
    pub agent: Option<Arc<dyn Agent>>,
    /// How the goal is pursued. An open goal keeps its mode, unless this names another.
    pub mode: GoalMode,
    /// The one step of the gated workflow to take.
    pub stage: Option<Stage>,
    /// Whether to wait, and not end, when there is nothing to do. It needs a cost or time budget.
    pub forever: bool,
    /// Whether the executor works in the checkout itself, and on whatever it reaches from there.
    pub in_place: bool,
    /// The way to workers, which then make the attempts and run the checks.
    pub workers: Option<Arc<dyn WorkerServer>>,
    /// Whether the executor is a person's own agent.
    pub(crate) interactive: bool,
    /// The lock, where it is held from one run to the next.
    pub(crate) lock: Option<Arc<Lock>>,
    /// The forge, where it is reached already.
    pub(crate) connection: Option<Arc<Connection>>,
    /// The label of the watch that sees to the pull request, so that the run does not wait for it.
    pub(crate) watched_label: Option<String>,
}

impl RunOptions {
    pub(crate) fn wish(&self) -> Wish {
        let Self { mode, stage, in_place, interactive, .. } = *self;
        Wish { mode, stage, branch: self.branch.clone(), in_place, interactive }
    }

    pub(crate) fn check(&self, settings: &Manifest) -> Result<()> {
        let budgets = &settings.budgets;
        if self.forever && budgets.cost_usd.is_none() && budgets.time.is_none() {
            return Err(Error::usage(
                "--forever needs a cost or time budget.",
                "Give --max-cost or --max-time; with --daily, it is renewed each day.",
            ));
        }
        let is_plain = self.mode == GoalMode::Plain
            && self.goal.is_none()
            && self.branch.is_none()
            && !self.in_place
            && !self.forever;
        let clash = match self.mode {
            _ if self.issue.is_some() && !is_plain => {
                "An issue is its own goal, on a branch of its own, so it takes no goal, --branch, --in-place, --gated, --evolve or --forever."
            }
            GoalMode::Gated if self.forever => {
                "A gated goal ends with `omh ship`, so it cannot run --forever."
            }
            _ if !self.in_place => return Ok(()),
            GoalMode::Gated => {
                "Gated work stays on its own branch, so it cannot be done --in-place."
            }
            _ if self.workers.is_some() => {
                "--in-place works on this machine, and so takes no workers."
            }
            _ if self.branch.is_some() => {
                "--in-place works on the branch that is checked out, and no other."
            }
            _ if self.settings.jobs.is_some_and(|it| it > 1) => {
                "--in-place has one checkout, and so one job."
            }
            _ if self.settings.tries.is_some_and(|it| it > 1) => {
                "--in-place has one checkout, so its tries could not be independent."
            }
            _ => return Ok(()),
        };
        Err(Error::usage(clash, "Leave one of the two out."))
    }
}
