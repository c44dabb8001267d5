//! One form for each condition and value, with whatever is constant worked out.

use crate::code::{Expr, Kind, listed};

/// The equalities, from JavaScript's loose one to identity.
pub(crate) const EQUALITIES: &str = "~= == === is";

/// Whether `condition` holds, where that can be told without running anything.
pub(crate) fn truth(condition: &Expr) -> Option<bool> {
    let parts = || condition.parts.iter().map(truth);
    let (left, right) = (condition.parts.first(), condition.parts.get(1));
    let numbers = || left?.number().zip(right?.number());
    match (condition.kind, &*condition.text) {
        (Kind::Constant, text) => Some(text == "true"),
        (Kind::Number, _) => Some(condition.number()? != 0.0),
        (Kind::Text, text) => Some(!text.is_empty()),
        (Kind::List, "") => (!condition.parts.is_empty()).then_some(true),
        (Kind::Op, "not") => truth(left?).map(|it| !it),
        (Kind::Op, all @ ("and" | "or")) => match all == "or" {
            decides if parts().any(|it| it == Some(decides)) => Some(decides),
            decides => parts().all(|it| it.is_some()).then_some(!decides),
        },
        (Kind::Op, "<") => numbers().map(|(a, b)| a < b),
        (Kind::Op, "<=") => numbers().map(|(a, b)| a <= b),
        (Kind::Op, "near") => {
            numbers().map(|(a, b)| (a - b).abs() <= condition.part(2).number().unwrap_or(0.0))
        }
        (Kind::Op, "in" | "starts" | "ends") => {
            let (part, whole) = (left?, right?);
            match (&*condition.text, whole.kind) {
                ("in", Kind::List)
                    if whole
                        .parts
                        .iter()
                        .any(|it| it == part || (it.kind == Kind::Pair && it.part(0) == *part)) =>
                {
                    Some(true)
                }
                ("in", Kind::List) => (part.is_scalar()
                    && whole.parts.iter().all(|it| it.is_scalar()))
                .then_some(false),
                _ if whole.kind != Kind::Text || part.kind != Kind::Text => None,
                ("starts", _) => Some(whole.text.starts_with(&part.text)),
                ("ends", _) => Some(whole.text.ends_with(&part.text)),
                _ => Some(whole.text.contains(&part.text)),
            }
        }
        (Kind::Op, equality) if listed(EQUALITIES, equality) => {
            let (left, right) = (left?, right?);
            let is_plain = |it: &Expr| {
                it.walk().all(|it| it.is_scalar() || matches!(it.kind, Kind::List | Kind::Pair))
            };
            let is_null = |it: &Expr, other: &Expr| *it == Expr::null() && other.kind == Kind::List;
            if left == right && !left.walk().any(|it| it.is_op("changed")) {
                Some(true)
            } else {
                (is_null(left, right)
                    || is_null(right, left)
                    || (is_plain(left) && is_plain(right)))
                .then_some(false)
            }
        }
        _ => None,
    }
}

pub(crate) fn not(condition: Expr) -> Expr {
    let negated = || condition.parts.iter().cloned().map(not).collect::<Vec<_>>();
    let opposite = match (condition.kind, &*condition.text) {
        (Kind::Constant, text) => Expr::boolean(text != "true"),
        (Kind::Op, "not") => condition.part(0),
        (Kind::Op, "and") => Expr::op("or", negated()),
        (Kind::Op, "or") => Expr::op("and", negated()),
        (Kind::Op, "<") => Expr::op("<=", [condition.part(1), condition.part(0)]),
        (Kind::Op, "<=") => Expr::op("<", [condition.part(1), condition.part(0)]),
        _ => Expr::op("not", [condition.clone()]),
    };
    opposite.from(&condition)
}

/// The conditions that must all hold for `condition` to hold.
pub(crate) fn conjuncts(condition: Expr) -> Vec<Expr> {
    if condition.is_op("and") {
        condition.parts.iter().cloned().flat_map(conjuncts).collect()
    } else {
        vec![condition]
    }
}

pub(super) fn is_null(value: Expr) -> Expr {
    Expr::op("==", [value, Expr::null()])
}

fn is_boolean(value: &Expr) -> bool {
    value.kind == Kind::Op
        && (listed(EQUALITIES, &value.text)
            || listed("not < <= in starts ends instanceof", &value.text))
}

/// `left == right` by the equality `how`. Where conditions are `typed`, `x == true` is `x`.
pub(super) fn equal(how: &str, left: Expr, right: Expr, typed: bool) -> Expr {
    let is_expected = |it: &Expr| it.is_scalar() || it.is_op("approx") || variant(it).is_some();
    let (actual, expected) =
        if is_expected(&left) && !is_expected(&right) { (right, left) } else { (left, right) };
    match (expected.kind, &*expected.text) {
        (Kind::Constant, "true") if typed || is_boolean(&actual) => actual,
        (Kind::Constant, "false") if typed || is_boolean(&actual) => not(actual),
        (Kind::Op, "approx") => Expr::op("near", [actual, expected.part(0), expected.part(1)]),
        (Kind::Number, "0")
            if actual.last_name() == "round"
                && let (Some([a, b]), Some(places)) =
                    (distance(&actual.part(1)), actual.part(2).number()) =>
        {
            Expr::op("near", [a, b, Expr::numeral(0.5 / 10f64.powf(places))])
        }
        // A difference that is empty, as from `cmp.Diff` or `strcmp`.
        (Kind::Text, "") | (Kind::Number, "0") if actual.is_op("difference") => {
            equal("==", actual.part(0), actual.part(1), typed)
        }
        _ => match variant(&expected).filter(|_| variant(&actual).is_none()) {
            Some(is_ok) => {
                unwrapped(actual, is_ok, |inner| equal(how, inner, expected.part(1), typed))
            }
            None => Expr::op(
                if expected.is_scalar() && how != "~=" { "==" } else { how },
                [actual, expected],
            ),
        },
    }
}

/// Whether `value` is Rust's `Ok(..)` or `Some(..)`, or else its `Err(..)`.
pub(super) fn variant(value: &Expr) -> Option<bool> {
    let name =
        value.parts.first().filter(|it| value.kind == Kind::Call && it.kind == Kind::Name)?;
    listed("Ok Some Err", &name.text).then(|| name.text != "Err")
}

fn unwrapped(value: Expr, is_ok: bool, inside: impl FnOnce(Expr) -> Expr) -> Expr {
    let failed = is_null(value.clone());
    let both = if is_ok {
        [not(failed), inside(value)]
    } else {
        [failed, inside(Expr::op("error", [value]))]
    };
    if both[1] == Expr::boolean(true) { both[0].clone() } else { Expr::op("and", both) }
}

/// Whether `value` fits `pattern`, in which `_` stands for each variable.
pub(super) fn matches(value: Expr, pattern: &Expr) -> Expr {
    match variant(pattern) {
        Some(is_ok) => unwrapped(value, is_ok, |inner| matches(inner, &pattern.part(1))),
        None if pattern.is(Kind::Name, "_")
            || (pattern.kind == Kind::List && pattern.parts.is_empty()) =>
        {
            Expr::boolean(true)
        }
        None if pattern.walk().any(|it| it.is(Kind::Name, "_") || it.kind == Kind::Op) => {
            Expr::op("matches", [value, pattern.clone()])
        }
        None => equal("==", value, pattern.clone(), true),
    }
}

/// The operator `text` of any language, applied to `parts`.
pub(crate) fn operate(text: &str, parts: Vec<Expr>, typed: bool) -> Expr {
    let is_text = |it: &Expr| it.kind == Kind::Text || it.is_op("concat");
    match (text, &parts[..]) {
        ("!" | "not", [only]) => not(only.clone()),
        ("-", [only]) if let Some(number) = only.number() => Expr::numeral(0.0 - number),
        ("len" | "sizeof_expression", [only])
            if only.is(Kind::List, "") && !only.parts.iter().any(|it| it.kind == Kind::Op) =>
        {
            match text {
                "len" => Expr::numeral(only.parts.len() as f64),
                _ => Expr::op("each", [only.clone()]),
            }
        }
        ("len", [only]) if only.kind == Kind::Text => {
            Expr::numeral(only.text.chars().count() as f64)
        }
        ("&&" | "and" | "||" | "or", _) => {
            let text = if listed("&& and", text) { "and" } else { "or" };
            let flat = parts
                .iter()
                .flat_map(|it| if it.is_op(text) { it.parts.clone() } else { vec![it.clone()] });
            Expr::op(text, flat.collect::<Vec<_>>())
        }
        ("concat", _) => concatenate(parts),
        ("+", [left, right]) if is_text(left) || is_text(right) => concatenate(parts),
        ("+", [left, right]) if left.kind == Kind::List && right.kind == Kind::List => {
            left.with([&left.parts[..], &right.parts].concat())
        }
        ("%", [template, values]) if template.kind == Kind::Text => match values.kind {
            Kind::List => interpolate(template, &values.parts),
            _ => interpolate(template, std::slice::from_ref(values)),
        },
        ("+" | "-" | "*" | "/" | "**", [left, right])
            if let Some((a, b)) = left.number().zip(right.number()) =>
        {
            Expr::numeral(match text {
                "+" => a + b,
                "-" => a - b,
                "*" => a * b,
                "/" => a / b,
                _ => a.powf(b),
            })
        }
        ("[]", [whole, index]) => project(whole, index),
        ("==" | "===" | "is" | "~=", [left, right]) => {
            equal(text, left.clone(), right.clone(), typed)
        }
        ("!=", _) => not(operate("==", parts, typed)),
        ("is not", _) => not(operate("is", parts, typed)),
        ("not in", _) => not(Expr::op("in", parts)),
        ("<" | "<=", [left, limit]) if let Some([a, b]) = distance(left) => {
            Expr::op("near", [a, b, limit.clone()])
        }
        (">" | ">=", [left, limit]) if let Some([a, b]) = distance(left) => {
            not(Expr::op("near", [a, b, limit.clone()]))
        }
        (">", [left, right]) => Expr::op("<", [right.clone(), left.clone()]),
        (">=", [left, right]) => Expr::op("<=", [right.clone(), left.clone()]),
        _ => Expr::op(text, parts),
    }
}

/// The two sides of `abs(a - b)`.
fn distance(value: &Expr) -> Option<[Expr; 2]> {
    let inner = value.rest().first().cloned().unwrap_or_else(|| value.part(0).part(0));
    (value.kind == Kind::Call
        && listed("abs Abs fabs", value.last_name())
        && inner.is_op("-")
        && inner.parts.len() == 2)
        .then(|| [inner.part(0), inner.part(1)])
}

/// `whole[index]`, which is also `whole.index`.
pub(crate) fn project(whole: &Expr, index: &Expr) -> Expr {
    let entry =
        whole.parts.iter().find(|it| it.kind == Kind::Pair && it.parts.first() == Some(index));
    let item = index.text.parse::<usize>().ok().and_then(|at| whole.parts.get(at));
    let is_regular = !whole
        .parts
        .iter()
        .any(|it| it.kind == Kind::Pair || it.text.contains("spl") || it.text.contains("spread"));
    match (whole.kind, entry, item) {
        (Kind::List, Some(entry), _) => entry.part(1),
        (Kind::List, _, Some(item)) if is_regular => item.clone(),
        (Kind::List, ..) if !index.is_scalar() && is_regular => Expr::op("each", [whole.clone()]),
        _ if index.kind == Kind::Text => whole.clone().member(&index.text),
        _ => Expr::op("[]", [whole.clone(), index.clone()]),
    }
}

fn concatenate(parts: Vec<Expr>) -> Expr {
    let mut pieces = Vec::<Expr>::new();
    for piece in parts
        .iter()
        .flat_map(|it| if it.is_op("concat") { &it.parts[..] } else { std::slice::from_ref(it) })
    {
        match pieces.pop_if(|last| last.kind == Kind::Text && piece.is_scalar()) {
            Some(last) => {
                pieces.push(Expr::leaf(Kind::Text, format!("{}{}", last.text, piece.text)))
            }
            None if piece.is(Kind::Text, "") => {}
            None if piece.is_scalar() => pieces.push(Expr::leaf(Kind::Text, &piece.text)),
            None => pieces.push(piece.clone()),
        }
    }
    match &pieces[..] {
        [] => Expr::leaf(Kind::Text, ""),
        [only] if only.kind == Kind::Text => only.clone(),
        _ => Expr::op("concat", pieces),
    }
}

/// A format string with `values` in its places. A name that none of them has stays a name.
pub(super) fn interpolate(template: &Expr, values: &[Expr]) -> Expr {
    let place = crate::pattern::re!(r"\{\{|\}\}|\{(\w*)(?:[:!][^{}]*)?\}|%[sdivqr]");
    let (mut pieces, mut copied, mut next) = (Vec::new(), 0, values.iter());
    for found in place.captures_iter(&template.text) {
        let Some(whole) = found.get(0) else { continue };
        pieces.push(Expr::leaf(Kind::Text, &template.text[copied..whole.start()]));
        copied = whole.end();
        pieces.extend(match found.get(1).map_or("", |it| it.as_str()) {
            _ if listed("{{ }}", whole.as_str()) => {
                Some(Expr::leaf(Kind::Text, &whole.as_str()[1..]))
            }
            "" => next.next().cloned(),
            name if let Ok(at) = name.parse::<usize>() => values.get(at).cloned(),
            name => Some(
                values
                    .iter()
                    .find(|it| it.key() == Some(name))
                    .map_or_else(|| Expr::name(name), |it| it.part(1)),
            ),
        });
    }
    pieces.push(Expr::leaf(Kind::Text, &template.text[copied..]));
    // What the template takes in a way that is not read here still counts.
    pieces.extend(next.filter(|_| template.text[copied..].contains('%')).cloned());
    concatenate(pieces)
}
