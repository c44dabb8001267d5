//! Submodules, each of which is a slot of its own inside the tree.

use std::path::{Path, PathBuf};

use omh_core::Entry;

use super::state::State;
use super::{Slot, SlotOptions};
use crate::{Error, Result, disk};

impl Slot {
    /// Fills those of `submodules` that the user has checked out, and empties the others. A link
    /// to the empty commit, which marks something that a capture left out, is emptied too.
    pub(super) async fn fill_submodules(&self, submodules: &[(PathBuf, Entry)]) -> Result<()> {
        for (path, entry) in submodules {
            if let Some(slot) = self.submodule(path).await? {
                let Err(error) = Box::pin(slot.reset(&entry.object)).await else { continue };
                if entry.object != self.repository.empty_commit().await? {
                    return Err(Error::Submodule { path: path.clone(), reason: error.to_string() });
                }
                disk::remove(&slot.dir)?;
            }
            disk::remove(&self.tree.join(path))?;
            disk::make_folder(&self.tree.join(path))?;
        }
        Ok(())
    }

    /// Whether the files of the submodule at `path` are no longer what the reset made.
    pub(super) async fn submodule_changed(&self, path: &Path) -> Result<bool> {
        let Some(slot) = self.submodule(path).await? else { return Ok(false) };
        let Some(commit) = State::load(&slot.dir).commit else { return Ok(false) };
        Ok(!Box::pin(slot.is_intact(&commit)).await?)
    }

    async fn submodule(&self, path: &Path) -> Result<Option<Slot>> {
        let users = self.repository.top.join(path);
        if !users.join(".git").exists() {
            return Ok(None);
        }
        let repository = self.repository.git.discover(&users).await?;
        let options = SlotOptions { excludes: self.options.excludes.clone(), ..Default::default() };
        let (dir, tree) = (self.dir.join("submodules").join(path), self.tree.join(path));
        let repository = repository.filter(|repository| repository.top == users);
        Ok(repository.map(|repository| Slot { repository, dir, tree, options }))
    }
}
