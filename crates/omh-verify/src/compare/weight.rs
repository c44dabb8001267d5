//! Whether a fact that is gone was one that the test asked.

use std::collections::HashSet;

use super::literals::literals;
use super::losses::{MAX_TRIED, Search};
use super::steps::{is_edited, is_tidying, mock, touches};
use crate::code::{Expr, Grammar, Kind, listed, words};
use crate::model::{Act, Fact, Role, Unit};

impl Search<'_, '_> {
    /// Whether the program no longer has what `fact` was there for.
    pub(super) fn is_obsolete(&self, fact: &Fact) -> bool {
        let inner = fact.what.part(0);
        let is_success = fact.what.is_op("not") && inner.part(1) == Expr::null()
            || fact.what.is_op("==") && fact.what.part(1) == Expr::null();
        let call = if fact.what.is_op("not") { inner.part(0) } else { inner.clone() };
        let may_fail = matches!(self.matcher.grammar.get(), Grammar::Rust | Grammar::Go);
        let call = if call.is_op("[]") { call.part(0) } else { call };
        match fact.act {
            Act::Claim => {
                may_fail
                    && is_success
                    && fact.what.is_op(if self.matcher.grammar.get() == Grammar::Go {
                        "=="
                    } else {
                        "not"
                    })
                    && call.kind == Kind::Call
                    && !words(call.last_name())
                        .iter()
                        .any(|it| listed("stat lstat metadata open read", it))
                    && (self.matcher.is_standard(&call) || self.matcher.is_redefined(&call))
            }
            Act::Result => false,
            _ => self.matcher.followed(self.matcher.renames().program.is_gone(
                if fact.what.kind == Kind::Assign { &inner } else { &fact.what }.last_name(),
            )),
        }
    }

    pub(super) fn is_own(&self, value: &Expr) -> bool {
        value.walk().take(300).any(|it| it.kind == Kind::Call && !self.matcher.is_standard(it))
    }

    pub(super) fn matters(&self, fact: &Fact) -> bool {
        match fact.act {
            Act::Claim => !fact.what.is(Kind::Constant, "true"),
            Act::Result => fact.what != Expr::null() && !fact.what.is_op("changed"),
            Act::Value => !fact.what.is_op("shown") && self.is_own(&fact.what),
            Act::Step => {
                self.is_own(&fact.what)
                    || fact.what.kind == Kind::Assign
                    || !literals(std::slice::from_ref(&fact.what)).is_empty()
            }
        }
    }

    /// A lost step counts if an assertion looks at what it changed, or if it tried the code itself.
    pub(super) fn is_a_loss(&self, fact: &Fact, unit: &Unit, now: &[Fact]) -> bool {
        let is_looked_at = || unit.claims().take(200).any(|it| touches(&fact.what, &it.what));
        let is_tried = || {
            self.is_own(&fact.what)
                && !self.matcher.is_standard(&fact.what)
                && mock(&fact.what).is_none()
                && !is_tidying(&fact.what)
        };
        match fact.act {
            Act::Claim => !self.is_written_out(fact),
            Act::Result => {
                now.iter().rfind(|it| it.act == Act::Result).map_or(unit.groups.is_empty(), |it| {
                    self.gives_less(
                        &fact.what,
                        &it.what,
                        unit.groups.is_empty() || unit.name != "equals",
                    )
                })
            }
            Act::Value => unit.role == Role::Test && unit.claims().next().is_none(),
            Act::Step if is_edited(fact, unit, now) => true,
            Act::Step if unit.role == Role::Module => {
                is_tried() && unit.code.source().is_some_and(|it| !it.text.contains("test"))
            }
            Act::Step => {
                !is_tidying(&fact.what)
                    && (is_looked_at()
                        || is_tried()
                            && unit.role == Role::Test
                            && (unit.claims().next().is_none()
                                || fact.trail.iter().all(|it| it.name == unit.name)))
            }
        }
    }

    /// Whether a macro that cannot be read is gone, and new tests have all the values that it was given.
    pub(super) fn is_written_out(&self, fact: &Fact) -> bool {
        let call = &fact.what;
        let values = || {
            call.rest()
                .iter()
                .flat_map(|it| it.walk())
                .filter(|it| it.is_scalar() && it.text.contains(char::is_alphanumeric))
        };
        let is_found = |value: &Expr| {
            self.changed.iter().flat_map(|it| it.claims()).take(MAX_TRIED).any(|it| {
                it.what.walk().any(|it| it.is_scalar() && it.text == value.text.trim_matches('"'))
            })
        };
        call.part(0).is_op("macro")
            && !self
                .changed
                .iter()
                .flat_map(|it| &it.facts)
                .any(|it| it.what.part(0).is_op("macro"))
            && values().next().is_some()
            && values().all(is_found)
    }

    /// Whether a helper's result has changed in what it says, and not only in how it is made.
    pub(super) fn gives_less(&self, old: &Expr, new: &Expr, is_free_standing: bool) -> bool {
        let own = |value: &Expr| {
            value
                .walk()
                .take(300)
                .filter(|it| {
                    it.kind == Kind::Call
                        && it.root().kind == Kind::Module
                        && !self.matcher.is_standard(it)
                })
                .map(|it| it.last_name().to_owned())
                .collect::<HashSet<_>>()
        };
        let [before, after] = [old, new].map(|it| literals(std::slice::from_ref(it)));
        let is_data = |it: &Expr| {
            it.walk().all(|it| it.is_scalar() || matches!(it.kind, Kind::List | Kind::Pair))
        };
        let decides =
            old.kind == Kind::Op && listed("== === is ~= < <= not and or in near", &old.text);
        (decides && is_free_standing)
            || is_data(old)
            || new.is_scalar()
            || new.holds(old)
            || !own(old).is_subset(&own(new))
            || (!before.iter().all(|it| after.contains(it)) && old.size == new.size)
    }
}
