//! The Test Anything Protocol, which node's runner and bats speak too.

use super::{Dialect, Inventory, Outcome, is_file, number, scoped};
use crate::pattern::{capture, re};

#[derive(Default)]
pub(super) struct Tap {
    tests: Inventory,
    /// The last test line, held back since the lines below it may say that it was a suite.
    last: Option<(String, Outcome)>,
    /// The suites around the current test, outermost first, and then the test itself.
    nesting: Vec<String>,
    planned: Option<u64>,
    top_level: u64,
}

impl Tap {
    fn record_last(&mut self) {
        let Some((name, outcome)) = self.last.take() else { return };
        self.tests.count(1, outcome);
        if outcome == Outcome::Failed && is_file(&name) {
            self.tests.unloaded.insert(name);
        } else {
            self.tests.name(&name, outcome);
        }
    }
}

impl Dialect for Tap {
    fn line(&mut self, line: &str) {
        let test = re!(r"^((?:    )*)(not )?ok (\d+)(?: -)?(?: (.*?))??( # (?i:skip|todo).*)?$");
        if let Some(it) = test.captures(line) {
            self.record_last();
            let outcome = match (it.get(5), it.get(2)) {
                (Some(_), _) => Outcome::Skipped,
                (None, Some(_)) => Outcome::Failed,
                (None, None) => Outcome::Passed,
            };
            let name = it.get(4).map_or(&it[3], |name| name.as_str());
            let name = re!(r" # time=.*| in \d+ms$").replace(name, "").replace("\\#", "#");
            let suites = self.nesting.iter().take(it[1].len() / 4).map(String::as_str);
            self.last = Some((scoped(suites.chain([&*name])), outcome));
            self.top_level += u64::from(it[1].is_empty());
        } else if let Some(it) = re!(r"^((?:    )*)# Subtest: (.*)").captures(line) {
            self.nesting.truncate(it[1].len() / 4);
            self.nesting.push(it[2].replace("\\#", "#"));
        } else if line.starts_with("Bail out!") {
            self.tests.stopped_early = true;
        } else if line.trim_start() == "type: 'suite'" {
            self.last = None;
        } else if re!(r"^ +failureType: '(testCode|hook)Fail").is_match(line) && self.last.is_none()
        {
            // A suite that failed in its own code has no failing test to show for it.
            self.tests.stopped_early = true;
        } else if let Some(count) = capture(re!(r"^1\.\.(\d+)(?: #.*)?$"), line) {
            self.planned = Some(self.planned.unwrap_or(0).saturating_add(number(count)));
        }
    }

    fn finish(mut self: Box<Self>) -> Option<Inventory> {
        self.record_last();
        self.tests.unfinished = Some(self.top_level) < self.planned;
        (self.top_level > 0 || self.planned.is_some()).then_some(self.tests)
    }
}
