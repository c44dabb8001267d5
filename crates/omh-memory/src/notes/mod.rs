//! The notes under `.omh/memory/notes/`, and their fold, which reads only what is new.

pub(crate) mod file;

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::io::ErrorKind;
use std::path::Path;
use std::time::SystemTime;

use omh_core::note::Note;
use omh_store::{Additions, settled_folder_stamp, stamp};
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
    #[serde(skip)]
    additions: Additions,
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

    /// Writes `note`, where the next refresh finds it with little search.
    pub(crate) fn write(&mut self, top: &Path, note: &Note) -> Result<(), Error> {
        let (name, mut unlisted) = (file::path_of(note), Day::default());
        let day = name.rsplit('/').nth(1).and_then(|it| self.days.get_mut(it));
        let path = disk::inside(top, &name)?;
        day.unwrap_or(&mut unlisted)
            .additions
            .add(&path, || disk::write(&path, &file::render(note)))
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
            let is_intact = if let Some(added) = day.additions.take(&metadata) {
                day.take_in(top, &folder, added, &mut new)?.is_some()
            } else if day.settled != Some(stamp(&metadata)) {
                day.settled = settled_folder_stamp(&metadata, now);
                day.additions = Additions::after_listing(day.settled);
                day.take_in(top, &folder, list(top, &folder)?, &mut new)? == Some(day.notes.len())
            } else {
                true
            };
            if !is_intact {
                return Ok(None);
            }
        }
        new.sort_by(|a, b| (a.at, &a.id).cmp(&(b.at, &b.id)));
        Ok(Some(new))
    }
}

impl Day {
    /// Counts the notes among `files`, or gives nothing if a known one has changed.
    fn take_in(
        &mut self,
        top: &Path,
        folder: &str,
        files: impl IntoIterator<Item = (String, Metadata)>,
        new: &mut Vec<Note>,
    ) -> Result<Option<usize>, Error> {
        let mut present = 0;
        for (name, metadata) in files {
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
                    Some((_, folded)) if folded != content => return Ok(None),
                    // A checkout wrote the same text again.
                    Some(_) => {}
                }
                self.notes.insert(name, (stamp(&metadata), content));
            }
            present += 1;
        }
        Ok(Some(present))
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
