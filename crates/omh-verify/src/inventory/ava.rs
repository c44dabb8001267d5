//! AVA, whose line for a failure runs the test's title and its error together.

use super::{Dialect, Inventory, MAX_NAMES, Outcome};
use crate::pattern::{capture, re};

/// How many failures are matched with their titles.
const MAX_MATCHED: usize = 1000;

#[derive(Default)]
pub(super) struct Ava {
    tests: Inventory,
    /// The line of each failure, and its title once the details below have given that.
    failures: Vec<(String, Option<String>)>,
    in_details: bool,
    seen: bool,
}

impl Ava {
    fn add(&mut self, title: &str, outcome: Outcome) {
        self.tests.name(title, outcome);
        self.tests.count(1, outcome);
    }
}

impl Dialect for Ava {
    fn line(&mut self, line: &str) {
        let totals =
            re!(r"^  \d+ (tests? (passed|failed|skipped)|uncaught exceptions?|known failures?)$");
        let broken = re!(r"^  [✘✖] (\S+) exited (?:with|due)|^  Uncaught exception in (\S+)$");
        if line == "  ─" {
            self.in_details = !self.in_details;
        } else if totals.is_match(line) {
            (self.seen, self.in_details) = (true, false);
        } else if re!(r"^  [✘✖] Timed out while|^  `--fail-fast` is on").is_match(line) {
            self.tests.stopped_early = true;
        } else if let Some(file) = capture(broken, line) {
            self.tests.unloaded.insert(file.into());
        } else if let Some(title) = line.strip_prefix("  ").filter(|_| self.in_details) {
            let is_its = |it: &&mut (String, Option<String>)| {
                let rest = it.0.strip_prefix(title);
                it.1.is_none() && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
            };
            let failure = self.failures.iter_mut().take(MAX_MATCHED).find(is_its);
            failure.into_iter().for_each(|it| it.1 = Some(title.into()));
        } else if let Some(title) =
            capture(re!(r"^  (?:- \[(?:skip|todo)\]|✔ \[expected fail\]) (.*)"), line)
        {
            self.add(title, Outcome::Skipped);
        } else if let Some(title) = capture(re!(r"^  ✔ (.*?)(?: \((?:[\d.]+m?s?\s?)+\))?$"), line)
        {
            self.add(title, Outcome::Passed);
        } else if let Some(failure) = capture(re!(r"^  (?:✘ \[\w+ ?\w*\]:|✖) (.*)"), line) {
            self.failures.extend((self.failures.len() < MAX_NAMES).then(|| (failure.into(), None)));
        }
    }

    fn finish(mut self: Box<Self>) -> Option<Inventory> {
        for (line, title) in std::mem::take(&mut self.failures) {
            self.add(&title.unwrap_or(line), Outcome::Failed);
        }
        self.seen.then_some(self.tests)
    }
}
