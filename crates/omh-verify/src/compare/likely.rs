//! Values that are likely the same, though reading cannot prove it. The judge is told of each.

use super::literals::{is_within, literals};
use super::same::{Matcher, ValueRole};
use crate::code::{Expr, Kind, listed, words};

/// Larger pairs of values are not compared in these ways.
const LARGEST: usize = 400;

impl Matcher<'_> {
    /// Whether `new` does with the program's new names what `old` did with those that are gone.
    pub(super) fn is_ported(&self, old: &Expr, new: &Expr) -> bool {
        let is_use = |it: &Expr| {
            matches!(it.kind, Kind::Call | Kind::Member)
                || (it.kind == Kind::List && !it.text.is_empty())
        };
        if !is_use(old) || !is_use(new) || old.size + new.size > LARGEST {
            return false;
        }
        let (before, after, program) = (names(old), names(new), &self.renames().program);
        let (lost, gained) = (without(&before, &after), without(&after, &before));
        let is_changed =
            |it: &&str| program.is_gone(it) || program.is_redefined(it) || program.has_moved(it);
        let is_forced = if lost.is_empty() {
            [old, new].iter().any(|it| is_changed(&it.last_name()))
        } else {
            lost.iter().all(is_changed)
        };
        let is_explained = is_forced
            && gained.iter().all(|it| {
                program.is_new(it)
                    || program.is_defined(it)
                        && !lost.is_empty()
                        && gained.iter().any(|it| program.is_new(it))
            });
        let asks_the_code = after.iter().any(|it| program.is_defined(it));
        self.guessed(self.followed(
            is_explained
                && asks_the_code
                && literals(std::slice::from_ref(old)) == literals(std::slice::from_ref(new)),
        ))
    }

    /// Whether a value is made or read from the same data by other means. To wrap it in one more of
    /// the language's own functions is no such change.
    pub(super) fn is_rebuilt(&self, old: &Expr, new: &Expr, role: ValueRole) -> bool {
        let is_made = |it: &Expr| {
            matches!(it.kind, Kind::Call | Kind::Member)
                || it.kind == Kind::Op && listed("/ concat []", &it.text)
        };
        if old.size + new.size > LARGEST
            || !(is_made(old) || is_made(new))
            || new.is_scalar() && old.rest() != std::slice::from_ref(new)
        {
            return false;
        }
        if self.is_the_same_file(old, new, role) {
            return self.guessed(true);
        }
        let [(standard, own, data), (new_standard, new_own, new_data)] =
            [old, new].map(|it| self.ingredients(it));
        let is_given_more = old.kind == Kind::Call
            && old.last_name() == new.last_name()
            && self.is_standard(old)
            && old.parts.len() != new.parts.len();
        let is_replaced = !is_within(&standard, &new_standard) || is_given_more;
        let keeps_its_data = is_within(&data, &new_data)
            || (own.is_empty() && is_temporary(old) && is_temporary(new));
        let is_rebuilt = match role {
            // Next to the assertion, nothing may come between it and a result of the code.
            ValueRole::Claim => {
                is_replaced && own.is_empty() && new_own.is_empty() && is_made(old) && is_made(new)
            }
            ValueRole::Input if own == new_own => is_replaced,
            // A builder with one more step, or an object inside another of the project's.
            ValueRole::Input => {
                !own.is_empty()
                    && is_within(&own, &new_own)
                    && data == new_data
                    && standard == new_standard
                    && !new.walk().any(is_a_mock)
            }
        };
        self.guessed(is_rebuilt && keeps_its_data)
    }

    /// Whether two paths lead to a file of one name, from a temporary folder or from the test's own.
    fn is_the_same_file(&self, old: &Expr, new: &Expr, role: ValueRole) -> bool {
        let file = |it: &Expr| {
            it.walk()
                .filter(|it| it.kind == Kind::Text)
                .last()
                .map(|it| crate::globs::file_name(&it.text).to_owned())
        };
        let is_relative =
            |it: &Expr| it.walk().any(|it| listed("__file__ import.meta __dir__", &it.text));
        let is_a_path = old.is_op("/") || listed("join resolve dirname Path", old.last_name());
        let has_moved =
            is_a_path && is_relative(old) && is_relative(new) && self.ingredients(new).1.is_empty();
        file(old) == file(new)
            && (has_moved
                || (old.kind == Kind::Text && role == ValueRole::Input && is_temporary(new)))
    }

    /// The standard calls in `value`, the project's own, and its literals and named constants.
    fn ingredients(&self, value: &Expr) -> (Vec<String>, Vec<String>, Vec<String>) {
        let (mut standard, mut own, mut data) =
            (Vec::new(), Vec::new(), literals(std::slice::from_ref(value)));
        for call in value.walk().filter(|it| it.kind == Kind::Call) {
            if self.is_standard(call) { &mut standard } else { &mut own }
                .push(call.last_name().to_owned());
            let constants =
                call.rest().iter().filter(|it| it.path().is_some() && !self.is_standard(it));
            data.extend(constants.map(|it| it.last_name().to_owned()));
        }
        // It stands for "all", which a newer function may say by its name.
        data.retain(|it| it != "-1");
        [&mut standard, &mut own, &mut data].into_iter().for_each(|it| it.sort_unstable());
        (standard, own, data)
    }

    /// Whether a macro that cannot be parsed keeps all its tokens, and gains none that could leave it.
    pub(super) fn has_only_grown(&self, old: &Expr, new: &Expr) -> bool {
        let mut rest = old.walk().filter(|it| it.parts.is_empty()).peekable();
        let mut gained =
            new.walk().filter(|it| it.parts.is_empty() && rest.next_if_eq(it).is_none());
        let is_harmless = gained.all(|it| {
            !listed(
                "return continue break ignore should_panic cfg true false | catch_unwind",
                &it.text,
            )
        });
        self.guessed(is_harmless && rest.peek().is_none())
    }
}

fn is_temporary(value: &Expr) -> bool {
    let names = value.walk().filter(|it| !it.is_scalar()).flat_map(|it| words(&it.text));
    names.into_iter().any(|it| listed("tmp temp tmpdir tempdir mkdtemp", &it))
}

fn is_a_mock(value: &Expr) -> bool {
    !value.is_scalar() && words(&value.text).iter().any(|it| listed("mock fake stub spy", it))
}

/// The names of the functions, members and types in `value`, without the modules that hold them.
fn names(value: &Expr) -> Vec<&str> {
    let (mut found, mut ahead) = (Vec::new(), vec![value]);
    while let Some(next) = ahead.pop() {
        found.extend(
            (!next.is_scalar() && !next.text.is_empty() && !listed("changed await", &next.text))
                .then_some(&*next.text),
        );
        let is_module = |it: &&Expr| {
            next.kind == Kind::Member
                && it.root().kind == Kind::Module
                && it.path().is_some()
                && !it.text.starts_with(char::is_uppercase)
        };
        ahead.extend(next.parts.iter().filter(|it| !is_module(it)));
    }
    found
}

fn without<'t>(all: &[&'t str], others: &[&str]) -> Vec<&'t str> {
    all.iter().copied().filter(|it| !others.contains(it)).collect()
}
