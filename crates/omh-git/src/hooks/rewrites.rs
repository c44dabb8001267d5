//! What a hook changed in a slot.

use std::path::Path;

use omh_core::{Entry, Sha};

use crate::config::Config;
use crate::wire::{self, Delta};
use crate::{Error, Result, Slot, disk, objects};

impl Slot {
    /// `staged` as a hook left it, as a child of `base`, if the hook changed anything. What it
    /// staged counts, then what it did to tracked files. A new file that it did not stage does not.
    pub(crate) async fn rewrites(
        &self,
        config: &Config,
        base: &Sha,
        staged: &Sha,
    ) -> Result<Option<Sha>> {
        if !self.has_tree() {
            return Err(Error::BadPath {
                path: self.tree().into(),
                problem: "was removed by a hook",
            });
        }
        let modified = self.call(config).args(["ls-files", "-z", "--modified"]).run();
        let (modified, mut restaged) = tokio::try_join!(modified, self.restaged(staged))?;
        let mut modified = wire::paths(&modified);
        modified.retain(|path| disk::stat(self.tree(), path).is_none_or(|meta| !meta.is_dir()));
        // A new file is taken from the disk, since a filter's output may refer to the slot's `.git`.
        let is_new =
            |delta: &mut Delta| delta.old.is_none() && disk::is_blob(self.tree(), &delta.path);
        modified.extend(restaged.extract_if(.., is_new).map(|delta| delta.path));
        restaged.retain(|delta| !modified.contains(&delta.path));
        if modified.is_empty() && restaged.is_empty() {
            return Ok(None);
        }

        let repository = &self.repository;
        let blobs: Vec<_> = restaged.iter().filter_map(|d| Some(d.new.clone()?.object)).collect();
        let borrowed = wire::quoted(&self.tree().join(".git/objects"));
        let call = repository.call().env("GIT_ALTERNATE_OBJECT_DIRECTORIES", borrowed.trim_end());
        repository.store(objects::read_through(call, &blobs).await?.iter().collect()).await?;

        let index = self.scratch_index(config)?;
        index.place(&restaged.iter().map(Delta::applied).collect::<Vec<_>>()).await?;
        index.take(self.tree(), modified).await?;
        repository.synthetic(&index.write().await?, Some(base), "Candidate").await.map(Some)
    }

    /// How the index in the slot's `.git` differs from `staged`. It is only read, as data.
    async fn restaged(&self, staged: &Sha) -> Result<Vec<Delta>> {
        let file = Path::new(".git/index");
        if !disk::stat(self.tree(), file).is_some_and(|meta| meta.is_file()) {
            return Ok(Vec::new());
        }
        let call = self.repository.through(self.tree(), &self.tree().join(file));
        let raw = call.args(["diff-index", "--cached", "-z", staged.as_str(), "--"]).run().await?;
        let mut deltas = wire::deltas(&raw);
        deltas.retain(|delta| delta.new.as_ref().is_none_or(|new| new.mode != Entry::GITLINK));
        Ok(deltas)
    }
}
