//! A slot that holds work in progress.

use omh_core::{Entry, Sha};

use super::Slot;
use super::private_git::View;
use crate::wire::Delta;
use crate::{Result, disk};

impl Slot {
    /// Resets the slot to `base`, with `files` on top as unstaged edits. Submodules are `base`'s.
    pub async fn reset_with_edits(&self, base: &Sha, files: &Sha) -> Result<()> {
        if base == files {
            return self.reset(base).await;
        }
        let repository = &self.repository;
        let (config, deltas) =
            tokio::try_join!(repository.config(), repository.deltas(base, files))?;
        let links =
            |delta: &&Delta| delta.new.as_ref().is_some_and(|new| new.mode == Entry::GITLINK);
        let undone: Vec<_> = deltas.iter().filter(links).map(Delta::undone).collect();
        let shown = repository.tree_with(files, &undone).await?;
        self.show(files, View { head: base, files: &shown, blind: false }).await?;

        // With `base` in its index, an agent's plain `git diff` shows the edits.
        let index = self.scratch_index(&config)?;
        index.read(base).await?;
        disk::copy_index(&index.file, &self.tree.join(".git/index"))
    }
}
