//! The limits of one run, and how much of them is used.

use std::time::Duration;

use omh_core::text::count;
use omh_core::{Outcome, Period, Usage};
use serde::Serialize;
use tokio::time::Instant;

use crate::halt::Halt;

/// The limits of one run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Budget {
    /// Rounds.
    pub rounds: u32,
    /// US dollars. `None` where cost is only an estimate that the user has set no limit on.
    pub cost_usd: Option<f64>,
    /// Time, without pauses.
    pub time: Period,
    /// Tokens read and written.
    pub tokens: u64,
}

impl Default for Budget {
    fn default() -> Self {
        let time = Duration::from_secs(8 * 3600).into();
        Self { rounds: 30, cost_usd: Some(25.0), time, tokens: 500_000_000 }
    }
}

pub(crate) struct Meter {
    budget: Budget,
    pub(crate) deadline: Instant,
    pub(crate) usage: Usage,
    pub(crate) rounds: u32,
}

impl Meter {
    pub(crate) fn start(budget: Budget) -> Self {
        let deadline = Instant::now() + budget.time.into();
        Self { budget, deadline, usage: Usage::default(), rounds: 0 }
    }

    pub(crate) fn dollars_left(&self) -> Option<f64> {
        self.budget.cost_usd.map(|limit| limit - self.usage.cost_usd.unwrap_or(0.0))
    }

    pub(crate) fn allow_call(&self) -> Result<(), Halt> {
        if self.dollars_left().is_some_and(|left| left < 1e-9) {
            Err(self.out_of_money())
        } else if self.usage.input_tokens.saturating_add(self.usage.output_tokens)
            >= self.budget.tokens
        {
            Err(spent(format!("{} tokens", self.budget.tokens), "--max-tokens"))
        } else if Instant::now() >= self.deadline {
            Err(self.out_of_time())
        } else {
            Ok(())
        }
    }

    pub(crate) fn allow_round(&self) -> Result<(), Halt> {
        if self.rounds >= self.budget.rounds {
            return Err(spent(count(self.budget.rounds as usize, "round"), "--max-rounds"));
        }
        Ok(())
    }

    pub(crate) fn out_of_money(&self) -> Halt {
        spent(format!("${:.2}", self.budget.cost_usd.unwrap_or(0.0)), "--max-cost")
    }

    pub(crate) fn out_of_time(&self) -> Halt {
        spent(self.budget.time.to_string(), "--max-time")
    }
}

fn spent(limit: String, flag: &str) -> Halt {
    Halt::end(
        Outcome::BudgetExhausted,
        format!("The budget of {limit} is used up."),
        format!("`omh run` goes on with a fresh budget; {flag} sets another."),
    )
}
