//! What the functions of the languages' own libraries mean for a test.

use super::logic::{equal, interpolate, is_null, not, operate};
use crate::code::{Expr, Grammar, Kind, is_script, is_typed, listed};

/// What a call does to the test that makes it.
#[derive(PartialEq, Eq)]
pub(super) enum Effect {
    Fails,
    /// It ends the test, or the whole run, without a failure.
    Skips,
    /// It prints or waits, and decides nothing.
    Idle,
}

fn object_of(callee: &Expr) -> &str {
    callee
        .parts
        .first()
        .map_or("", |it| if it.is_op("parameter") { &it.parts[0].text } else { it.last_name() })
}

fn is_exit(callee: &Expr) -> bool {
    listed("exit _exit Exit exit!", callee.last_name())
        && (callee.kind == Kind::Name
            || listed("sys os process System Environment pytest", object_of(callee)))
}

/// The conditions under which an exit fails, if its status is 0 until one of them sets it.
pub(super) fn failures_of_exit(callee: &Expr, arguments: &[Expr]) -> Option<Vec<Expr>> {
    let (mut status, mut failures) = (arguments.first().filter(|_| is_exit(callee))?, Vec::new());
    while let [before, set, conditions @ ..] = &status.parts[..]
        && status.is_op("either")
        && set.number().is_some_and(|it| (1.0..=255.0).contains(&it))
    {
        failures.push(match conditions {
            [only] => only.clone(),
            _ => Expr::op("and", conditions.to_vec()),
        });
        status = before;
    }
    (status.is(Kind::Number, "0") && !failures.is_empty()).then_some(failures)
}

pub(super) fn effect(callee: &Expr, arguments: &[Expr], grammar: Grammar) -> Option<Effect> {
    let name = callee.last_name();
    let object = object_of(callee);
    let is_the_runners = listed(
        "t self pytest assert require Assert Assertions unittest ctx context expect",
        object,
    ) || callee.kind == Kind::Name
        || callee.root().is(Kind::Module, "org");
    if is_exit(callee) {
        let succeeds = arguments.first().is_none_or(|it| it.is(Kind::Number, "0"));
        return (succeeds || arguments[0].is_scalar()).then_some(if succeeds {
            Effect::Skips
        } else {
            Effect::Fails
        });
    }
    let fails = listed(
        "fail Fail FailNow flunk panic unreachable abort FAIL ADD_FAILURE TEST_FAIL TEST_FAIL_MESSAGE",
        name,
    ) || (grammar == Grammar::Go
        && listed("t log", object)
        && listed("Error Errorf Fatal Fatalf", name))
        || (grammar == Grammar::Shell && name == "false");
    let skips = listed(
        "skip skipTest xfail pending Skip Skipf SkipNow Ignore Inconclusive Pass GTEST_SKIP SKIP TEST_IGNORE todo",
        name,
    );
    let is_idle = listed(
        "print println eprintln eprint dbg printf fprintf puts pp perror sleep Sleep printStackTrace WriteLine echo SCOPED_TRACE INFO CAPTURE",
        name,
    ) && !(name == "echo" && grammar != Grammar::Shell)
        && (callee.kind == Kind::Name || listed("time thread Thread out err Console", object))
        && !arguments.iter().any(|it| it.key() == Some("file"))
        || listed("Print Printf Println", name) && listed("fmt log", object)
        || listed("Log Logf Helper Parallel diagnostic plan end timeout slow", name)
            && listed("t self", object)
        || object == "console"
        || (grammar == Grammar::Shell && listed("true : { } @test", name));
    let effects = [
        (fails && (is_the_runners || object == "log"), Effect::Fails),
        (skips && is_the_runners, Effect::Skips),
        (is_idle, Effect::Idle),
    ];
    effects.into_iter().find(|it| it.0).map(|it| it.1)
}

/// The plain value of a call that only converts, builds or compares.
pub(super) fn value(callee: &Expr, arguments: &[Expr], grammar: Grammar) -> Option<Expr> {
    let (name, typed) = (callee.last_name(), is_typed(grammar));
    let object = callee.parts.first().filter(|_| callee.kind == Kind::Member);
    let owner = object.map_or("", |it| it.last_name());
    let is_static = object.is_none()
        || object.is_some_and(|it| it.path().is_some())
            && listed(
                "strings bytes slices reflect cmp errors fmt Objects Arrays List Set Stream Arguments Collections Object String Box Vec std pytest Math math six itertools Integer Long Float Double Boolean Short Byte Character",
                owner,
            );
    let operands = if is_static {
        arguments.to_vec()
    } else {
        [object.cloned().as_slice(), arguments].concat()
    };
    let reversed =
        |text: &str, whole: &Expr, part: &Expr| Expr::op(text, [part.clone(), whole.clone()]);
    let is_conversion = match grammar {
        Grammar::Rust => match is_static {
            true => listed("String Box Vec", owner) && listed("from new", name),
            false => listed(
                "clone to_string to_owned into as_str as_ref as_slice as_bytes as_deref to_vec iter into_iter copied cloned as_path to_path_buf collect",
                name,
            ),
        },
        Grammar::Go => listed("string int int64 uint64 float64 []byte", name),
        Grammar::Python => is_static && listed("u text_type", name),
        Grammar::Ruby => listed("freeze dup to_h to_a", name),
        Grammar::Java => {
            name == "valueOf"
                && listed("Integer Long Float Double Boolean Short Byte Character", owner)
        }
        Grammar::Cpp => listed("string move c_str", name),
        _ => name == "freeze",
    };
    Some(match (name, &operands[..]) {
        (_, [only]) if is_conversion => only.clone(),
        ("approx", _) => super::assertions::approx(arguments),
        ("of" | "asList" | "arguments" | "singletonList" | "emptyList", _)
            if is_static && grammar == Grammar::Java =>
        {
            Expr::of(Kind::List, operands)
        }
        ("list" | "dict" | "tuple" | "set", _)
            if is_static
                && grammar == Grammar::Python
                && operands.iter().all(|it| it.kind == Kind::Pair) =>
        {
            Expr::of(Kind::List, operands)
        }
        ("list" | "tuple" | "set", [only]) if is_static && only.kind == Kind::List => only.clone(),
        ("new", []) if owner == "Vec" => Expr::of(Kind::List, []),
        ("Errorf", [template]) if template.kind == Kind::Text => {
            Expr::leaf(Kind::Module, "errors").member("New").call(operands)
        }
        ("Sprintf", [template]) if template.kind == Kind::Text => template.clone(),
        ("format" | "Sprintf" | "formatted", [template, values @ ..])
            if template.kind == Kind::Text
                && grammar != Grammar::Cpp
                && (is_static || grammar != Grammar::Rust)
                && !(grammar == Grammar::Python && is_static)
                && !is_script(grammar) =>
        {
            interpolate(template, values)
        }
        ("len" | "size" | "length", [only]) => operate("len", vec![only.clone()], typed),
        ("is_empty" | "isEmpty" | "empty?" | "empty", [only]) => {
            equal("==", operate("len", vec![only.clone()], typed), Expr::numeral(0.0), typed)
        }
        ("is_ok" | "is_some", [only]) => not(is_null(only.clone())),
        ("is_err" | "is_none" | "nil?", [only]) => is_null(only.clone()),
        ("equals" | "Equals" | "Equal" | "DeepEqual", [a, b]) => {
            equal("==", a.clone(), b.clone(), typed)
        }
        ("Is", [a, b]) if owner == "errors" => equal("==", a.clone(), b.clone(), typed),
        ("strcmp" | "Diff" | "Compare", [a, b]) => Expr::op("difference", [a.clone(), b.clone()]),
        ("contains" | "Contains" | "includes" | "include?" | "strstr", [whole, part]) => {
            reversed("in", whole, part)
        }
        (
            "startswith" | "startsWith" | "starts_with" | "start_with?" | "HasPrefix"
            | "StartsWith",
            [whole, part],
        ) => reversed("starts", whole, part),
        (
            "endswith" | "endsWith" | "ends_with" | "end_with?" | "HasSuffix" | "EndsWith",
            [whole, part],
        ) => reversed("ends", whole, part),
        ("test", [pattern, text]) if is_script(grammar) && pattern.is_op("regex") => {
            reversed("in", text, pattern)
        }
        ("isinstance" | "is_a?" | "kind_of?", [_, _]) => Expr::op("instanceof", operands),
        ("all", [list]) if list.kind == Kind::List && !list.parts.is_empty() => {
            Expr::op("and", list.parts.clone())
        }
        ("items" | "entries", [map])
            if map.kind == Kind::List && map.parts.iter().all(|it| it.kind == Kind::Pair) =>
        {
            map.with(map.parts.iter().map(|it| Expr::of(Kind::List, it.parts.clone())).collect())
        }
        ("chain", lists) if is_static && lists.iter().all(|it| it.kind == Kind::List) => {
            Expr::of(Kind::List, lists.iter().flat_map(|it| it.parts.clone()).collect::<Vec<_>>())
        }
        ("enumerate", [only]) => Expr::op("enumerate", [only.clone()]),
        _ => return None,
    })
}

/// Whether a function hides the failures of a callback that it is given, or may never call it.
pub(super) fn swallows(callee: &Expr) -> bool {
    let name = callee.last_name();
    listed(
        "catch_unwind spawn setTimeout setImmediate setInterval nextTick queueMicrotask on once catch Thread expect suppress assertThatCode",
        name,
    ) || crate::code::words(name).iter().any(|it| listed("throws rejects raises panics thrown", it))
}
