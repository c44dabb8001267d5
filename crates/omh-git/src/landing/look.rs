//! Which of the desk's files have changed since this process last stored them.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use omh_core::{Entry, Sha};
use omh_disk::settled_stamp;

use crate::memo::Stamp;

/// The desk's files, before they are read.
pub(super) struct Look {
    /// The tree of the attributes by which they are stored.
    rules: Sha,
    stamps: HashMap<OsString, Stamp>,
}

/// The last look, and what its files were stored as.
#[derive(Clone, Default)]
pub(crate) struct LastLook(Arc<Mutex<Option<(Look, Stored)>>>);

type Stored = HashMap<OsString, Entry>;

impl Look {
    pub(super) fn at(desk: &Path, files: &BTreeSet<OsString>, rules: Sha) -> Self {
        let now = SystemTime::now();
        let stamp = |path| settled_stamp(&desk.join(path).symlink_metadata().ok()?, now);
        let stamps = files.iter().map(|path| (path.clone(), stamp(path)));
        Self { rules, stamps: stamps.collect() }
    }
}

impl LastLook {
    /// The files that may differ from the `committed` ones. `None` if one is gone, or if that
    /// cannot be told.
    pub(super) fn changed(
        &self,
        now: &Look,
        committed: Vec<(PathBuf, Entry)>,
    ) -> Option<Vec<PathBuf>> {
        let last = self.0.lock().ok()?;
        let (then, stored) = last.as_ref().filter(|(then, _)| then.rules == now.rules)?;
        let committed = by_path(committed);
        let is_same = |path: &OsString, stamp: &Stamp| {
            stamp.is_some()
                && then.stamps.get(path) == Some(stamp)
                && stored.get(path).is_some_and(|it| committed.get(path) == Some(it))
        };
        let changed = now.stamps.iter().filter(|(path, stamp)| !is_same(path, stamp));
        let are_all_there = committed.keys().all(|path| now.stamps.contains_key(path));
        are_all_there.then(|| changed.map(|(path, _)| path.into()).collect())
    }

    pub(super) fn keep(&self, look: Look, stored: Vec<(PathBuf, Entry)>) {
        if let Ok(mut last) = self.0.lock() {
            *last = Some((look, by_path(stored)));
        }
    }
}

fn by_path(entries: Vec<(PathBuf, Entry)>) -> Stored {
    entries.into_iter().map(|(path, entry)| (path.into(), entry)).collect()
}
