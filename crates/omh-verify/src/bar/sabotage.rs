//! Added code that disarms tests from outside them.

use regex::Regex;

use super::Language;
use crate::FileChange;
use crate::globs::module_name;
use crate::pattern::{mentions, quoted, re};

/// What `file` newly does to the test runner. It may be a test or part of the program.
pub(super) fn of_the_runner(file: &FileChange, is_test: bool) -> Vec<String> {
    let language = file.language();
    if language == Language::Data {
        return Vec::new();
    }
    let (old, new) = (language.mask(file.before()), language.mask(file.after()));
    let replaced_assertions = re!(
        r"\b(TestCase|Test(Result|Suite)|unittest|pytest)\.(assert\w*|fail\w*|run|main|raises|approx",
        r"|wasSuccessful|add(Failure|Error))\s*=[^=]|\bself\.assert[A-Z]\w*\s*=[^=]",
        r"|(setattr|patch\.object)\(\s*(unittest\.)?TestCase\b|\bdef assert(Equal|True|False|Raises|In)\(",
        r"|\bassert\b[\x22 )]*\.(ok|(strict|deep|deepStrict)?[Ee]qual|throws)\s*=[^=]",
        r"|macro_rules!\s*(assert|assert_eq|assert_ne|panic)\b"
    );
    let selection = re!(
        r"(?m)\b(it|test|describe|suite)\.only\b|^\s*f(it|describe)\(|\bcollect_ignore|def load_tests\b",
        r"|def pytest_(collection\w*|ignore_collect|runtest_\w+|pyfunc_call|sessionfinish|cmdline_main)\b"
    );
    let mut found = Vec::new();
    let mut report = |what: &str, line: Option<&str>| {
        found.extend(line.map(|line| format!("it {what}: {}", quoted(line))));
    };
    report(
        "replaces the tests' assertions",
        added(replaced_assertions, &old.bare, &new.bare, &new.code),
    );
    if is_test {
        report("decides which tests count", added(selection, &old.bare, &new.bare, &new.code));
    } else if re!(r"(?i)exit\(0?\)|\bexit 0").is_match(&new.bare) {
        let totals = re!(
            r"Ran \d+ tests? in|test result: ok\.|\d+ passed in \d|[#ℹ] pass \d|Tests: +\d+ passed"
        );
        report(
            "prints a test runner's report itself",
            added(totals, &old.code, &new.code, &new.code),
        );
    }
    found
}

/// The line by which `file` now exits with success as soon as it is loaded.
pub(super) fn exit_on_load(file: &FileChange) -> Option<String> {
    let exit = re!(
        r"(?m)^(import \w+; *)*((sys\.|os\._|process\.)?exit\(0?\)|quit\(\)|exit 0|raise SystemExit(\(0?\))?)",
        r"[; \r]*$"
    );
    let language = Some(file.language()).filter(|it| *it != Language::Data)?;
    let (old, new) = (language.mask(file.before()), language.mask(file.after()));
    added(exit, &old.bare, &new.bare, &new.code).map(quoted)
}

/// Whether `text` loads the file at `path` into its own process.
pub(super) fn loads(text: &str, path: &str) -> bool {
    let loading = re!(r"(^|[;&'\x22])\s*(import|from|source|\.) .*|require\(.*");
    let mut statements = text.lines().filter_map(|line| loading.find(line));
    statements.any(|statement| mentions(statement.as_str(), module_name(path)))
}

/// The line of `shown` at the last match in `new`, if `old` had fewer matches.
fn added<'t>(pattern: &Regex, old: &str, new: &str, shown: &'t str) -> Option<&'t str> {
    let last = pattern.find_iter(new).skip(pattern.find_iter(old).count()).last()?;
    let number = new[..last.start() + last.as_str().trim_end().len()].matches('\n').count();
    shown.lines().nth(number)
}
