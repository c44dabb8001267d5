//! Closing a project out, and keeping omh's own state small.

use std::path::Path;
use std::sync::Arc;

use omh_core::{Fault, Manifest, Sha};
use omh_engine::{Checkpoints, Position};
use serde::Serialize;

use crate::App;
use crate::disk::{entries, files_under, remove};
use crate::error::Result;
use crate::site::Site;

const REFS_KEPT: usize = 500;
const TRANSCRIPTS_KEPT: usize = 500;
const TRANSCRIPT_BYTES: u64 = 2 << 30;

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

/// What `omh clean` freed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Cleaned {
    /// Bytes of slots, transcripts and cached results.
    pub bytes: u64,
    /// Refs to work that did not land.
    pub refs: usize,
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
        let settings = self.settings(&Manifest::default(), site.manifest()?)?.merged;
        let launcher = self.launcher(&settings)?;
        let place = Arc::new(self.workplace(site.clone(), branch, settings, launcher).await?);
        let publisher = self.publisher(&place);
        // A request that this makes belongs in the commit.
        publisher.approved().await?;
        place.close("chore: close the omh session\n").await?;
        Ok(publisher.back_up().await?)
    }

    /// Frees slots, transcripts, cached results and refs. The work of open tasks stays.
    pub async fn clean(&self) -> Result<Cleaned> {
        self.only_for_people("clean")?;
        let site = self.site().await?;
        let _lock = site.lock().await?;
        let is_idle = Position::read_all(&site.state)?.iter().all(|it| it.round().is_none());
        let mut doomed = entries(&site.state.join("slots"));
        doomed.retain(|slot| {
            is_idle || !slot.file_name().is_some_and(|it| it.to_string_lossy().starts_with("work"))
        });
        doomed.extend(["transcripts", "checks", "index"].map(|it| site.state.join(it)));
        let bytes = doomed.iter().map(|it| size(it)).sum();
        doomed.iter().try_for_each(|it| remove(it))?;
        Ok(Cleaned { bytes, refs: site.release_work(0).await? })
    }
}

impl Site {
    /// Drops the oldest transcripts and refs past their limits.
    pub(crate) async fn trim(&self) -> Result<()> {
        let mut folders = entries(&self.state.join("transcripts"));
        folders.sort_by_cached_key(|it| {
            std::cmp::Reverse(it.metadata().and_then(|it| it.modified()).ok())
        });
        let mut bytes = 0;
        for (place, folder) in folders.iter().enumerate() {
            bytes += size(folder);
            if place >= TRANSCRIPTS_KEPT || bytes > TRANSCRIPT_BYTES {
                remove(folder)?;
            }
        }
        self.release_work(REFS_KEPT).await.map(drop)
    }

    /// Deletes all but the newest `keep` refs to failed work, sparing what an open task left.
    async fn release_work(&self, keep: usize) -> Result<usize> {
        let mut names = self.repo.kept("work/").await?;
        names.truncate(names.len().saturating_sub(keep));
        if names.is_empty() {
            return Ok(0);
        }
        let (ledger, lanes) = (self.project.ledger()?, Position::read_all(&self.state)?);
        let open = ledger.tasks.iter().filter(|it| it.state.is_open());
        let spared: Vec<_> = open
            .filter_map(|it| it.last_round.as_ref())
            .chain(lanes.iter().filter_map(Position::round).map(|it| it.0))
            .collect();
        names.retain(|name| !spared.iter().any(|round| name.contains(round.as_str())));
        self.repo.release(&names).await?;
        Ok(names.len())
    }
}

fn size(path: &Path) -> u64 {
    files_under(path).iter().filter_map(|it| it.symlink_metadata().ok()).map(|it| it.len()).sum()
}
