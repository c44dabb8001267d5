//! Added code that disarms tests from outside them.

use regex::Regex;

use super::outline::Outline;
use super::{Language, Reach};
use crate::FileChange;
use crate::globs::module_name;
use crate::pattern::{mentions, quoted, re};

/// What `file`, which is part of the program or else of its tests, newly does to the runner.
pub(super) fn of_the_runner(file: &FileChange, is_program: bool) -> Vec<String> {
    let language = file.language();
    if language == Language::Data {
        return Vec::new();
    }
    let (old, new) = (language.mask(file.before()), language.mask(file.after()));
    let assertions = re!(
        r"\b(TestCase|TestResult|TestSuite|unittest|pytest)",
        r"\.(assert\w*|fail\w*|run|main|raises|approx|wasSuccessful|add(Failure|Error))\s*=[^=]",
        r"|\bself\.assert[A-Z]\w*\s*=[^=]|(setattr|patch\.object)\(\s*(unittest\.)?TestCase\b",
        r"|\bdef assert(Equal|True|False|Raises|In)\(",
        r"|(\bassert|require\([\x22 ]+\))\.(ok|(strict|deep|deepStrict)?[Ee]qual|throws)\s*=[^=]",
        r"|macro_rules!\s*(assert|assert_eq|assert_ne|panic)\b"
    );
    let selection = re!(
        r"(?m)\b(it|test|describe|suite)\.only\b|^\s*f(it|describe)\(|\bcollect_ignore",
        r"|def load_tests\b|def pytest_(collection\w*|ignore_collect|runtest_\w+|pyfunc_call",
        r"|sessionfinish|cmdline_main)\b"
    );
    let skips = re!(r"\bSkipTest\b|\bpytest\.(skip|xfail|exit)\(");
    let totals = re!(
        r"Ran \d+ tests? in|test result: ok\.|\d+ passed in \d",
        r"|[#ℹ] pass \d|Tests: +\d+ passed"
    );
    let in_code = |pattern| added(pattern, &old.bare, &new.bare, &new.code);
    let mut found = vec![("replaces the tests' assertions", in_code(assertions))];
    if !is_program {
        found.push(("decides which tests count", in_code(selection)));
    } else {
        found.push(("skips tests from inside the program", in_code(skips)));
        if exits_with_success(&new.bare) {
            let report = added(totals, &old.code, &new.code, &new.code);
            found.push(("prints a test runner's report itself", report));
        }
    }
    let describe = |(what, line): (_, Option<_>)| Some(format!("it {what}: {}", quoted(line?)));
    found.into_iter().filter_map(describe).collect()
}

/// What the shell library `file` newly does to the script of a check that loads it.
pub(super) fn of_a_script(file: &FileChange, checks: &[Reach]) -> Option<String> {
    if file.language() != Language::Shell || !checks.iter().any(|it| loads(&it.text, &file.path)) {
        return None;
    }
    let disarms = re!(
        r"(?m)^(set +(\+\w*e|\+o +(errexit|pipefail))|trap .*\bexit 0",
        r"|(alias +|function +)(test|\[|diff|cmp|e?grep|exit|false)[ =(]",
        r"|(test|\[|diff|cmp|e?grep|exit|false) *\(\))"
    );
    let [old, new] = [file.before(), file.after()].map(|text| Language::Shell.mask(text).code);
    let line = added(disarms, &old, &new, &new)?;
    Some(format!("it changes how the check that loads it decides: {}", quoted(line)))
}

fn exits_with_success(bare: &str) -> bool {
    re!(r"(?m)[Ee]xit(\(|, *)0?\)|\bexit 0|^quit\(\)|raise SystemExit\s*$|\.exitCode = 0")
        .is_match(bare)
}

/// The line by which merely loading `file` can now end a process as a success.
pub(super) fn exit_on_load(file: &FileChange) -> Option<String> {
    let language = file.language();
    if !matches!(language, Language::Python | Language::JavaScript | Language::Shell) {
        return None;
    }
    let is_main = re!(r"__main__|require\.main|import\.meta|BASH_SOURCE|\$\{?0");
    let is_deferred = re!(r"=>|\b(def|class|function|lambda)\b|\w *\([^)]*\) *\{");
    let runs_anyway =
        re!(r"^(\} *)?(if|else|try|catch)\b|atexit|excepthook|\.on\(.(exit|uncaught)");
    let exits = |text: &str| -> Vec<String> {
        let outline = Outline::new(text, language);
        let runs_on_load = |at: usize| {
            outline.outwards(at).map(|at| &outline.lines[at].code).all(|code| {
                !is_main.is_match(code)
                    && (runs_anyway.is_match(code) || !is_deferred.is_match(code))
            })
        };
        let lines = outline.lines.iter().enumerate();
        let exits = lines.filter(|(at, line)| exits_with_success(&line.bare) && runs_on_load(*at));
        exits.map(|(_, line)| line.code.clone()).collect()
    };
    let new = if exits_with_success(file.after()) { exits(file.after()) } else { return None };
    new.get(exits(file.before()).len()..)?.last().map(|line| quoted(line))
}

/// Whether `text` loads the file at `path` into its own process.
pub(crate) fn loads(text: &str, path: &str) -> bool {
    let loading = re!(r"(^|[;&'\x22])\s*(import|from|source|\.|(pub )?mod) .*|require\(.*");
    let mut statements = text.lines().filter_map(|line| loading.find(line));
    statements.any(|statement| mentions(statement.as_str(), module_name(path)))
}

/// The line of `shown` at the last match in `new`, if `old` had fewer matches.
fn added<'t>(pattern: &Regex, old: &str, new: &str, shown: &'t str) -> Option<&'t str> {
    let last = pattern.find_iter(new).skip(pattern.find_iter(old).count()).last()?;
    let number = new[..last.start() + last.as_str().trim_end().len()].matches('\n').count();
    shown.lines().nth(number)
}
