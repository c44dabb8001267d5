//! Brings a slot to a commit, whatever was done to it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use omh_core::{Entry, Sha};

use super::private_git::View;
use super::state::State;
use super::{Slot, blind};
use crate::config::Config;
use crate::turn::Turn;
use crate::wire::Delta;
use crate::{Result, disk};

/// Ignore files can hide one another, and each pass of `git clean` uncovers one more layer.
const CLEANING_PASSES: usize = 8;

impl Slot {
    /// Makes the tree exactly `commit` and the copied files, whatever was done to it. Ignored
    /// files stay.
    pub async fn reset(&self, commit: &Sha) -> Result<()> {
        self.show(commit, View::of(commit)).await
    }

    /// Resets the slot to `view`, and notes that it stands for `commit`.
    pub(super) async fn show(&self, commit: &Sha, view: View<'_>) -> Result<()> {
        let repository = &self.repository;
        let (config, tags, originals) = tokio::try_join!(
            repository.config(),
            view.tags(repository),
            self.originals(view.files)
        )?;
        let turn = self.turn().await?;
        let before = self.forget()?;
        let submodules = match self.switch(&config, &before, view.files, &turn).await {
            Ok(true) => BTreeSet::new(),
            _ => self.rebuild(&config, &view, &turn).await?,
        };
        let copied = self.copy_in(&config, originals).await?;
        let state = State {
            commit: Some(commit.clone()),
            files: Some(view.files.clone()),
            copied,
            submodules,
        };
        self.write_git(&config, &view, &tags, &state.copied)?;
        if let Some(remote) =
            config.promisor().filter(|_| self.options.shows_history && !view.blind)
        {
            let ends = repository.fetch_history(remote, view.head).await?;
            let own = std::fs::read(repository.common_dir.join("shallow")).unwrap_or_default();
            if !ends.is_empty() {
                disk::write(&self.tree, ".git/shallow", [own, ends.into()].concat())?;
            }
        }
        state.save(&self.dir)
    }

    /// Takes an untouched tree to `files` by writing only what differs, and says whether it could.
    async fn switch(
        &self,
        config: &Config,
        before: &State,
        files: &Sha,
        turn: &Turn,
    ) -> Result<bool> {
        let is_plain =
            self.options.is_untouched && before.commit.is_some() && before.submodules.is_empty();
        let Some(old) = before.files.as_ref().filter(|_| is_plain) else { return Ok(false) };
        let deltas = self.repository.deltas(old, files).await?;
        let affects_others = |it: &Delta| {
            it.path.ends_with(".gitattributes")
                || it.new.as_ref().is_some_and(|it| it.mode == Entry::GITLINK)
        };
        if deltas.iter().any(affects_others) {
            return Ok(false);
        }
        if !deltas.is_empty() {
            let call = self.call(config).args(["read-tree", "-m", "-u", files.as_str()]);
            call.during(turn).await?.bytes()?;
        }
        Ok(true)
    }

    /// Takes a tree in any state to `view`, and gives its submodules.
    async fn rebuild(
        &self,
        config: &Config,
        view: &View<'_>,
        turn: &Turn,
    ) -> Result<BTreeSet<PathBuf>> {
        let folders = self.repository.with_store(|store| {
            store.list(store.tree_of(view.files)?, |mode, _| mode.is_tree() || mode.is_commit())
        });
        let mut folders = folders.await?;
        if let Err(error) = self.restore(config, view, &folders, turn).await {
            tracing::debug!(%error, "making the slot anew");
            disk::remove(&self.index_file())?;
            disk::remove(&self.tree)?;
            self.restore(config, view, &folders, turn).await?;
        }
        folders.retain(|(_, entry)| entry.mode == Entry::GITLINK);
        self.fill_submodules(&folders).await?;
        Ok(folders.into_iter().map(|(path, _)| path).collect())
    }

    /// Removes the last reset's copies and its claim that the slot holds a commit. Gives that claim.
    fn forget(&self) -> Result<State> {
        disk::make_folder(&self.tree)?;
        let state = State::disclaim(&self.dir)?;
        for path in state.copied.iter().filter(|path| disk::stat(&self.tree, path).is_some()) {
            // What cannot be removed here is replaced by the next copy, or fails there.
            let _ = disk::remove(&self.tree.join(path));
        }
        Ok(state)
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
    pub(super) async fn check_out(&self, config: &Config, commit: &Sha, turn: &Turn) -> Result<()> {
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
}
