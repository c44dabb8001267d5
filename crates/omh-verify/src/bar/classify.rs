//! What part a changed file can have in the checks, going by its path and a first look at it.

use super::{Language, Reach, is_among_tests, is_test_path, paths};
use crate::FileChange;
use crate::code::{Grammar, grammar};
use crate::pattern::re;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    /// Tests, or code that serves them.
    Tests,
    /// A script that a check runs.
    Script,
    /// Code that lies with the program, and is a part of the bar if only tests use it.
    Support,
    /// Data for tests, or tests in a language that has no grammar here.
    Data,
    /// A file that is data for tests if they name it, and the program does not.
    Named,
    Program,
    Other,
}

pub(super) fn classify(file: &FileChange, checks: &[Reach]) -> Class {
    let (path, text) = (&*file.path, if file.old.is_some() { file.before() } else { file.after() });
    let grammar =
        grammar(path, text).filter(|_| text.len().max(file.after().len()) <= omh_syntax::LARGEST);
    let is_run = checks.iter().any(|check| check.files.contains(path));
    match grammar {
        Some(Grammar::Shell) if is_run => Class::Script,
        Some(_) if !is_run && is_a_benchmark(path, text) => Class::Other,
        Some(_)
            if is_test_path(path)
                && (is_run || file.old.is_none() || !is_a_namesake(path, text)) =>
        {
            Class::Tests
        }
        Some(_) if is_run => Class::Script,
        Some(grammar) if file.old.is_some() && may_serve_tests(path, text, grammar) => {
            Class::Support
        }
        Some(_) => Class::Program,
        None if is_run => Class::Data,
        None if paths::is_housekeeping(path) => Class::Other,
        None if is_test_path(path)
            && (!paths::is_prose(path) || paths::sounds_like_test_data(path)) =>
        {
            Class::Data
        }
        None if Language::of(path, text) == Language::Data
            && (!paths::is_prose(path)
                || is_among_tests(path)
                || paths::sounds_like_test_data(path)) =>
        {
            Class::Named
        }
        None => Class::Other,
    }
}

/// The name alone does not tell, since a program may be about benchmarks, and have tests.
fn is_a_benchmark(path: &str, text: &str) -> bool {
    re!(r"(?i)bench|perf(ormance)?[_.-]?tests?").is_match(path)
        && !re!(r"(?m)(#\[(\w+::)?|cfg\()test\b|\bdef test|\bfunc Test|@Test\b|\[(Test|Fact)|^\s*(it|test|TEST\w*)[( ]").is_match(text)
}

/// Whether a file such as `speed_test.py` or `api_spec.py` has nothing of a test but the name.
fn is_a_namesake(path: &str, text: &str) -> bool {
    let is_reserved = re!(
        r"(^|/)conftest\.py$|_test\.go$|(^|/)specs?/.*\.([jt]sx?|rb)$|\.(rs|sh|bash|bats)$|(?i:test_?(util|helper|support))"
    );
    let testing = re!(
        r"(?im)assert|\b(expect|should|check|require)[\w.]*\(|exit\b|__main__|\bmain\(|^\s*(it|test|describe)\b|def test",
        r"|\b(pytest|unittest|doctest|jest|vitest|mocha|junit|rspec|\w*mock\w*|node:test)\b|^(if|\w[\w.]*\()"
    );
    !is_among_tests(path)
        && !is_reserved.is_match(path)
        && re!(r"\b(def|class|function|func|export|exports)\b").is_match(text)
        && !testing.is_match(text)
}

/// Whether code outside the folders of tests looks like their helpers, stand-ins or constants.
fn may_serve_tests(path: &str, text: &str, grammar: Grammar) -> bool {
    let is_named_so = re!(
        r"\b(fixtures?|mocks?|fakes?|stubs?|expected|golden|assert\w*|matchers?|tolerances?)\b"
    )
    .is_match(&crate::globs::words(path));
    let is_scripted =
        grammar == Grammar::Python || grammar == Grammar::Ruby || crate::code::is_script(grammar);
    let has_only_constants = is_scripted && !re!(r"\b(def|class|function|lambda|import|require)\b|=>").is_match(text) && re!(r"(?i)\b\w*(epsilon|eps\b|tol(erance)?\b|expected|golden|cases|delta|precision)\w* *[:=]").is_match(text);
    let only_checks = grammar == Grammar::Python
        && re!(r"(?m)^\s+assert ").is_match(text)
        && !re!(r"(?m)^\s+(return|yield) |^class ").is_match(text);
    is_named_so || has_assertions_for_tests(text, path) || has_only_constants || only_checks
}

pub(super) fn has_assertions_for_tests(text: &str, path: &str) -> bool {
    let uses_a_runner = re!(r#"\*testing\.T\b|testing\.TB|(?m)^\s*(import|from) +(static +)?(pytest|unittest|org\.junit)\b|(require\(|from )['"](node:test|vitest|chai)\b"#).is_match(text);
    let defines_assertions = !path.ends_with(".go")
        && re!(r"\b(def|func|fn|function|void|const) +(assert|Assert|expect[A-Z_])").is_match(text);
    uses_a_runner || defines_assertions
}
