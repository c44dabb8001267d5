//! Reading a slot's files, whatever its own `.git` says of them.

use std::collections::BTreeSet;
use std::path::PathBuf;

use omh_core::Sha;

use super::Slot;
use super::state::State;
use crate::call::Call;
use crate::config::Config;
use crate::index::Index;
use crate::{Error, Result, disk, wire};

/// The files of a slot, as a commit.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capture {
    /// A child of the base, on no branch. The same files give the same commit.
    pub commit: Sha,
    /// What was left out: repositories made inside the tree, submodules that were changed, and
    /// files whose names are not UTF-8.
    pub nested: Vec<String>,
}

/// How a tree differs from an index.
struct Survey {
    files: Vec<PathBuf>,
    nested: Vec<String>,
}

impl Slot {
    /// Commits the files on the disk as a child of `base`, less the ignored and the copied ones.
    pub async fn capture(&self, base: &Sha) -> Result<Capture> {
        if !self.has_tree() {
            return Err(Error::BadPath {
                path: self.tree.clone(),
                problem: "is no longer a folder",
            });
        }
        let (config, state) = (self.repository.config().await?, State::load(&self.dir));
        match self.read_files(&config, &state, base).await {
            Err(Error::Command { .. }) => {
                disk::open_up(&self.tree);
                self.read_files(&config, &State { files: None, ..state }, base).await
            }
            outcome => outcome,
        }
    }

    async fn read_files(&self, config: &Config, state: &State, base: &Sha) -> Result<Capture> {
        let index = self.scratch_index(config)?;
        let holds_base = state.files.as_ref() == Some(base) && index.file.exists();
        if !holds_base && index.read(base).await.is_err() {
            // The slot's index only saves reading files again.
            disk::remove(&index.file)?;
            index.read(base).await?;
        }
        let Survey { files, nested } = self.survey(&index.call, state).await?;
        index.take(&self.tree, files).await?;
        let tree = index.write().await?;
        let commit = self.repository.synthetic(&tree, Some(base), "Candidate").await?;
        Ok(Capture { commit, nested })
    }

    /// Whether the slot was last reset to `commit`, and no file has changed, come or gone since.
    /// Ignored and copied files do not count.
    pub async fn is_intact(&self, commit: &Sha) -> Result<bool> {
        let state = State::load(&self.dir);
        if state.commit.as_ref() != Some(commit) || !self.has_tree() {
            return Ok(false);
        }
        match self.survey(&self.call(&self.repository.config().await?), &state).await {
            Ok(survey) => Ok(survey.files.is_empty() && survey.nested.is_empty()),
            Err(Error::Command { .. }) => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// A copy of the slot's index, to change freely.
    pub(crate) fn scratch_index(&self, config: &Config) -> Result<Index> {
        let mut index = self.repository.index(&self.tree)?;
        index.call = self.with_users_filters(config, index.call);
        if self.index_file().exists() {
            disk::copy_index(&self.index_file(), &index.file)?;
        }
        Ok(index)
    }

    pub(crate) fn has_tree(&self) -> bool {
        self.tree.symlink_metadata().is_ok_and(|meta| meta.is_dir())
    }

    /// Unlike `git add` and `git status`, this starts no git inside a nested repository.
    async fn survey(&self, call: &Call, state: &State) -> Result<Survey> {
        let call = call.git(["ls-files", "-z", "--modified", "--others", "--exclude-standard"]);
        let answer = call.args(self.excludes()).answer().await?;
        // Git only warns of what it cannot read, which would be left out.
        if answer.stderr.contains("Permission denied")
            && answer.stderr.contains("ould not open dir")
            || answer.stderr.contains("cannot lstat")
        {
            return Err(answer.error());
        }
        let present = |path: &&PathBuf| disk::stat(&self.tree, path).is_some_and(|m| m.is_dir());
        let submodules: BTreeSet<_> = state.submodules.iter().filter(present).collect();
        let mut survey = Survey { files: Vec::new(), nested: Vec::new() };
        for field in wire::fields(&answer.bytes()?) {
            let path = wire::path(field.strip_suffix(b"/").unwrap_or(field));
            if field.ends_with(b"/") || path.to_str().is_none() {
                survey.nested.push(wire::lossy(path));
            } else if !state.copied.contains(&path) && !submodules.contains(&path) {
                survey.files.push(path);
            }
        }
        for path in submodules {
            if self.submodule_changed(path).await? {
                survey.nested.push(wire::lossy(path));
            }
        }
        Ok(survey)
    }
}
