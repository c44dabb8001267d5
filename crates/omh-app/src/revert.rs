//! Undoing a checkpoint, which keeps its record and lowers trust.

use omh_core::{Id, Manifest, Sha};
use omh_workspace::{Error, Result};
use serde::Serialize;

use crate::app::App;
use crate::checkout::working_branch;

/// What `omh revert` did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Reverted {
    /// The round.
    pub round: Id,
    /// Its checkpoint.
    pub checkpoint: Sha,
    /// The commit that undoes it.
    pub commit: Sha,
    /// The category, which is now supervised.
    pub category: omh_core::Category,
}

impl App {
    /// Undoes the change that `round` landed, in a new commit.
    pub async fn revert(&self, round: &str) -> Result<Reverted> {
        let account = self.account_to_change("revert").await?;
        let (checkout, detail) = (&account.checkout, account.show(round).await?);
        let (_lock, round) = (checkout.lock().await?, detail.summary.id);
        let checkpoint = detail.summary.checkpoint.ok_or_else(|| {
            Error::usage(
                format!("{round} has no checkpoint on this branch."),
                "`omh log` shows which rounds landed.",
            )
        })?;
        let settings = self.settings(&Manifest::default(), Some(checkout))?;
        let (sandbox, branch) = (self.sandbox(&settings)?, working_branch(&account).await?);
        let workspace = self.workspace(checkout, &branch, &settings, sandbox, None).await?;
        let commit = workspace.revert(&checkpoint, &detail.spec.title).await?;
        checkout.note_reverts(&branch, &workspace.memory).await?;
        workspace.memory.write_views()?;
        self.save(checkout).await;
        Ok(Reverted { round, checkpoint, commit, category: detail.spec.category })
    }
}
