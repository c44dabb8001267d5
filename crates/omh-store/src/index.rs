//! Which entries of a log have been read, in a few numbers for each day.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use omh_core::Id;
use serde::{Deserialize, Serialize};

use crate::additions::Additions;
use crate::error::Error;
use crate::root::Root;
use crate::stamps::{settled_folder_stamp, stamp};

/// Files that changed more recently than this are remembered by name.
const FRESH: Duration = Duration::from_millis(50);

/// The id of the entry that a file of this name holds. Other files are no entries.
pub fn id_of(name: &str) -> Option<Id> {
    name.rsplit('/').next()?.strip_suffix(".md")?.parse().ok()
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Index {
    days: BTreeMap<String, Day>,
}

#[derive(Default, Serialize, Deserialize)]
struct Day {
    /// The folder's stamp, once it can be trusted.
    stamp: Option<u64>,
    /// Every file that changed before this second and nanosecond is folded, and in `older`.
    horizon: (i64, i64),
    /// The sum of their stamps, which tells if one has changed or gone.
    older: u64,
    /// The stamps of the other folded files.
    fresh: BTreeMap<String, u64>,
    #[serde(skip)]
    additions: Additions,
}

/// What a look at the folders found.
#[derive(Default)]
pub(crate) struct Scan {
    pub(crate) new: Vec<String>,
    /// Whether a folder need not be listed again.
    pub(crate) has_settled: bool,
    /// Whether a known entry has been changed or removed.
    pub(crate) is_stale: bool,
}

impl Index {
    /// Writes `text` to `file`, where the next scan finds it with little search.
    pub(crate) fn write(&mut self, root: &Root, file: &str, text: &str) -> Result<(), Error> {
        let mut unlisted = Day::default();
        let day = file.rsplit('/').nth(1).and_then(|name| self.days.get_mut(name));
        day.unwrap_or(&mut unlisted).additions.add(&root.path(file)?, || root.write(file, text))
    }

    /// Notes the entries under `top` that are new, and gives their paths.
    pub(crate) fn scan(&mut self, root: &Root, top: &str) -> Result<Scan, Error> {
        let (mut scan, mut before) = (Scan::default(), std::mem::take(&mut self.days));
        let now = SystemTime::now();
        for (name, metadata) in root.folders(top)? {
            let mut day = before.remove(&name).unwrap_or_default();
            let folder = format!("{top}/{name}");
            if let Some(added) = day.additions.take(&metadata) {
                for (name, metadata) in added {
                    scan.new.push(format!("{folder}/{name}"));
                    day.fresh.insert(name, stamp(&metadata));
                }
            } else if day.stamp != Some(stamp(&metadata)) {
                day = day.scan(root, &folder, &mut scan)?;
                day.stamp = settled_folder_stamp(&metadata, now);
                day.additions = Additions::after_listing(day.stamp);
                scan.has_settled |= day.stamp.is_some();
            }
            self.days.insert(name, day);
        }
        scan.is_stale |= !before.is_empty();
        Ok(scan)
    }
}

impl Day {
    fn scan(mut self, root: &Root, folder: &str, scan: &mut Scan) -> Result<Self, Error> {
        let horizon = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(FRESH);
        let horizon = (horizon.as_secs().cast_signed(), horizon.subsec_nanos().into());
        let mut day = Self { horizon, ..Self::default() };
        for (name, metadata) in root.list(folder)? {
            let (stamp, changed) = (stamp(&metadata), (metadata.ctime(), metadata.ctime_nsec()));
            if id_of(&name).is_none() {
                continue;
            } else if let Some(folded) = self.fresh.remove(&name) {
                scan.is_stale |= folded != stamp;
            } else if changed < self.horizon {
                self.older = self.older.wrapping_sub(stamp);
            } else {
                scan.new.push(format!("{folder}/{name}"));
            }
            if changed < horizon {
                day.older = day.older.wrapping_add(stamp);
            } else {
                day.fresh.insert(name, stamp);
            }
        }
        scan.is_stale |= self.older != 0 || !self.fresh.is_empty();
        Ok(day)
    }
}
