//! Brings a slot to a commit, whatever was done to it.

use std::path::PathBuf;

use omh_core::{Entry, Sha};

use super::private_git::View;
use super::state::State;
use super::{Slot, blind};
use crate::config::Config;
use crate::turn::Turn;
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
