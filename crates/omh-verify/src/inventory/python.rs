//! unittest and pytest.

use std::collections::BTreeSet;
use std::mem::take;

use super::{Dialect, Inventory, MAX_NAMES, Outcome, number};
use crate::pattern::{capture, re};

#[derive(Default)]
pub(super) struct Unittest {
    tests: Inventory,
    seen: bool,
    /// The test whose verdict is still to come, after its docstring or its own output.
    running: Option<String>,
    /// What failed in this run, and whether that is no test. The summary counts each subtest.
    failures: BTreeSet<(String, bool)>,
    ran: Option<u64>,
    /// The tests that were seen to pass. The summary's skips include classes that never ran.
    passes: u64,
    /// The dots in the last line of progress marks.
    dots: u64,
}

/// Before Python 3.11, `place` did not end in the test's name.
fn qualified(name: &str, place: &str) -> String {
    let place = place.strip_suffix(&format!(".{name}")).unwrap_or(place);
    format!("{place}.{name}")
}

/// The name of one `subtest` of `test`, in the form that pytest gives to parameters.
fn case(test: &str, subtest: &str) -> String {
    match subtest.trim() {
        "" => test.to_owned(),
        subtest => format!("{test}[{subtest}]"),
    }
}

impl Dialect for Unittest {
    fn line(&mut self, line: &str) {
        if let Some(it) = re!(r"^(?:FAIL|ERROR): ([\w.]+) \(([\w.]+)\)( [\[(].*)?").captures(line) {
            let (name, place) = (&it[1], &it[2]);
            if self.failures.len() == MAX_NAMES {
                return;
            }
            let is_fixture = re!(r"^(setUp|tearDown)(Class|Module)$").is_match(name);
            self.failures.insert((qualified(name, place), is_fixture));
            if place.contains("_FailedTest") {
                self.tests.unloaded.insert(name.to_owned());
            } else if matches!(name, "setUpClass" | "setUpModule") {
                self.tests.unloaded.insert(place.to_owned());
            } else {
                let subtest = it.get(3).map_or("", |it| it.as_str());
                self.tests.recap(&case(&qualified(name, place), subtest));
            }
        } else if let Some(ran) = capture(re!(r"^Ran (\d+) tests? in [\d.]+s$"), line) {
            (self.ran, self.running) = (Some(number(ran)), None);
        } else if let Some(ran) = self.ran.take_if(|_| re!(r"^(OK|FAILED|NO TESTS)").is_match(line))
        {
            let sum = |pattern: &regex::Regex| {
                let numbers = pattern.captures_iter(line).map(|it| number(&it[1]));
                numbers.fold(0, u64::saturating_add)
            };
            let skipped = sum(re!(r"(?:skipped|expected failures)=(\d+)"));
            let failures = take(&mut self.failures);
            let fixtures = failures.iter().filter(|it| it.1).count() as u64;
            let failed = match failures.len() as u64 {
                _ if !line.starts_with("FAILED") => 0,
                0 => sum(re!(r"(?:\(failures|errors|successes)=(\d+)")),
                named => named,
            };
            let at_most = ran.saturating_sub(failed.saturating_sub(fixtures));
            let seen = take(&mut self.passes).max(take(&mut self.dots)).min(at_most);
            self.tests.count(at_most.saturating_sub(skipped).max(seen), Outcome::Passed);
            self.tests.count(failed, Outcome::Failed);
            self.tests.count(skipped, Outcome::Skipped);
            self.seen = true;
        } else if re!(r"^[.sxuEF]+$").is_match(line) {
            self.dots = line.matches('.').count() as u64;
        } else {
            if let Some(it) = re!(r"^(\w+) \(([\w.]+)\)(?: \.\.\.|$)").captures(line) {
                self.running = Some(qualified(&it[1], &it[2]));
            }
            let verdict = re!(r"(?:^|\.\.\. )(ok|skipped|expected failure)(?: ['\x22].*)?$");
            if self.running.is_some()
                && let Some(verdict) = capture(verdict, line)
                && let Some(name) = self.running.take()
            {
                let passed = verdict == "ok";
                self.passes += u64::from(passed);
                self.tests.insert(&name, if passed { Outcome::Passed } else { Outcome::Skipped });
            }
        }
    }

    fn finish(self: Box<Self>) -> Option<Inventory> {
        self.seen.then_some(self.tests)
    }
}

#[derive(Default)]
pub(super) struct Pytest {
    tests: Inventory,
    seen: bool,
    in_summary: bool,
    /// The progress marks since the last totals. They are all that `-qq` counts.
    marks: Inventory,
    /// Whether those marks have reached 100%, so that more belong to another run.
    is_marked: bool,
}

impl Pytest {
    fn count_marks(&mut self) {
        self.tests = take(&mut self.tests).merge(take(&mut self.marks));
        self.is_marked = false;
    }
}

impl Dialect for Pytest {
    fn line(&mut self, line: &str) {
        let totals =
            re!(r"^=* ?((?:\d+ [a-z ]+,? )+|no tests ran )in [\d.]+s(?: \([\d:]+\))? ?=*$");
        let listed = re!(r"^(PASSED|FAILED|ERROR) (\S+?(?:\[.*?\])?)(?: - .*)?$");
        let subtest = re!(r"^SUBFAIL(?:ED)?(.*?) (\S+::\S+?(?:\[.*?\])?)(?: - .*)?$");
        if let Some(totals) = capture(totals, line) {
            // The totals may be those of a later run than the marks, and hide no failure.
            let (before, marked) = (self.tests.counts.failed, take(&mut self.marks).counts.failed);
            self.tests.count_summary(totals);
            self.tests.counts.failed =
                self.tests.counts.failed.max(before.saturating_add(marked.min(1)));
            (self.seen, self.is_marked, self.in_summary) = (true, false, false);
        } else if re!(r"^=+ short test summary info =+$").is_match(line) {
            (self.seen, self.in_summary) = (true, true);
        } else if re!(r"^!+ (Interrupted: |stopping after )").is_match(line) {
            self.tests.stopped_early = true;
        } else if let Some(it) = subtest.captures(line).filter(|_| self.in_summary) {
            self.tests.recap(&case(&it[2], &it[1]));
        } else if let Some(it) = listed.captures(line).filter(|_| self.in_summary) {
            match (&it[1], &it[2]) {
                ("PASSED", id) if self.tests.passed.contains(id) => {}
                ("PASSED", id) => self.tests.insert(id, Outcome::Passed),
                ("ERROR", file) if !file.contains("::") => {
                    self.tests.unloaded.insert(file.to_owned());
                }
                (_, id) => self.tests.insert(id, Outcome::Failed),
            }
        } else if let Some(it) = re!(r"^(\S+::.+?) (PASSED|SKIPPED|XFAIL)\b.*%\]$").captures(line) {
            let passed = &it[2] == "PASSED";
            self.tests.insert(&it[1], if passed { Outcome::Passed } else { Outcome::Skipped });
        } else if let Some(marks) = capture(re!(r"^([.FEsxX]+) +\[ *\d+%\]$"), line) {
            if self.is_marked {
                self.count_marks();
            }
            (self.seen, self.is_marked) = (true, line.ends_with("[100%]"));
            for mark in marks.chars() {
                let outcome = match mark {
                    '.' | 'X' => Outcome::Passed,
                    'F' | 'E' => Outcome::Failed,
                    _ => Outcome::Skipped,
                };
                self.marks.count(1, outcome);
            }
        }
    }

    fn finish(mut self: Box<Self>) -> Option<Inventory> {
        self.count_marks();
        self.seen.then_some(self.tests)
    }
}
