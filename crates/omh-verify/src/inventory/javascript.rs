//! Jest, Vitest, Mocha and node's spec reporter, which all tick off tests and end with totals.

use super::{Dialect, Inventory, Outcome, is_file, number};
use crate::pattern::{capture, re};

#[derive(Default)]
pub(super) struct Ticks {
    tests: Inventory,
    seen: bool,
    /// The file that Jest is reporting on.
    file: String,
    /// The suites that node has opened. It ticks them off like tests.
    suites: Vec<String>,
    /// Mocha's totals are plain words, so they count only below its first one.
    in_mocha_totals: bool,
    /// The tests that Mocha listed as failed, in a way that any numbered list resembles.
    numbered: Inventory,
}

impl Ticks {
    /// Records a test by its own title, since reporters differ in what they put before it.
    fn record(&mut self, title: &str, outcome: Outcome) {
        let title = re!(r"^.* [›>] | \(?[\d.]+ ?m?s\)?( # .*)?$").replace_all(title, "");
        if self.suites.last().is_some_and(|suite| *suite == title) {
            self.suites.pop();
        } else if outcome == Outcome::Failed && is_file(&title) {
            self.tests.unloaded.insert(title.trim_start_matches("./").to_owned());
        } else if !re!(r"^failing tests:$|^Console$| \(\d+ tests?\b.*\)$").is_match(&title) {
            self.tests.name(&title, outcome);
        }
    }
}

impl Dialect for Ticks {
    fn line(&mut self, line: &str) {
        let totals = re!(r"^Tests: +(.*\d+ total)$|^ +Tests  (.*\(\d+\)|no tests)$");
        if let Some(totals) = capture(totals, line) {
            self.tests.count_summary(totals);
            self.seen = true;
        } else if re!(r"^  \d+ passing \(\w+\)$").is_match(line)
            || (self.in_mocha_totals && re!(r"^  \d+ (pending|failing)$").is_match(line))
        {
            self.tests.count_summary(line);
            self.tests.failed.append(&mut self.numbered.failed);
            (self.seen, self.in_mocha_totals) = (true, true);
        } else if let Some(it) = re!(r"^ℹ (pass|fail|cancelled|skipped|todo) (\d+)$").captures(line)
        {
            let outcome = match &it[1] {
                "pass" => Outcome::Passed,
                "fail" | "cancelled" => Outcome::Failed,
                _ => Outcome::Skipped,
            };
            self.tests.count(number(&it[2]), outcome);
            self.seen = true;
        } else if let Some(suite) = capture(re!(r"^ *▶ (.*)"), line) {
            // Older versions close a suite with the same arrow and its duration.
            if suite.ends_with("ms)") {
                self.suites.pop();
            } else if self.suites.len() < 100 {
                self.suites.push(suite.to_owned());
            }
        } else if line == "  ● Test suite failed to run" {
            self.record(&self.file.clone(), Outcome::Failed);
        } else if let Some(title) = capture(re!(r"^ FAIL  (?:(\S+) \[ .* \]|(.* > .*))$"), line) {
            self.record(title, Outcome::Failed);
        } else if let Some(file) = capture(re!(r"^ ?FAIL +(\S+)"), line) {
            file.clone_into(&mut self.file);
        } else if let Some(title) = capture(re!(r"^ *(?:[﹣↓]|○ skipped|✎ todo) (.*)"), line)
        {
            self.record(title, Outcome::Skipped);
        } else if let Some(title) = capture(re!(r"^ *[✓✔√] (.*)"), line) {
            self.record(title, Outcome::Passed);
        } else if let Some(title) = capture(re!(r"^(?: *[✕✖×]|  ●) (.*)"), line) {
            self.record(title, Outcome::Failed);
        } else if let Some(title) = capture(re!(r"^  +\d+\) (.*)"), line) {
            self.numbered.name(title, Outcome::Failed);
        }
    }

    fn finish(self: Box<Self>) -> Option<Inventory> {
        self.seen.then_some(self.tests)
    }
}
