//! Memory in a project's `.omh` folder.

use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use omh_core::memory::{EntryKind, LearnerReply, Proposal, Tuning};
use omh_core::note::{Happening, Note};
use omh_core::{Category, FORMAT, Id, Sha, Task, Tier};
use omh_store::{Cache, Log, Root};
use serde::Serialize;

use crate::admit::{Admission, Source, revert_lesson};
use crate::documents::PROJECT_FACTS;
use crate::gate::{Disposition, IMPORTANT, Limits, is_scored};
use crate::notes::{self, NOTES};
use crate::recall::{Staleness, recall};
use crate::state::State;
use crate::text::digest;
use crate::words::{content, stems};
use crate::{
    Consolidation, Entry, Episode, Error, Files, Learned, Level, MemoryStore, Recalled, Scope,
    Trust, documents,
};

/// A project's facts, lessons, rules and trust. Every call first reads what others have added.
pub struct Memory {
    pub(crate) root: Root,
    pub(crate) limits: Limits,
    log: Log<Note, State>,
}

/// What came of a person's entry.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Added {
    /// The entry, if memory holds it.
    pub entry: Option<Entry>,
    /// Where it went.
    pub disposition: Disposition,
    /// Why.
    pub why: String,
}

impl Memory {
    /// The memory of the project whose `.omh` is in `dir`. Nothing is read or written yet.
    pub fn at(dir: impl Into<PathBuf>, tuning: Tuning) -> Result<Self, Error> {
        let limits = Limits::new(tuning)?;
        Ok(Self { root: Root::at(dir.into()), limits, log: Log::new(NOTES, Cache::default()) })
    }

    /// Keeps the sum of the notes in `dir`, outside the repository. Losing it loses nothing.
    #[must_use]
    pub fn with_cache(mut self, dir: impl Into<PathBuf>) -> Self {
        self.log = Log::new(NOTES, Cache(Some(dir.into().join("memory.json"))));
        self
    }

    /// Offers a person's fact to the surprise gate.
    pub fn add(
        &self,
        text: &str,
        surprise: u8,
        importance: u8,
        now: Timestamp,
        files: &dyn Files,
    ) -> Result<Added, Error> {
        if !is_scored(surprise, importance) {
            let problem = format!("surprise {surprise} or importance {importance} is out of range");
            return Err(Error::refused(problem, "Give each as a number from 1 to 5."));
        }
        let proposal = Proposal::new(text, surprise, importance);
        let source = Source { episode: None, files, limits: &self.limits };
        let (disposition, why) = match self
            .read(|it| source.admit(&proposal, EntryKind::Fact, it))?
        {
            Admission::Kept(belief) => {
                let id = belief.entry.clone();
                self.write(Happening::Added(belief), now)?;
                if let Some(entry) = self.list()?.into_iter().find(|it| it.id == id) {
                    let (disposition, why) = (entry.tier, entry.why.clone());
                    return Ok(Added { entry: Some(entry), disposition, why });
                }
                (Disposition::Dropped, "memory is full of entries that weigh more".to_owned())
            }
            Admission::Documented(text) => {
                documents::append(&self.root, &[text])?;
                (Disposition::Documented, format!("important but expected, so in {PROJECT_FACTS}"))
            }
            Admission::Not(disposition, why) => (disposition, why),
        };
        Ok(Added { entry: None, disposition, why })
    }

    /// The active entries, heaviest first.
    pub fn list(&self) -> Result<Vec<Entry>, Error> {
        let mut staleness = Staleness::new(&self.root.dir);
        let mut entries: Vec<_> = self.read(|state| {
            state.entries.active.values().map(|held| staleness.marked(held)).collect()
        })?;
        entries.sort_by_key(|it| std::cmp::Reverse((it.weight, it.at)));
        Ok(entries)
    }

    /// The active entries whose id, text or paths have words of `query`, best first.
    pub fn search(&self, query: &str) -> Result<Vec<Entry>, Error> {
        let (wanted, literal) = (content(query), query.trim().to_lowercase());
        let score = |it: &Entry| {
            let text = format!("{} {}", it.text, it.paths.join(" "));
            let is_quoted = text.to_lowercase().contains(&literal) || it.id.answers_to(query);
            stems(&text).intersection(&wanted).count() + usize::from(is_quoted)
        };
        let mut found: Vec<_> = self.list()?.into_iter().map(|it| (score(&it), it)).collect();
        found.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
        Ok(found.into_iter().filter(|(score, _)| *score > 0).map(|(_, it)| it).collect())
    }

    /// Withdraws the entry with this id, or this start or end of one. No learner brings it back.
    pub fn forget(&self, id: &str, now: Timestamp) -> Result<Entry, Error> {
        let found = self.list()?.into_iter().filter(|it| it.id.answers_to(id));
        let entry = only(found, "entry", id, "`omh memory list` shows the ids.")?;
        self.write(Happening::Forgotten { entry: entry.id.clone() }, now)?;
        Ok(entry)
    }

    /// The entries of importance 4 or 5 that have left, oldest first. This reads every note.
    pub fn archive(&self) -> Result<Vec<Entry>, Error> {
        let (mut state, log) = (State::default(), Log::new(NOTES, Cache::default()));
        let apply = |archive: &mut Vec<_>, note| {
            let gone = state.apply(&note, &self.limits).into_iter();
            archive.extend(gone.filter(|it| it.importance >= IMPORTANT));
        };
        log.read(&self.root, "", apply, Vec::clone)
    }

    /// Makes the task's category supervised, and adds the lesson. False if that was done before.
    pub fn note_revert(
        &self,
        round: &Id,
        task: &Task,
        commit: &Sha,
        now: Timestamp,
    ) -> Result<bool, Error> {
        if self.is_reverted(round)? {
            return Ok(false);
        }
        let lesson = self.read(|state| revert_lesson(round, task, commit, state))?;
        let (round, commit, category) = (round.clone(), commit.clone(), task.category);
        let cooldown = self.limits.cooldown;
        self.write(Happening::Reverted { round, category, commit, cooldown, lesson }, now)?;
        Ok(true)
    }

    /// Counts a person's approval of a round's work, once, towards restoring its category.
    pub fn note_approval(
        &self,
        round: &Id,
        category: Category,
        now: Timestamp,
    ) -> Result<(), Error> {
        if self
            .read(|it| it.ledger.approved.contains(round) || it.ledger.reverted.contains(round))?
        {
            return Ok(());
        }
        self.write(Happening::Approved { round: round.clone(), category }, now)
    }

    /// Whether the revert of this round's checkpoint has been noted.
    pub fn is_reverted(&self, round: &Id) -> Result<bool, Error> {
        self.read(|it| it.ledger.reverted.contains(round))
    }

    /// The rounds of which a revert has been noted.
    pub fn reverted(&self) -> Result<Vec<Id>, Error> {
        self.read(|it| it.ledger.reverted.iter().cloned().collect())
    }

    /// How far each category is trusted.
    pub fn trust(&self) -> Result<Vec<Trust>, Error> {
        self.read(|state| Category::ALL.iter().map(|it| state.ledger.trust(*it)).collect())
    }

    pub(crate) fn read<T>(&self, look: impl FnOnce(&State) -> T) -> Result<T, Error> {
        let apply = |state: &mut State, note| drop(state.apply(&note, &self.limits));
        self.log.read(&self.root, &format!("{:?}", (&self.root.dir, &self.limits)), apply, look)
    }

    /// Adds a note. It sorts after all that are there, even if a clock was set back.
    pub(crate) fn write(&self, event: Happening, now: Timestamp) -> Result<(), Error> {
        let latest = self.read(|it| it.latest.as_ref().map(|(at, _)| *at))?;
        let next = latest.and_then(|it| it.checked_add(SignedDuration::from_millis(1)).ok());
        let at = next.map_or(now, |it| it.max(now));
        let id = Id::new('N', at, digest(format!("{at} {event:?}")) as u64);
        let note = Note { format: FORMAT, id, at, event };
        self.log.add(&self.root, &notes::path_of(&note), &notes::render(&note))
    }

    fn consolidate_after(
        &self,
        after: Option<Id>,
        now: Timestamp,
        files: &dyn Files,
    ) -> Result<Consolidation, Error> {
        let (mut done, mut staleness) = (Consolidation::default(), Staleness::new(files));
        let mut snapshot = |state: &State| -> Vec<_> {
            state.entries.active.values().map(|it| staleness.marked(it)).collect()
        };
        let before = self.read(&mut snapshot)?;
        done.stale = before.iter().filter(|it| it.stale).map(|it| it.id.clone()).collect();
        let (decay, prune, stale) = (self.limits.decay, self.limits.prune, done.stale.clone());
        self.write(Happening::Consolidated { after, decay, prune, stale }, now)?;
        let left = self.read(&mut snapshot)?;
        for old in before {
            match left.iter().find(|it| it.id == old.id) {
                Some(new) => done.decayed += usize::from(new.weight < old.weight),
                None => done.removed.push(old),
            }
        }
        done.archived = done.removed.iter().filter(|it| it.importance >= IMPORTANT).count();
        if let Some(path) = &self.limits.share {
            let shared = self.export(path).and_then(|out| Ok((out, self.import(path, now)?)));
            match shared {
                Ok((out, taken)) => (done.exported, done.imported) = (out.added, taken.added),
                Err(error) => done.warnings.push(format!("No lessons were shared: {error}")),
            }
        }
        done.kept = left.len() + done.imported;
        Ok(done)
    }
}

impl MemoryStore for Memory {
    fn recall(&self, scope: &Scope<'_>) -> Result<Vec<Recalled>, Error> {
        let documented = documents::read(&self.root)?;
        self.read(|state| recall(state, &documented, scope))
    }

    fn learn(
        &self,
        episode: &Episode,
        reply: Option<&LearnerReply>,
        files: &dyn Files,
    ) -> Result<Learned, Error> {
        let (round, source) = (&episode.round, Source::of(episode, files, &self.limits));
        let is_new = |state: &State| !state.rounds.all.contains(round);
        if let Some(new) =
            self.read(|it| is_new(it).then(|| source.experience(episode, reply, it)))?
        {
            // The page comes first: adding to it twice is harmless, and the note ends all repeats.
            documents::append(&self.root, &new.documented)?;
            self.write(Happening::Round(Box::new(new)), episode.at)?;
        }
        let (mut learned, is_due) = self.read(|state| {
            let mut learned = Learned::default();
            if let Some(it) = state.rounds.recent.iter().find(|it| it.round == *round) {
                (learned.admitted, learned.refused) = (it.admitted.clone(), it.refused.clone());
                learned.consolidated = it.consolidated;
            }
            (learned, state.rounds.since_consolidation >= self.limits.interval)
        })?;
        if is_due {
            learned.warnings =
                self.consolidate_after(Some(round.clone()), episode.at, files)?.warnings;
            learned.consolidated = true;
        }
        Ok(learned)
    }

    fn consolidate(&self, now: Timestamp, files: &dyn Files) -> Result<Consolidation, Error> {
        self.consolidate_after(None, now, files)
    }

    fn consolidated(&self) -> Result<Option<Timestamp>, Error> {
        self.read(|it| it.rounds.consolidated_at)
    }

    fn is_supervised(&self, category: Category) -> Result<bool, Error> {
        self.read(|it| it.ledger.trust(category).level == Level::Supervised)
    }

    fn starting_tier(&self, category: Category) -> Result<Option<Tier>, Error> {
        self.read(|it| it.rounds.tier(category))
    }
}

/// The one thing that answers to an id which a person typed.
pub(crate) fn only<T>(
    mut found: impl Iterator<Item = T>,
    noun: &str,
    id: &str,
    cure: &str,
) -> Result<T, Error> {
    match (found.next(), found.next()) {
        (Some(one), None) => Ok(one),
        (None, _) => Err(Error::refused(format!("there is no {noun} `{id}`"), cure)),
        _ => Err(Error::refused(format!("`{id}` fits more than one {noun}"), cure)),
    }
}
