//! Scoring a goal that is met, and the goal that grows out of it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Goal, Id};

/// How good the project is, each from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Scores {
    /// How correct, clear and well tested the work is.
    #[schemars(range(min = 0, max = 1))]
    pub quality: f64,
    /// How much of what the goal implies is there.
    #[schemars(range(min = 0, max = 1))]
    pub completeness: f64,
    /// How little it wastes.
    #[schemars(range(min = 0, max = 1))]
    pub efficiency: f64,
    /// How much it does for its users.
    #[schemars(range(min = 0, max = 1))]
    pub impact: f64,
    /// How true the work and the next goal are to the first goal and the core goals.
    #[schemars(range(min = 0, max = 1))]
    pub goal_fidelity: f64,
}

impl Scores {
    /// Each dimension's name and score.
    pub fn dimensions(&self) -> [(&'static str, f64); 5] {
        [
            ("quality", self.quality),
            ("completeness", self.completeness),
            ("efficiency", self.efficiency),
            ("impact", self.impact),
            ("goal_fidelity", self.goal_fidelity),
        ]
    }

    /// The mean of the five.
    pub fn mean(&self) -> f64 {
        self.dimensions().iter().map(|it| it.1).sum::<f64>() / 5.0
    }

    /// The name of the lowest.
    pub fn weakest(&self) -> &'static str {
        self.dimensions().into_iter().min_by(|a, b| a.1.total_cmp(&b.1)).map_or("", |it| it.0)
    }
}

/// The scorer's reply.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ScorerReply {
    /// The scores.
    pub scores: Scores,
    /// A goal that raises the weakest dimension. Leave it out if none is worth pursuing.
    #[schemars(length(max = 4000))]
    pub next_goal: Option<String>,
    /// Whether that goal asks for something that the first goal and the core goals do not.
    #[serde(default)]
    pub widens_scope: bool,
}

/// One round of scoring, and what came of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Scoring {
    /// The goal that was met.
    pub goal: Id,
    /// The scores.
    pub scores: Scores,
    /// The raised goal. With none, the evolution has ended.
    pub next: Option<Goal>,
    /// The request that a person must approve before the raised goal is opened.
    pub request: Option<Id>,
    /// What was decided, and why.
    pub reason: String,
}

impl Scoring {
    /// A scoring that raises nothing.
    pub fn new(goal: Id, scores: Scores, reason: impl Into<String>) -> Self {
        Self { goal, scores, next: None, request: None, reason: reason.into() }
    }
}
