//! go test, plain, verbose and as JSON.

use super::{Dialect, Inventory, Outcome};
use crate::pattern::{capture, re};

#[derive(Default)]
pub(super) struct Go {
    tests: Inventory,
    seen: bool,
    /// Whether the package now running has named a failure.
    explained: bool,
}

#[derive(serde::Deserialize)]
struct Event {
    #[serde(rename = "Output")]
    output: String,
}

impl Dialect for Go {
    fn line(&mut self, line: &str) {
        if line.starts_with("{\"Time\"") {
            if let Ok(event) = serde_json::from_str::<Event>(line) {
                self.line(event.output.trim_end());
            }
        } else if let Some(it) = re!(r"^ *--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)").captures(line) {
            let outcome = match &it[1] {
                "PASS" => Outcome::Passed,
                "FAIL" => Outcome::Failed,
                _ => Outcome::Skipped,
            };
            self.tests.name(&it[2], outcome);
            self.tests.count(1, outcome);
            self.explained |= outcome == Outcome::Failed;
            self.seen = true;
        } else if let Some(package) = capture(re!(r"^FAIL\t(\S+)(?:\t[\d.]+s| \[.*\])$"), line) {
            if !std::mem::take(&mut self.explained) {
                self.tests.unloaded.insert(package.to_owned());
            }
            self.seen = true;
        }
    }

    fn finish(self: Box<Self>) -> Option<Inventory> {
        self.seen.then_some(self.tests)
    }
}
