//! go test, plain, verbose and as JSON.

use std::collections::BTreeMap;
use std::mem::take;

use super::{Dialect, Inventory, MAX_PACKAGES, Outcome};
use crate::pattern::re;

#[derive(Default)]
pub(super) struct Go {
    tests: Inventory,
    /// The tests of packages that have not ended. Plain output names a package only at its end.
    open: BTreeMap<String, Inventory>,
    seen: bool,
    has_empty_package: bool,
    /// Whether a package passed and did not say which tests it ran.
    has_silent_package: bool,
}

#[derive(serde::Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    output: String,
    #[serde(default)]
    package: String,
}

impl Go {
    fn line_of(&mut self, package: &str, line: &str) {
        let ending = re!(r"^(ok|FAIL|\?) *\t(\S+)(?:\t[\d.]+s|\t\(cached\)|[ \t]\[)");
        if let Some(it) = re!(r"^ *--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)").captures(line) {
            let outcome = match &it[1] {
                "PASS" => Outcome::Passed,
                "FAIL" => Outcome::Failed,
                _ => Outcome::Skipped,
            };
            let package = if self.open.len() < MAX_PACKAGES { package } else { "" };
            let tests = self.open.entry(package.to_owned()).or_default();
            tests.name(&it[2], outcome);
            tests.count(1, outcome);
            self.seen = true;
        } else if let Some(it) = ending.captures(line) {
            let tests = self.open.remove(package).unwrap_or_default();
            if &it[1] == "FAIL" && tests.failed.is_empty() {
                self.tests.unloaded.insert(it[2].to_owned());
                self.seen = true;
            }
            let is_empty = line.contains("[no test");
            self.has_empty_package |= is_empty;
            self.has_silent_package |= &it[1] == "ok" && !is_empty && tests.executed() == 0;
            self.tests = take(&mut self.tests).merge(tests.within(&it[2]));
        } else if re!(r"^\t\S+\t+coverage: ").is_match(line) {
            self.has_empty_package = true;
        } else if line.starts_with("panic: ") {
            self.tests.stopped_early = true;
        }
    }
}

impl Dialect for Go {
    fn line(&mut self, line: &str) {
        if !line.starts_with("{\"Time\"") {
            self.line_of("", line);
        } else if let Ok(event) = serde_json::from_str::<Event>(line) {
            self.line_of(&event.package, event.output.trim_end());
        }
    }

    fn finish(self: Box<Self>) -> Option<Inventory> {
        let is_known = self.seen || (self.has_empty_package && !self.has_silent_package);
        is_known.then(|| self.open.into_values().fold(self.tests, Inventory::merge))
    }
}
