//! Who is asked, at what strength, and what the answer cost.

use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::words::words;

words! {
    /// One kind of model call.
    Role {
        /// Studies the project before anything is planned.
        Researcher = "researcher",
        /// Turns a goal into tasks, and amends a task.
        Planner = "planner",
        /// Turns a repeated failure into guidance.
        Refiner = "refiner",
        /// Changes files. The only role that may.
        Executor = "executor",
        /// Answers an executor's hard question.
        Advisor = "advisor",
        /// Tries to falsify high-stakes work.
        Challenger = "challenger",
        /// Decides whether a candidate meets its task's criteria.
        Judge = "judge",
        /// Decides whether a goal is met.
        Auditor = "auditor",
        /// Scores a goal that is met, and proposes a higher one.
        Scorer = "scorer",
        /// Draws facts and lessons from a round that had a refusal.
        Learner = "learner",
        /// Is never called. Records and settings may still name it.
        Reporter = "reporter",
    }
}

impl Role {
    /// The roles that omh calls.
    pub fn called() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(|it| *it != Self::Reporter)
    }

    /// The strength of model that the role needs.
    pub fn tier(self) -> Tier {
        match self {
            Self::Planner | Self::Advisor | Self::Judge | Self::Auditor | Self::Scorer => {
                Tier::Frontier
            }
            Self::Refiner | Self::Executor | Self::Challenger | Self::Learner => Tier::Middle,
            Self::Researcher | Self::Reporter => Tier::Fast,
        }
    }

    /// Whether the role may change its working tree.
    pub fn writes(self) -> bool {
        self == Self::Executor
    }
}

words! {
    /// A strength of model, which each adapter maps to its own models or reasoning efforts.
    Tier {
        /// Cheap and quick.
        Fast = "fast",
        /// The workhorse.
        Middle = "middle",
        /// The strongest.
        Frontier = "frontier",
    }
}

/// What model calls consumed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Usage {
    /// Tokens read, cached ones included.
    pub input_tokens: u64,
    /// Those of them that came from the provider's cache, where the agent says.
    #[serde(skip_serializing_if = "is_default")]
    pub cached_tokens: u64,
    /// Tokens written.
    pub output_tokens: u64,
    /// The cost in US dollars, where the agent reports that or its tokens.
    #[schemars(range(min = 0))]
    pub cost_usd: Option<f64>,
    /// Whether any of the cost is omh's estimate.
    #[serde(skip_serializing_if = "is_default")]
    pub estimated: bool,
    /// The part of the cost that a subscription covers, and that nobody is billed for.
    #[serde(skip_serializing_if = "is_default")]
    pub in_plan_usd: f64,
    /// Whether the cost leaves out calls whose own is not known.
    #[serde(skip_serializing_if = "is_default")]
    pub incomplete: bool,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Usage {
    /// The cost for a person, which says if it is unknown, an estimate or only a part.
    pub fn cost_text(&self) -> String {
        let Some(cost) = self.cost_usd.map(crate::text::dollars) else {
            return "no cost reported".into();
        };
        let least = if self.incomplete { "at least " } else { "" };
        format!("{least}{cost}{}", if self.estimated { " (an estimate)" } else { "" })
    }

    /// What this running total holds beyond an `earlier` one.
    #[must_use]
    pub fn since(mut self, earlier: &Self) -> Self {
        self.input_tokens = self.input_tokens.saturating_sub(earlier.input_tokens);
        self.cached_tokens = self.cached_tokens.saturating_sub(earlier.cached_tokens);
        self.output_tokens = self.output_tokens.saturating_sub(earlier.output_tokens);
        self.cost_usd = self.cost_usd.map(|it| (it - earlier.cost_usd.unwrap_or(0.0)).max(0.0));
        self
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(other.cached_tokens);
        self.estimated |= other.estimated;
        self.incomplete |= other.incomplete;
        self.in_plan_usd = (self.in_plan_usd + other.in_plan_usd).min(f64::MAX);
        // A negative or unreal figure must not buy budget back.
        if let Some(cost) = other.cost_usd.filter(|cost| cost.is_finite() && *cost >= 0.0) {
            self.cost_usd = Some((self.cost_usd.unwrap_or(0.0) + cost).min(f64::MAX));
        }
    }
}
