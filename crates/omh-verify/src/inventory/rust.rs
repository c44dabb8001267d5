//! cargo test and cargo nextest.

use super::{Dialect, Inventory, Outcome};
use crate::pattern::{capture, re};

#[derive(Default)]
pub(super) struct Cargo {
    tests: Inventory,
    seen: bool,
    /// Whether a test binary has started and not yet given its result.
    running: bool,
    in_failures: bool,
}

/// A doctest's name holds its line number, which any edit above it changes.
fn stable(name: &str) -> String {
    match capture(re!(r"^\S+ - (.*?) ?\(line \d+\)"), name) {
        Some(item) => format!("doctest {item}"),
        None => name.trim_end_matches(" - should panic").to_owned(),
    }
}

impl Dialect for Cargo {
    fn line(&mut self, line: &str) {
        let nextest =
            re!(r"^ +(PASS|LEAK|FAIL|TIMEOUT|SIG[A-Z]+|SKIP) \[[^\]]*\] (?:\([^)]*\) )?\S+ (\S+)$");
        let failure = capture(re!(r"^    (\S.*)$"), line).filter(|_| self.in_failures);
        self.in_failures = failure.is_some() || (self.running && line == "failures:");
        if let Some(name) = failure {
            self.tests.name(&stable(name), Outcome::Failed);
        } else if re!(r"^running \d+ tests?$").is_match(line) {
            self.tests.unfinished |= self.running;
            (self.seen, self.running) = (true, true);
        } else if let Some(totals) = capture(re!(r"^test result: \w+\. (.*)"), line) {
            self.tests.count_summary(totals);
            (self.seen, self.running) = (true, false);
        } else if let Some(it) = re!(r"^test (.+?) \.\.\. (ok|FAILED|ignored)\b").captures(line) {
            self.tests.name(&stable(&it[1]), outcome(&it[2]));
        } else if let Some(it) = nextest.captures(line) {
            self.tests.name(&it[2], outcome(&it[1]));
        } else if let Some(totals) = capture(re!(r"^ +Summary \[.*\] \S+ tests? run: (.*)"), line) {
            self.tests.count_summary(totals);
            self.seen = true;
        } else if re!(r"^error: test failed, to rerun|^warning: .* not run due to").is_match(line) {
            self.tests.stopped_early = true;
        }
    }

    fn finish(mut self: Box<Self>) -> Option<Inventory> {
        self.tests.unfinished |= self.running;
        self.seen.then_some(self.tests)
    }
}

fn outcome(verdict: &str) -> Outcome {
    match verdict {
        "ok" | "PASS" | "LEAK" => Outcome::Passed,
        "ignored" | "SKIP" => Outcome::Skipped,
        _ => Outcome::Failed,
    }
}
