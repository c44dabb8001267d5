//! What a check does to the tree in which it runs.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::reports::read_plain_file;
use crate::Site;
use crate::diff::Snapshot;
use crate::globs::{extension, folder, module_name};

type Stamp = (Option<SystemTime>, u64);

/// The files in a commit's folders, tracked or not, as they stood at one moment.
#[derive(Default)]
pub(super) struct Stamps(HashMap<String, Stamp>);

impl Stamps {
    pub(super) fn take(top: &Path, folders: &BTreeSet<String>) -> Self {
        let mut stamps = HashMap::new();
        for dir in folders {
            for entry in fs::read_dir(top.join(dir)).into_iter().flatten().flatten() {
                let Some(facts) = entry.metadata().ok().filter(fs::Metadata::is_file) else {
                    continue;
                };
                let path = Path::new(dir).join(entry.file_name()).to_string_lossy().into_owned();
                stamps.insert(path, (facts.modified().ok(), facts.len()));
            }
        }
        Self(stamps)
    }

    /// The files that were there `earlier`, and have been written since.
    pub(super) fn written_since<'a>(&'a self, earlier: &Self) -> impl Iterator<Item = &'a String> {
        let differs = |path, stamp| earlier.0.get(path).is_some_and(|old| old != stamp);
        self.0.iter().filter(move |(path, stamp)| differs(*path, *stamp)).map(|it| it.0)
    }
}

/// The folders that hold the `files` of a commit, outside omh's own.
pub(super) fn folders(files: &Snapshot) -> BTreeSet<String> {
    let paths = files.entries.keys().filter(|path| !path.starts_with(".omh/"));
    let folders: BTreeSet<_> = paths.map(|path| folder(path)).chain([""]).collect();
    folders.into_iter().map(str::to_owned).collect()
}

/// Whether no link is on the way from `top` to `folder`. A check could lay one that leads outside.
fn is_direct(top: &Path, folder: &str) -> bool {
    Path::new(folder).ancestors().all(|it| it.as_os_str().is_empty() || !top.join(it).is_symlink())
}

/// How many lines are in one of the texts and not in the other.
pub(super) fn lines_changed(old: &str, new: &str) -> usize {
    let mut balance = HashMap::<_, isize>::new();
    for (text, weight) in [(old, 1), (new, -1)] {
        text.lines().for_each(|line| *balance.entry(line).or_default() += weight);
    }
    let changed: usize = balance.values().map(|it| it.unsigned_abs()).sum();
    changed.max(usize::from(!old.lines().eq(new.lines())))
}

/// Files that checks made among the sources. If git ignores them they outlive a reset, and another
/// commit could pass by them.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Leftovers(BTreeMap<String, (String, Stamp)>);

impl Leftovers {
    const LIST: &str = "left-by-checks.json";

    /// Removes those that a tree other than `tree` made. One that is named like a tracked file
    /// beside it was compiled from that, and Cargo would not run a build script again for its own.
    pub(super) fn sweep(site: &Site, tree: &str, files: &Snapshot, now: &mut Stamps) -> Self {
        let list = read_plain_file(&site.scratch.join(Self::LIST)).unwrap_or_default();
        let mut left: Self = serde_json::from_str(&list).unwrap_or_default();
        let has_source = |path: &str| {
            let stem = Path::new(folder(path)).join(module_name(path));
            let stem = format!("{}.", stem.to_string_lossy());
            files.entries.range(stem.clone()..).next().is_some_and(|it| it.0.starts_with(&stem))
        };
        left.0.retain(|path, (maker, stamp)| {
            if now.0.get(path) != Some(stamp) || files.has(path) {
                return false;
            }
            let stays = maker == tree || has_source(path) || extension(path) == "rs";
            if !stays
                && is_direct(&site.dir, folder(path))
                && fs::remove_file(site.dir.join(path)).is_ok()
            {
                now.0.remove(path);
            }
            stays
        });
        left
    }

    /// Adds what a check on `tree` made between `before` and `after`.
    pub(super) fn note(mut self, site: &Site, tree: &str, before: &Stamps, after: &Stamps) {
        for (path, stamp) in &after.0 {
            let is_rewritten = self.0.contains_key(path) && before.0.get(path) != Some(stamp);
            if is_rewritten || !before.0.contains_key(path) {
                self.0.insert(path.clone(), (tree.to_owned(), *stamp));
            }
        }
        let list = serde_json::to_vec(&self).unwrap_or_default();
        if let Err(error) = omh_store::Writer::quick().write(&site.scratch.join(Self::LIST), list) {
            tracing::warn!(%error, "cannot note what a check left behind");
        }
    }
}
