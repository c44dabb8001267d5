//! Lessons that cross projects, through a file that a person has named.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::Path;

use jiff::Timestamp;
use omh_core::FORMAT;
use omh_core::memory::{EntryKind, Status};
use omh_core::note::{Belief, Happening};
use serde::{Deserialize, Serialize};

use crate::admit::{plain, safe_text};
use crate::anonymity::anonymous;
use crate::gate::{Disposition, is_scored};
use crate::state::State;
use crate::words::entry_id;
use crate::{Error, Memory, Origin, disk};

const MOST_LESSONS: usize = 1000;

/// What an export or an import did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Exchanged {
    /// Lessons that crossed.
    pub added: usize,
    /// Lessons that the other side has, or once had.
    pub known: usize,
    /// Lessons that may not cross, or found no room.
    pub withheld: usize,
}

#[derive(Serialize, Deserialize)]
struct Shared {
    format: u32,
    lessons: Vec<Lesson>,
}

#[derive(Serialize, Deserialize)]
struct Lesson {
    text: String,
    surprise: u8,
    importance: u8,
}

impl Memory {
    /// Adds the portable long-term lessons to the file at `path`, without their evidence and with
    /// paths, addresses and ids masked. A file that holds anything else is left alone.
    pub fn export(&self, path: &Path) -> Result<Exchanged, Error> {
        let path = std::fs::canonicalize(path)
            .or_else(|_| std::path::absolute(path))
            .map_err(Error::io(path))?;
        let folder = path.parent().unwrap_or(&path);
        std::fs::create_dir_all(folder).map_err(Error::io(folder))?;
        let _lock = disk::lock(folder)?;
        let (mut lessons, mut done) = (read(&path)?.unwrap_or_default(), Exchanged::default());
        let mut present: BTreeSet<_> = lessons.iter().map(|it| entry_id(&it.text)).collect();
        self.read(|state| {
            for held in
                state.entries.active.values().filter(|it| it.entry.kind == EntryKind::Lesson)
            {
                let (it, text) = (&held.entry, anonymous(&held.entry.text));
                let is_proven = it.status == Status::Known && it.origin == Origin::Learner;
                let may_leave =
                    held.belief.portable && is_proven && it.tier == Disposition::LongTerm;
                if present.contains(&entry_id(&text)) {
                    done.known += 1;
                } else if may_leave {
                    present.insert(entry_id(&text));
                    lessons.push(Lesson { text, surprise: it.surprise, importance: it.importance });
                    done.added += 1;
                } else {
                    done.withheld += 1;
                }
            }
        })?;
        lessons.drain(..lessons.len().saturating_sub(MOST_LESSONS));
        let json = serde_json::to_string_pretty(&Shared { format: FORMAT, lessons });
        disk::write(&path, &(json.unwrap_or_default() + "\n"))?;
        Ok(done)
    }

    /// Takes in the file's lessons, as untrusted data, while there is room. Each comes in once.
    pub fn import(&self, path: &Path, now: Timestamp) -> Result<Exchanged, Error> {
        let offered = read(path)?.ok_or_else(|| Error::io(path)(ErrorKind::NotFound.into()))?;
        let mut done = Exchanged::default();
        let lessons = self.read(|state| self.choose(&offered, state, &mut done))?;
        if !lessons.is_empty() {
            self.write(Happening::Imported { lessons }, now)?;
        }
        Ok(done)
    }

    fn choose(&self, offered: &[Lesson], state: &State, done: &mut Exchanged) -> Vec<Belief> {
        let entries = &state.entries;
        let room = entries.room(Some(EntryKind::Lesson), &self.limits).unwrap_or(0);
        let own = entries.active.values().map(|it| entry_id(&anonymous(&it.entry.text)));
        let (mut seen, mut chosen) = (own.collect::<BTreeSet<_>>(), Vec::new());
        for it in offered.iter().rev().take(MOST_LESSONS) {
            let is_durable = is_scored(it.surprise, it.importance)
                && self.limits.sort(it.surprise, it.importance) == Disposition::LongTerm;
            let Some(text) = safe_text(&it.text).ok().filter(|_| is_durable) else { continue };
            let lesson = plain(
                EntryKind::Lesson,
                text,
                it.surprise,
                it.importance,
                "another project".into(),
            );
            let id = &lesson.entry;
            if state.imported.contains(id)
                || entries.forgotten.contains(id)
                || !seen.insert(id.clone())
            {
                done.known += 1;
            } else if chosen.len() < room {
                chosen.push(Belief { status: Status::Assumed, portable: true, ..lesson });
            }
        }
        done.added = chosen.len();
        done.withheld = offered.len() - done.added - done.known;
        chosen
    }
}

fn read(path: &Path) -> Result<Option<Vec<Lesson>>, Error> {
    let name = path.display().to_string();
    let Some(text) = omh_store::read_text(path, &name)? else { return Ok(None) };
    let text = omh_store::normalized(&text);
    if text.trim().is_empty() {
        return Ok(Some(Vec::new()));
    }
    let foreign = |line, why: &str| {
        let cure = "Name a new file, or one that `omh memory export` wrote.";
        Error::at(&name, line, format!("this is not a file of shared lessons: {why}"), cure)
    };
    disk::versioned(&name, &text, foreign).map(|it: Shared| Some(it.lessons))
}
