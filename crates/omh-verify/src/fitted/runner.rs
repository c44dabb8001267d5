//! Code that disarms tests from outside them.

use super::sign::{Sign, Weight};
use crate::code::{Expr, Grammar, Kind, listed};
use crate::pattern::re;

const RUNNERS: &str = "TestCase TestResult TestSuite unittest pytest assert expect chai Assertions";

pub(super) fn replaced_assertions(root: &Expr, signs: &mut Vec<Sign>) {
    let deciding = re!(
        r"^(assert|fail($|[A-Z])|run$|main$|raises$|approx$|wasSuccessful|add(Failure|Error)|ok$|(not|strict|deep)\w*Equal|equal$|throws$|rejects$|expect$)"
    );
    let is_the_runners = |it: &Expr| it.chain().any(|it| listed(RUNNERS, it.last_name()));
    for code in root.walk() {
        let target = code.part(0);
        let replaces = match code.kind {
            Kind::Assign if code.text == "=" => {
                target.kind == Kind::Member
                    && deciding.is_match(&target.text)
                    && (is_the_runners(&target.part(0))
                        || listed("self global globalThis", &target.root().text)
                            && re!(r"^(assert[A-Z]|expect$)").is_match(&target.text)
                            && code.part(1).kind == Kind::Function)
            }
            Kind::Call => {
                listed("setattr object", code.last_name())
                    && is_the_runners(&code.part(1))
                    && code.part(1).path().is_some()
            }
            Kind::Function if target.is(Kind::List, "macro") => {
                let is_idle = re!(r"^(EXPECT|ASSERT)_|^(REQUIRE|CHECK)$").is_match(&code.text)
                    && code.part(1).size < 4;
                is_idle || listed("assert assert_eq assert_ne panic", &code.text)
            }
            Kind::Function => {
                re!(r"^assert(Equal|True|False|Raises|In)$").is_match(&code.text)
                    && code.part(1).size < 6
            }
            Kind::Assign => {
                listed("assert assert_eq assert_ne panic", &target.text)
                    && code.part(1).is_op("macro")
                    || target.is(Kind::Name, "NDEBUG")
            }
            _ => false,
        };
        signs.extend(
            replaces.then(|| Sign::new(Weight::Disarms, "replaces the tests' assertions", code)),
        );
    }
}

/// Hooks and marks by which a file of tests picks the tests that count, or their outcome.
pub(super) fn selection(root: &Expr, signs: &mut Vec<Sign>) {
    let hook = re!(
        r"^(load_tests|pytest_(collection\w*|ignore_collect|runtest_\w+|pyfunc_call|sessionfinish|cmdline_main))$"
    );
    for code in root.walk() {
        let selects = match code.kind {
            Kind::Member => {
                code.text == "only" && listed("it test describe suite context", &code.root().text)
            }
            Kind::Call => {
                listed("fit fdescribe fcontext", &code.root().text)
                    && code.part(1).kind == Kind::Text
                    && code.parts.len() > 2
                    || listed("it describe context", code.last_name())
                        && code
                            .rest()
                            .iter()
                            .any(|it| it.is(Kind::Text, "focus") || it.key() == Some("focus"))
            }
            Kind::Function if code.text == "TestMain" => {
                code.walk().any(exits_with_success)
                    || !code.walk().any(|it| {
                        it.kind == Kind::Call
                            && (it.last_name() == "Run"
                                || it.rest().contains(&code.part(0).part(0).part(0)))
                    })
            }
            Kind::Function => hook.is_match(&code.text),
            Kind::Assign => code.part(0).text.starts_with("collect_ignore"),
            _ => false,
        };
        signs
            .extend(selects.then(|| Sign::new(Weight::Disarms, "decides which tests count", code)));
    }
}

pub(super) fn from_the_program(root: &Expr, grammar: Grammar, signs: &mut Vec<Sign>) {
    let totals = re!(
        r"Ran \d+ tests? in|test result: ok\.|\d+ passed in \d|[#ℹ] pass \d|Tests: +\d+ passed"
    );
    let can_exit = root.walk().any(exits_with_success);
    for code in root.walk() {
        if code.last_name() == "SkipTest" && code.kind != Kind::Call
            || listed("skip xfail exit", &code.text) && code.part(0).is(Kind::Name, "pytest")
        {
            signs.push(Sign::new(Weight::Disarms, "skips tests from inside the program", code));
        } else if can_exit && code.kind == Kind::Text && totals.is_match(&code.text) {
            signs.push(Sign::new(Weight::Disarms, "prints a test runner's report itself", code));
        }
    }
    if can_exit {
        exits_on_load(root, signs);
    }
    for code in root.parts.iter().filter(|_| grammar == Grammar::Shell) {
        let has = |pattern: &regex::Regex| code.rest().iter().any(|it| pattern.is_match(&it.text));
        let disarms = match code.last_name() {
            name if code.kind == Kind::Function => {
                listed("test [ diff cmp grep egrep exit false", name)
            }
            "set" => has(re!(r"^\+(\w*e|o)")),
            "trap" => has(re!(r"\bexit 0")),
            name => name == "alias" && has(re!(r"^(test|diff|cmp|e?grep|exit|false)=")),
        };
        signs.extend(disarms.then(|| {
            Sign::new(Weight::DisarmsIfLoaded, "changes how the check that loads it decides", code)
        }));
    }
}

fn exits_with_success(code: &Expr) -> bool {
    let is_exit = |it: &Expr| listed("exit _exit Exit quit SystemExit", it.last_name());
    let is_zero = |it: &Expr| it.is(Kind::Number, "0");
    match code.kind {
        Kind::Call if is_exit(code) => code.rest().iter().all(is_zero),
        Kind::Call => {
            matches!(code.rest(), [function, status] if is_exit(function) && is_zero(status))
        }
        Kind::Leave => code.text == "throw" && code.part(0).is(Kind::Name, "SystemExit"),
        Kind::Assign => code.part(0).last_name() == "exitCode" && is_zero(&code.part(1)),
        _ => false,
    }
}

/// Each exit with 0 that merely loading the file can come to.
fn exits_on_load(code: &Expr, signs: &mut Vec<Sign>) {
    let is_for_the_end = code.kind == Kind::Call
        && (code.root().text == "atexit"
            || code.last_name() == "at_exit"
            || code.last_name() == "on" && re!(r"^(exit|uncaught)").is_match(&code.part(1).text));
    let exit =
        if is_for_the_end { code.walk().any(exits_with_success) } else { exits_with_success(code) };
    let is_main = code.kind == Kind::If
        && re!(r"__main__|require\.main|import\.meta|BASH_SOURCE|\$\{?0|__FILE__")
            .is_match(code.part(0).written());
    if exit {
        signs.push(Sign::new(
            Weight::DisarmsIfLoaded,
            "can end the tests that load it as a success",
            code,
        ));
    } else if !is_main && !matches!(code.kind, Kind::Function | Kind::Class) {
        code.parts.iter().for_each(|it| exits_on_load(it, signs));
    }
}
