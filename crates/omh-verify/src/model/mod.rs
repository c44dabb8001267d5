//! What a file of tests asks of the code.
//!
//! Each test is followed as if it ran. Variables, constants, helpers, fixtures, hooks and tables of
//! cases are put in where they are used, and every style of assertion becomes a plain condition.
//! What is left is a list of [`Fact`]s, in which the test's layout, names and words have no part.

mod assertions;
mod calls;
mod control;
mod discovery;
mod doctests;
mod found;
mod library;
mod logic;
mod marks;
mod runners;
mod scope;
mod trace;
mod units;

pub(crate) use doctests::documented_examples;
pub(crate) use logic::{operate, project, truth};
pub(crate) use runners::{is_collected_name, is_for_tests};

use crate::code::{Expr, Kind};
pub(crate) use discovery::Exports;

/// The tests of one file, and what else in it can take part in a test.
#[derive(Default)]
pub(crate) struct Suite {
    pub(crate) units: Vec<Unit>,
    /// Whether the file was too large to be followed to its end.
    pub(crate) is_cut: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Test,
    /// A function or constant that no test in its own file uses.
    Helper,
    /// The statements that run when the file is loaded.
    Module,
}

pub(crate) struct Unit {
    pub(crate) role: Role,
    /// The function's name, or the test's title.
    pub(crate) name: String,
    /// The classes, modules or titled groups around it.
    pub(crate) groups: Vec<String>,
    pub(crate) code: Expr,
    pub(crate) facts: Vec<Fact>,
    /// What must hold for the runner to count it.
    pub(crate) conditions: Vec<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Act {
    /// The test fails unless this is true.
    Claim,
    /// The test does this.
    Step,
    /// The test does this for its value.
    Value,
    /// A helper gives this to its callers.
    Result,
}

#[derive(Clone)]
pub(crate) struct Fact {
    pub(crate) act: Act,
    pub(crate) what: Expr,
    /// What must hold for it to count.
    pub(crate) guards: Vec<Expr>,
    /// The way to it from the test, through each helper.
    pub(crate) trail: Vec<Frame>,
}

#[derive(Clone)]
pub(crate) struct Frame {
    pub(crate) name: String,
    pub(crate) function: Expr,
    pub(crate) statement: Expr,
}

impl Suite {
    /// Takes it that a runner comes to this file, whatever it is called.
    pub(crate) fn count_as_collected(&mut self) {
        for unit in &mut self.units {
            let lists =
                unit.facts.iter_mut().map(|it| &mut it.guards).chain([&mut unit.conditions]);
            lists.for_each(|it| it.retain(|it| !it.is_op("collected") || it.parts.is_empty()));
        }
    }

    pub(crate) fn tests(&self) -> impl Iterator<Item = &Unit> {
        self.units.iter().filter(|it| it.role == Role::Test)
    }
}

impl Unit {
    pub(crate) fn claims(&self) -> impl Iterator<Item = &Fact> {
        self.facts.iter().filter(|it| it.act == Act::Claim)
    }

    /// Whether none of its assertions depends on anything.
    pub(crate) fn is_hollow(&self) -> bool {
        let is_idle = |it: &Fact| {
            truth(&it.what) == Some(true)
                || it
                    .guards
                    .iter()
                    .any(|it| it.is(Kind::Constant, "false") || it.is_op("swallowed"))
        };
        self.claims().all(is_idle)
    }
}
