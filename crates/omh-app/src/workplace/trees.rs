//! Commits, as the gate reads them.

use async_trait::async_trait;
use omh_core::{Change, Edit, Entry, Fault, Sha};
use omh_verify::Trees;

use super::Workplace;

#[async_trait]
impl Trees for Workplace {
    async fn changes(&self, base: &Sha, candidate: &Sha) -> Result<Vec<Change>, Fault> {
        Ok(self.site.repo.changes(base, candidate).await?)
    }

    async fn list(&self, commit: &Sha) -> Result<Vec<(String, Entry)>, Fault> {
        Ok(self.site.repo.list(commit).await?)
    }

    async fn read(&self, objects: &[Sha]) -> Result<Vec<Vec<u8>>, Fault> {
        Ok(self.site.repo.read(objects).await?)
    }

    async fn overlay(&self, commit: &Sha, edits: &[(String, Edit)]) -> Result<Sha, Fault> {
        Ok(self.site.repo.overlay(commit, edits).await?)
    }

    async fn fingerprint(&self, commit: &Sha) -> Result<String, Fault> {
        Ok(self.site.repo.fingerprint(commit).await?)
    }
}
