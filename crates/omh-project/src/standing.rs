//! Where one task stands.

use omh_core::{Ask, Decision, Id, Task, TaskState};
use serde::Serialize;

use crate::log::Known;

/// Where one task stands.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Standing {
    /// The task, with the amendments that a person has granted.
    pub task: Task,
    /// Its state. Only the caller knows that a task is active.
    pub state: TaskState,
    /// Why it is blocked, obsolete or waiting.
    pub reason: Option<String>,
    /// What a person has decided about it, oldest first.
    pub decisions: Vec<Decision>,
    /// The latest round that worked on it.
    pub last_round: Option<Id>,
    /// Whether the planner has added tasks since it was blocked.
    pub replanned: bool,
}

impl Standing {
    /// A task in `state` of which nothing else is known.
    pub fn new(task: Task, state: TaskState) -> Self {
        Self {
            task,
            state,
            reason: None,
            decisions: Vec::new(),
            last_round: None,
            replanned: false,
        }
    }

    pub(crate) fn of(mut task: Task, state: TaskState, known: Option<&Known>) -> Self {
        let Some(known) = known else { return Self::new(task, state) };
        for decision in known.decisions.iter().filter(|it| it.granted) {
            if let Ask::Amendment(amendment) = &decision.request.ask {
                task.amend(amendment);
            }
        }
        let is_as_recorded = known.state == Some(state);
        Self {
            task,
            state,
            reason: known.reason.clone().filter(|_| is_as_recorded),
            decisions: known.decisions.clone(),
            last_round: known.last_round.clone(),
            replanned: known.replanned && is_as_recorded,
        }
    }
}
