//! Where the gated workflow's plan stands, and what comes next.

use omh_core::{Ask, Goal, GoalMode};
use omh_engine::{how_to_answer, verdict_on};
use omh_project::{Draft, Ledger, Paper};
use omh_workspace::is_gated;
use serde::{Deserialize, Serialize};

use crate::account::Account;

/// Where a plan stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PlanState {
    /// A person wrote it, and no goal has taken it up.
    Unused,
    /// It has notes that the planner has not answered.
    Noted,
    /// It waits for approval.
    Waiting,
    /// A person has denied it.
    Denied,
    /// It has changed since it was decided on.
    Edited,
    /// It is approved, and no work has begun.
    Approved,
    /// Its tasks are being worked through.
    InProgress,
    /// Its tasks are done, and the work has yet to pass its evaluation.
    CarriedOut,
    /// The work has passed its evaluation.
    Evaluated,
    /// The work is merged.
    Shipped,
    /// It was written for an earlier goal.
    Superseded,
}

/// The plan's state, and what a person can do.
#[derive(Clone, Debug, Serialize)]
pub struct PlanStatus {
    /// Where it stands.
    pub state: PlanState,
    /// The same in words, with what comes next.
    pub next: String,
}

impl Account {
    /// That of the plan, if there is one that can be read. `goal` is the latest.
    pub(crate) fn plan_status(&self, ledger: &Ledger, goal: Option<&Goal>) -> Option<PlanStatus> {
        let plan = self.checkout.project.paper(Paper::Plan).ok()??;
        let request = ledger.pending.iter().find(|it| matches!(it.ask, Ask::Plan { .. }));
        let state = self.plan_state(&plan, ledger, goal, request.is_some());
        let next = match state {
            PlanState::Waiting => {
                return request.map(|it| PlanStatus { state, next: how_to_answer(it) });
            }
            PlanState::Unused => {
                "No goal has taken this plan up. `omh plan` does, and asks for your approval."
            }
            PlanState::Noted => "The plan has notes. `omh plan` has the planner answer them.",
            PlanState::Denied => {
                "You have denied the plan. `omh plan` has the planner write another."
            }
            PlanState::Edited => {
                "The plan has changed since you decided on it. `omh plan` asks you again."
            }
            PlanState::Approved => "The plan is approved. `omh implement` carries it out.",
            PlanState::InProgress if self.checkout.is_locked() => "The plan is being carried out.",
            PlanState::InProgress => {
                "The plan is partly carried out. `omh implement` goes on with it."
            }
            PlanState::CarriedOut if ledger.audit.is_some() => {
                "The work has failed its evaluation. `omh implement` takes up the findings."
            }
            PlanState::CarriedOut => "The plan is carried out. `omh evaluate` examines the work.",
            PlanState::Evaluated => "`omh ship` merges the work, which has passed its evaluation.",
            PlanState::Shipped => {
                "The work is shipped. `omh run --gated \"…\"` plans another goal."
            }
            PlanState::Superseded => {
                "This plan was for an earlier goal. `omh run --gated \"…\"` writes a new one."
            }
        };
        Some(PlanStatus { state, next: next.into() })
    }

    fn plan_state(
        &self,
        plan: &Draft,
        ledger: &Ledger,
        goal: Option<&Goal>,
        is_asked: bool,
    ) -> PlanState {
        let Some(goal) = goal.filter(|it| it.mode == GoalMode::Gated && plan.is_for(&it.id)) else {
            return if plan.goal.is_some() { PlanState::Superseded } else { PlanState::Unused };
        };
        let is_proven = ledger.goal.is_none() && ledger.proven.is_some();
        let is_left = ledger
            .tasks
            .iter()
            .any(|it| it.state.is_open() && it.task.goal.as_ref() == Some(&goal.id));
        let was_decided =
            ledger.answers.iter().any(|it| matches!(it.request.ask, Ask::Plan { .. }));
        match verdict_on(plan, ledger) {
            _ if is_proven && !self.branch.as_deref().is_some_and(is_gated) => PlanState::Shipped,
            _ if !plan.notes.is_empty() => PlanState::Noted,
            Some(true) if is_proven => PlanState::Evaluated,
            Some(true) if ledger.queued_plan.as_ref() != Some(&plan.digest) => PlanState::Approved,
            Some(true) if is_left => PlanState::InProgress,
            Some(true) => PlanState::CarriedOut,
            _ if is_asked => PlanState::Waiting,
            Some(false) => PlanState::Denied,
            None if was_decided => PlanState::Edited,
            None => PlanState::Unused,
        }
    }
}
