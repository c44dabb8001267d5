//! The notes under `.omh/memory/notes/`, and their fold, which reads only what is new.

pub(crate) mod file;

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::io::ErrorKind;
use std::path::Path;
use std::time::SystemTime;

use omh_core::note::Note;
use omh_disk::{settled_folder_stamp, stamp};
use serde::{Deserialize, Serialize};

use crate::gate::Limits;
use crate::state::State;
use crate::text::content_digest;
use crate::{Error, disk};

pub(crate) const NOTES: &str = ".omh/memory/notes";

/// The state, and the files that it was made from.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Fold {
    pub(crate) state: State,
    /// How many notes were folded since the cache was written.
    #[serde(skip)]
    pub(crate) unsaved: usize,
    days: BTreeMap<String, Day>,
}

#[derive(Default, Serialize, Deserialize)]
struct Day {
    /// The folder's stamp, once it has settled.
    settled: Option<u64>,
    /// Each note's stamp and a digest of its text.
    notes: BTreeMap<String, (u64, u32)>,
}

impl Fold {
    /// Takes in what was added. A note that was changed, removed or merged in from the past makes
    /// it start again, so the result depends on the set of notes alone.
    pub(crate) fn refresh(&mut self, top: &Path, limits: &Limits) -> Result<(), Error> {
        // An error leaves an empty fold, never half of one.
        let mut fold = std::mem::take(self);
        let latest = fold.state.latest.clone();
        let follows = |it: &Note| Some((it.at, it.id.clone())) > latest;
        let notes = match fold.look(top)? {
            Some(new) if new.iter().all(follows) => new,
            _ => {
                fold = Self::default();
                fold.look(top)?.unwrap_or_default()
            }
        };
        notes.iter().for_each(|it| drop(fold.state.apply(it, limits)));
        fold.unsaved += notes.len();
        *self = fold;
        Ok(())
    }

    /// The new notes in order, or nothing if a known one has changed or gone.
    pub(crate) fn look(&mut self, top: &Path) -> Result<Option<Vec<Note>>, Error> {
        let now = SystemTime::now();
        let (mut days, mut new) = (list(top, NOTES)?, Vec::new());
        days.retain(|_, it| it.is_dir() || it.is_symlink());
        if self.days.keys().any(|it| !days.contains_key(it)) {
            return Ok(None);
        }
        for (name, metadata) in days {
            let (folder, day) = (format!("{NOTES}/{name}"), self.days.entry(name).or_default());
            if day.settled == Some(stamp(&metadata)) {
                continue;
            }
            day.settled = settled_folder_stamp(&metadata, now);
            if !day.look(top, &folder, &mut new)? {
                return Ok(None);
            }
        }
        new.sort_by(|a, b| (a.at, &a.id).cmp(&(b.at, &b.id)));
        Ok(Some(new))
    }
}

impl Day {
    /// Says whether the notes that were known are as they were.
    fn look(&mut self, top: &Path, folder: &str, new: &mut Vec<Note>) -> Result<bool, Error> {
        let mut present = 0;
        for (name, metadata) in list(top, folder)? {
            let known = self.notes.get(&name).copied();
            if known.is_none_or(|(it, _)| it != stamp(&metadata)) {
                if file::id_of(&name).is_none() {
                    continue;
                }
                let path = format!("{folder}/{name}");
                let Some(text) = disk::read(&disk::inside(top, &path)?, &path)? else { continue };
                let content = content_digest(text.as_bytes());
                match known {
                    None => new.push(file::parse(&path, &text)?),
                    Some((_, folded)) if folded != content => return Ok(false),
                    // A checkout wrote the same text again.
                    Some(_) => {}
                }
                self.notes.insert(name, (stamp(&metadata), content));
            }
            present += 1;
        }
        Ok(present == self.notes.len())
    }
}

fn list(top: &Path, folder: &str) -> Result<BTreeMap<String, Metadata>, Error> {
    let path = disk::inside(top, folder)?;
    let entries = match path.read_dir() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(BTreeMap::new()),
        other => {
            other.and_then(Iterator::collect::<Result<Vec<_>, _>>).map_err(Error::io(&path))?
        }
    };
    // Another process's draft may vanish between the listing and the look at it.
    let described = entries.iter().map(|it| (it.file_name().into_string(), it.metadata()));
    Ok(described.filter_map(|(name, metadata)| name.ok().zip(metadata.ok())).collect())
}
