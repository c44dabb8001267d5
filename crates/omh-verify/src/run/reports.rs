//! The reports of tests and of coverage that a check leaves as files.

use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::Inventory;
use crate::pattern::re;

const MAX_ENTRIES: usize = 50_000;
pub(super) const MAX_BYTES: u64 = 64 << 20;

/// The text of a file that a check could have replaced by a link, a pipe or something huge.
pub(super) fn read_plain_file(path: &Path) -> Option<String> {
    fs::symlink_metadata(path).ok().filter(|it| it.is_file() && it.len() <= MAX_BYTES)?;
    fs::read_to_string(path).ok()
}

/// The tests in the reports that runners were asked to write to `folder`.
pub(super) fn asked_for(folder: &Path) -> Option<Inventory> {
    let files = fs::read_dir(folder).ok()?.flatten().take(MAX_ENTRIES);
    files
        .filter_map(|it| Inventory::from_junit(&read_plain_file(&it.path())?))
        .reduce(Inventory::merge)
}

/// The files in a tree that may be reports, as they stood at one moment.
#[derive(Default)]
pub(super) struct Reports(BTreeSet<(PathBuf, Option<SystemTime>)>);

impl Reports {
    /// Looks where runners put reports, and at any that `command` names.
    pub(super) fn find(top: &Path, command: &str) -> Self {
        let barren = re!(
            r"^(\..*|node_modules|venv|vendor|debug|release|__pycache__|(test-)?classes",
            r"|resources|fixtures|testdata)$"
        );
        let report =
            re!(r"\.(xml|trx|lcov|cov|coverprofile)$|(cov\w*|^c|profile)\.(info|out|txt)$");
        let named = re!(r#"[^\s='":]+"#).find_iter(command).map(|it| it.as_str());
        let mut paths: Vec<_> =
            named.filter(|it| report.is_match(it)).map(|name| top.join(name)).collect();
        let (mut folders, mut budget) = (VecDeque::from([top.to_owned()]), MAX_ENTRIES);
        while let Some(folder) = folders.pop_front() {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten().take(budget) {
                budget -= 1;
                let name = entry.file_name().to_string_lossy().into_owned();
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.extend((!barren.is_match(&name)).then(|| entry.path()));
                } else if report.is_match(&name) {
                    paths.push(entry.path());
                }
            }
        }
        let stamp = |path: PathBuf| {
            let facts = fs::symlink_metadata(&path).ok()?;
            (facts.is_file() && facts.len() <= MAX_BYTES).then(|| (path, facts.modified().ok()))
        };
        Self(paths.into_iter().filter_map(stamp).collect())
    }

    /// The text of each report that was written after `earlier`.
    pub(super) fn since<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = String> {
        self.0.difference(&earlier.0).filter_map(|(path, _)| fs::read_to_string(path).ok())
    }

    /// The tests in the reports that were written after `earlier`, and in those that Gradle found
    /// `current`. Those are given by their task's path, in which an empty name stands for any.
    pub(super) fn tests(&self, earlier: &Self, current: &[String]) -> Option<Inventory> {
        let is_current = |path: &Path| {
            let has = |name: &str| name.is_empty() || path.iter().any(|it| it == name);
            has("test-results") && current.iter().any(|task| task.split(':').all(has))
        };
        let kept = self.0.intersection(&earlier.0).filter(|(path, _)| is_current(path));
        let kept = kept.filter_map(|it| Inventory::from_junit(&fs::read_to_string(&it.0).ok()?));
        let fresh = self.since(earlier).filter_map(|text| Inventory::from_junit(&text));
        // A task that failed is never up to date.
        fresh.chain(kept.filter(|it| !it.shows_failure())).reduce(Inventory::merge)
    }
}
