//! Sorting a provider's error, for CLIs that pass it on as a status and a sentence.

use std::collections::VecDeque;
use std::time::Duration;

use jiff::SignedDuration;
use omh_process::{Ending, Exit};

use crate::Failure;
use crate::cli::Cli;
use crate::launch::label;
use crate::session::mentions;

const OVERFLOW: &[&str] = &[
    "context length",
    "context_length",
    "context window",
    "context overflow",
    "context_overflow",
    "contextoverflow",
    "prompt is too long",
    "token count exceeds",
    "exceeds the maximum number of tokens",
];
const NO_CREDIT: &[&str] = &[
    "insufficient_quota",
    "insufficient balance",
    "insufficient credits",
    "credit balance",
    "out of credits",
    "billing_error",
    "billing error",
];
/// The last is Gemini's word for a model that the account's plan leaves out.
const NO_MODEL: &[&str] = &[
    "model not found",
    "model_not_found",
    "modelnotfound",
    "unknown model",
    "cannot use this model",
    "--list-models",
    "limit: 0",
];
const NO_LOGIN: &[&str] = &[
    "api key",
    "api_key",
    "auth error",
    "autherror",
    "authenticat",
    "unauthorized",
    "provider configured",
];
const PASSING: &[&str] = &[
    "rate limit",
    "rate_limit",
    "rate-limit",
    "usage limit",
    "quota",
    "too many requests",
    "resource_exhausted",
    "overloaded",
    "capacity",
    "unavailable",
    "connect",
    "fetch failed",
    "network",
    "timed out",
    "try again",
];

/// The failure that `message` tells of. With no HTTP `status`, one is looked for in the message.
pub(crate) fn classify(cli: &Cli, status: Option<u64>, message: &str) -> Failure {
    let (said, has) = (label(message), |phrases| mentions(message, phrases));
    let status = status.or_else(|| status_in(message));
    let passing = || Failure::Transient {
        message: format!("{}: {said}", cli.title),
        retry_after: wait(message),
    };
    match status {
        _ if status == Some(402) || has(NO_CREDIT) => cli.out_of_credit(&said).into(),
        _ if refuses_model(status, message) => cli.bad_model(&said).into(),
        Some(401 | 403) => cli.logged_out(&said).into(),
        Some(429) => passing(),
        _ if status == Some(413) || has(OVERFLOW) => Failure::ContextFull,
        Some(408 | 409 | 500..) => passing(),
        _ if has(NO_LOGIN) => cli.logged_out(&said).into(),
        None if has(PASSING) => passing(),
        _ => Failure::Crashed { message: format!("{} failed: {said}", cli.title) },
    }
}

/// The end of a CLI's standard error, for those that tell of some failures only there.
#[derive(Default)]
pub(crate) struct Complaint(VecDeque<String>);

impl Complaint {
    pub(crate) fn line(&mut self, line: &str) {
        self.0.extend(Some(label(line)).filter(|it| !it.is_empty()));
        if self.0.len() > 20 {
            self.0.pop_front();
        }
    }

    pub(crate) fn text(&self) -> String {
        Vec::from(self.0.clone()).join("\n")
    }

    /// What it tells of, if the CLI gave up by itself and for a known kind of cause.
    pub(crate) fn failure(&self, cli: &Cli, status: Option<u64>, exit: &Exit) -> Option<Failure> {
        let failure = classify(cli, status, &self.text());
        let is_known = !matches!(failure, Failure::Crashed { .. });
        (is_known && matches!(exit.ending, Ending::Exited(1..126))).then_some(failure)
    }
}

pub(crate) fn refuses_model(status: Option<u64>, message: &str) -> bool {
    status == Some(404) || mentions(message, NO_MODEL)
}

/// Reads `HTTP 429`, `status 429`, `"code": 429` and a `429` that opens the message.
fn status_in(message: &str) -> Option<u64> {
    let message = message.to_lowercase();
    let marked = ["http ", "status ", "\"code\":"].map(|mark| Some(message.split_once(mark)?.1));
    marked.into_iter().flatten().chain([message.as_str()]).find_map(|rest| {
        let digits = rest.trim_start().split(|c: char| !c.is_ascii_digit()).next()?;
        digits.parse().ok().filter(|status| (400..600).contains(status))
    })
}

/// Reads `retry in 12.5s`, `reset after 2h3m` and `Retry-After: 30 seconds`.
fn wait(message: &str) -> Option<Duration> {
    let message = message.to_lowercase();
    ["retry in ", "try again in ", "reset after ", "retry-after: "].iter().find_map(|mark| {
        let span = message.split_once(mark)?.1.split(['\n', ']', ')', '"', ';']).next()?;
        let span = span.split(". ").next()?.trim_end_matches('.');
        span.parse::<SignedDuration>().ok()?.try_into().ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gemini::CLI;

    #[test]
    fn messages_are_sorted_and_a_wait_is_read() {
        for (message, wanted) in [
            ("HTTP 429: too many tokens for this context window", "wait None"),
            ("Quota exceeded. Please retry in 12.5s.]", "wait Some(12)"),
            (
                "You have exhausted your capacity. Your quota will reset after 2h3m1s.",
                "wait Some(7381)",
            ),
            ("429 slow down; Retry-After: 30 seconds", "wait Some(30)"),
            ("Cannot connect to API", "wait None"),
            ("HTTP 429: insufficient_quota", "cannot pay"),
            ("Quota exceeded for metric: requests, limit: 0", "cannot use the model"),
            (r#"{"error": {"code": 400, "message": "API key not valid"}}"#, "not logged in"),
            ("HTTP 500: the request exceeds the context length", "context is full"),
            ("HTTP 400: bad field; try again without it", "failed"),
            ("4290 files were read", "failed"),
        ] {
            let told = match classify(&CLI, None, message) {
                Failure::Transient { retry_after, .. } => {
                    format!("wait {:?}", retry_after.map(|it| it.as_secs()))
                }
                other => other.to_string(),
            };
            assert!(told.contains(wanted), "{message}: {told}");
        }
    }
}
