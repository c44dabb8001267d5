//! Whether one condition asks at least as much as another.

use super::same::{Matcher, ValueRole};
use crate::code::{Expr, Kind, is_typed, listed};
use crate::model::{operate, project, truth};

/// Compares a premise with a conclusion, of which one is old and the other new.
pub(super) struct Logic<'m, 'a> {
    pub(super) matcher: &'m Matcher<'a>,
    pub(super) premise_is_new: bool,
}

fn strength(equality: &Expr) -> Option<usize> {
    ["~=", "==", "===", "is"].iter().position(|it| equality.is_op(it))
}

/// The value of a number, or of a parameter that is one by default.
fn amount(value: &Expr) -> Option<f64> {
    if value.is_op("parameter") {
        value.part(2).number()
    } else if value.is_op("changed") {
        amount(&value.part(0))
    } else {
        value.number()
    }
}

/// What `claim` compares with the empty string or the length zero, whether or not it is negated.
fn is_empty(claim: &Expr) -> Option<Expr> {
    let claim = if claim.is_op("not") { claim.part(0) } else { claim.clone() };
    match (claim.part(0), claim.part(1)) {
        _ if !claim.is_op("==") => None,
        (length, zero) if length.is_op("len") && zero.is(Kind::Number, "0") => Some(length.part(0)),
        (value, empty) => empty.is(Kind::Text, "").then_some(value),
    }
}

impl Logic<'_, '_> {
    fn at(&self, premise: &Expr, conclusion: &Expr, role: ValueRole) -> bool {
        let (old, new) =
            if self.premise_is_new { (conclusion, premise) } else { (premise, conclusion) };
        self.matcher.same(old, new, role)
    }

    fn same(&self, premise: &Expr, conclusion: &Expr) -> bool {
        self.at(premise, conclusion, ValueRole::Claim)
    }

    fn at_most(&self, premise: &Expr, conclusion: &Expr, is_smaller: bool) -> bool {
        match (amount(premise), amount(conclusion)) {
            (Some(a), Some(b)) => {
                if is_smaller {
                    a <= b
                } else {
                    a >= b
                }
            }
            _ if premise.kind == Kind::List && conclusion.kind == Kind::List => {
                premise.parts.len() == conclusion.parts.len()
                    && premise
                        .parts
                        .iter()
                        .zip(&conclusion.parts)
                        .all(|(a, b)| self.at_most(a, b, is_smaller))
            }
            _ => self.same(premise, conclusion),
        }
    }

    fn same_sides(&self, premise: &Expr, conclusion: &Expr) -> bool {
        let ([a, b], [c, d]) =
            ([premise.part(0), premise.part(1)], [conclusion.part(0), conclusion.part(1)]);
        (self.same(&a, &c) && self.same(&b, &d)) || (self.same(&a, &d) && self.same(&b, &c))
    }

    pub(super) fn implies(&self, premise: &Expr, conclusion: &Expr) -> bool {
        let (has, wants) = (|at| premise.part(at), |at| conclusion.part(at));
        let operator =
            |it: &'_ Expr| if it.kind == Kind::Op { it.text.clone() } else { String::new() };
        let is_kept = match (&*operator(premise), &*operator(conclusion)) {
            _ if premise == conclusion => true,
            ("==", "==") | ("not", "not")
                if is_typed(self.matcher.grammar.get())
                    && is_empty(premise)
                        .zip(is_empty(conclusion))
                        .is_some_and(|(a, b)| self.same(&a, &b)) =>
            {
                true
            }
            ("or", _) => return premise.parts.iter().all(|it| self.implies(it, conclusion)),
            (_, "and") => return conclusion.parts.iter().all(|it| self.implies(premise, it)),
            ("and", _) => return premise.parts.iter().any(|it| self.implies(it, conclusion)),
            (_, "or") => return conclusion.parts.iter().any(|it| self.implies(premise, it)),
            _ if let Some((a, b)) = strength(premise).zip(strength(conclusion)) => {
                a >= b && self.same_sides(premise, conclusion)
            }
            ("not", "not") if strength(&has(0)).and(strength(&wants(0))).is_some() => {
                self.same_sides(&has(0), &wants(0))
            }
            (_, "near" | "<=") if strength(premise).is_some() => {
                self.same_sides(premise, conclusion)
            }
            ("near", "near") => {
                self.same_sides(premise, conclusion) && self.at_most(&has(2), &wants(2), true)
            }
            ("<", "<" | "<=") | ("<=", "<=") => {
                self.at_most(&has(0), &wants(0), false) && self.at_most(&has(1), &wants(1), true)
            }
            ("<=", "<") => {
                let is_below =
                    |a: Expr, b: Expr| amount(&a).zip(amount(&b)).is_some_and(|(a, b)| a < b);
                (is_below(wants(0), has(0)) && self.same(&has(1), &wants(1)))
                    || (is_below(has(1), wants(1)) && self.same(&has(0), &wants(0)))
            }
            ("in" | "starts" | "ends", "in") if has(1).kind != Kind::List => {
                self.same(&has(1), &wants(1)) && self.says_more(&has(0), &wants(0))
            }
            ("in", "in") => {
                self.same(&has(0), &wants(0))
                    && has(1)
                        .parts
                        .iter()
                        .all(|it| wants(1).parts.iter().any(|other| self.same(it, other)))
            }
            ("raises", "raises") => {
                let is_any = wants(1).kind == Kind::Nothing
                    || wants(1) == Expr::null()
                    || listed(
                        "Exception BaseException Error StandardError Throwable",
                        wants(1).last_name(),
                    );
                let keeps_words =
                    wants(2).kind == Kind::Nothing || self.says_more(&has(2), &wants(2));
                self.at(&has(0), &wants(0), ValueRole::Input)
                    && (is_any || self.same(&has(1), &wants(1)))
                    && keeps_words
            }
            ("raises", "instanceof") => {
                wants(0).is_op("error")
                    && self.at(&has(0), &wants(0).part(0), ValueRole::Input)
                    && self.same(&has(1), &wants(1))
            }
            ("instanceof", "raises") => {
                has(0).is_op("error")
                    && wants(2).kind == Kind::Nothing
                    && self.at(&has(0).part(0), &wants(0), ValueRole::Input)
                    && self.same(&has(1), &wants(1))
            }
            // The stored snapshot is compared as data.
            ("==", "asserts") if wants(0).parts.iter().any(|it| it.text == "snapshot") => {
                conclusion.parts.len() == 2 && has(1).is_scalar() && self.same(&has(0), &wants(1))
            }
            ("asserts", "asserts") => self.extends(premise, conclusion),
            // Python's way to say that a collection is empty, or is not.
            ("not", "==") if wants(0).is_op("len") && wants(1).is(Kind::Number, "0") => {
                self.same(&has(0), &wants(0).part(0))
            }
            (_, "<")
                if wants(1).is_op("len")
                    && wants(0).is(Kind::Number, "0")
                    && self.same(premise, &wants(1).part(0)) =>
            {
                true
            }
            _ => self.same(premise, conclusion),
        };
        is_kept || self.decides(premise, conclusion) || self.shows_a_value(premise, conclusion)
    }

    /// Whether a text or pattern that must be found holds the one that had to be found before.
    fn says_more(&self, premise: &Expr, conclusion: &Expr) -> bool {
        let text = |it: &Expr| if it.is_op("regex") { it.part(0) } else { it.clone() };
        let (more, less) = (text(premise), text(conclusion));
        let is_plain = more.kind == Kind::Text
            && less.kind == Kind::Text
            && (!more.text.contains(['|', '?', '*']) || !premise.is_op("regex"));
        (is_plain && more.text.contains(&less.text)) || self.same(&more, &less)
    }

    /// `called` is implied by `called once with(..)`.
    fn extends(&self, premise: &Expr, conclusion: &Expr) -> bool {
        let (more, less) = (premise.part(0), conclusion.part(0));
        let is_longer = more.parts.len() > less.parts.len()
            && more.parts.starts_with(&less.parts)
            && more.parts[less.parts.len()..]
                .iter()
                .all(|it| listed("once with times exactly", &it.text))
            && !more.parts.iter().any(|it| listed("not no never", &it.text));
        let asks_for_none = premise.parts.last().is_some_and(|it| it.is(Kind::Number, "0"));
        let (has, wants) = (&premise.parts[1..], &conclusion.parts[1..]);
        let is_renamed = || self.matcher.renames().follows(&less.text, &more.text);
        let fits = if is_longer {
            has.len() >= wants.len() && !asks_for_none
        } else {
            has.len() == wants.len() && (more.parts == less.parts || is_renamed())
        };
        fits && has.iter().zip(wants).all(|(has, wants)| self.same(has, wants))
    }

    /// Whether `premise` gives a value that makes `conclusion` true.
    fn decides(&self, premise: &Expr, conclusion: &Expr) -> bool {
        let is_known = |it: &Expr| it.is_scalar() || it.kind == Kind::List;
        let sides = [(premise.part(0), premise.part(1)), (premise.part(1), premise.part(0))];
        strength(premise).is_some_and(|it| it > 0)
            && truth(conclusion).is_none()
            && sides.iter().any(|(name, value)| {
                is_known(value) && !is_known(name) && self.is_true_with(conclusion, name, value)
            })
    }

    fn is_true_with(&self, conclusion: &Expr, name: &Expr, value: &Expr) -> bool {
        let filled = self.fill(conclusion, name, value);
        let is_partial = filled.is_op("asserts")
            && filled.part(0).parts.iter().any(|it| listed("object containing subset", &it.text));
        truth(&filled) == Some(true)
            || (is_partial
                && filled.part(1).kind == Kind::List
                && filled.part(2).parts.iter().all(|it| filled.part(1).parts.contains(it)))
    }

    fn fill(&self, code: &Expr, name: &Expr, value: &Expr) -> Expr {
        if code.kind == name.kind && self.same(name, code) {
            return value.clone();
        }
        let parts = || code.parts.iter().map(|it| self.fill(it, name, value)).collect::<Vec<_>>();
        match code.kind {
            Kind::Op => operate(&code.text, parts(), is_typed(self.matcher.grammar.get())),
            Kind::Member => project(&parts()[0], &Expr::leaf(Kind::Text, &code.text)),
            _ => code.clone(),
        }
    }

    /// Whether `conclusion` only asks that there is a value, and `premise` says more of that value.
    fn shows_a_value(&self, premise: &Expr, conclusion: &Expr) -> bool {
        let compared = conclusion.part(0);
        let is_not_null = conclusion.is_op("not")
            && strength(&compared).is_some()
            && listed("null undefined", &compared.part(1).text);
        if !is_not_null
            && (conclusion.kind == Kind::Op && !conclusion.is_op("await")
                || is_typed(self.matcher.grammar.get()))
        {
            return false;
        }
        let value = if is_not_null { compared.part(0) } else { conclusion.clone() };
        let is_it = |it: &Expr| self.same(it, &value);
        let looks_inside = |it: &Expr| {
            it.chain().skip(1).take(4).any(is_it)
                || (it.is_op("len") && is_not_null && is_it(&it.part(0)))
        };
        let (a, b) = (premise.part(0), premise.part(1));
        match &*premise.text {
            _ if premise.kind != Kind::Op => {
                (is_not_null && is_it(premise)) || looks_inside(premise)
            }
            _ if strength(premise).is_some() => {
                a != b
                    && [(&a, &b), (&b, &a)].iter().any(|(one, other)| {
                        looks_inside(one)
                            || (is_it(one)
                                && !other.is_scalar()
                                && other.kind != Kind::List
                                && other.text != "undefined")
                    })
            }
            "in" | "starts" | "ends" => is_it(&b) || looks_inside(&b),
            "instanceof" | "near" => is_not_null && is_it(&a),
            "<" | "<=" => {
                looks_inside(&a)
                    || looks_inside(&b)
                    || (is_not_null && (is_it(&a) || is_it(&b)))
                    || (b.is_op("len")
                        && is_it(&b.part(0))
                        && a.number().is_some_and(|it| it > 0.0 || premise.text == "<"))
            }
            "asserts" => {
                is_not_null && !a.parts.iter().any(|it| listed("not no", &it.text)) && is_it(&b)
            }
            _ => false,
        }
    }
}
