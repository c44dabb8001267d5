//! Closing a project out: `omh end` and its receipt.

use std::sync::Arc;

use omh_core::{Fault, Manifest, Sha};
use omh_engine::{Checkpoints, Position};
use serde::Serialize;

use crate::App;
use crate::error::Result;
use crate::site::Site;

/// How safe the project's state is after `omh end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Receipt {
    /// Everything is validated and committed, and the approved remote was seen to hold it.
    VerifiedRemoteBackup,
    /// Everything is validated and committed, on this machine only.
    VerifiedLocalOnly,
    /// Something kept it from being validated, committed or pushed.
    CloseoutBlocked,
}

/// What `omh end` found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Closeout {
    /// How safe the state is.
    pub receipt: Receipt,
    /// The branch.
    pub branch: Option<String>,
    /// Its tip.
    pub checkpoint: Option<Sha>,
    /// The remote's branch that holds that tip, such as `origin/main`.
    pub remote: Option<String>,
    /// What blocked the closeout.
    pub blockers: Vec<Fault>,
    /// The user's own uncommitted files, which omh leaves alone.
    pub excluded: Vec<String>,
    /// How to go on.
    pub next: String,
}

impl App {
    /// Stops any run, validates omh's files, commits those that are new, and pushes to the
    /// approved remote if there is one.
    pub async fn end(&self) -> Result<Closeout> {
        self.only_for_people("end")?;
        if let Some(site) = self.find_site().await? {
            site.stop_run().await?;
        }
        let site = self.site().await?;
        let (receipt, remote, blockers) = match self.close_out(&site).await {
            Ok(Some(remote)) => (Receipt::VerifiedRemoteBackup, Some(remote), Vec::new()),
            Ok(None) => (Receipt::VerifiedLocalOnly, None, Vec::new()),
            Err(error) => (Receipt::CloseoutBlocked, None, vec![error.fault]),
        };
        let branch = site.branch().await?;
        let mut excluded = site.repo.uncommitted().await?;
        excluded.retain(|it| !it.starts_with(".omh/"));
        Ok(Closeout {
            receipt,
            remote,
            checkpoint: site
                .repo
                .tip(branch.as_deref().unwrap_or("HEAD"))
                .await
                .unwrap_or_default(),
            branch,
            next: match blockers.first() {
                Some(fault) => fault.cure.clone(),
                None => self.status().await?.next,
            },
            blockers,
            excluded,
        })
    }

    async fn close_out(&self, site: &Site) -> Result<Option<String>> {
        let _lock = site.lock().await?;
        let branch = site.working_branch().await?;
        self.refuse_findings(site, &branch).await?;
        if Position::read_all(&site.state)?.iter().any(Position::is_concluding) {
            return Err(Fault::new(
                "The last run ended in the middle of a checkpoint or a record.",
                "`omh run` finishes that.",
            )
            .into());
        }
        let settings = self.settings(&Manifest::default(), Some(site))?;
        let (launcher, settings) = (self.sandbox(&settings)?, settings.merged);
        let place = Arc::new(self.workplace(site.clone(), branch, settings, launcher).await?);
        let publisher = self.publisher(&place);
        place.close("chore: close the omh session\n").await?;
        Ok(publisher.back_up().await?)
    }
}
