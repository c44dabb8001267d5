//! Which tests a check ran, read from what its runners print.

mod ava;
mod consoles;
mod go;
mod javascript;
mod python;
mod reader;
mod reports;
mod rust;
mod tap;

use std::collections::{BTreeMap, BTreeSet};

use omh_core::TestCounts;
use serde::{Deserialize, Serialize};

use crate::pattern::{capture, re};
pub(crate) use reader::{Reader, plain};

/// Past this many names of one outcome, only the counts grow.
const MAX_NAMES: usize = 100_000;
/// How many packages of a workspace are followed side by side.
const MAX_PACKAGES: usize = 500;
/// Stands between a test's name and what holds it: a package, a binary, a file or a suite.
const WITHIN: &str = " › ";

/// The tests of one run of a check. Quiet runners give the counts, and name only what failed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Inventory {
    /// How many tests ended each way.
    pub counts: TestCounts,
    /// Tests that passed.
    pub passed: BTreeSet<String>,
    /// Tests that failed.
    pub failed: BTreeSet<String>,
    /// Tests that were skipped, or expected to fail.
    pub skipped: BTreeSet<String>,
    /// Files, modules or packages of tests that could not be loaded.
    pub unloaded: BTreeSet<String>,
    /// Whether the runner said that a failure kept it from running the rest.
    pub stopped_early: bool,
    /// Whether a runner announced tests and never reported on them all.
    pub unfinished: bool,
    /// How many passes came with a name, repeated names included.
    named_passes: u64,
    /// How often each name has come up.
    #[serde(skip)]
    repeats: BTreeMap<String, u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Passed,
    Failed,
    Skipped,
}

impl Inventory {
    /// Whether the report shows a failure, whatever the exit code was.
    pub fn shows_failure(&self) -> bool {
        self.counts.failed > 0 || !self.unloaded.is_empty() || self.unfinished
    }

    /// Whether every test that passed is known by name.
    pub(crate) fn is_named(&self) -> bool {
        self.named_passes >= self.counts.passed
    }

    pub(crate) fn executed(&self) -> u64 {
        self.counts.passed.saturating_add(self.counts.failed)
    }

    /// The tests that failed and the files that did not load.
    pub(crate) fn failures(&self) -> impl Iterator<Item = &String> {
        self.failed.iter().chain(&self.unloaded)
    }

    pub(crate) fn fails(&self, name: &str) -> bool {
        self.failed.contains(name) || self.unloaded.contains(name)
    }

    /// Whether every test got its turn, and every failure has a name.
    pub(crate) fn is_complete(&self) -> bool {
        !self.stopped_early
            && !self.unfinished
            && self.failures().count() as u64 >= self.counts.failed
    }

    /// Records one more test. Namesakes are told apart by their order.
    fn name(&mut self, name: &str, outcome: Outcome) {
        let mut nth = 1;
        if self.repeats.len() < MAX_NAMES {
            nth =
                *self.repeats.entry(name.trim().to_owned()).and_modify(|it| *it += 1).or_insert(1);
        }
        match nth {
            1 => self.insert(name, outcome),
            _ => self.insert(&format!("{} [namesake {nth}]", name.trim()), outcome),
        }
    }

    /// Records a failure from a closing list, which may repeat what was said before.
    fn recap(&mut self, name: &str) {
        let namesake = format!("{name} [namesake ");
        let next = self.failed.range(namesake.clone()..).next();
        if !self.failed.contains(name) && !next.is_some_and(|it| it.starts_with(&namesake)) {
            self.name(name, Outcome::Failed);
        }
    }

    /// These tests as those of the package `scope`.
    fn within(mut self, scope: &str) -> Self {
        for names in [&mut self.passed, &mut self.failed, &mut self.skipped, &mut self.unloaded] {
            *names = names.iter().map(|name| scoped([scope, name])).collect();
        }
        self
    }

    fn insert(&mut self, name: &str, outcome: Outcome) {
        self.named_passes += u64::from(outcome == Outcome::Passed);
        let names = match outcome {
            Outcome::Passed => &mut self.passed,
            Outcome::Failed => &mut self.failed,
            Outcome::Skipped => &mut self.skipped,
        };
        if names.len() < MAX_NAMES {
            names.insert(name.trim().to_owned());
        }
    }

    fn count(&mut self, number: u64, outcome: Outcome) {
        let count = match outcome {
            Outcome::Passed => &mut self.counts.passed,
            Outcome::Failed => &mut self.counts.failed,
            Outcome::Skipped => &mut self.counts.skipped,
        };
        *count = count.saturating_add(number);
    }

    /// Adds a summary such as `1 failed, 2 passed`.
    fn count_summary(&mut self, summary: &str) {
        for part in re!(r"(\d+) ([a-z]+)").captures_iter(summary) {
            let outcome = match &part[2] {
                "passed" | "passing" | "xpassed" => Outcome::Passed,
                "failed" | "failing" | "error" | "errors" | "timed" => Outcome::Failed,
                "skipped" | "ignored" | "pending" | "todo" | "xfailed" => Outcome::Skipped,
                _ => continue,
            };
            self.count(number(&part[1]), outcome);
        }
    }

    pub(crate) fn merge(mut self, other: Self) -> Self {
        self.count(other.counts.passed, Outcome::Passed);
        self.count(other.counts.failed, Outcome::Failed);
        self.count(other.counts.skipped, Outcome::Skipped);
        self.passed.extend(other.passed);
        self.failed.extend(other.failed);
        self.skipped.extend(other.skipped);
        self.unloaded.extend(other.unloaded);
        self.stopped_early |= other.stopped_early;
        self.unfinished |= other.unfinished;
        self.named_passes += other.named_passes;
        self.repeats.extend(other.repeats);
        self
    }
}

/// One runner's way of reporting.
trait Dialect: Send {
    fn line(&mut self, line: &str);

    /// The tests, if the output was this runner's.
    fn finish(self: Box<Self>) -> Option<Inventory>;
}

/// A test's full name, from the outermost of `parts` to its own.
fn scoped<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(WITHIN)
}

/// The test `id` without the package, binary, file and suites that a runner put before it.
pub(crate) fn unscoped(id: &str) -> &str {
    let own = id.rsplit(WITHIN).next().unwrap_or(id);
    own.rsplit_once(" [namesake ").map_or(own, |(name, _)| name)
}

/// The test of which `id` is a case, or `id` itself.
pub(crate) fn family(id: &str) -> &str {
    let own = id.rfind(WITHIN).unwrap_or(0);
    id[own..].find('[').map_or(id, |at| id[..own + at].trim_end())
}

/// The name that the test `id` has in its source file.
pub(crate) fn leaf(id: &str) -> &str {
    let qualified = re!(r"^(?:\S*::(\w+)(?:\[.*\])?|(Test\w*)/\S*|doctest (?:\S*::)?(\w+))$");
    let own = unscoped(id);
    // A title within a suite may be `app.listen`, where unittest's dots set a class apart.
    let dotted = || capture(re!(r"^\S*\.(\w+)(?:\[.*\])?$"), own).filter(|_| !id.contains(WITHIN));
    let method = || capture(re!(r"^\S*::(\w+)\(.*\)"), own);
    capture(qualified, own).or_else(dotted).or_else(method).filter(|_| !is_file(own)).unwrap_or(own)
}

/// Whether a runner named a whole file and not a test in it.
fn is_file(id: &str) -> bool {
    re!(r"^\S+\.(py|[cm]?[jt]sx?)$").is_match(id)
}

fn number(digits: &str) -> u64 {
    digits.parse().unwrap_or(0)
}
