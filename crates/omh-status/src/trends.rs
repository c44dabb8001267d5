//! How the work has gone over time.

use jiff::Timestamp;
use omh_core::{Scoring, Verdict};
use omh_project::RoundLine;
use omh_workspace::Result;
use serde::Serialize;

use crate::account::Account;

/// As many as the ledger keeps, so that no older record is read.
const ROUNDS: usize = 200;
const STRETCHES: usize = 25;

/// How the latest 200 rounds went, to be serialised for a chart.
#[derive(Clone, Debug, Serialize)]
pub struct Trends {
    /// Those rounds in at most 25 stretches of equal length, oldest first. The first may be shorter.
    pub(crate) stretches: Vec<Stretch>,
    /// The scores of the latest goal that evolves, oldest first.
    pub(crate) scores: Vec<Scoring>,
}

/// Rounds that followed one another.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Stretch {
    /// When the last of them ended.
    pub(crate) until: Timestamp,
    /// How many they are.
    pub(crate) rounds: usize,
    /// How many landed, and are not reverted.
    pub(crate) landed: usize,
    /// How many landed at their first attempt.
    pub(crate) first_attempt: usize,
    /// What they cost, as far as the agents report it.
    pub(crate) cost_usd: f64,
    /// How many of them have a reported cost.
    pub(crate) priced: usize,
}

impl Account {
    /// How the latest rounds went.
    pub fn trends(&self) -> Result<Trends> {
        let rounds = self.round_lines(None, ROUNDS)?;
        let length = rounds.len().div_ceil(STRETCHES).max(1);
        Ok(Trends {
            stretches: rounds.chunks(length).rev().map(|it| Stretch::of(it, self)).collect(),
            scores: self
                .checkout
                .project
                .ledger()?
                .evolution
                .map(|it| it.scores)
                .unwrap_or_default(),
        })
    }
}

impl Stretch {
    fn of(rounds: &[RoundLine], account: &Account) -> Self {
        let landed = rounds
            .iter()
            .filter(|it| it.verdict == Verdict::Pass && !account.reverted.contains_key(&it.id));
        Self {
            until: rounds.iter().map(|it| it.at).max().unwrap_or_default(),
            rounds: rounds.len(),
            first_attempt: landed.clone().filter(|it| it.attempts <= 1).count(),
            landed: landed.count(),
            priced: rounds.iter().filter(|it| it.cost_usd.is_some()).count(),
            cost_usd: rounds.iter().filter_map(|it| it.cost_usd).fold(0.0, |sum, it| sum + it),
        }
    }
}
