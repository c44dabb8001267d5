//! Keeping omh's state folder and its refs small.

use std::path::Path;

use omh_core::Id;
use serde::Serialize;

use crate::checkout::Checkout;
use crate::disk::{entries, files_under, remove};
use crate::error::Result;

const REFS_KEPT: usize = 500;
const TRANSCRIPTS_KEPT: usize = 500;
const TRANSCRIPT_BYTES: u64 = 2 << 30;
const CACHE_BYTES: u64 = 20 << 30;

/// What `omh clean` freed.
#[derive(Clone, Debug, Serialize)]
pub struct Cleaned {
    /// Bytes of slots, package caches, transcripts and cached results.
    pub bytes: u64,
    /// Refs to work that did not land.
    pub refs: usize,
}

impl Checkout {
    /// Frees slots, package caches, transcripts, cached results and refs. The work of open tasks
    /// stays, and that of the rounds `in_flight`.
    pub async fn clean(&self, in_flight: &[Id]) -> Result<Cleaned> {
        let is_idle = in_flight.is_empty();
        let mut doomed = entries(&self.state.join("slots"));
        doomed.retain(|slot| {
            is_idle || !slot.file_name().is_some_and(|it| it.to_string_lossy().starts_with("work"))
        });
        doomed.extend(["caches", "transcripts", "checks", "index"].map(|it| self.state.join(it)));
        let bytes = doomed.iter().map(|it| size(it)).sum();
        doomed.iter().try_for_each(|it| remove(it))?;
        Ok(Cleaned { bytes, refs: self.release_work(0, in_flight).await? })
    }

    /// Drops package caches, and the oldest transcripts and refs, that are past their limits.
    pub async fn trim(&self) -> Result<()> {
        let caches = entries(&self.state.join("caches"));
        caches.iter().filter(|it| size(it) > CACHE_BYTES).try_for_each(|it| remove(it))?;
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
        self.release_work(REFS_KEPT, &[]).await.map(drop)
    }

    /// Deletes all but the newest `keep` refs to failed work, sparing what an open task left.
    async fn release_work(&self, keep: usize, in_flight: &[Id]) -> Result<usize> {
        let mut names = self.repo.kept("work/").await?;
        names.truncate(names.len().saturating_sub(keep));
        if names.is_empty() {
            return Ok(0);
        }
        let ledger = self.project.ledger()?;
        let open = ledger.tasks.iter().filter(|it| it.state.is_open());
        let spared: Vec<_> =
            open.filter_map(|it| it.last_round.as_ref()).chain(in_flight).collect();
        names.retain(|name| !spared.iter().any(|round| name.contains(round.as_str())));
        self.repo.release(&names).await?;
        Ok(names.len())
    }
}

fn size(path: &Path) -> u64 {
    files_under(path).iter().filter_map(|it| it.symlink_metadata().ok()).map(|it| it.len()).sum()
}
