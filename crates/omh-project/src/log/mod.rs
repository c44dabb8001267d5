//! The records under `.omh/logs/`, and their fold, which reads only what is new.

mod course;
pub(crate) mod file;
mod history;
mod since;
mod summary;

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::time::Duration;

pub use course::{Evolution, Strategy};
pub(crate) use history::{History, Known, is_finished};
use omh_core::{Id, Record, Spending, Usage};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::files::{LOGS, Root, digest, linked, normalized, stamp};

/// A folder that changed more recently than this can change again without getting a new time.
const CLOCK_TICK: Duration = Duration::from_secs(2);

/// The history, and the files that it was made from.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Fold {
    pub(crate) history: History,
    days: BTreeMap<String, Day>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Day {
    /// The folder's stamp, once it can be trusted.
    stamp: Option<u64>,
    /// The stamp of each file and a digest of its text.
    files: BTreeMap<String, (u64, u64)>,
}

/// What a look at the folders found.
#[derive(Default)]
struct Scan {
    new: Vec<Record>,
    has_changed: bool,
    /// Whether a record that was folded has since been changed or removed.
    is_stale: bool,
}

impl Fold {
    /// Brings the fold up to date, and says whether that changed it.
    pub(crate) fn refresh(&mut self, root: &Root) -> Result<bool, Error> {
        // Half a scan is of no use, so an error leaves an empty fold.
        let mut fold = std::mem::take(self);
        let mut scan = fold.scan(root)?;
        let oldest = scan.new.first().map(|it| (it.at, it.id.clone()));
        if scan.is_stale || (oldest.is_some() && oldest <= fold.history.latest) {
            fold = Self::default();
            scan.new = fold.scan(root)?.new;
        }
        scan.new.iter().for_each(|it| fold.history.apply(it));
        *self = fold;
        Ok(scan.has_changed || scan.is_stale)
    }

    /// The file of a record that has been folded.
    pub(crate) fn file_of(&self, id: &Id) -> Option<String> {
        let name = format!("{id}.md");
        let (day, _) = self.days.iter().rev().find(|(_, it)| it.files.contains_key(&name))?;
        Some(format!("{LOGS}/{day}/{name}"))
    }

    fn scan(&mut self, root: &Root) -> Result<Scan, Error> {
        let (mut scan, mut before) = (Scan::default(), std::mem::take(&mut self.days));
        for (name, metadata) in days(root)? {
            let mut day = before.remove(&name).unwrap_or_default();
            if day.stamp != Some(stamp(&metadata)) {
                day.scan(root, &format!("{LOGS}/{name}"), &mut scan)?;
                let age = metadata.modified().ok().and_then(|it| it.elapsed().ok());
                day.stamp = age.filter(|it| *it > CLOCK_TICK).map(|_| stamp(&metadata));
                scan.has_changed |= day.stamp.is_some();
            }
            self.days.insert(name, day);
        }
        scan.is_stale |= !before.is_empty();
        scan.new.sort_by(|a, b| (a.at, &a.id).cmp(&(b.at, &b.id)));
        Ok(scan)
    }
}

impl Day {
    fn scan(&mut self, root: &Root, folder: &str, scan: &mut Scan) -> Result<(), Error> {
        let mut before = std::mem::take(&mut self.files);
        for (name, metadata) in root.list(folder)? {
            let (known, stamp) = (before.remove(&name), stamp(&metadata));
            if let Some(same) = known.filter(|(it, _)| *it == stamp) {
                self.files.insert(name, same);
            } else if file::id_of(&name).is_some() {
                let path = format!("{folder}/{name}");
                let Some(text) = root.text(&path)? else { continue };
                // A checkout writes a file anew without changing what it says.
                let content = digest(normalized(&text)) as u64;
                match known {
                    Some((_, folded)) => scan.is_stale |= folded != content,
                    None => scan.new.push(file::parse(&path, &text)?),
                }
                scan.has_changed = true;
                self.files.insert(name, (stamp, content));
            }
        }
        scan.is_stale |= !before.is_empty();
        Ok(())
    }
}

/// The folders that hold records.
pub(crate) fn days(root: &Root) -> Result<Vec<(String, Metadata)>, Error> {
    let mut entries = root.list(LOGS)?;
    if let Some((name, _)) = entries.iter().find(|(_, it)| it.is_symlink()) {
        return Err(linked(&format!("{LOGS}/{name}")));
    }
    entries.retain(|(_, it)| it.is_dir());
    Ok(entries)
}

/// What all roles cost together, if any of them said.
pub(crate) fn cost(spending: &Spending) -> Option<f64> {
    let mut total = Usage::default();
    spending.values().for_each(|it| total += *it);
    total.cost_usd
}
