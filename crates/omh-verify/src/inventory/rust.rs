//! cargo test and cargo nextest.

use super::{Dialect, Inventory, Outcome, scoped};
use crate::pattern::{capture, re};

#[derive(Default)]
pub(super) struct Cargo {
    tests: Inventory,
    seen: bool,
    /// Whether a test binary has started and not yet given its result.
    running: bool,
    in_failures: bool,
    /// The test binary that cargo last announced.
    binary: String,
    /// Whether nextest is running, which may quote a binary's own report.
    in_nextest: bool,
}

impl Cargo {
    fn full_name(&self, name: &str) -> String {
        // A doctest's name holds its line number, which any edit above it changes.
        match capture(re!(r"^\S+ - (.*?) ?\(line \d+\)"), name) {
            Some(item) => format!("doctest {item}"),
            None => scoped([&*self.binary, name.trim_end_matches(" - should panic")]),
        }
    }

    fn libtest(&mut self, line: &str) {
        let binary = re!(r"^ +Running (?:unittests )?(\S+) \(.*[/\\](\w+)-\w+(?:\.\w+)?\)$");
        let failure = capture(re!(r"^    (\S.*)$"), line).filter(|_| self.in_failures);
        self.in_failures = failure.is_some() || (self.running && line == "failures:");
        if let Some(name) = failure {
            self.tests.recap(&self.full_name(name));
        } else if let Some(it) = binary.captures(line) {
            self.binary = format!("{} ({})", &it[2], &it[1]);
        } else if re!(r"^running \d+ tests?$").is_match(line) {
            self.tests.unfinished |= self.running;
            (self.seen, self.running) = (true, true);
        } else if let Some(totals) = capture(re!(r"^test result: \w+\. (.*)"), line) {
            self.tests.count_summary(totals);
            (self.seen, self.running) = (true, false);
        } else if let Some(it) = re!(r"^test (.+?) \.\.\. (ok|FAILED|ignored)\b").captures(line) {
            match self.full_name(&it[1]) {
                // The doctests of one item end in any order.
                name if name.starts_with("doctest ") => self.tests.insert(&name, outcome(&it[2])),
                name => self.tests.name(&name, outcome(&it[2])),
            }
        } else if re!(r"^error: (doc)?test failed, to rerun").is_match(line) {
            self.tests.stopped_early = true;
        } else if re!(r"^error: \d+ targets? failed:$").is_match(line) {
            // Only `--no-fail-fast` ends so.
            self.tests.stopped_early = false;
        }
    }

    /// A test may be tried several times, and the last word on it holds.
    fn nextest(&mut self, name: &str, outcome: Outcome) {
        self.tests.failed.remove(name);
        if !self.tests.passed.contains(name) {
            self.tests.insert(name, outcome);
        }
    }
}

impl Dialect for Cargo {
    fn line(&mut self, line: &str) {
        let verdict = re!(
            r"^ +(?:TRY \d+ )?(PASS|LEAK|FLAKY|FAIL|FL\+LK|FAIL \+ LEAK|LEAK-FAIL|XFAIL|TIMEOUT|TMT",
            r"|ABORT|ABRT|SEGV|SIG[A-Z]+|SKIP)(?: \d+/\d+)? \[[^\]]*\] (?:\([^)]*\) )?(\S+) (\S+)$"
        );
        if let Some(it) = verdict.captures(line) {
            self.nextest(&scoped([&it[2], &it[3]]), outcome(&it[1]));
        } else if re!(r"^ +Starting \d+ tests? across").is_match(line) {
            self.in_nextest = true;
        } else if let Some(totals) = capture(re!(r"^ +Summary \[.*\] \S+ tests? run: (.*)"), line) {
            self.tests.count_summary(totals);
            (self.seen, self.in_nextest) = (true, false);
        } else if re!(r"^warning: .* not run due to").is_match(line) {
            self.tests.stopped_early = true;
        } else if !self.in_nextest {
            self.libtest(line);
        }
    }

    fn finish(mut self: Box<Self>) -> Option<Inventory> {
        self.tests.unfinished |= self.running;
        self.seen.then_some(self.tests)
    }
}

fn outcome(verdict: &str) -> Outcome {
    match verdict {
        "ok" | "PASS" | "LEAK" | "FLAKY" => Outcome::Passed,
        "ignored" | "SKIP" => Outcome::Skipped,
        _ => Outcome::Failed,
    }
}
