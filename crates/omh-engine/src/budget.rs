//! The limits of one run, and how much of them is used.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;
use omh_core::day::{day, end_of};
use omh_core::text::count;
use omh_core::{Budgets, Outcome, Period, Role, Usage};
use omh_project::Ledger;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use crate::halt::Halt;
use crate::{JobId, Position};

/// The limits of one run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Budget {
    /// Rounds. `None` for a run that goes on forever.
    pub rounds: Option<u32>,
    /// US dollars.
    pub cost_usd: Option<f64>,
    /// Whether what a subscription's plan covers counts too, and not only what is billed.
    pub counts_plan: bool,
    /// Time, without pauses.
    pub time: Period,
    /// Tokens read and written.
    pub tokens: u64,
    /// Whether the limits are for each day, in UTC. What earlier runs spent that day then counts.
    pub daily: bool,
    /// Whether `time` limits only a stretch of work for which no agent reports a cost.
    pub open_ended: bool,
}

impl Budget {
    /// The dollars of `usage` that count against it.
    #[doc(hidden)]
    pub fn counts_for(&self, usage: &Usage) -> f64 {
        let covered = if self.counts_plan { 0.0 } else { usage.in_plan_usd };
        usage.cost_usd.unwrap_or(0.0) - covered
    }

    /// This budget, with no limit above that of `other`.
    #[must_use]
    pub fn within(mut self, other: &Self) -> Self {
        self.cost_usd = [self.cost_usd, other.cost_usd].into_iter().flatten().reduce(f64::min);
        (self.time, self.tokens) = (self.time.min(other.time), self.tokens.min(other.tokens));
        self.counts_plan |= other.counts_plan;
        self
    }

    /// What is left of it after `usage`.
    #[must_use]
    pub fn after(mut self, usage: &Usage) -> Self {
        self.cost_usd = self.cost_usd.map(|it| (it - self.counts_for(usage)).max(0.0));
        self.tokens =
            self.tokens.saturating_sub(usage.input_tokens.saturating_add(usage.output_tokens));
        self
    }
}

impl Default for Budget {
    fn default() -> Self {
        let time = Budgets::USUAL_TIME.into();
        let (rounds, cost_usd, tokens) =
            (Some(Budgets::USUAL_ROUNDS), Some(Budgets::USUAL_COST_USD), Budgets::USUAL_TOKENS);
        Self { rounds, cost_usd, time, tokens, counts_plan: false, daily: false, open_ended: false }
    }
}

pub(crate) struct Meter {
    budget: Budget,
    deadline: Instant,
    paused_since: Option<Instant>,
    day: i64,
    /// What the run has consumed.
    pub(crate) usage: Usage,
    /// How many rounds it has finished.
    pub(crate) rounds: u32,
    /// The usage and rounds that count against the budget.
    counted: (Usage, u32),
    /// Whether the command is one that takes the budget's flags.
    pub(crate) has_flags: bool,
    /// What each call that is under way has consumed so far.
    pub(crate) calls: BTreeMap<(JobId, Role), Usage>,
    /// The most that a call of each role has counted for.
    dearest: BTreeMap<Role, f64>,
    /// The agents whose subscription is billing beyond its plan.
    pub(crate) in_overage: BTreeSet<String>,
}

/// What counts against a daily budget at `now`: the day's records, and what is in no record yet.
#[doc(hidden)]
pub fn spent_today(ledger: &Ledger, positions: &[Position], now: Timestamp) -> Usage {
    let is_today = ledger.latest.is_some_and(|at| day(at) >= day(now));
    let mut total = if is_today { ledger.spent_on_last_day } else { Usage::default() };
    positions.iter().flat_map(|it| it.spending.values()).for_each(|it| total += *it);
    total
}

impl Meter {
    pub(crate) fn start(budget: Budget, now: Timestamp) -> Self {
        let (deadline, day) = (Instant::now() + budget.time.into(), day(now));
        let (usage, rounds, counted, has_flags, calls, dearest, in_overage) = Default::default();
        let paused_since = None;
        Self {
            budget,
            deadline,
            paused_since,
            day,
            usage,
            rounds,
            counted,
            has_flags,
            calls,
            dearest,
            in_overage,
        }
    }

    /// Counts what earlier runs have spent today, so that a restart buys no second daily budget.
    pub(crate) fn carry_over(&mut self, ledger: &Ledger, positions: &[Position], now: Timestamp) {
        self.counted.0 += spent_today(ledger, positions, now);
    }

    /// Renews a daily budget once its day is over.
    pub(crate) fn turn_day(&mut self, now: Timestamp) {
        if self.budget.daily && day(now) > self.day {
            let Self { deadline, day, counted, paused_since, .. } = Self::start(self.budget, now);
            (self.deadline, self.day, self.counted, self.paused_since) =
                (deadline, day, counted, paused_since);
        }
    }

    /// When a daily budget is renewed.
    pub(crate) fn renewal(&self) -> Option<Timestamp> {
        end_of(self.day).filter(|_| self.budget.daily)
    }

    pub(crate) fn add_call(&mut self, role: Role, mut usage: Usage) {
        usage.incomplete |= usage.cost_usd.is_none();
        let (cost, dearest) =
            (self.budget.counts_for(&usage), self.dearest.entry(role).or_default());
        *dearest = dearest.max(cost);
        self.usage += usage;
        self.counted.0 += usage;
        if self.budget.open_ended && usage.cost_usd.is_some_and(|it| it > 0.0) {
            self.deadline = Instant::now() + self.budget.time.into();
        }
    }

    pub(crate) fn add_round(&mut self) {
        self.rounds += 1;
        self.counted.1 += 1;
    }

    /// Stops the clock, and says whether it was running.
    pub(crate) fn pause(&mut self) -> bool {
        let was_running = self.paused_since.is_none();
        self.paused_since.get_or_insert_with(Instant::now);
        was_running
    }

    pub(crate) fn resume(&mut self) {
        self.deadline += self.paused_since.take().map_or(Duration::ZERO, |it| it.elapsed());
    }

    pub(crate) fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(self.paused_since.unwrap_or_else(Instant::now))
    }

    /// `usage` with that of the calls under way.
    pub(crate) fn with_calls(&self, mut usage: Usage) -> Usage {
        self.calls.values().for_each(|it| usage += *it);
        usage
    }

    pub(crate) fn dollars_left(&self) -> Option<f64> {
        self.budget
            .cost_usd
            .map(|limit| limit - self.budget.counts_for(&self.with_calls(self.counted.0)))
    }

    /// What is left, as the budget of one attempt. Its time runs out after the run's.
    pub(crate) fn remaining(&self) -> Budget {
        let time = Duration::from_secs(self.time_left().as_secs() + 2).into();
        let whole = Budget { rounds: None, time, daily: false, open_ended: false, ..self.budget };
        whole.after(&self.with_calls(self.counted.0))
    }

    /// How many executors may start at once, if each costs what the dearest has.
    pub(crate) fn executors_affordable(&self) -> usize {
        let dearest = self.dearest.get(&Role::Executor).filter(|it| **it > 0.0);
        let count = self.dollars_left().zip(dearest).map(|(left, each)| (left / each).ceil());
        count.map_or(usize::MAX, |it| (it as usize).max(1))
    }

    /// Whether other jobs' calls may yet use up the money, if each costs what its role's have. An
    /// agent that tells its usage only at the end could not be stopped in time.
    pub(crate) fn is_spoken_for(&self, job: JobId) -> bool {
        let others = self.calls.iter().filter(|it| it.0.0 != job);
        let to_come = |((_, role), so_far): (&(JobId, Role), &Usage)| {
            (self.dearest.get(role).unwrap_or(&0.0) - self.budget.counts_for(so_far)).max(0.0)
        };
        let expected: f64 = others.map(to_come).sum();
        expected > 0.0 && self.dollars_left().is_some_and(|left| left <= expected)
    }

    pub(crate) fn allow_call(&self) -> Result<(), Halt> {
        self.allow_spending().and_then(|()| self.allow_time())
    }

    pub(crate) fn allow_spending(&self) -> Result<(), Halt> {
        let Usage { input_tokens, output_tokens, .. } = self.with_calls(self.counted.0);
        if self.dollars_left().is_some_and(|left| left < 1e-9) {
            Err(self.out_of_money())
        } else if input_tokens.saturating_add(output_tokens) >= self.budget.tokens {
            Err(self.spent(format!("{} tokens", self.budget.tokens), "--max-tokens"))
        } else {
            Ok(())
        }
    }

    pub(crate) fn allow_time(&self) -> Result<(), Halt> {
        if self.time_left().is_zero() {
            return Err(self.spent(self.budget.time.to_string(), "--max-time"));
        }
        Ok(())
    }

    /// Whether there is room for a round beside those `in_flight`.
    pub(crate) fn allow_round(&self, in_flight: usize) -> Result<(), Halt> {
        match self.budget.rounds.map(|it| it as usize) {
            Some(limit) if self.counted.1 as usize + in_flight >= limit => {
                Err(self.spent(count(limit, "round"), "--max-rounds"))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn out_of_money(&self) -> Halt {
        self.spent(format!("${:.2}", self.budget.cost_usd.unwrap_or(0.0)), "--max-cost")
    }

    fn spent(&self, limit: String, flag: &str) -> Halt {
        let (span, when) = if self.budget.daily {
            (" a day", "after midnight, UTC")
        } else {
            ("", "with a fresh budget")
        };
        let next = if self.has_flags {
            format!("`omh run` goes on {when}; {flag} sets another.")
        } else {
            format!("The same command goes on {when}; `budgets` in the manifest sets another.")
        };
        Halt::end(
            Outcome::BudgetExhausted,
            format!("The budget of {limit}{span} is used up."),
            next,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_daily_budget_is_renewed_and_only_at_midnight() {
        let at = |text: &str| text.parse::<Timestamp>().unwrap();
        let mut usage = Usage::default();
        usage.cost_usd = Some(25.0);
        for daily in [true, false] {
            let mut meter =
                Meter::start(Budget { daily, ..Budget::default() }, at("2030-01-01T09:00Z"));
            meter.add_call(Role::Executor, usage);
            assert_eq!(meter.renewal(), daily.then(|| at("2030-01-02T00:00Z")));
            meter.turn_day(at("2030-01-01T23:59Z"));
            assert!(meter.allow_call().is_err());
            meter.turn_day(at("2030-01-02T00:00Z"));
            assert_eq!((meter.allow_call().is_ok(), meter.usage), (daily, usage));
        }
    }
}
