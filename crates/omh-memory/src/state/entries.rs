//! Facts and lessons: how they merge, gain and lose weight, and leave.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use jiff::Timestamp;
use omh_core::Id;
use omh_core::memory::{EntryKind, Status};
use omh_core::note::{Belief, Experience};
use omh_core::text::count;
use serde::{Deserialize, Serialize};

use super::recent::push_recent;
use crate::gate::{Disposition, HIGH, Limits, weight};
use crate::words::{Terms, topic};

/// From this many rounds in a row without helping, each costs weight.
const PATIENCE: u32 = 2;
/// An imported lesson is confirmed by helping this many rounds.
const CONFIRMING: u32 = 2;
const KEPT_EVIDENCE: usize = 5;
const KEPT_SUPERSEDED: usize = 20;

/// A fact or a lesson.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry {
    /// The same in every clone.
    pub id: Id,
    /// What is believed.
    pub text: String,
    /// Fact or lesson.
    pub kind: EntryKind,
    /// Short-term or long-term.
    pub tier: Disposition,
    /// Surprise times importance, less what idleness and failing to help have cost.
    pub weight: i32,
    /// From 1 to 5.
    pub surprise: u8,
    /// From 1 to 5.
    pub importance: u8,
    /// Its place in the world model.
    pub status: Status,
    /// Who it comes from.
    pub origin: Origin,
    /// What shows it, oldest first.
    pub evidence: Vec<String>,
    /// The files that it names.
    pub paths: Vec<String>,
    /// Whether a file that it rests on has changed or gone.
    pub stale: bool,
    /// How many rounds were shown it.
    pub shown: u32,
    /// How many of those passed at the first attempt.
    pub helped: u32,
    /// When it was last observed.
    pub at: Timestamp,
    /// Why it is kept, or why it left.
    pub why: String,
}

/// Who an entry comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Origin {
    /// Another project; this one has not confirmed it.
    Imported,
    /// This project's rounds.
    Learner,
    /// The revert of a checkpoint.
    Revert,
    /// A person.
    Person,
}

/// An active entry, with what recall and decay need to know.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Held {
    pub(crate) entry: Entry,
    /// The latest observation.
    pub(crate) belief: Belief,
    pub(crate) terms: Terms,
    pub(crate) task_terms: Terms,
    is_idle: bool,
    misses: u32,
}

impl Held {
    fn new(belief: &Belief, origin: Origin, at: Timestamp) -> Self {
        let entry = Entry {
            id: belief.entry.clone(),
            text: belief.text.clone(),
            kind: belief.about,
            tier: Disposition::ShortTerm,
            weight: 0,
            surprise: 0,
            importance: 0,
            status: belief.status,
            origin,
            evidence: Vec::new(),
            paths: Vec::new(),
            stale: false,
            shown: 0,
            helped: 0,
            at,
            why: String::new(),
        };
        let (terms, task_terms) = (topic(&belief.text), Terms::new());
        Self { entry, belief: belief.clone(), terms, task_terms, is_idle: false, misses: 0 }
    }

    fn observe(&mut self, belief: &Belief, origin: Origin, at: Timestamp, limits: &Limits) {
        let entry = &mut self.entry;
        let is_second = origin == Origin::Learner && entry.weight > 0 && entry.at != at;
        // What two rounds ran into is a repeated mistake, which is what importance 3 means.
        entry.importance = entry.importance.max(belief.importance).max(u8::from(is_second) * HIGH);
        entry.surprise = entry.surprise.max(belief.surprise);
        if limits.sort(entry.surprise, entry.importance) == Disposition::LongTerm {
            entry.tier = Disposition::LongTerm;
        }
        if origin == Origin::Person {
            (entry.text, self.misses) = (belief.text.clone(), 0);
        }
        if origin >= entry.origin {
            (entry.origin, entry.status) = (origin, belief.status);
        }
        if self.misses < PATIENCE {
            (entry.weight, self.is_idle) = (weight(entry.surprise, entry.importance), false);
        }
        if !entry.evidence.contains(&belief.evidence) {
            if entry.evidence.len() == KEPT_EVIDENCE {
                entry.evidence.remove(1);
            }
            entry.evidence.push(belief.evidence.clone());
        }
        if !belief.paths.is_empty() {
            entry.paths.clone_from(&belief.paths);
        }
        entry.at = at;
        // A repeat from other work adds nothing to where the entry was first needed.
        let setting = self.belief.setting.take().or_else(|| belief.setting.clone());
        self.task_terms = setting.as_ref().map(|it| topic(&it.title)).unwrap_or_default();
        let mut anchors = std::mem::take(&mut self.belief.anchors);
        if !belief.anchors.is_empty() {
            anchors.clone_from(&belief.anchors);
        }
        let portable = self.belief.portable && belief.portable;
        self.belief = Belief { setting, anchors, portable, ..belief.clone() };
    }

    /// The entry as people see it.
    pub(crate) fn explained(&self) -> Entry {
        let it = &self.entry;
        let source = match it.origin {
            Origin::Imported => "from another project, and not confirmed here",
            Origin::Learner => "learned from this project's rounds",
            Origin::Revert => "learned from a revert",
            Origin::Person => "added by a person",
        };
        let (scores, rounds) = ((it.surprise, it.importance), count(it.shown as usize, "round"));
        let why = format!(
            "{source}; surprise {}, importance {}; shown to {rounds}, of which {} passed at the first attempt",
            scores.0, scores.1, it.helped
        );
        Entry { why, ..it.clone() }
    }

    fn left(self, why: impl Into<String>) -> Entry {
        Entry { why: why.into(), ..self.entry }
    }

    /// The cap that it counts against.
    fn shelf(&self) -> Option<EntryKind> {
        (self.entry.tier == Disposition::LongTerm).then_some(self.entry.kind)
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Entries {
    pub(crate) active: BTreeMap<Id, Held>,
    /// What a person withdrew, and only a person can bring back.
    pub(crate) forgotten: BTreeSet<Id>,
    pub(crate) superseded: VecDeque<Entry>,
}

impl Entries {
    pub(super) fn admit(
        &mut self,
        belief: &Belief,
        origin: Origin,
        at: Timestamp,
        limits: &Limits,
    ) -> Vec<Entry> {
        let id = &belief.entry;
        if origin == Origin::Person {
            self.forgotten.remove(id);
        }
        if origin == Origin::Imported && self.active.contains_key(id) {
            return Vec::new();
        }
        let beaten = belief.contradicts.iter().filter(|it| *it != id);
        let mut gone: Vec<_> = beaten.filter_map(|it| self.supersede(it, id, origin)).collect();
        self.superseded.retain(|it| it.id != *id);
        let held = self.active.entry(id.clone()).or_insert_with(|| Held::new(belief, origin, at));
        held.observe(belief, origin, at, limits);
        let shelf = held.shelf();
        // Another clone may have learned what a person had forgotten here; it leaves at once.
        let is_barred = self.forgotten.contains(id);
        gone.extend(if is_barred { self.forget(id) } else { self.evict(shelf, limits) });
        gone
    }

    fn supersede(&mut self, id: &Id, by: &Id, origin: Origin) -> Option<Entry> {
        if self.active.get(id)?.entry.origin == Origin::Person && origin != Origin::Person {
            return None;
        }
        let entry = self.active.remove(id)?.left(format!("superseded by {by}"));
        let entry = Entry { weight: 0, status: Status::Refuted, ..entry };
        push_recent(&mut self.superseded, entry.clone(), KEPT_SUPERSEDED);
        Some(entry)
    }

    /// How many more entries fit beside the short-term ones, or the long-term ones of a kind.
    pub(crate) fn room(&self, shelf: Option<EntryKind>, limits: &Limits) -> Option<usize> {
        let cap = match shelf {
            None => limits.short_term,
            Some(EntryKind::Fact) => limits.facts,
            Some(_) => limits.lessons,
        };
        cap.checked_sub(self.active.values().filter(|it| it.shelf() == shelf).count())
    }

    fn evict(&mut self, shelf: Option<EntryKind>, limits: &Limits) -> Option<Entry> {
        if self.room(shelf, limits).is_some() {
            return None;
        }
        let rivals = self.active.values().filter(|it| it.shelf() == shelf).map(|it| &it.entry);
        let lightest = rivals.min_by_key(|it| (it.origin != Origin::Imported, it.weight, it.at));
        let id = lightest?.id.clone();
        Some(self.active.remove(&id)?.left("memory was full, and it was the lightest"))
    }

    pub(super) fn forget(&mut self, id: &Id) -> Option<Entry> {
        self.forgotten.insert(id.clone());
        Some(self.active.remove(id)?.left("a person had it forgotten"))
    }

    /// Holds what a round was shown to account for how it ended.
    pub(super) fn credit(&mut self, round: &Experience, limits: &Limits) {
        let was_shown = |it: &&mut Held| round.shown.iter().any(|id| id == it.entry.id.as_str());
        for held in self.active.values_mut().filter(was_shown) {
            let entry = &mut held.entry;
            entry.shown += 1;
            if round.passed && round.attempts <= 1 {
                (entry.helped, held.misses, held.is_idle) = (entry.helped + 1, 0, false);
                entry.weight = weight(entry.surprise, entry.importance);
                if entry.origin == Origin::Imported && entry.helped >= CONFIRMING {
                    (entry.origin, entry.status) = (Origin::Learner, Status::Known);
                    entry.evidence.push(format!("confirmed here by round {}", round.round));
                }
            } else {
                held.misses += 1;
                held.is_idle = held.misses >= PATIENCE;
                if held.is_idle {
                    entry.weight = (entry.weight + limits.decay).max(0);
                }
            }
        }
    }

    pub(super) fn decay(&mut self, decay: i32, prune: i32) -> Vec<Entry> {
        let is_spent = |_: &Id, held: &mut Held| {
            let was_idle = std::mem::replace(&mut held.is_idle, true);
            if was_idle {
                held.entry.weight = held.entry.weight.saturating_add(decay.min(0)).max(0);
            }
            was_idle && held.entry.weight <= prune
        };
        let left = |(_, held): (Id, Held)| match held.misses {
            ..PATIENCE => held.left("it decayed for want of use"),
            _ => held.left("it kept failing to help"),
        };
        self.active.extract_if(.., is_spent).map(left).collect()
    }
}
