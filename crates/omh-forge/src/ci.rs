//! Waiting for a pull request's CI, and reading what it found.

use std::collections::BTreeMap;
use std::time::Duration;

use omh_core::text::{head_and_tail, one_line};
use omh_core::{Fault, Finding, Objection, Sha};
use tokio::time::{Instant, sleep};

use crate::gh::{Check, Gh, State};
use crate::publisher::Publisher;

const TIMEOUT: Duration = Duration::from_secs(3600);
/// How long a CI that is not GitHub's own gets to show that it exists.
const GRACE: Duration = Duration::from_secs(60);
const PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_secs(15)];
const LOGS_READ: usize = 5;

impl Check {
    fn ended(&self, words: &[&str]) -> bool {
        words.contains(&self.conclusion.as_deref().unwrap_or_default())
    }

    fn is_pending(&self) -> bool {
        self.ended(&["", "PENDING", "EXPECTED"])
    }
}

/// What became of a pull request while omh waited.
pub(crate) enum Outcome {
    Green,
    Red(Vec<Finding>),
    Merged,
    /// A person closed it or added to it.
    TakenOver(&'static str),
}

/// The pauses of a wait, which grow.
pub(crate) struct Wait {
    start: Instant,
    limit: Duration,
}

impl Wait {
    /// False once the time is up.
    pub(crate) async fn pause(&self) -> bool {
        let (spent, [least, most]) = (self.start.elapsed(), PAUSES);
        sleep((spent / 2).clamp(least, most).min(self.limit.saturating_sub(spent))).await;
        spent < self.limit
    }
}

impl Publisher {
    pub(crate) fn wait(&self) -> Wait {
        Wait {
            start: Instant::now(),
            limit: self.workspace.tools().settings.timeouts.ci.map_or(TIMEOUT, Into::into),
        }
    }

    /// Waits until the checks of `head` have ended.
    pub(crate) async fn await_ci(&self, gh: &Gh, url: &str, head: &Sha) -> Result<Outcome, Fault> {
        self.announce(format!("waiting for the CI of {url}"));
        let (wait, has_workflows) = (self.wait(), self.has_workflows(head).await?);
        let (mut holdup, mut ended) = (String::new(), None);
        while wait.pause().await {
            let found = match gh.with_checks(url).await {
                Ok(found) => found,
                Err(fault) => {
                    holdup = fault.cause;
                    continue;
                }
            };
            let checks = latest(found.status_check_rollup.unwrap_or_default());
            let running = names(checks.iter().filter(|it| it.is_pending()));
            holdup = match found.state {
                State::Merged => return Ok(Outcome::Merged),
                State::Closed => return Ok(Outcome::TakenOver("closed")),
                // GitHub takes a moment to notice a push.
                _ if found.head_ref_oid != *head => {
                    match self.workspace.checkout.repo.is_ancestor(&found.head_ref_oid, head).await
                    {
                        Ok(true) => "It does not show the latest commit.".into(),
                        _ => return Ok(Outcome::TakenOver("pushed to")),
                    }
                }
                _ if checks.is_empty()
                    && (has_workflows || wait.start.elapsed() < GRACE.min(wait.limit / 2)) =>
                {
                    "No check has started.".into()
                }
                _ if !running.is_empty() => format!("Still running: {running}."),
                // One check may start another, so the same ones must be seen twice.
                _ if ended.replace(checks.len()) != Some(checks.len()) => {
                    "It has just ended.".into()
                }
                _ => return self.verdict(gh, url, checks).await,
            };
        }
        Err(Fault::new(
            format!("The CI of {url} gave no result in {:?}. {holdup}", wait.limit),
            "`omh run` waits again, and `timeouts.ci` says how long. Or merge or close it yourself first.",
        ))
    }

    async fn verdict(&self, gh: &Gh, url: &str, mut checks: Vec<Check>) -> Result<Outcome, Fault> {
        if checks.is_empty() {
            self.workspace
                .checkout
                .notice(format!("No CI has reported on {url}, so omh's own gate decides."));
        }
        checks.retain(|it| !it.ended(&["SUCCESS", "NEUTRAL", "SKIPPED"]));
        let mut findings = Vec::new();
        for check in checks.iter().filter(|it| it.ended(&["FAILURE", "ERROR", "TIMED_OUT"])) {
            let link = check.details_url.as_deref().unwrap_or(url);
            let job = link.rsplit_once("/job/").filter(|(_, id)| id.parse::<u64>().is_ok());
            let log = match job {
                Some((_, id)) if findings.len() < LOGS_READ => gh.failed_log(id).await,
                _ => None,
            };
            let (name, log) =
                (one_line(&check.name), head_and_tail(&log.unwrap_or_default(), 6000));
            let message = format!("The CI check `{name}` failed: {link}\n{log}");
            findings.push(Finding::new(Objection::Ci, name, message.trim_end()));
        }
        if checks.is_empty() {
            Ok(Outcome::Green)
        } else if findings.is_empty() {
            // A check that was cancelled, or waits for a person, says nothing of the work.
            Err(Fault::new(
                format!("The CI of {url} did not run to its end: {}.", names(checks.iter())),
                "Start it again there, then `omh run` goes on.",
            ))
        } else {
            Ok(Outcome::Red(findings))
        }
    }

    /// Whether the commit has GitHub Actions that a pull request starts.
    async fn has_workflows(&self, commit: &Sha) -> Result<bool, Fault> {
        let repo = &self.workspace.checkout.repo;
        let files = repo.list(commit).await?.into_iter();
        let workflows = files.filter(|(path, _)| path.starts_with(".github/workflows/"));
        let texts = repo.read(&workflows.map(|(_, it)| it.object).collect::<Vec<_>>()).await?;
        Ok(texts.iter().any(|it| String::from_utf8_lossy(it).contains("pull_request")))
    }
}

/// A check that was started again is listed each time, and only its last run counts.
fn latest(mut checks: Vec<Check>) -> Vec<Check> {
    checks.sort_by_key(|it| (it.is_pending(), it.started_at.clone()));
    let by_name = checks.into_iter().map(|it| ((it.workflow_name.clone(), it.name.clone()), it));
    by_name.collect::<BTreeMap<_, _>>().into_values().collect()
}

fn names<'a>(checks: impl Iterator<Item = &'a Check>) -> String {
    checks.map(|it| format!("`{}`", one_line(&it.name))).collect::<Vec<_>>().join(", ")
}
