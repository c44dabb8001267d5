//! Inspections that read a change and run nothing.

mod defaults;
mod escape;
mod scope;
mod size;
mod text;

use omh_core::{Finding, Task};

use crate::Diff;
pub(crate) use defaults::standard;

/// One static inspection of a change.
pub trait Guard: Send + Sync {
    /// What is wrong with `diff` as the work of `task`. A finding's subject should be a path, so
    /// that a person can allow it.
    fn inspect(&self, diff: &Diff, task: &Task) -> Vec<Finding>;
}

impl<F: Fn(&Diff, &Task) -> Vec<Finding> + Send + Sync> Guard for F {
    fn inspect(&self, diff: &Diff, task: &Task) -> Vec<Finding> {
        self(diff, task)
    }
}

/// Whether a person has allowed `rule` at `path`.
pub(crate) fn allowed(allow: &[omh_core::Allowance], path: &str, rule: &str) -> bool {
    allow.iter().any(|it| {
        it.rule.trim().eq_ignore_ascii_case(rule)
            && crate::globs::Globs::new([&it.path]).covers(path)
    })
}
