//! A sum of the records that reads only what is new, and keeps a few numbers for each day.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use omh_core::{Id, Record};
use omh_store::{Additions, settled_folder_stamp, stamp};
use serde::{Deserialize, Serialize};

use super::{days, file};
use crate::files::{Root, digest};
use crate::layout::{LOGS, MIGRATED};
use crate::{Error, Migrated};

/// Files that changed more recently than this are remembered by name.
const FRESH: Duration = Duration::from_millis(50);

/// What records add up to, given in the order of their times and then their ids.
pub(crate) trait Sum: Default {
    fn apply(&mut self, record: &Record);
}

/// A sum, and the files that it was made from.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Fold<T> {
    pub(crate) sum: T,
    latest: Option<(Timestamp, Id)>,
    days: BTreeMap<String, Day>,
    /// The digest of what said to which branches the records of format 1 belong.
    migrated: String,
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
struct Scan {
    new: Vec<Record>,
    has_changed: bool,
    /// Whether a record that was folded has since been changed or removed.
    is_stale: bool,
}

impl<T: Sum> Fold<T> {
    /// Brings the fold up to date, and says whether that changed it.
    pub(crate) fn refresh(&mut self, root: &Root) -> Result<bool, Error> {
        // Half a scan is of no use, so an error leaves an empty fold.
        let mut fold = std::mem::take(self);
        let migrated = root.text(MIGRATED)?.unwrap_or_default();
        let mut scan = fold.scan(root)?;
        let mark = digest(&migrated).to_string();
        scan.is_stale |= fold.latest.is_some() && fold.migrated != mark;
        let oldest = scan.new.first().map(|it| (it.at, it.id.clone()));
        if scan.is_stale || (oldest.is_some() && oldest <= fold.latest) {
            fold = Self::default();
            scan.new = fold.scan(root)?.new;
        }
        fold.migrated = mark;
        let migrated = Migrated::read(&migrated);
        for record in &mut scan.new {
            record.branch = record.branch.take().or_else(|| migrated.branch_of(record));
            fold.sum.apply(record);
        }
        fold.latest = scan.new.pop().map(|it| (it.at, it.id)).or(fold.latest);
        *self = fold;
        Ok(scan.has_changed || scan.is_stale)
    }

    /// Writes a record's `text` to `file`, where the next refresh finds it with little search.
    pub(crate) fn write(&mut self, root: &Root, file: &str, text: &str) -> Result<(), Error> {
        let mut unlisted = Day::default();
        let day = file.rsplit('/').nth(1).and_then(|name| self.days.get_mut(name));
        day.unwrap_or(&mut unlisted).additions.add(&root.path(file)?, || root.write(file, text))
    }

    fn scan(&mut self, root: &Root) -> Result<Scan, Error> {
        let (mut scan, mut before) = (Scan::default(), std::mem::take(&mut self.days));
        let now = SystemTime::now();
        for (name, metadata) in days(root)? {
            let mut day = before.remove(&name).unwrap_or_default();
            let folder = format!("{LOGS}/{name}");
            if let Some(added) = day.additions.take(&metadata) {
                day.take_in(root, &folder, added, &mut scan)?;
            } else if day.stamp != Some(stamp(&metadata)) {
                day = day.scan(root, &folder, &mut scan)?;
                day.stamp = settled_folder_stamp(&metadata, now);
                day.additions = Additions::after_listing(day.stamp);
                scan.has_changed |= day.stamp.is_some();
            }
            self.days.insert(name, day);
        }
        scan.is_stale |= !before.is_empty();
        scan.new.sort_by(|a, b| (a.at, &a.id).cmp(&(b.at, &b.id)));
        Ok(scan)
    }
}

impl Scan {
    /// Reads a new record, and says whether it is still there.
    fn read(&mut self, root: &Root, path: &str) -> Result<bool, Error> {
        let Some(text) = root.text(path)? else { return Ok(false) };
        self.new.push(file::parse(path, &text)?);
        self.has_changed = true;
        Ok(true)
    }
}

impl Day {
    fn take_in(
        &mut self,
        root: &Root,
        folder: &str,
        added: Vec<(String, Metadata)>,
        scan: &mut Scan,
    ) -> Result<(), Error> {
        for (name, metadata) in added {
            if scan.read(root, &format!("{folder}/{name}"))? {
                self.fresh.insert(name, stamp(&metadata));
            }
        }
        Ok(())
    }

    fn scan(mut self, root: &Root, folder: &str, scan: &mut Scan) -> Result<Self, Error> {
        let horizon = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(FRESH);
        let horizon = (horizon.as_secs().cast_signed(), horizon.subsec_nanos().into());
        let mut day = Self { horizon, ..Self::default() };
        for (name, metadata) in root.list(folder)? {
            let (stamp, changed) = (stamp(&metadata), (metadata.ctime(), metadata.ctime_nsec()));
            if file::id_of(&name).is_none() {
                continue;
            } else if let Some(folded) = self.fresh.remove(&name) {
                scan.is_stale |= folded != stamp;
            } else if changed < self.horizon {
                self.older = self.older.wrapping_sub(stamp);
            } else if !scan.read(root, &format!("{folder}/{name}"))? {
                continue;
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
