//! What an agent is told about a call, beside the prompt.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Criterion, Goal, Id, Role, Task};

/// The JSON file that `OMH_REQUEST` names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Request {
    /// Who is asked.
    pub role: Role,
    /// The round's id, or the run's for a call outside any round.
    pub round: Id,
    /// The attempt, from 1.
    pub attempt: u32,
    /// The JSON Schema that the reply must fit.
    pub reply_schema: serde_json::Value,
    /// The task, or for the auditor the goal.
    pub task: Option<Subject>,
}

impl Request {
    /// A first attempt with no task.
    pub fn new(role: Role, round: Id, reply_schema: serde_json::Value) -> Self {
        Self { role, round, attempt: 1, reply_schema, task: None }
    }
}

/// The task or goal that a call is about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Subject {
    /// Its id.
    pub id: Id,
    /// Its title.
    pub title: String,
    /// What must be true.
    pub criteria: Vec<Criterion>,
}

impl From<&Task> for Subject {
    fn from(task: &Task) -> Self {
        Self { id: task.id.clone(), title: task.title.clone(), criteria: task.acceptance() }
    }
}

impl From<&Goal> for Subject {
    fn from(goal: &Goal) -> Self {
        Self { id: goal.id.clone(), title: goal.text.clone(), criteria: goal.acceptance() }
    }
}
