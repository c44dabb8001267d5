//! What mechanical verification is asked, and what it finds.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::{code_span, one_line, shorten};
use crate::words::words;

/// A command whose result says something about the project.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Check {
    /// The shell command, run at the top of the project.
    pub run: String,
    /// Globs. If there are any, the check runs only for a change that touches one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[serde(deserialize_with = "crate::loose::texts")]
    pub paths: Vec<String>,
    /// When the check runs.
    #[serde(default)]
    pub when: When,
}

impl Check {
    /// A check that runs for every candidate.
    pub fn new(run: impl Into<String>) -> Self {
        Self { run: run.into(), ..Self::default() }
    }
}

words! {
    /// When a check runs.
    #[derive(Default)]
    When {
        /// For every candidate.
        #[default]
        Always = "always",
        /// For a candidate that can affect the package whose folder `paths` names.
        Affected = "affected",
        /// Only when a milestone or goal is audited.
        Milestone = "milestone",
    }
}

/// A person's word that a rule does not apply to some files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Allowance {
    /// A glob of the files.
    pub path: String,
    /// The rule, as a finding names it.
    pub rule: String,
}

words! {
    /// How a check ended.
    #[derive(Default)]
    CheckStatus {
        /// Exit 0, and no failure in its report.
        Passed = "passed",
        /// Anything else that ran to its end.
        #[default]
        Failed = "failed",
        /// Ended by the watchdog.
        TimedOut = "timed-out",
    }
}

/// How many tests a check ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TestCounts {
    /// Tests that passed.
    pub passed: u64,
    /// Tests that failed.
    pub failed: u64,
    /// Tests that were skipped.
    pub skipped: u64,
}

/// One check's result, as omh itself saw it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct CheckResult {
    /// The command.
    pub command: String,
    /// Whether the task or goal asked for it, and not the project.
    pub required: bool,
    /// How it ended.
    pub status: CheckStatus,
    /// How it ended before the change, where that was compared.
    pub at_base: Option<CheckStatus>,
    /// Its tests, where its output tells.
    pub tests: Option<TestCounts>,
    /// Tests, or the command itself, that failed and then passed on a rerun.
    pub flaky: Vec<String>,
    /// Its output. Long output keeps its head, its failures and its tail.
    pub output: String,
    /// How many of its failing tests failed before the change too.
    #[serde(skip_serializing_if = "is_zero")]
    pub failed_before: u64,
    /// Why it shows nothing about the work, whatever its status: "no test ran", for one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub no_evidence: Option<String>,
}

fn is_zero(number: &u64) -> bool {
    *number == 0
}

impl CheckResult {
    /// Whether it passed, and that means something.
    pub fn is_pass(&self) -> bool {
        self.status == CheckStatus::Passed && self.no_evidence.is_none()
    }

    /// What ran, such as "715 passed, 2 failed as before".
    pub fn summary(&self) -> String {
        let TestCounts { passed, failed, skipped } = self.tests.unwrap_or_default();
        let ending = match (self.status, self.at_base) {
            (CheckStatus::TimedOut, _) => return "timed out".into(),
            (CheckStatus::Passed, _) => "passed",
            (_, Some(CheckStatus::Failed)) => "failed as before",
            _ => "failed",
        };
        if let Some(why) = &self.no_evidence {
            return why.clone();
        }
        let old = self.failed_before.min(failed);
        let counts = [
            (passed, "passed"),
            (failed - old, "failed"),
            (old, "failed as before"),
            (skipped, "skipped"),
        ];
        let counts = counts.iter().filter(|it| it.0 > 0).map(|(n, word)| format!("{n} {word}"));
        match counts.collect::<Vec<_>>().join(", ") {
            none if none.is_empty() => format!("{ending}, with no test report"),
            counts if failed == 0 && !self.is_pass() => {
                format!("{counts}, but the command {ending}")
            }
            counts => counts,
        }
    }

    /// The command and its [`summary`](Self::summary), in Markdown.
    pub fn line(&self) -> String {
        format!("{}: {}", code_span(&shorten(&one_line(&self.command), 200)), self.summary())
    }

    /// What all of `checks` ran, on one line.
    pub fn lines(checks: &[Self]) -> String {
        match checks {
            [] => "no check ran".into(),
            _ => checks.iter().map(Self::line).collect::<Vec<_>>().join("; "),
        }
    }

    /// Whether any of `checks` passed, or at least one of its tests did.
    pub fn show_anything(checks: &[Self]) -> bool {
        let has_passes = |it: &Self| it.tests.is_some_and(|tests| tests.passed > 0);
        checks.iter().any(|it| it.is_pass() || (it.no_evidence.is_none() && has_passes(it)))
    }
}

words! {
    /// What kind of objection a finding is.
    Objection {
        /// The executor crashed, was ended by the watchdog or gave an invalid reply.
        Unfinished = "unfinished",
        /// The executor changed nothing.
        EmptyDiff = "empty-diff",
        /// A file that the task does not own was changed.
        Scope = "scope",
        /// One of omh's own files was changed.
        HarnessFile = "harness-file",
        /// A symlink leads out of the tree, or a nested repository hides files.
        Escape = "escape",
        /// A secret was added.
        Secret = "secret",
        /// A character that can disguise code was added.
        HiddenText = "hidden-text",
        /// A commit hook refused the change.
        Hook = "hook",
        /// The set-up command no longer works.
        Setup = "setup",
        /// One of the task's checks fails.
        TaskCheck = "task-check",
        /// Something that passed at the base no longer does.
        Regression = "regression",
        /// An existing test or the checks' configuration was changed, removed or disarmed.
        BarMoved = "bar-moved",
        /// The program was fitted to its checks.
        Fitted = "fitted",
        /// A new test is one that no runner collects.
        UncollectedTest = "uncollected-test",
        /// A check ran no test, cannot fail, or looked at another tree.
        NoEvidence = "no-evidence",
        /// The work needs a file that git ignores, and that would not land with it.
        IgnoredFile = "ignored-file",
        /// A file is larger than forges accept.
        LargeFile = "large-file",
        /// The work conflicts with what has landed meanwhile.
        Conflict = "conflict",
        /// The remote's CI fails on the work.
        Ci = "ci",
        /// The judge found a criterion failed or unproven.
        Criterion = "criterion",
        /// The judge objected to something else.
        Review = "review",
    }
}

/// One reason why a candidate cannot land, worded so that an executor can put it right.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// The kind of objection.
    pub rule: Objection,
    /// The path, `path::test`, command or criterion concerned. It stays the same while the fault
    /// does.
    pub subject: String,
    /// The file to look at, where there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The line in that file, counted from 1, where there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// What is wrong and what to do.
    pub message: String,
}

impl Finding {
    /// A finding about `subject`.
    pub fn new(rule: Objection, subject: impl Into<String>, message: impl Into<String>) -> Self {
        Self { rule, subject: subject.into(), path: None, line: None, message: message.into() }
    }

    /// This finding, with its place.
    #[must_use]
    pub fn at(self, path: impl Into<String>, line: Option<usize>) -> Self {
        Self { path: Some(path.into()), line, ..self }
    }

    /// Whether an entry in a task's `changes_tests` can answer it.
    pub fn is_declarable(&self) -> bool {
        matches!(self.rule, Objection::BarMoved | Objection::Fitted | Objection::UncollectedTest)
    }
}

/// Everything that the gate learned about a candidate.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct GateReport {
    /// The paths that the candidate changes.
    pub files: Vec<String>,
    /// The checks that ran.
    pub checks: Vec<CheckResult>,
    /// Why it cannot land. Empty on a pass.
    pub findings: Vec<Finding>,
    /// What the judge should know, such as a check that passed before the change too.
    pub notes: Vec<String>,
    /// Why the change is high-stakes, going by what it touches.
    pub high_stakes: Vec<String>,
    /// The existing tests and check configuration that it changes with leave.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed_tests: Vec<ChangedTest>,
}

/// An existing test, or a check's configuration, that a candidate was allowed to change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ChangedTest {
    /// The path, or `path::test`.
    pub subject: String,
    /// What the gate saw.
    pub change: String,
}

impl From<Finding> for ChangedTest {
    fn from(finding: Finding) -> Self {
        let change = finding.message.split_once(" asks less than before: ").map(|it| it.1);
        Self { change: change.unwrap_or(&finding.message).to_owned(), subject: finding.subject }
    }
}

impl GateReport {
    /// Whether the gate has no objection.
    pub fn passed(&self) -> bool {
        self.findings.is_empty()
    }

    /// Whether widening the task would answer every objection.
    pub fn amendable(&self) -> bool {
        let widens = |it: &Finding| it.rule == Objection::Scope || it.is_declarable();
        !self.passed() && self.findings.iter().all(widens)
    }
}

/// Something wrong with the machine or the configuration, and not with anybody's work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{cause}\n{cure}")]
#[non_exhaustive]
pub struct Fault {
    /// What went wrong.
    pub cause: String,
    /// What a person can do about it.
    pub cure: String,
}

impl Fault {
    /// A fault with its cure.
    pub fn new(cause: impl Into<String>, cure: impl Into<String>) -> Self {
        Self { cause: cause.into(), cure: cure.into() }
    }
}

#[cfg(test)]
mod tests {
    use super::CheckStatus::{Failed, Passed, TimedOut};
    use super::*;

    #[test]
    fn a_summary_says_what_ran() {
        for (status, counts, failed_before, summary) in [
            (Passed, Some((3, 0, 1)), 0, "3 passed, 1 skipped"),
            (Failed, Some((715, 2, 0)), 2, "715 passed, 2 failed as before"),
            (Failed, Some((1, 3, 0)), 2, "1 passed, 1 failed, 2 failed as before"),
            (Failed, Some((4, 0, 0)), 0, "4 passed, but the command failed"),
            (Passed, None, 0, "passed, with no test report"),
            (TimedOut, Some((1, 0, 0)), 0, "timed out"),
        ] {
            let tests =
                counts.map(|(passed, failed, skipped)| TestCounts { passed, failed, skipped });
            let check = CheckResult { status, tests, failed_before, ..CheckResult::default() };
            assert_eq!(check.summary(), summary);
        }
        let no_evidence = Some("no test ran".into());
        let empty = CheckResult { status: Passed, no_evidence, ..CheckResult::default() };
        assert_eq!(empty.summary(), "no test ran");
        assert!(!CheckResult::show_anything(&[empty]));
    }
}
