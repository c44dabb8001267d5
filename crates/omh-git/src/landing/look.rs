//! Which of the desk's files have changed since this process last stored them.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use omh_core::Sha;
use omh_disk::settled_stamp;

use crate::memo::Stamp;
use crate::{DESK, Repository};

/// The desk's files, before they are read.
pub(super) struct Look {
    /// The tree of the attributes by which they are stored.
    rules: Sha,
    stamps: HashMap<OsString, Stamp>,
}

/// The last look, and the tree whose `.omh` is just its files as they were stored.
#[derive(Clone, Default)]
pub(crate) struct LastLook(Arc<Mutex<Option<(Look, Sha)>>>);

impl Look {
    pub(super) fn at(desk: &Path, files: &BTreeSet<OsString>, rules: Sha) -> Self {
        let now = SystemTime::now();
        let stamp = |path| settled_stamp(&desk.join(path).symlink_metadata().ok()?, now);
        let stamps = files.iter().map(|path| (path.clone(), stamp(path)));
        Self { rules, stamps: stamps.collect() }
    }

    /// Notes that what is stored for `paths` need not be what the desk has.
    pub(super) fn doubt(&mut self, paths: impl Iterator<Item = impl Into<OsString>>) {
        self.stamps.extend(paths.map(|path| (path.into(), None)));
    }
}

impl Repository {
    /// The files that may differ from the `committed` ones. `None` if one is gone, or if that
    /// cannot be told.
    pub(super) async fn changed_records(
        &self,
        now: &Look,
        committed: &Sha,
    ) -> Option<Vec<PathBuf>> {
        let last = self.last_look.0.lock().ok()?.take();
        let (mut then, stored) = last.filter(|(then, _)| then.rules == now.rules)?;
        let others = self.deltas(&stored, committed).await.ok()?.into_iter();
        then.doubt(others.map(|it| it.path).filter(|it| it.starts_with(DESK)));

        let is_same = |path, stamp: &Stamp| stamp.is_some() && then.stamps.get(path) == Some(stamp);
        let changed = now.stamps.iter().filter(|&(path, stamp)| !is_same(path, stamp));
        let are_all_there = then.stamps.keys().all(|path| now.stamps.contains_key(path));
        are_all_there.then(|| changed.map(|(path, _)| path.into()).collect())
    }
}

impl LastLook {
    pub(super) fn keep(&self, look: Look, stored: Sha) {
        if let Ok(mut last) = self.0.lock() {
            *last = Some((look, stored));
        }
    }
}
