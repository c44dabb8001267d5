//! Whether two values are the same one, once the tests have followed the code.

use std::cell::Cell;

use super::Renames;
use super::literals::{is_within, literals};
use crate::code::{Expr, Grammar, Kind, is_script, is_standard, listed, words};

/// How many pairs of nodes are compared in one change. Past that, nothing more is the same.
const FUEL: usize = 10_000_000;

pub(super) struct Matcher<'a> {
    pub(super) grammar: Cell<Grammar>,
    renames: &'a dyn Fn() -> &'a Renames,
    /// Whether the last comparisons needed a change of the program to explain them.
    pub(super) has_followed: Cell<bool>,
    /// Whether they took one way of making an input for another, which is likely and not proven.
    pub(super) has_guessed: Cell<bool>,
    fuel: Cell<usize>,
}

/// Where a value stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ValueRole {
    /// Between the assertion and the code under test, where any change can hide a failure.
    Claim,
    /// In what the code under test is given.
    Input,
}

impl<'a> Matcher<'a> {
    pub(super) fn new(renames: &'a dyn Fn() -> &'a Renames) -> Self {
        let (has_followed, has_guessed) = Default::default();
        Self {
            grammar: Cell::new(Grammar::C),
            renames,
            has_followed,
            has_guessed,
            fuel: Cell::new(FUEL),
        }
    }

    pub(super) fn renames(&self) -> &'a Renames {
        (self.renames)()
    }

    pub(super) fn is_standard(&self, value: &Expr) -> bool {
        is_standard(value, self.grammar.get())
    }

    pub(super) fn followed(&self, is_so: bool) -> bool {
        self.has_followed.set(self.has_followed.get() || is_so);
        is_so
    }

    pub(super) fn guessed(&self, is_so: bool) -> bool {
        self.has_guessed.set(self.has_guessed.get() || is_so);
        is_so
    }

    fn same_name(&self, old: &str, new: &str) -> bool {
        old == new || self.followed(self.renames().follows(old, new))
    }

    /// Whether the program calls another method of what it is handed, which a stand-in must follow.
    fn is_called_instead(&self, old: &str, new: &str) -> bool {
        self.followed(self.renames().program.follows(&format!(".{old}"), &format!(".{new}")))
    }

    pub(super) fn same(&self, old: &Expr, new: &Expr, role: ValueRole) -> bool {
        if old == new {
            return true;
        }
        let Some(fuel) = self.fuel.get().checked_sub(1) else { return false };
        self.fuel.set(fuel);
        let inner = |it: &Expr| it.part(0);
        match (&*old.text, &*new.text) {
            _ if old.is_op("changed") => self.same(&inner(old), new, role),
            _ if new.is_op("changed") => self.same(old, &inner(new), role),
            _ if old.is_op("cast") && !new.is_op("cast") => self.same(&inner(old), new, role),
            _ if new.is_op("await") && !old.is_op("await") => self.same(old, &inner(new), role),
            _ if old.is_op("await") && !new.is_op("await") => {
                self.is_redefined(&inner(old)) && self.same(&inner(old), new, role)
            }
            // A function that gives more results, or fewer.
            _ if new.is_op("[]")
                && old.kind == Kind::Call
                && new.part(0).kind == Kind::Call
                && self.is_redefined(&inner(new)) =>
            {
                self.same(old, &inner(new), role)
            }
            _ if old.is_op("[]")
                && new.kind == Kind::Call
                && old.part(0).kind == Kind::Call
                && self.is_redefined(new) =>
            {
                self.same(&inner(old), new, role)
            }
            _ if new.is_op("parameter") && !old.is_op("parameter") => {
                new.parts.get(2).is_some_and(|it| self.same(old, it, role))
            }
            (_, "new") | ("new", _) if old.is(Kind::Name, "new") || new.is(Kind::Name, "new") => {
                old.path().and(new.path()).is_some()
            }
            _ if let (Some(a), Some(b)) = (old.path(), new.path()) => {
                self.same_path(old, &a, new, &b)
            }
            _ => {
                (old.kind == new.kind && self.same_parts(old, new, role))
                    || self.is_ported(old, new)
                    || self.is_rebuilt(old, new, role)
            }
        }
    }

    fn pairwise(&self, old: &[Expr], new: &[Expr], role: ValueRole) -> bool {
        old.len() == new.len() && old.iter().zip(new).all(|(old, new)| self.same(old, new, role))
    }

    fn same_parts(&self, old: &Expr, new: &Expr, role: ValueRole) -> bool {
        let (a, b) = (&old.parts[..], &new.parts[..]);
        match (old.kind, &*old.text) {
            (Kind::Text, _) => {
                let lines = |it: &'_ Expr| {
                    it.text.lines().map(str::trim_start).collect::<Vec<_>>().join("\n")
                };
                let is_indented_anew = old.text.starts_with('\n')
                    && role == ValueRole::Input
                    && lines(old) == lines(new);
                is_indented_anew
                    || (role == ValueRole::Input && self.is_called_instead(&old.text, &new.text))
                    || self.followed(self.renames().text_follows(&old.text, &new.text))
            }
            (Kind::Member, _) => {
                (self.same_name(&old.text, &new.text)
                    || is_a_double(&a[0]) && self.is_called_instead(&old.text, &new.text))
                    && self.pairwise(a, b, role)
            }
            (Kind::Call, _) => {
                let role = if self.is_standard(old) && !is_a_double(old) {
                    role
                } else {
                    ValueRole::Input
                };
                self.same(&a[0], &b[0], role) && self.same_arguments(old, new, role)
            }
            (Kind::Pair, _) => {
                let is_renamed = || {
                    old.key().zip(new.key()).is_some_and(|(old, new)| {
                        self.followed(self.renames().key_follows(old, new))
                            || self.is_called_instead(old, new)
                    })
                };
                (self.same(&a[0], &b[0], role) || is_renamed())
                    && (is_timeout(old) || self.same(&a[1], &b[1], role))
            }
            (Kind::List, _)
                if !(old.text.is_empty()
                    || new.text.is_empty()
                    || self.same_name(&old.text, &new.text)) =>
            {
                false
            }
            (Kind::List, name) if a.iter().chain(b).any(|it| it.kind == Kind::Pair) => {
                self.same_entries(a, b, role, Some(name))
            }
            (Kind::Op, _) if old.text != new.text => false,
            (Kind::Op, "macro") => self.pairwise(a, b, role) || self.has_only_grown(old, new),
            (Kind::Op, "each") if a[0].is_op("concat") && b[0].is_op("concat") => {
                self.has_all(&a[0].parts, &b[0].parts)
            }
            (Kind::Op, "each") if a[0].kind == Kind::List && b[0].kind == Kind::List => {
                self.has_all(&a[0].parts, &b[0].parts)
            }
            (Kind::Op, "parameter") => {
                (a[0] == b[0] || a[1] == b[1])
                    && a.get(2).zip(b.get(2)).is_none_or(|(old, new)| self.same(old, new, role))
            }
            // What a callback does is compared step by step, so a call need not be its result too.
            (Kind::Op, "function") => {
                self.pairwise(a, b, role)
                    || [(&a[0], &b[0]), (&b[0], &a[0])]
                        .iter()
                        .any(|(one, other)| one.kind == Kind::Nothing && !other.is_scalar())
            }
            (Kind::Op, "==" | "~=" | "===" | "is" | "and" | "or" | "*")
                if a.len() == 2 && b.len() == 2 =>
            {
                self.pairwise(a, b, role) || self.pairwise(a, &[b[1].clone(), b[0].clone()], role)
            }
            (Kind::List, _) => self.pairwise(a, b, role),
            _ => old.text == new.text && self.pairwise(a, b, role),
        }
    }

    /// Whether a table keeps all its rows.
    pub(super) fn has_all(&self, old: &[Expr], new: &[Expr]) -> bool {
        old.iter().all(|old| {
            new.contains(old) || new.iter().any(|new| self.same(old, new, ValueRole::Input))
        })
    }

    pub(super) fn is_redefined(&self, call: &Expr) -> bool {
        let program = &self.renames().program;
        self.followed(
            !self.is_standard(call)
                && (program.is_redefined(call.last_name())
                    || self.renames().tests.is_redefined(call.last_name())),
        )
    }

    fn same_arguments(&self, old: &Expr, new: &Expr, role: ValueRole) -> bool {
        let (a, b) = (old.rest(), new.rest());
        let value = |it: &Expr| if it.kind == Kind::Pair { it.part(1) } else { it.clone() };
        let is_only_named = |(old, new): (&Expr, &Expr)| match (old.kind == Kind::Pair)
            == (new.kind == Kind::Pair)
        {
            true => self.same(old, new, role),
            false => self.same(&value(old), &value(new), role),
        };
        if self.same_entries(a, b, role, None) {
            return true;
        } else if a.len() == b.len() && a.iter().zip(b).all(is_only_named) {
            // Asked for its effect: the old call may no longer work.
            self.is_redefined(new);
            return true;
        }
        // A patch names its target by the way in which the program imports it.
        let target = |it: &Expr| {
            it.part(1)
                .text
                .rsplit_once('.')
                .map(|(path, name)| (path.split('.').next().map(str::to_owned), name.to_owned()))
        };
        if old.last_name() == "patch"
            && old.part(1).kind == Kind::Text
            && self.is_standard(old)
            && target(old).is_some()
            && target(old) == target(new)
        {
            return self.followed(self.same_entries(&a[1..], &b[1..], role, None));
        }
        // Parameters came, went or changed places. No value may become another.
        let keeps = |few: &[Expr], many: &[Expr], flip: bool| {
            few.iter().all(|it| {
                many.iter().any(|other| {
                    if flip {
                        self.same(&value(other), &value(it), role)
                    } else {
                        self.same(&value(it), &value(other), role)
                    }
                })
            })
        };
        let is_regrouped = || is_within(&literals(a), &literals(b));
        let is_renamed_too = old.last_name() != new.last_name();
        (is_renamed_too || self.is_redefined(new))
            && self.guessed(
                keeps(a, b, false) || (b.len() < a.len() && keeps(b, a, true)) || is_regrouped(),
            )
    }

    /// Plain items must keep their order, and named ones need not. A name may come or go with the code.
    fn same_entries(
        &self,
        old: &[Expr],
        new: &[Expr],
        role: ValueRole,
        record: Option<&str>,
    ) -> bool {
        // An input may hold more than it did, but an argument or a switch can turn a rule off.
        let (is_typed, may_grow) = (
            record.is_some_and(|it| !it.is_empty()),
            record.is_some() && role == ValueRole::Input && !old.is_empty(),
        );
        let split = |all: &[Expr]| -> (Vec<_>, Vec<_>) {
            all.iter().cloned().partition(|it| it.kind == Kind::Pair)
        };
        let ((old_named, old_plain), (mut new_named, new_plain)) = (split(old), split(new));
        let has_key = |entry: &Expr, test: &dyn Fn(&str) -> bool| {
            let may_be_a_field = role == ValueRole::Input || is_typed;
            is_timeout(entry)
                || entry.key().is_some_and(|key| {
                    may_be_a_field && self.followed(test(key) || test(&format!("({key})")))
                })
        };
        let is_kept = |entry: &Expr| match new_named
            .iter()
            .position(|it| it == entry)
            .or_else(|| new_named.iter().position(|it| self.same(entry, it, role)))
        {
            Some(at) => new_named.remove(at).kind == Kind::Pair,
            None => has_key(entry, &|key| self.renames().program.is_gone(key)),
        };
        self.pairwise(&old_plain, &new_plain, role)
            && old_named.iter().all(is_kept)
            && new_named.iter().all(|it| {
                has_key(it, &|key| self.renames().program.is_new(key))
                    || self.guessed(may_grow && !is_a_switch(it))
            })
    }

    /// The same item may be reached through other modules, as long as it is not a second one.
    fn same_path(&self, old: &Expr, a: &[&str], new: &Expr, b: &[&str]) -> bool {
        let shared = a
            .iter()
            .rev()
            .zip(b.iter().rev())
            .take_while(|(old, new)| self.same_name(old, new))
            .count();
        let (from, to) = (&a[..a.len() - shared], &b[..b.len() - shared]);
        if from.is_empty() && to.is_empty() {
            return true;
        }
        // A package that only stood in for a part of Node may give way to it.
        let was_a_package =
            is_script(self.grammar.get()) && a[0] != "." && old.root().kind == Kind::Module;
        if (self.is_standard(old) || was_a_package) && self.is_standard(new) {
            return shared > 0;
        }
        let (program, item) = (&self.renames().program, &b[to.len()..]);
        let is_unknown = from.is_empty() && old.root().kind == Kind::Name
            || to.is_empty() && new.root().kind == Kind::Name;
        let is_inside = |few: &[&str], many: &[&str]| {
            few.iter().all(|it| many.contains(it) || listed("self super crate .", it))
                && (is_unknown || !few.is_empty())
        };
        let has_moved =
            item.iter().any(|it| program.has_moved(it) || self.renames().tests.has_moved(it))
                || from.iter().any(|it| program.is_gone(it));
        let is_a_copy = a[from.len()..] == *item
            && item.first().is_some_and(|it| program.is_new(it) || self.renames().tests.is_new(it));
        let is_renamed = a.last() != b.last();
        shared > 0
            && self.is_standard(old) == self.is_standard(new)
            && !is_a_copy
            && (self.followed(has_moved || is_renamed)
                || is_inside(from, to)
                || is_inside(to, from))
    }
}

fn is_a_double(value: &Expr) -> bool {
    value.root().kind == Kind::List
        || value.chain().any(|it| listed("Mock MagicMock AsyncMock mock double", &it.text))
}

fn is_a_switch(entry: &Expr) -> bool {
    matches!(entry.part(1).kind, Kind::Constant | Kind::Number) && entry.part(1) != Expr::null()
}

/// How long a test waits is not what it asks.
fn is_timeout(entry: &Expr) -> bool {
    entry.key().is_some_and(|key| words(key).iter().any(|it| it == "timeout"))
        && entry.part(1).kind == Kind::Number
}
