//! Where the loop stands: the fold of its events.

mod active;

use std::collections::BTreeMap;

pub(crate) use active::{ActiveRound, Detached, conflict};
use omh_core::{
    ContextManifest, Event, Fact, Goal, GoalMode, Id, Outcome, Record, Role, Round, Sha, Spending,
    add_spending,
};
use omh_project::Project;
use serde::{Deserialize, Serialize};
use serde_json::Value;

const CONTEXTS_KEPT: usize = 50;

/// Everything about the work in flight that the repository does not hold yet.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Position {
    /// Whether a run has started and not ended. Once its process is gone, it was interrupted.
    pub running: bool,
    /// How the last run ended.
    pub outcome: Option<Outcome>,
    /// Why it ended so.
    pub reason: String,
    /// What it asked a person to do next.
    pub next: String,
    /// The branch of the last run.
    pub branch: Option<String>,
    /// A goal that is not recorded yet.
    pub goal: Option<Goal>,

    /// The role that is being called.
    pub role: Option<Role>,
    /// What was consumed since the last record.
    pub spending: Spending,
    /// What the calls since the last record were given.
    pub(crate) contexts: Vec<ContextManifest>,
    /// A goal and the commit at which it is proven, until a run has said so.
    pub proven: Option<(Goal, Sha)>,
    /// The unrecorded goals of other branches.
    pub(crate) shelved: BTreeMap<String, Goal>,
    #[serde(rename = "flight")]
    pub(crate) active: Option<ActiveRound>,
    /// Replies that were paid for and not yet acted on.
    pub(crate) replies: BTreeMap<String, Value>,
    pub(crate) concluded: Vec<Record>,
    /// The messages in a journal of format 1.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) said: Vec<String>,
}

impl Position {
    /// The goal that a run on `branch` would go on with, where `recorded` is the project's open one.
    #[doc(hidden)]
    pub fn goal_on(mut self, branch: &str, recorded: Option<Goal>) -> Option<Goal> {
        self.switch_to(branch);
        self.goal.or(recorded).or(self.proven.map(|it| it.0))
    }

    /// The round in flight and its id.
    pub fn round(&self) -> Option<(&Id, &Round)> {
        self.active.as_ref().map(|it| (&it.id, &it.round))
    }

    /// What it has consumed that is in none of `project`'s records.
    #[doc(hidden)]
    pub fn unrecorded(&self, project: &Project) -> Spending {
        let is_stored = |it: &Record| !it.spending.is_empty() && project.record(&it.id).is_ok();
        if self.concluded.iter().any(is_stored) { Spending::new() } else { self.spending.clone() }
    }

    /// Whether records are on their way into the project, or were when the run was killed.
    #[doc(hidden)]
    pub fn is_concluding(&self) -> bool {
        !self.concluded.is_empty()
    }

    /// Whether an attempt has been sent away, and has not come back.
    #[doc(hidden)]
    pub fn has_attempt_out(&self) -> bool {
        self.active.iter().flat_map(|it| it.detached.values()).any(|it| it.is_out)
    }

    pub(crate) fn apply(&mut self, event: &Event) {
        match event {
            Event::RunStarted { branch, .. } => {
                (self.running, self.outcome, self.role) = (true, None, None);
                self.switch_to(branch);
            }
            Event::RunEnded { outcome, reason, next } => {
                (self.reason, self.next) = (reason.clone(), next.clone());
                self.end_run(*outcome);
            }
            Event::GoalGiven { goal } => (self.goal, self.proven) = (Some(goal.clone()), None),
            Event::GoalProven { goal, commit } => {
                self.proven = Some((goal.clone(), commit.clone()))
            }
            Event::Said { text } => self.said.push(text.clone()),
            Event::Attended { manifest, .. } if self.contexts.last() != Some(manifest) => {
                self.contexts.push(manifest.clone());
                self.contexts.drain(..self.contexts.len().saturating_sub(CONTEXTS_KEPT));
            }
            Event::CallStarted { role, .. } => {
                self.role = Some(*role);
                if let Some(active) = &mut self.active {
                    active.executing |= role.writes();
                }
            }
            Event::CallEnded { role, key, usage, reply } => {
                self.role = (*role == Role::Advisor).then_some(Role::Executor);
                add_spending(&mut self.spending, &[(*role, *usage)].into());
                self.replies.extend(reply.clone().map(|reply| (key.clone(), reply)));
            }
            Event::Sent { .. } => self.role = Some(Role::Executor),
            Event::Returned { returned, .. } => {
                self.role = None;
                add_spending(&mut self.spending, &returned.spending);
            }
            Event::RoundStarted { id, round, carried } => {
                self.active =
                    Some(ActiveRound::new(id.clone(), (**round).clone(), carried.clone()));
            }
            Event::RoundAbandoned => (self.active, self.concluded) = (None, Vec::new()),
            Event::Concluded { records } => self.concluded.clone_from(records),
            Event::Stored { records, .. } => self.forget(records),
            Event::Rebased { .. } | Event::Refused { .. } => self.concluded.clear(),
            _ => {}
        }
        if let Some(active) = &mut self.active {
            active.apply(event);
        }
    }

    /// A goal belongs to the branch that it was given on.
    fn switch_to(&mut self, branch: &str) {
        if let Some(left) = self.branch.replace(branch.to_owned()).filter(|it| it != branch) {
            self.shelved.extend(self.goal.take().map(|goal| (left, goal)));
            (self.goal, self.proven) = (self.shelved.remove(branch), None);
        }
    }

    fn end_run(&mut self, outcome: Outcome) {
        (self.running, self.outcome, self.role) = (false, Some(outcome), None);
        // Asking afresh is how the next run gets past a reply that ended this one.
        if !matches!(outcome, Outcome::Cancelled | Outcome::BudgetExhausted) {
            self.replies.retain(|key, _| key.starts_with(Role::Executor.as_str()));
        }
        // A goal that evolves is still to be scored.
        let is_unscored = |it: &(Goal, Sha)| it.0.mode == GoalMode::Evolve && !outcome.is_done();
        self.proven =
            self.proven.take().filter(|it| outcome == Outcome::Cancelled || is_unscored(it));
        if self.active.is_none() {
            self.said.clear();
        }
    }

    fn forget(&mut self, stored: &[Record]) {
        for record in stored {
            match &record.fact {
                Fact::Score(scoring) if scoring.next.is_some() => self.proven = None,
                Fact::Goal(_) => self.goal = None,
                Fact::Round(_) => self.active = None,
                _ => {}
            }
        }
        self.concluded.clear();
        self.spending.clear();
        // What was paid for is still to be used.
        if !stored.iter().all(|it| matches!(it.fact, Fact::Spent(_))) {
            self.replies.clear();
            self.contexts.clear();
        }
    }
}
