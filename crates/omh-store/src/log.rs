//! A folder to which entries are only added, and their fold, which reads only what is new.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use omh_core::Id;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::cache::Cache;
use crate::error::Error;
use crate::index::Index;
use crate::root::Root;

/// The cache is written no oftener than this. A reader folds in whatever it lacks.
const SAVE_EVERY: Duration = Duration::from_secs(5);

/// One kind of entry. Each is a file `FOLDER/DAY/ID.md`.
pub struct Entries<E> {
    /// The folder, from the top of the project.
    pub folder: &'static str,
    /// Reads one from its path and its text.
    pub parse: fn(&str, &str) -> Result<E, Error>,
    /// Its time and its id, by which entries are ordered.
    pub order: fn(&E) -> (Timestamp, Id),
}

/// A log of entries `E`, whose fold is an `S`.
pub struct Log<E, S> {
    entries: Entries<E>,
    cache: Cache,
    /// The fold, once it has been asked for, and when this process last cached it.
    held: Mutex<Option<(Fold<S>, Option<Instant>)>>,
}

#[derive(Default, Serialize, Deserialize)]
struct Fold<S> {
    sum: S,
    basis: String,
    latest: Option<(Timestamp, Id)>,
    index: Index,
}

impl<E, S: Default + Serialize + DeserializeOwned> Log<E, S> {
    /// The log of `entries`. Nothing is read yet.
    pub fn new(entries: Entries<E>, cache: Cache) -> Self {
        Self { entries, cache, held: Mutex::default() }
    }

    /// Shows `look` what `apply` makes of all entries in their order.
    ///
    /// The fold starts again if an entry has changed, gone or come in from the past, or if `basis`,
    /// which stands for whatever else `apply` depends on, is another.
    pub fn read<T>(
        &self,
        root: &Root,
        basis: &str,
        mut apply: impl FnMut(&mut S, E),
        look: impl FnOnce(&S) -> T,
    ) -> Result<T, Error> {
        let mut held = self.held.lock().unwrap_or_else(PoisonError::into_inner);
        let (kept, saved) = held.get_or_insert_with(|| (self.cache.load(), None));
        // Half a scan is of no use, so an error leaves an empty fold.
        let mut fold = std::mem::take(kept);
        let scan = fold.index.scan(root, self.entries.folder)?;
        let mut new = self.parse(root, &scan.new)?;
        let is_late = new.first().is_some_and(|it| Some((self.entries.order)(it)) <= fold.latest);
        let is_stale = scan.is_stale || is_late || fold.latest.is_some() && fold.basis != basis;
        if is_stale {
            fold = Fold::default();
            new = self.parse(root, &fold.index.scan(root, self.entries.folder)?.new)?;
        }
        let has_changed = is_stale || scan.has_settled || !new.is_empty();
        fold.latest = new.last().map(self.entries.order).or(fold.latest);
        fold.basis = basis.into();
        new.into_iter().for_each(|it| apply(&mut fold.sum, it));
        if has_changed && saved.is_none_or(|at| at.elapsed() > SAVE_EVERY) {
            self.cache.save(&fold);
            *saved = Some(Instant::now());
        }
        *kept = fold;
        Ok(look(&kept.sum))
    }

    /// Writes an entry's `text` to `file`.
    pub fn add(&self, root: &Root, file: &str, text: &str) -> Result<(), Error> {
        match &mut *self.held.lock().unwrap_or_else(PoisonError::into_inner) {
            Some((fold, _)) => fold.index.write(root, file, text),
            None => Index::default().write(root, file, text),
        }
    }

    fn parse(&self, root: &Root, files: &[String]) -> Result<Vec<E>, Error> {
        let mut entries = Vec::new();
        for file in files {
            entries.extend(root.text(file)?.map(|it| (self.entries.parse)(file, &it)).transpose()?);
        }
        entries.sort_by_cached_key(self.entries.order);
        Ok(entries)
    }
}
