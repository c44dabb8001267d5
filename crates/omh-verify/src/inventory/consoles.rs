//! CTest, RSpec, PHPUnit, Minitest and `dotnet test`, for when they have left no report.

use super::{Dialect, Inventory, Outcome, number, scoped};
use crate::pattern::{capture, re};

#[derive(Default)]
pub(super) struct Consoles {
    tests: Inventory,
    /// Failures in lists that other programs print too, which count once the totals follow.
    listed: Inventory,
    seen: bool,
}

impl Consoles {
    fn totals(&mut self, all: u64, failed: u64, skipped: u64) {
        self.tests.count(all.saturating_sub(failed).saturating_sub(skipped), Outcome::Passed);
        self.tests.count(failed, Outcome::Failed);
        self.tests.count(skipped, Outcome::Skipped);
        self.tests
            .failed
            .extend(std::mem::take(&mut self.listed).failed.into_iter().filter(|_| failed > 0));
        self.seen = true;
    }
}

/// The sum of the numbers in `line` that come with one of `words`, before or after.
fn sum(line: &str, words: &[&str]) -> u64 {
    let parts = line.split([',', '-']).filter(|part| words.iter().any(|it| part.contains(it)));
    parts.filter_map(|it| capture(re!(r"(\d+)"), it)).map(number).fold(0, u64::saturating_add)
}

impl Dialect for Consoles {
    fn line(&mut self, line: &str) {
        let ctest = re!(r"^ *\d+/\d+ Test +#\d+: (.+?) \.+[ *]+(\w.*?) +[\d.]+ sec$");
        let failure = re!(
            r"^\d+\) (\S+::\w+)|^  Failed (.+) \[[^\[]*s\]$|^(\w[\w:]*#test_\S+?)(?: \[.*\])?:$"
        );
        if let Some(it) = ctest.captures(line) {
            let outcome = match &it[2] {
                "Passed" => Outcome::Passed,
                "Skipped" | "Not Run (Disabled)" => Outcome::Skipped,
                _ => Outcome::Failed,
            };
            self.tests.name(&it[1], outcome);
            self.tests.count(1, outcome);
            self.seen = true;
        } else if line == "No tests were found!!!" || line == "No tests executed!" {
            self.seen = true;
        } else if re!(r"^\d+ examples?, \d+ failures?").is_match(line) {
            let own = line.split(" occurred").next().unwrap_or(line);
            self.totals(sum(own, &["example"]), sum(own, &["failure"]), sum(own, &["pending"]));
            self.tests.stopped_early |= own.len() < line.len();
        } else if let Some(file) =
            capture(re!(r"^An error occurred while loading \./(\S+)\.( |$)"), line)
        {
            self.tests.unloaded.insert(file.into());
        } else if let Some(it) = re!(r"^rspec '?\./([^:\[]+)\S* # (.*)").captures(line) {
            self.tests.name(&scoped([&it[1], &it[2]]), Outcome::Failed);
        } else if re!(r"^OK \(\d+ tests?, |^Tests: \d+, Assertions: |^\d+ runs, \d+ assertions")
            .is_match(line)
        {
            let failed = sum(line, &["Failures", "Errors", "failures", "errors"]);
            self.totals(
                sum(line, &["Tests", "test", "runs"]),
                failed,
                sum(line, &["Skipped", "Incomplete", "skips"]),
            );
        } else if re!(r"^(Passed|Failed)! +- Failed: ").is_match(line) {
            let line = line.split(", Duration").next().unwrap_or(line);
            self.totals(sum(line, &["Total"]), sum(line, &["Failed"]), sum(line, &["Skipped"]));
        } else if let Some(name) = capture(failure, line) {
            self.listed.name(name, Outcome::Failed);
        }
    }

    fn finish(self: Box<Self>) -> Option<Inventory> {
        self.seen.then_some(self.tests)
    }
}
