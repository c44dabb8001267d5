//! What CI, tox or nox does in one environment.

use std::collections::BTreeMap;

/// Stands for a value that only CI knows.
pub(super) const UNKNOWN: &str = "$VALUE";

#[derive(Default)]
pub(in crate::detect) struct Job {
    /// The file that declares it, and its name there.
    pub(in crate::detect) source: String,
    pub(in crate::detect) steps: Vec<Step>,
    /// The actions and the workflows of other repositories that it calls.
    pub(super) actions: Vec<String>,
    pub(super) needs_services: bool,
}

#[derive(Default)]
pub(in crate::detect) struct Step {
    /// From the top of the tree.
    pub(in crate::detect) dir: String,
    pub(in crate::detect) script: String,
    /// The variables that may decide what it checks.
    pub(super) variables: BTreeMap<String, String>,
}

impl Job {
    pub(super) fn new(source: String) -> Self {
        Self { source, ..Self::default() }
    }

    pub(super) fn of(source: String, dir: &str, lines: Vec<String>) -> Self {
        let step = |script| Step { dir: dir.into(), script, ..Step::default() };
        Self { steps: lines.into_iter().map(step).collect(), ..Self::new(source) }
    }
}
