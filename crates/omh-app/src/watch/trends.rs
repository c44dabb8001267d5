//! How the work has gone over time.

use jiff::Timestamp;
use omh_core::{Scoring, Verdict};
use omh_project::RoundLine;
use serde::Serialize;

use crate::App;
use crate::error::Result;

/// As many as the ledger keeps, so that no older record is read.
const ROUNDS: usize = 200;
const STRETCHES: usize = 25;

/// How the latest 200 rounds went, to be serialised for a chart.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Trends {
    /// Those rounds in at most 25 stretches of equal length, oldest first. The first may be shorter.
    pub(super) stretches: Vec<Stretch>,
    /// The scores of the latest goal that evolves, oldest first.
    pub(super) scores: Vec<Scoring>,
}

/// Rounds that followed one another.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) struct Stretch {
    /// When the last of them ended.
    pub(super) until: Timestamp,
    /// How many they are.
    pub(super) rounds: usize,
    /// How many landed.
    pub(super) landed: usize,
    /// How many landed at their first attempt.
    pub(super) first_attempt: usize,
    /// What they cost, as far as the agents report it.
    pub(super) cost_usd: f64,
}

impl App {
    /// How the latest rounds went.
    pub async fn trends(&self) -> Result<Trends> {
        let site = self.site().await?;
        let rounds = site.round_lines(None, ROUNDS)?;
        let length = rounds.len().div_ceil(STRETCHES).max(1);
        Ok(Trends {
            stretches: rounds.chunks(length).rev().map(Stretch::of).collect(),
            scores: site.project.ledger()?.evolution.map(|it| it.scores).unwrap_or_default(),
        })
    }
}

impl Stretch {
    fn of(rounds: &[RoundLine]) -> Self {
        let landed = rounds.iter().filter(|it| it.verdict == Verdict::Pass);
        Self {
            until: rounds.iter().map(|it| it.at).max().unwrap_or_default(),
            rounds: rounds.len(),
            first_attempt: landed.clone().filter(|it| it.attempts <= 1).count(),
            landed: landed.count(),
            cost_usd: rounds.iter().filter_map(|it| it.cost_usd).fold(0.0, |sum, it| sum + it),
        }
    }
}
