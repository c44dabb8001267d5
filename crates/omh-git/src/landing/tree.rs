//! The tree of a landing: code from a commit, records from the desk.

use std::path::Path;

use omh_core::Sha;

use super::Landing;
use crate::error::At;
use crate::index::Index;
use crate::store::sha;
use crate::wire::Delta;
use crate::{DESK, Repository, Result, disk, wire};

/// A path, and the text that it is to have.
pub(super) type Overlay = (String, Vec<u8>);

impl Repository {
    pub(super) async fn landing_tree(&self, landing: &Landing) -> Result<Sha> {
        let listed = landing.also.iter().chain(landing.files.iter().map(|(path, _)| path));
        listed.into_iter().try_for_each(|path| disk::check_relative(Path::new(path)))?;
        let before = self.before(landing);
        let code = landing.code.as_ref().unwrap_or(&before);
        let desk = landing.desk.as_deref().unwrap_or(&self.top);
        let desk = &desk.canonicalize().at(desk)?;

        let is_record =
            |(path, _): &&Overlay| landing.desk.is_some() && Path::new(path).starts_with(DESK);
        let (new_records, others): (Vec<_>, Vec<_>) = landing.files.iter().partition(is_record);
        let tree = match landing.desk {
            Some(_) => self.graft(code, &self.records(desk, code, &new_records).await?).await?,
            None => self.graft(code, &before).await?,
        };
        let tree = self.restore(tree, &before, &landing.withheld).await?;
        if landing.also.is_empty() && others.is_empty() {
            return Ok(tree);
        }
        let index = self.index(desk)?;
        index.read(&tree).await?;
        index.take(desk, landing.also.iter().map(Into::into).collect()).await?;
        self.lay_over(&index, &others).await?;
        index.write().await
    }

    /// `tree`, with the files at `paths` as they were `before`.
    async fn restore(&self, tree: Sha, before: &Sha, paths: &[String]) -> Result<Sha> {
        if paths.is_empty() {
            return Ok(tree);
        }
        let deltas = self.deltas(before, &tree).await?;
        let listed = deltas.iter().filter(|delta| paths.iter().any(|path| delta.path == *path));
        self.tree_with(&tree, &listed.map(Delta::undone).collect::<Vec<_>>()).await
    }

    /// The tree of `code`, with the `.omh` of `records`.
    async fn graft(&self, code: &Sha, records: &Sha) -> Result<Sha> {
        self.with_store(|store| {
            let desk = store.desk(store.tree_of(records)?)?;
            Ok(sha(&store.with_desk(store.tree_of(code)?, desk)?))
        })
        .await
    }

    /// Adds `files` from a working tree, so that git treats them as it will the desk's copies.
    pub(super) async fn lay_over(&self, index: &Index, files: &[&Overlay]) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let dir = self.scratch()?;
        files.iter().try_for_each(|(path, bytes)| disk::write(dir.path(), path, bytes))?;
        let call = self.through(dir.path(), &index.file);
        let call = call.args(["update-index", "--add", "--replace", "-z", "--stdin"]);
        call.stdin(wire::joined(files.iter().map(|(path, _)| path))).run().await.map(drop)
    }
}
