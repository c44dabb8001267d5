//! Sorting Codex's errors, which come only as prose.

use std::time::Duration;

use jiff::civil::{DateTime, Time};
use jiff::{SignedDuration, ToSpan, Zoned};

use super::cli::CLI;
use crate::Failure;
use crate::launch::label;
use crate::session::mentions;

const OVERFLOW: &[&str] = &["context window", "context_length_exceeded", "maximum context length"];
const NO_CREDIT: &[&str] = &[
    "quota exceeded",
    "insufficient_quota",
    "out of credits",
    "spend cap",
    "spend limit",
    "status 402",
    "to use codex with your chatgpt plan",
];
const NO_MODEL: &[&str] = &["model_not_found", "model is not supported", "status 404"];
const NO_LOGIN: &[&str] =
    &["status 401", "status 403", "sign in again", "not logged in", "missing environment variable"];
const PASSING: &[&str] = &[
    "usage limit",
    "rate limit",
    "exceeded retry limit",
    "status 408",
    "status 429",
    "status 5",
    "high demand",
    "capacity",
    "overloaded",
    "stream disconnected",
    "connection",
    "error sending request",
    "timed out",
    "try again",
];

pub(super) fn classify(message: &str, now: &Zoned) -> Failure {
    let said = label(message);
    let has = |phrases| mentions(message, phrases);
    let retry_after = wait(message, now);
    match retry_after {
        // A stated time at which it will work again outweighs any offer to buy credits.
        Some(_) => Failure::Transient { message: format!("Codex: {said}"), retry_after },
        None if has(OVERFLOW) => Failure::ContextFull,
        None if has(NO_CREDIT) => CLI.out_of_credit(&said).into(),
        None if has(NO_MODEL) || refuses_effort(message) => CLI.bad_model(&said).into(),
        None if has(NO_LOGIN) => CLI.logged_out(&said).into(),
        None if has(PASSING) => {
            Failure::Transient { message: format!("Codex: {said}"), retry_after }
        }
        None => Failure::Crashed { message: format!("Codex failed: {said}") },
    }
}

pub(super) fn refuses_effort(message: &str) -> bool {
    mentions(message, &["reasoning.effort", "reasoning_effort", "reasoning effort"])
}

/// Reads `try again in 1.5s`, `try again at 3:45 PM` and `try again at Dec 26th, 2026 12:00 AM`.
fn wait(message: &str, now: &Zoned) -> Option<Duration> {
    let (_, when) = message.split_once("ry again ")?;
    let when = when.split(". ").next()?.trim_end_matches(['.', ')']);
    if let Some(span) = when.strip_prefix("in ") {
        return span.parse::<SignedDuration>().ok()?.try_into().ok();
    }
    let when = ["st,", "nd,", "rd,", "th,"]
        .iter()
        .fold(when.strip_prefix("at ")?.to_owned(), |when, ordinal| when.replace(ordinal, ","));
    let today = || Time::strptime("%I:%M %p", &when).map(|time| now.date().to_datetime(time));
    let reset = DateTime::strptime("%b %d, %Y %I:%M %p", &when).or_else(|_| today()).ok()?;
    // The seconds are left out, so the reset may be up to a minute later than it says.
    let reset = reset.to_zoned(now.time_zone().clone()).ok()?.checked_add(1.minute()).ok()?;
    reset.duration_since(now).try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reset_time_is_read_in_the_local_zone() {
        let now: Zoned = "2026-12-25T22:00+02:00[+02:00]".parse().unwrap();
        for (message, seconds) in [
            ("Buy more credits or try again at Dec 26th, 2026 12:00 AM.", Some(7260)),
            ("Try again at Jan 1st, 2027 10:00 PM.", Some(7 * 86400 + 60)),
            ("You have hit your usage limit. Try again at 11:30 PM.", Some(5460)),
            ("Rate limit reached. Please try again in 12.5s. Visit the site.", Some(12)),
            ("Please try again in 2 hours 3 minutes.", Some(7380)),
            ("Try again at 9:00 PM.", None),
            ("Try again later.", None),
        ] {
            assert_eq!(wait(message, &now).map(|it| it.as_secs()), seconds, "{message}");
        }
    }
}
