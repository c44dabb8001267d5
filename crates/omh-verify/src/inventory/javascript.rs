//! Jest, Vitest, Mocha and node's spec reporter, which all tick off tests and end with totals.

use super::{Dialect, Inventory, Outcome, WITHIN, is_file, number, scoped};
use crate::pattern::{capture, re};

const MAX_DEPTH: usize = 100;

#[derive(Default)]
pub(super) struct Ticks {
    tests: Inventory,
    seen: bool,
    /// The file that Jest or Vitest is reporting on.
    file: String,
    /// The suites that are open, each with its indentation. Node ticks them off like tests.
    suites: Vec<(usize, String)>,
    /// Whether this is Jest's list of a file's tests, in which any other line is a suite.
    in_list: bool,
    /// Whether the next tick only repeats one of node's failures, without its suites.
    in_recap: bool,
    /// Mocha's totals are plain words, so they count only below its first one.
    in_mocha_totals: bool,
    /// The tests that Mocha listed as failed, in a way that any numbered list resembles.
    numbered: Inventory,
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

impl Ticks {
    fn open_suite(&mut self, line: &str, title: &str) {
        self.suites.retain(|(depth, _)| *depth < indentation(line));
        if self.suites.len() < MAX_DEPTH {
            self.suites.push((indentation(line), title.to_owned()));
        }
    }

    fn open_file(&mut self, file: &str) {
        file.trim_start_matches("./").clone_into(&mut self.file);
        self.suites.clear();
    }

    /// Vitest joins a test's suites with `>`, and may start with its file.
    fn of_vitest(&self, title: &str) -> String {
        let has_file = re!(r"^(\S+ +)?\S+\.[cm]?[jt]sx? > ").is_match(title);
        scoped([if has_file { "" } else { &self.file }, &title.replace(" > ", WITHIN)])
    }

    fn tick(&mut self, line: &str, title: &str, outcome: Outcome) {
        // Linters and bundlers tick too. Of the runners only node starts at the margin.
        let is_nodes = re!(r"\([\d.]+ms\)( # .*)?$|^failing tests:$").is_match(title);
        if indentation(line) == 0 && !is_nodes && !self.in_recap {
            return;
        }
        let title = re!(r" \(?[\d.]+ ?m?s\)?( # .*)?$").replace(title, "");
        let closes = self.suites.iter().any(|it| (it.0, &*it.1) == (indentation(line), &*title));
        self.suites.retain(|(depth, _)| *depth < indentation(line));
        let is_recap = std::mem::take(&mut self.in_recap);
        if title == "failing tests:" {
            self.in_recap = true;
        } else if let Some(file) = capture(re!(r"^(.+) \(\d+ tests?\b.*\)$"), &title) {
            self.open_file(file);
        } else if outcome == Outcome::Failed && is_file(&title) {
            self.tests.unloaded.insert(title.trim_start_matches("./").to_owned());
        } else if indentation(line) % 2 == 1 {
            // Only Vitest indents by an odd number.
            self.tests.name(&self.of_vitest(&title), outcome);
        } else if !(is_recap || closes && !self.in_list) {
            let suites = self.suites.iter().map(|it| &*it.1);
            let name = scoped([&*self.file].into_iter().chain(suites).chain([&*title]));
            self.tests.name(&name, outcome);
        }
    }
}

impl Dialect for Ticks {
    fn line(&mut self, line: &str) {
        let totals = re!(r"^Tests: +(.*\d+ total)$|^ +Tests  (.*\(\d+\)|no tests)$");
        let jest_file = re!(r"^ ?(?:PASS|FAIL) +(.*?\.\w+)(?: \(.*\))?$");
        if let Some(totals) = capture(totals, line) {
            self.tests.count_summary(totals);
            self.open_file("");
            self.seen = true;
        } else if re!(r"^No test(s| files) found, exiting").is_match(line) {
            self.seen = true;
        } else if let Some(files) = capture(re!(r"^(?:Test Suites:| Test Files ) +(.*)"), line) {
            let numbers = re!(r"(\d+) (?:passed|failed|skipped)").captures_iter(files);
            let ended = numbers.map(|it| number(&it[1])).fold(0, u64::saturating_add);
            let all = capture(re!(r"(\d+)(?: total|\))$"), files).map_or(0, number);
            self.tests.stopped_early |= ended < all;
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
            } else {
                self.open_suite(line, suite);
            }
        } else if line.starts_with("test at ") {
            self.in_recap = true;
        } else if line == "  ● Test suite failed to run" {
            self.tests.unloaded.insert(self.file.clone());
        } else if let Some(file) = capture(re!(r"^ FAIL  (\S+) \[ .* \]$"), line) {
            self.tests.unloaded.insert(file.to_owned());
        } else if let Some(title) = capture(re!(r"^ FAIL  (.* > .*)$"), line) {
            self.tests.recap(&self.of_vitest(title));
        } else if let Some(file) = capture(jest_file, line) {
            self.open_file(file);
            self.in_list = true;
        } else if let Some(file) = capture(re!(r"^ ❯ (.+) \(\d+ tests?\b"), line) {
            self.open_file(file);
        } else if let Some(title) = capture(re!(r"^ *(?:[﹣↓]|○ skipped|✎ todo) (.*)"), line)
        {
            self.tick(line, title, Outcome::Skipped);
        } else if let Some(title) = capture(re!(r"^ *[✓✔√] (.*)"), line) {
            self.tick(line, title, Outcome::Passed);
        } else if let Some(title) = capture(re!(r"^ *[✕✖×] (.*)"), line) {
            self.tick(line, title, Outcome::Failed);
        } else if let Some(title) = capture(re!(r"^  ● (.*)"), line) {
            self.in_list = false;
            if title != "Console" {
                self.tests.recap(&scoped([&*self.file, title]));
            }
        } else if self.in_list && line.starts_with("  ") {
            self.open_suite(line, line.trim_start());
        } else if let Some(title) = capture(re!(r"^  +\d+\) (.*)"), line) {
            self.numbered.name(title, Outcome::Failed);
        } else {
            self.in_list = false;
        }
    }

    fn finish(self: Box<Self>) -> Option<Inventory> {
        self.seen.then_some(self.tests)
    }
}
