//! A check, with all that its command leads to.

use std::collections::{BTreeMap, BTreeSet};

use super::shell::{Checker, Command};
use crate::pattern::re;

/// A check's command, the scripts that it names in one commit, and those that they name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reach {
    pub(crate) command: String,
    /// Every simple command on the way, with the folder that it runs in.
    pub(crate) commands: Vec<(String, Command)>,
    /// The runners, linters and test scripts on the way, each with a command that starts it alone
    /// where one can be told.
    pub(crate) stages: Vec<(Checker, Option<String>)>,
    /// The text of the command and of its scripts.
    pub(crate) text: String,
    /// Whether a script takes functions from another file.
    pub(crate) sources_files: bool,
    /// The scripts and expected answers that make up the check, not the program that it checks.
    pub(super) files: BTreeSet<String>,
    /// The scripts of each package.json, and the targets of each makefile, that it runs.
    pub(super) entry_points: BTreeMap<String, BTreeSet<String>>,
    pub(super) words: BTreeSet<String>,
}

impl Reach {
    /// Every file that says what it runs or expects.
    pub(crate) fn scripts(self) -> impl Iterator<Item = String> {
        self.files.into_iter().chain(self.entry_points.into_keys())
    }

    /// Whether any of `words` stands in one of its commands.
    pub(crate) fn uses(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.words.contains(*word))
    }

    /// Whether it does more than lint, build or look at files.
    pub(crate) fn may_run_tests(&self) -> bool {
        let inert = re!(
            r"^$|^(echo|printf|cd|true|false|exit|set|export|test|\[|fi|done",
            r"|[ef]?grep|rg|cat|ls|wc|head|tail",
            r"|(python3? -m )?(ruff|flake8|pylint|black|mypy|pyright|compileall|py_compile)",
            r"|eslint|prettier|biome|tsc|(npm|pnpm|yarn|bun) (run )?(lint|typecheck)",
            r"|cargo (clippy|fmt|check|build|doc|deny)|go (vet|build)|gofmt|golangci-lint",
            r"|shellcheck)( |$)"
        );
        !self.files.is_empty()
            || self.commands.iter().any(|(_, it)| !inert.is_match(&it.program().join(" ")))
    }
}
