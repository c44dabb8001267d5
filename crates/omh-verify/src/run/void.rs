//! Tells whether a run shows nothing about the work, and says why.

use std::fmt;

use omh_core::CheckStatus;

use super::{Run, Void};
use crate::bar::{Checker, Reach, Runner};
use crate::diff::Snapshot;
use crate::pattern::{listed, re};

impl Void {
    /// Whether the project has tests that did not run.
    pub(crate) fn leaves_tests_out(&self) -> bool {
        matches!(self, Self::NoneCollected | Self::AllSkipped(_) | Self::NotLoaded)
    }

    pub(super) fn of(check: &Reach, run: &Run, files: &Snapshot, can_fail: bool) -> Option<Self> {
        let load_error = re!(
            r"could not compile|(Syntax|Import|ModuleNotFound|Indentation)Error|COMPILATION ERROR",
            r"|Cannot find (module|package)|Compilation failed|\.(c|cc|cpp|h):\d+:\d+: (fatal )?error"
        );
        let only_lints = check.uses(&["clippy"]) || !check.may_run_tests();
        let has_script = check.stages.iter().any(|it| it.0 == Checker::Script);
        let has_other_tests =
            (has_script && check.stages.len() > 1) || check.uses(&["grep", "diff", "cmp"]);
        match &run.tests {
            _ if run.status == CheckStatus::TimedOut || run.obstacle.is_some() => None,
            None if run.passed() => (!can_fail).then_some(Self::CannotFail),
            None => (!only_lints && load_error.is_match(&run.output)).then_some(Self::NotLoaded),
            Some(it) if it.counts.passed > 0 || !it.failed.is_empty() || it.unfinished => None,
            Some(it) if !it.unloaded.is_empty() => Some(Self::NotLoaded),
            Some(it) if it.counts.failed > 0 || has_other_tests => None,
            Some(it) if it.counts.skipped > 0 => Some(Self::AllSkipped(it.counts.skipped)),
            Some(_) if check.stages.iter().any(|it| has_tests(it.0, files)) => {
                Some(Self::NoneCollected)
            }
            Some(_) => Some(Self::NoTests),
        }
    }
}

/// Whether one of `files` is named as the tests of `checker` are.
fn has_tests(checker: Checker, files: &Snapshot) -> bool {
    let name = match checker {
        Checker::Runner(Runner::Pytest | Runner::Unittest) => re!(r"(^|/)test_\w+\.py$|_test\.py$"),
        Checker::Runner(Runner::Go) => re!(r"_test\.go$"),
        Checker::Runner(Runner::Cargo) => re!(r"(^|/)tests/\w+\.rs$"),
        Checker::Runner(Runner::PhpUnit) => re!(r"Test\.php$"),
        Checker::Runner(Runner::CTest) => re!(r"(?i)test.*\.(c|cc|cpp)$"),
        Checker::Runner(_) => re!(r"\.(test|spec)\.[cm]?[jt]sx?$"),
        Checker::Linter | Checker::Script => return false,
    };
    let is_a_sample = re!(r"(^|/)(fixtures|testdata|examples|templates|vendor|node_modules)/");
    files.entries.keys().any(|path| name.is_match(path) && !is_a_sample.is_match(path))
}

impl fmt::Display for Void {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoTests => write!(f, "no test ran"),
            Self::NoneCollected => {
                write!(f, "no test ran (the runner collects none of the project's)")
            }
            Self::AllSkipped(count) => write!(f, "no test ran ({count} skipped)"),
            Self::NotLoaded => write!(f, "no test ran (the tests do not compile or load)"),
            Self::CannotFail => write!(f, "it cannot fail"),
            Self::Mends(files) => write!(f, "it ends well only by rewriting {}", listed(files)),
        }
    }
}
