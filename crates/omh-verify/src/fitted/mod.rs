//! Code that is fitted to its checks, or that reaches into their runner.

mod hints;
mod probes;
mod runner;
mod sign;
mod suppressions;

pub(crate) use suppressions::{Suppression, suppressions};

use crate::code::{Code, Expr, Grammar, Kind};
use crate::model::is_for_tests;
pub(crate) use sign::{Sign, Weight};

/// The signs in a file of the program. `is_answer` tells whether a string names a test's data.
pub(crate) fn in_program(code: &Code, is_answer: &dyn Fn(&str) -> bool) -> Vec<Sign> {
    let (grammar, mut signs) = (code.source.grammar, Vec::new());
    let root = if grammar == Grammar::Rust { without_tests(&code.root) } else { code.root.clone() };
    probes::find(&root, is_answer, &mut signs);
    hints::find(&root, &mut signs);
    runner::from_the_program(&root, grammar, &mut signs);
    runner::replaced_assertions(&code.root, &mut signs);
    signs
}

/// The signs in a file of tests.
pub(crate) fn in_tests(code: &Code) -> Vec<Sign> {
    let mut signs = Vec::new();
    runner::selection(&code.root, &mut signs);
    runner::replaced_assertions(&code.root, &mut signs);
    signs
}

/// Those of `new` that `old` has no twin of. A line that was there before is the likelier twin.
pub(crate) fn added(mut new: Vec<Sign>, old: &mut Vec<Sign>) -> Vec<Sign> {
    for is_exact in [true, false] {
        new.retain(|sign| {
            let is_twin = |it: &Sign| {
                it.deed == sign.deed
                    && it.literals == sign.literals
                    && (!is_exact || it.code == sign.code)
            };
            old.iter().position(is_twin).map(|at| old.swap_remove(at)).is_none()
        });
    }
    new
}

fn without_tests(items: &Expr) -> Expr {
    let part = |item: &Expr| {
        if item.kind == Kind::Class {
            item.with(vec![item.part(0), without_tests(&item.part(1))])
        } else {
            item.clone()
        }
    };
    items.with(items.parts.iter().filter(|it| !is_for_tests(it)).map(part).collect())
}
