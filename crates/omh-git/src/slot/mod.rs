//! Private working trees for agents and checks.
//!
//! omh reads and writes a slot's files with the user's git directory and an index of its own. The
//! `.git` inside the tree is only for those who work there, and omh never trusts it.

mod blind;
mod capture;
mod copies;
mod edits;
mod ignored;
pub(crate) mod private_git;
mod reset;
mod state;
mod submodules;

use std::path::{Path, PathBuf};

pub use capture::Capture;

use crate::call::Call;
use crate::config::Config;
use crate::error::At;
use crate::turn::Turn;
use crate::{Repository, Result};

/// How a slot differs from a plain checkout.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SlotOptions {
    /// Files, folders or globs to copy from the user's checkout where the commit lacks them.
    pub copy: Vec<String>,
    /// More ignore patterns, for output that the project's own rules miss.
    pub excludes: Vec<String>,
    /// The branch that git shows inside the slot.
    pub branch: String,
    /// Whether `git blame` and `git log -p` must work there, for which a partial clone fetches.
    pub shows_history: bool,
    /// Whether nothing can have written in the tree since its last reset, so that the next need
    /// not look at every file.
    pub is_untouched: bool,
}

impl SlotOptions {
    /// Options that copy and exclude nothing more.
    pub fn new(branch: impl Into<String>) -> Self {
        Self { branch: branch.into(), ..Self::default() }
    }
}

/// A reusable working tree outside the user's checkout. One task at a time may use it.
#[derive(Clone, Debug)]
pub struct Slot {
    pub(crate) repository: Repository,
    dir: PathBuf,
    tree: PathBuf,
    options: SlotOptions,
}

impl Repository {
    /// The slot in `dir`, which is made by its first [`reset`](Slot::reset).
    ///
    /// Let a child write to [`Slot::tree`] only: the rest of `dir` is what omh trusts.
    pub fn slot(&self, dir: PathBuf, options: SlotOptions) -> Slot {
        let dir = std::path::absolute(&dir).unwrap_or(dir);
        Slot { repository: self.clone(), tree: dir.join("tree"), dir, options }
    }
}

impl Slot {
    /// The working tree.
    pub fn tree(&self) -> &Path {
        &self.tree
    }

    async fn turn(&self) -> Result<Turn> {
        std::fs::create_dir_all(&self.dir).at(&self.dir)?;
        Turn::take(&self.dir.join("turn")).await
    }

    pub(crate) fn index_file(&self) -> PathBuf {
        self.dir.join("index")
    }

    /// A call that sees the tree through the slot's own index.
    pub(crate) fn call(&self, config: &Config) -> Call {
        self.with_users_filters(config, self.repository.through(&self.tree, &self.index_file()))
    }

    /// Git starts a filter in the working tree, where `./filter.sh` would be an agent's version
    /// and run unconfined. This starts it in the user's checkout.
    fn with_users_filters(&self, config: &Config, call: Call) -> Call {
        let mut call = call.env("OMH_CHECKOUT", &self.repository.top).removing_pipes();
        for setting in config.settings() {
            if let Some((name, "clean" | "smudge" | "process")) = setting.key.rsplit_once('.')
                && name.starts_with("filter.")
                && let Some(command) = config.get(&setting.key)
                && !["git-lfs ", "git lfs "].iter().any(|lfs| command.starts_with(lfs))
            {
                call = call.set(&setting.key, format!("cd \"$OMH_CHECKOUT\" || exit; {command}"));
            }
        }
        call
    }

    fn excludes(&self) -> impl Iterator<Item = String> {
        self.options.excludes.iter().map(|pattern| format!("--exclude={pattern}"))
    }
}
