//! A `git switch` that crosses a landing.
//!
//! Git reads a branch's tip, writes the files and only then moves `HEAD`, with no lock over all
//! three. If a landing comes between, the checkout has its change staged or undone. No lock can
//! prevent that, so the last landing is noted, and put right at the next look.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use omh_core::Sha;

use super::request::Landing;
use crate::error::At;
use crate::wire::Delta;
use crate::{Repository, Result, disk};

/// A switch that ends later than this after a landing did not cross it.
const CROSSING: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(100);
/// How long a switch may take to write a large checkout.
const SLOWEST_SWITCH: Duration = Duration::from_secs(60);

impl Repository {
    /// Brings the files of the last landing to `HEAD`'s version, if a switch has crossed it.
    pub async fn mend_crossed_switch(&self) -> Result<()> {
        let turn = self.turn("turn").await?;
        let note = self.last_landing()?;
        let text = fs::read_to_string(&note).unwrap_or_default();
        let [branch, was_current, old, new] = text.split(' ').collect::<Vec<_>>()[..] else {
            return Ok(());
        };
        let (Some(current), Some(tip)) = (self.branch().await?, self.head().await?) else {
            return Ok(());
        };
        let head = if self.has_reftable() { "reftable/tables.list" } else { "HEAD" };
        let is_soon = written(&self.git_dir.join(head)) < written(&note).map(|it| it + CROSSING);
        let ends = match (was_current, current == branch) {
            ("false", true) if is_soon => [old, new].map(Sha::new),
            ("true", false) if is_soon => [new, old].map(Sha::new),
            _ => return Ok(()),
        };
        // `git gc` may have taken the commit of a landing that failed.
        let missed = self.deltas(&ends[0], &ends[1]).await.unwrap_or_default();
        let staged = self.staged(&tip).await?;
        let is_staged = |it: &Delta| {
            staged.get(&it.path).is_some_and(|own| own.old == it.new && own.new == it.old)
        };
        if missed.is_empty() || !missed.iter().all(is_staged) {
            return Ok(());
        }
        let undone: Vec<_> = missed.iter().map(Delta::undone).collect();
        let behind = Landing::new(&current, Some(self.tree_with(&tip, &undone).await?), "");
        let Ok(update) = self.plan_update(&behind, &tip, &[], missed).await? else { return Ok(()) };
        let landing = Landing::new(current, Some(tip.clone()), "catch up");
        let updater = self.updater(&self.config().await?, &landing, turn)?;
        match self.advance(&landing, &tip, Some(update), updater).await? {
            Ok(()) => disk::remove(&note),
            Err(_) => Ok(()),
        }
    }

    /// Notes that `branch` is about to move from `old` to `new`, or just has.
    pub(super) fn note_landing(
        &self,
        branch: &str,
        is_current: bool,
        [old, new]: [&Sha; 2],
    ) -> Result<()> {
        let note = self.last_landing()?;
        omh_store::Writer::quick()
            .write(&note, format!("{branch} {is_current} {old} {new}"))
            .at(note)
    }

    /// Gives a switch that is under way the time to end.
    pub(super) async fn await_switch(&self) {
        tokio::time::sleep(POLL).await;
        self.await_index(SLOWEST_SWITCH).await;
    }

    /// Waits while the user's git holds the index, which may then need `HEAD` too.
    pub(super) async fn await_index(&self, longest: Duration) {
        let (lock, start) = (self.git_dir.join("index.lock"), Instant::now());
        // One that a kill has left is not waited for again and again.
        let is_fresh = |it: SystemTime| it.elapsed().unwrap_or_default() < SLOWEST_SWITCH;
        while written(&lock).is_some_and(is_fresh) && start.elapsed() < longest {
            tokio::time::sleep(POLL).await;
        }
    }

    fn last_landing(&self) -> Result<PathBuf> {
        Ok(self.work_folder()?.join("last-landing"))
    }
}

fn written(file: &Path) -> Option<SystemTime> {
    file.metadata().and_then(|it| it.modified()).ok()
}
