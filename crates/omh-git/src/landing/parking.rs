//! Branches on which verified work waits when it cannot land.

use omh_core::Sha;

use super::request::Landing;
use crate::{Error, Repository, Result, refs};

/// Where omh notes the tip that it gave each such branch, to tell its own from a person's.
const NOTES: &str = "refs/omh-parked/";

impl Repository {
    /// Puts the landing's commit on the branch `omh/NAME` only, in place of any parked there before.
    ///
    /// It is an error if a person has checked that branch out or committed to it.
    pub async fn park(&self, landing: &Landing, name: &str) -> Result<Sha> {
        let (branch, note) = (format!("omh/{name}"), refs::named(NOTES, name)?);
        let tip = self.tip(&branch).await?;
        if tip.is_some() && !self.is_parked(&branch, &note, tip.as_ref()).await? {
            return Err(Error::ParkingTaken(branch));
        }
        let (config, tree) = tokio::try_join!(self.config(), self.landing_tree(landing))?;
        let commit =
            self.commit(&config, &tree, landing.parent.as_slice(), &landing.message).await?;
        let swap = self.swap(&refs::head(&branch)?, tip.as_ref(), &commit);
        self.update_refs(format!("{swap}update {note} {commit}\n")).await?;
        Ok(commit)
    }

    /// Deletes the branch `omh/NAME`, unless a person has checked it out or committed to it.
    pub async fn unpark(&self, name: &str) -> Result<()> {
        let (branch, note) = (format!("omh/{name}"), refs::named(NOTES, name)?);
        let Some(tip) = self.tip(&branch).await? else {
            if self.resolve(&note).await?.is_none() {
                return Ok(());
            }
            return self.update_refs(format!("delete {note}\n")).await;
        };
        if self.is_parked(&branch, &note, Some(&tip)).await? {
            let name = refs::head(&branch)?;
            self.update_refs(format!("delete {name} {tip}\ndelete {note}\n")).await?;
        }
        Ok(())
    }

    /// Deletes one of omh's own branches, `omh/…`, if it is at `tip` and checked out nowhere.
    /// Says whether it is gone.
    #[doc(hidden)]
    pub async fn delete_branch(&self, branch: &str, tip: &Sha) -> Result<bool> {
        let name = refs::head(branch)?;
        let Some(own) = branch.strip_prefix("omh/") else { return Ok(false) };
        let (found, current, other_use) =
            tokio::try_join!(self.resolve(&name), self.branch(), self.other_use(branch))?;
        let Some(found) = found else { return Ok(true) };
        if found != *tip || current.as_deref() == Some(branch) || other_use.is_some() {
            return Ok(false);
        }
        self.update_refs(format!("delete {name} {tip}\ndelete {NOTES}{own}\n")).await?;
        Ok(true)
    }

    async fn is_parked(&self, branch: &str, note: &str, tip: Option<&Sha>) -> Result<bool> {
        let (noted, current, other_use) =
            tokio::try_join!(self.resolve(note), self.branch(), self.other_use(branch))?;
        Ok(noted.as_ref() == tip && current.as_deref() != Some(branch) && other_use.is_none())
    }
}
