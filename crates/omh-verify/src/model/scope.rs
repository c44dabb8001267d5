//! The variables that a test can see.

use crate::code::Expr;

/// A member of the test's own class has this before its name.
pub(super) const MEMBER: char = '.';

#[derive(Clone, Default)]
pub(super) struct Scope(pub(super) Vec<Binding>);

#[derive(Clone)]
pub(super) struct Binding {
    pub(super) name: String,
    pub(super) value: Expr,
    /// How many conditions stood around its declaration.
    pub(super) depth: usize,
}

impl Scope {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn get(&self, name: &str) -> Option<&Expr> {
        self.0.iter().rfind(|it| it.name == name).map(|it| &it.value)
    }

    /// The latest binding of `name` that is not before `start`.
    pub(super) fn get_mut(&mut self, name: &str, start: usize) -> Option<&mut Binding> {
        self.0.get_mut(start..)?.iter_mut().rfind(|it| it.name == name)
    }

    pub(super) fn declare(&mut self, name: &str, value: Expr, depth: usize) {
        self.0.push(Binding { name: name.to_owned(), value, depth });
    }

    /// Forgets the variables from `start` on. Members outlive the method that sets them.
    pub(super) fn close(&mut self, start: usize) {
        let inner = self.0.split_off(start.min(self.0.len()));
        self.0.extend(inner.into_iter().filter(|it| it.name.starts_with(MEMBER)));
    }

    /// Forgets each variable from `start` on that a later one hides, so that a loop adds none.
    pub(super) fn drop_shadowed(&mut self, start: usize) {
        let inner = self.0.split_off(start.min(self.0.len()));
        let is_last = |at: usize| inner[at + 1..].iter().all(|it| it.name != inner[at].name);
        self.0.extend((0..inner.len()).filter(|at| is_last(*at)).map(|at| inner[at].clone()));
    }

    /// Says that whatever was declared under a condition now stands outside it.
    pub(super) fn lift(&mut self, depth: usize) {
        self.0.iter_mut().rev().take_while(|it| it.depth > depth).for_each(|it| it.depth = depth);
    }
}
