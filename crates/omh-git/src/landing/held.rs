//! Work that was done in the checkout, and is still there as uncommitted edits when it lands.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::request::Landing;
use crate::wire::{Delta, Placement};
use crate::{Repository, Result, disk};

impl Repository {
    /// Takes the paths that the checkout holds out of `code`, and returns the version from which
    /// git is to bring each to the landed one. That is the landed one for a file to leave alone.
    pub(super) async fn take_held(
        &self,
        landing: &Landing,
        code: &mut Vec<Delta>,
        staged: &BTreeMap<PathBuf, Delta>,
    ) -> Result<Vec<Placement>> {
        let Some(held) = &landing.held else { return Ok(Vec::new()) };
        let edits = self.deltas(&self.before(landing), held).await?;
        let before: Vec<_> = edits.iter().map(Delta::undone).collect();
        let found = self.on_disk(&self.top, &before).await?;
        let edits: BTreeMap<_, _> = edits.into_iter().map(|edit| (edit.path, edit.new)).collect();
        let mut starts = Vec::new();
        code.retain(|Delta { path, old, new }| {
            let Some(edit) = edits.get(path) else { return true };
            let vacant = || {
                disk::blocker(&self.top, path).is_none() && disk::stat(&self.top, path).is_none()
            };
            let is = |version: &Option<_>| {
                found.get(path) == version.as_ref() && (version.is_some() || vacant())
            };
            // An edit that the person has since taken back lands like any other.
            if is(old) && !staged.contains_key(path) {
                return true;
            }
            starts.push((path.clone(), if is(edit) { edit } else { new }.clone()));
            false
        });
        Ok(starts)
    }
}
