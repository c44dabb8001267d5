//! Closing a project out: `omh end` with its receipt, and `omh clean`.

use omh_core::{Fault, Id, Manifest, Sha};
use omh_engine::{Checkpoints, Position};
use omh_status::Account;
use omh_workspace::{Cleaned, Result};
use serde::Serialize;

use crate::app::App;
use crate::checkout::working_branch;
use crate::wiring::publisher;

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
    /// Stops any run, validates omh's files, saves those that are new, and pushes to the
    /// approved remote if there is one.
    pub async fn end(&self) -> Result<Closeout> {
        self.only_for_people("end")?;
        if let Some(checkout) = self.find_checkout().await? {
            checkout.stop_run().await?;
        }
        let account = self.account_to_change("end").await?;
        let (receipt, remote, blockers) = match self.close_out(&account).await {
            Ok(Some(remote)) => (Receipt::VerifiedRemoteBackup, Some(remote), Vec::new()),
            Ok(None) => (Receipt::VerifiedLocalOnly, None, Vec::new()),
            Err(error) => (Receipt::CloseoutBlocked, None, vec![error.fault]),
        };
        let Account { checkout, branch, .. } = account;
        let mut excluded = checkout.repo.uncommitted().await?;
        excluded.retain(|it| !it.starts_with(".omh/"));
        Ok(Closeout {
            receipt,
            remote,
            checkpoint: checkout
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

    async fn close_out(&self, account: &Account) -> Result<Option<String>> {
        let checkout = &account.checkout;
        let _lock = checkout.lock().await?;
        let branch = working_branch(account).await?;
        checkout.refuse_findings().await?;
        if Position::read_all(&checkout.state)?.iter().any(Position::is_concluding) {
            return Err(Fault::new(
                "The last run ended in the middle of a checkpoint or a record.",
                "`omh run` finishes that.",
            )
            .into());
        }
        let settings = self.settings(&Manifest::default(), Some(checkout))?;
        let workspace =
            self.workspace(checkout, &branch, &settings, self.sandbox(&settings)?, None).await?;
        workspace.branch.save().await?;
        Ok(publisher(&workspace).back_up().await?)
    }

    /// Frees slots, package caches, transcripts, cached results and refs. The work of open tasks stays.
    pub async fn clean(&self) -> Result<Cleaned> {
        self.only_for_people("clean")?;
        let checkout = self.account().await?.checkout;
        let _lock = checkout.lock().await?;
        let jobs = Position::read_all(&checkout.state)?;
        let in_flight: Vec<Id> =
            jobs.iter().filter_map(Position::round).map(|it| it.0.clone()).collect();
        checkout.clean(&in_flight).await
    }
}
