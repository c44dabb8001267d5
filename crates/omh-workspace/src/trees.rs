//! Commits, as the gate reads them.

use async_trait::async_trait;
use omh_core::{Change, Edit, Entry, Fault, Sha};
use omh_git::Repository;
use omh_verify::Trees;

pub(crate) struct Commits(pub(crate) Repository);

#[async_trait]
impl Trees for Commits {
    async fn changes(&self, base: &Sha, candidate: &Sha) -> Result<Vec<Change>, Fault> {
        Ok(self.0.changes(base, candidate).await?)
    }

    async fn list(&self, commit: &Sha) -> Result<Vec<(String, Entry)>, Fault> {
        Ok(self.0.list(commit).await?)
    }

    async fn read(&self, objects: &[Sha]) -> Result<Vec<Vec<u8>>, Fault> {
        Ok(self.0.read(objects).await?)
    }

    async fn read_starts(
        &self,
        objects: &[Sha],
        limit: usize,
    ) -> Result<Vec<(Vec<u8>, usize)>, Fault> {
        Ok(self.0.read_starts(objects, limit).await?)
    }

    async fn overlay(&self, commit: &Sha, edits: &[(String, Edit)]) -> Result<Sha, Fault> {
        Ok(self.0.overlay(commit, edits).await?)
    }

    async fn fingerprint(&self, commit: &Sha) -> Result<String, Fault> {
        Ok(self.0.fingerprint(commit).await?)
    }
}
