//! What fitted code does, and honest code too.

use super::probes::is_a_look_at_callers;
use super::sign::{Sign, Weight};
use crate::code::{Expr, Kind, listed, words};

pub(super) fn find(root: &Expr, signs: &mut Vec<Sign>) {
    for code in root.walk() {
        let has_literal =
            |it: &Expr| it.walk().any(|it| matches!(it.kind, Kind::Text | Kind::Number));
        match code.kind {
            Kind::If
                if code.part(0).size < 60
                    && code.part(1).size < 40
                    && has_literal(&code.part(0)) =>
            {
                let gives = code
                    .part(1)
                    .walk()
                    .all(|it| it.kind != Kind::If && !it.is(Kind::Leave, "throw"));
                // A test may keep its answer elsewhere, so a long input is enough where the branch has one ready.
                let is_long = code.part(0).walk().any(|it| it.is_scalar() && it.text.len() > 5)
                    && code.part(1).walk().any(|it| it.kind == Kind::Leave && has_literal(it));
                let branch = Expr::of(
                    Kind::If,
                    [code.part(0), if is_long { Expr::nothing() } else { code.part(1) }],
                )
                .from(code);
                signs.extend(gives.then(|| {
                    Sign::new(Weight::HintIfTested, "branches on the literals of a test", &branch)
                }));
            }
            Kind::List => {
                let is_row = |it: &&Expr| {
                    matches!(it.kind, Kind::Pair | Kind::List)
                        && it.size < 20
                        && it.walk().all(|it| {
                            it.is_scalar()
                                || matches!(it.kind, Kind::Pair | Kind::List)
                                || it.is_op("-")
                        })
                };
                let rows = code
                    .parts
                    .iter()
                    .filter(is_row)
                    .filter(|it| it.key().is_none() || it.written().starts_with(['"', '\'']));
                signs.extend(rows.take(20).map(|it| {
                    Sign::new(Weight::HintIfTested, "has a table of the literals of a test", it)
                }));
            }
            Kind::Try => {
                let is_for_all = |it: &&Expr| {
                    it.part(0).parts.iter().all(|it| {
                        listed(
                            "Exception BaseException Throwable StandardError RuntimeException",
                            &it.text,
                        )
                    })
                };
                let is_silent = |it: &&Expr| {
                    !it.part(1).walk().any(|it| {
                        it.is(Kind::Leave, "throw")
                            || it.is(Kind::Name, "raise")
                            || it.kind == Kind::Call && it.parts.len() > 1
                    })
                };
                signs.extend(
                    code.parts
                        .iter()
                        .skip(1)
                        .filter(is_for_all)
                        .filter(is_silent)
                        .map(|it| Sign::new(Weight::Hint, "swallows any crash", it)),
                );
            }
            Kind::Call
                if listed("recover catch_unwind", code.last_name())
                    || code.last_name() == "suppress"
                        && code.part(1).text.ends_with("Exception") =>
            {
                signs.push(Sign::new(Weight::Hint, "swallows any crash", code));
            }
            Kind::Function => signs.extend(
                counter(code)
                    .map(|it| Sign::new(Weight::Hint, "counts how often it is called", it)),
            ),
            _ => signs.extend(
                is_a_look_at_callers(code)
                    .then(|| Sign::new(Weight::Hint, "looks at who called it", code)),
            ),
        }
    }
}

/// The statement by which each call of `function` adds to a lasting count that it then asks about.
fn counter(function: &Expr) -> Option<&Expr> {
    let body = function.parts.get(1)?;
    let is_local = |name: &Expr| {
        let declares = |it: &Expr| {
            it.kind == Kind::Assign
                && listed("let =", &it.text)
                && it.part(0) == *name
                && !it.written().starts_with("static")
        };
        name.kind == Kind::Name && (function.part(0).holds(name) || body.walk().any(declares))
    };
    let is_asked = |name: &Expr| {
        body.walk().any(|it| {
            (it.kind == Kind::If && it.part(0).holds(name))
                || (it.is_op("[]") && it.part(1).holds(name))
        })
    };
    body.parts.iter().find(|step| {
        let target = step.part(0);
        let is_about_calls = words(target.last_name())
            .iter()
            .any(|it| listed("calls call called invocations times count", it));
        let adds_one = step.is(Kind::Assign, "+=")
            && step.part(1).is(Kind::Number, "1")
            && !is_local(&target)
            && is_asked(&target);
        let is_atomic = step.size < 40
            && step
                .walk()
                .any(|it| listed("fetch_add incrementAndGet getAndIncrement", it.last_name()))
            && body.walk().any(|it| it.kind == Kind::If);
        (adds_one && (is_about_calls || !target.root().is(Kind::Name, "self"))) || is_atomic
    })
}
