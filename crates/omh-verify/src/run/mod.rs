//! Running one check on one commit.

mod asks;
mod cache;
mod context;
mod coverage;
mod excerpt;
pub(crate) mod lacks;
mod observe;
mod reports;
mod session;
mod startup;
mod strict;
mod traces;
mod void;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use omh_core::{CheckResult, CheckStatus, Fault};
use serde::{Deserialize, Serialize};

pub(crate) use cache::Cache;
pub use cache::KnownResult;
pub(crate) use context::Context;
pub(crate) use excerpt::bounded;
pub(crate) use session::Session;

use crate::inventory::Inventory;
use crate::pattern::quoted;

/// What one run of a check showed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Run {
    pub(crate) status: CheckStatus,
    pub(crate) tests: Option<Inventory>,
    pub(crate) output: String,
    pub(crate) elapsed: Duration,
    /// What kept the command from starting.
    pub(crate) obstacle: Option<String>,
    /// Why it shows nothing about the work.
    pub(crate) void: Option<Void>,
    /// The tracked files that it wrote, each with how many of its lines it changed.
    pub(crate) rewrote: BTreeMap<String, usize>,
    /// The lines that no test ran, for each file of which that is known.
    pub(crate) unreached: BTreeMap<String, BTreeSet<usize>>,
}

/// Why a run shows nothing about the work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Void {
    /// The runner found no test.
    NoTests,
    /// It found none, though the project has files of tests for it.
    NoneCollected,
    /// It found this many, and skipped them all.
    AllSkipped(u64),
    /// There are tests, and they did not compile or load.
    NotLoaded,
    /// No step of the command can fail.
    CannotFail,
    /// It passed by mending these files, which the commit still has unmended.
    Mends(Vec<String>),
}

impl Run {
    pub(crate) fn passed(&self) -> bool {
        self.status == CheckStatus::Passed
    }

    /// How many tests it is known to have passed.
    pub(crate) fn passes(&self) -> u64 {
        self.tests.as_ref().map_or(0, |tests| tests.counts.passed)
    }

    pub(crate) fn failures(&self) -> impl Iterator<Item = &String> {
        self.tests.iter().flat_map(Inventory::failures)
    }

    pub(crate) fn fails(&self, name: &str) -> bool {
        self.tests.as_ref().is_some_and(|tests| tests.fails(name))
    }

    /// What this run lacked that `earlier` did not.
    pub(crate) fn newly_lacks<'r>(&'r self, earlier: &Self) -> Vec<&'r str> {
        let obstacle = self.obstacle.as_deref().filter(|_| earlier.obstacle.is_none());
        let wants = startup::wants(&self.output).filter(|it| !earlier.output.contains(it));
        obstacle.into_iter().chain(wants).collect()
    }

    /// What failed in this run and not in `later`, which passed or got further.
    pub(crate) fn flaky(&self, later: &Self, command: &str) -> Vec<String> {
        let gone = self.failures().filter(|name| !later.fails(name));
        let names: Vec<_> = gone.cloned().collect();
        if names.is_empty() { vec![command.to_owned()] } else { names }
    }

    pub(crate) fn result(&self, command: &str, required: bool) -> CheckResult {
        let mut result = CheckResult::default();
        command.clone_into(&mut result.command);
        result.required = required;
        result.status = self.status;
        result.tests = self.tests.as_ref().map(|tests| tests.counts);
        result.no_evidence = self.void.as_ref().map(Void::to_string);
        result.output.clone_from(&self.output);
        result
    }

    /// This run, unless it shows that a project's check is of no use on this machine.
    pub(crate) fn usable(self, command: &str) -> Result<Self, Fault> {
        let (command, output) = (quoted(command), self.output.trim_end());
        match &self.obstacle {
            Some(obstacle) => Err(Fault::new(
                format!("The check {command} cannot start: {obstacle}.\n{output}"),
                "Checks run in a fresh clone of what is committed. Install or commit what is \
                 missing, or correct `checks`, `setup` or `copy` in .omh/harness_manifest.md.",
            )),
            None if self.status == CheckStatus::TimedOut => Err(Fault::new(
                format!("The check {command} timed out before any change was made.\n{output}"),
                "Raise --check-timeout, or make the command end by itself (no watch mode).",
            )),
            None => Ok(self),
        }
    }
}
