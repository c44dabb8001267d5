//! Commits of plain files, stored exactly as they are, for a branch that nobody checks out.

use std::collections::BTreeMap;

use gix::objs::Kind;
use omh_core::{Entry, Sha};

use crate::store::sha;
use crate::{Error, Repository, Result, disk};

/// Each file's path and object.
pub type Files = BTreeMap<String, Sha>;

impl Repository {
    /// The plain files in `commit`'s `.omh`.
    pub async fn own_files(&self, commit: &Sha) -> Result<Files> {
        let folder = self.with_own_folder(&self.empty_tree(), commit).await?;
        let files = self.list(&folder).await?.into_iter();
        let is_plain = |(path, entry): &(String, Entry)| {
            ![Entry::SYMLINK, Entry::GITLINK].contains(&entry.mode)
                && disk::check_relative(path.as_ref()).is_ok()
        };
        Ok(files.filter(is_plain).map(|(path, entry)| (path, entry.object)).collect())
    }

    /// The name that `bytes` have as a file's object.
    pub fn name_of(&self, bytes: &[u8]) -> Result<Sha> {
        let id = gix::objs::compute_hash(self.hash(), Kind::Blob, bytes);
        id.map(|it| sha(&it)).map_err(|error| Error::Objects(error.to_string()))
    }

    /// Stores `bytes` as a file's object.
    pub async fn write(&self, bytes: &[u8]) -> Result<Sha> {
        self.with_store(|store| Ok(sha(&store.write(Kind::Blob, bytes)?))).await
    }

    /// Merges two versions of a text file line by line. Where both changed a line, ours wins.
    pub async fn merge_text(&self, base: Option<&Sha>, [ours, theirs]: [&Sha; 2]) -> Result<Sha> {
        let dir = self.scratch()?;
        for (name, object) in [("ours", Some(ours)), ("base", base), ("theirs", Some(theirs))] {
            disk::write(
                dir.path(),
                name,
                self.read(&Vec::from_iter(object.cloned())).await?.concat(),
            )?;
        }

        let call =
            self.call_in(dir.path()).args(["merge-file", "-p", "--ours", "ours", "base", "theirs"]);
        match call.run().await {
            Ok(text) => self.write(&text).await,
            // It is no text.
            Err(Error::Command { .. }) => Ok(ours.clone()),
            Err(error) => Err(error),
        }
    }

    /// An unsigned commit of `files`, on no branch. Its first parent has the files `before`.
    pub async fn commit_files(
        &self,
        parents: &[Sha],
        [before, files]: [&Files; 2],
        message: &str,
    ) -> Result<Sha> {
        let gone = before.keys().filter(|it| !files.contains_key(*it)).map(|it| (it.into(), None));
        let new = files.iter().filter(|(path, object)| before.get(*path) != Some(object));
        let entry = |object: &Sha| Some(Entry { mode: Entry::FILE, object: object.clone() });
        let placements: Vec<_> = gone.chain(new.map(|it| (it.0.into(), entry(it.1)))).collect();
        let start = parents.first().cloned().unwrap_or_else(|| self.empty_tree());
        let tree =
            self.with_store(|store| Ok(sha(&store.edit(store.tree_of(&start)?, &placements)?)));
        self.commit_unsigned(&self.config().await?, &tree.await?, parents, message).await
    }
}
