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
mod state;
mod submodules;

use std::path::{Path, PathBuf};

use omh_core::{Entry, Sha};

pub use capture::Capture;
use private_git::View;
use state::State;

use crate::call::Call;
use crate::config::Config;
use crate::error::At;
use crate::turn::Turn;
use crate::{Repository, Result, disk};

/// Ignore files can hide one another, and each pass of `git clean` uncovers one more layer.
const CLEANING_PASSES: usize = 8;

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

    /// Makes the tree exactly `commit` and the copied files, whatever was done to it. Ignored
    /// files stay.
    pub async fn reset(&self, commit: &Sha) -> Result<()> {
        self.show(commit, View::of(commit)).await
    }

    /// Resets the slot to `view`, and notes that it stands for `commit`.
    async fn show(&self, commit: &Sha, view: View<'_>) -> Result<()> {
        let repository = &self.repository;
        let folders = repository.with_store(|store| {
            store.list(store.tree_of(view.files)?, |it| it.is_tree() || it.is_commit())
        });
        let (config, folders, tags, originals) = tokio::try_join!(
            repository.config(),
            folders,
            view.tags(repository),
            self.originals(view.files),
        )?;
        let turn = self.turn().await?;
        self.forget()?;
        if let Err(error) = self.restore(&config, &view, &folders, &turn).await {
            tracing::debug!(%error, "making the slot anew");
            disk::remove(&self.index_file())?;
            disk::remove(&self.tree)?;
            self.restore(&config, &view, &folders, &turn).await?;
        }
        let submodules: Vec<_> =
            folders.into_iter().filter(|(_, e)| e.mode == Entry::GITLINK).collect();
        self.fill_submodules(&submodules).await?;
        let copied = self.copy_in(&config, originals).await?;
        let submodules = submodules.into_iter().map(|(path, _)| path).collect();
        let state = State {
            commit: Some(commit.clone()),
            files: Some(view.files.clone()),
            copied,
            submodules,
        };
        self.write_git(&config, &view, &tags, &state.copied)?;
        state.save(&self.dir)
    }

    async fn turn(&self) -> Result<Turn> {
        std::fs::create_dir_all(&self.dir).at(&self.dir)?;
        Turn::take(&self.dir.join("turn")).await
    }

    /// Removes the last reset's copies and its claim that the slot holds a commit.
    fn forget(&self) -> Result<()> {
        disk::make_folder(&self.tree)?;
        let state = State::disclaim(&self.dir)?;
        for path in state.copied.iter().filter(|path| disk::stat(&self.tree, path).is_some()) {
            // What cannot be removed here is replaced by the next copy, or fails there.
            let _ = disk::remove(&self.tree.join(path));
        }
        Ok(())
    }

    async fn restore(
        &self,
        config: &Config,
        view: &View<'_>,
        folders: &[(PathBuf, Entry)],
        turn: &Turn,
    ) -> Result<()> {
        // Git would see files through a link that replaced a folder, and never cleans a `.git`.
        for folder in
            [self.tree.clone()].into_iter().chain(folders.iter().map(|(p, _)| self.tree.join(p)))
        {
            disk::make_folder(&folder)?;
            let instructions = if view.blind { blind::INSTRUCTIONS } else { &[] };
            for name in [".git"].iter().filter(|_| folder != self.tree).chain(instructions) {
                disk::remove(&folder.join(name))?;
            }
        }
        self.check_out(config, view.files, turn).await?;
        let clean = self.call(config).args(["clean", "-ffd"]).args(self.excludes());
        for _ in 0..CLEANING_PASSES {
            let answer = clean.clone().during(turn).await?;
            // Git only warns of a folder that it cannot read.
            if answer.code != Some(0) || !answer.stderr.is_empty() {
                disk::open_up(&self.tree);
                clean.clone().during(turn).await?.bytes()?;
            } else if !String::from_utf8_lossy(&answer.stdout).contains(".gitignore") {
                break;
            }
        }
        Ok(())
    }

    /// Brings the tracked files to `commit`.
    async fn check_out(&self, config: &Config, commit: &Sha, turn: &Turn) -> Result<()> {
        disk::remove(&self.dir.join("index.lock"))?;
        let call = self.call(config).args(["read-tree", "--reset", "-u", commit.as_str()]);
        let before = self.attribute_files();
        call.clone().during(turn).await?.bytes()?;
        // Git would leave the other files as the old rules made them, unlike those of a new clone.
        if before.is_some() && before != self.attribute_files() {
            disk::remove(&self.index_file())?;
            call.during(turn).await?.bytes()?;
        }
        Ok(())
    }

    /// The `.gitattributes` files in the slot's index, if it has one.
    fn attribute_files(&self) -> Option<Vec<(Vec<u8>, gix::ObjectId)>> {
        let index = self.repository.open_index(&self.index_file()).ok()?;
        let entries = index.entries().iter().map(|it| (it.path(&index), it.id));
        let rules = entries.filter(|(path, _)| path.ends_with(b".gitattributes"));
        Some(rules.map(|(path, object)| (path.to_vec(), object)).collect())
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
