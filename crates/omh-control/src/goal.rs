//! Which goal a run works on.

use jiff::Timestamp;
use omh_core::text::one_line;
use omh_core::{Goal, GoalMode};
use omh_engine::{Position, new_id};
use omh_project::Ledger;
use omh_workspace::{Checkout, Error, Result};

/// The goal to record: a new one for new words, the open one with further checks, or none.
pub fn goal(
    checkout: &Checkout,
    open: Option<&Goal>,
    (text, package): (Option<String>, Option<String>),
    checks: &[String],
    mode: GoalMode,
) -> Result<Option<Goal>> {
    let mut goal = match (open, text) {
        (Some(open), text) if open.is_meant_by(text.as_deref()) => open.clone(),
        (_, Some(text)) => {
            open.iter().for_each(|it| {
                checkout
                    .notice(format!("The new goal replaces the open one: {}", one_line(&it.text)))
            });
            let mut goal = Goal::new(new_id('G', Timestamp::now()), text);
            goal.package = package;
            goal
        }
        _ if mode == GoalMode::Plain => return Ok(None),
        _ => {
            return Err(Error::usage(
                "No goal is open.",
                "Give one, in quotes, after the command.",
            ));
        }
    };
    if mode != GoalMode::Plain {
        goal.mode = mode;
    }
    if !checks.is_empty() {
        goal.checks = checks.to_vec();
    }
    Ok(Some(goal).filter(|it| Some(it) != open))
}

/// Whether this is the command that began an unfinished evolution, whose goal has other words by now.
pub fn continues_evolution(
    position: &Position,
    ledger: &Ledger,
    text: Option<&str>,
    mode: GoalMode,
) -> bool {
    let Some(evolution) = ledger.evolution.as_ref().filter(|_| mode != GoalMode::Gated) else {
        return false;
    };
    let proven = position.proven.as_ref().map(|it| &it.0);
    let current = position.goal.as_ref().or(ledger.goal.as_ref()).or(proven);
    current.is_some_and(|it| evolution.includes(&it.id)) && evolution.origin.is_meant_by(text)
}
