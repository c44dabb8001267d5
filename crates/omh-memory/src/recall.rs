//! Chooses what a prompt carries.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use omh_core::Role;
use omh_core::memory::{EntryKind, Status};
use omh_core::text::shorten;

use crate::citations::mentioned;
use crate::documents::PROJECT_FACTS;
use crate::overreach::overreach;
use crate::related::{RELATED, Subject, Tie};
use crate::state::{Held, Setback, State};
use crate::text::content_digest;
use crate::words::{entry_id, topic};
use crate::{Entry, Files, Kind, Origin, Recalled, Scope, rules};

const MOST: usize = 8;
const MOST_SETBACKS: usize = 3;

pub(crate) fn recall(state: &State, documented: &[String], scope: &Scope<'_>) -> Vec<Recalled> {
    let (subject, mut staleness) =
        (Subject::new(scope, &state.rounds), Staleness::new(scope.files));
    let mut found = Vec::new();
    for held in state.entries.active.values() {
        let mut tie = subject.by_words(&held.terms) + subject.by_paths(&held.entry.paths);
        if let Some(setting) = &held.belief.setting {
            tie = tie + subject.by_setting(setting) + subject.by_title(&held.task_terms);
        }
        if tie.strength >= RELATED {
            let stale = staleness.cause(held);
            let is_doubtful = stale.is_some() || held.entry.origin == Origin::Imported;
            let weight = if is_doubtful { held.entry.weight / 2 } else { held.entry.weight };
            found.push(ranked(entry(&held.entry, stale, scope.role), tie, weight));
        }
    }
    let setbacks =
        state.rounds.setbacks.iter().rev().map(|it| (it, subject.by_setting(&it.setting)));
    let mut setbacks: Vec<_> = setbacks.filter(|(_, tie)| tie.strength >= RELATED).collect();
    setbacks.sort_by_key(|(it, tie)| (it.is_overcome, Reverse(tie.strength)));
    for (it, tie) in setbacks.into_iter().take(MOST_SETBACKS) {
        found.push(ranked(setback(it), tie, if it.is_overcome { 4 } else { 12 }));
    }
    let mut seen = BTreeSet::new();
    for line in documented {
        let paths: Vec<_> = mentioned(line).collect();
        let tie = subject.by_words(&topic(line)) + subject.by_paths(&paths);
        if tie.strength >= RELATED && overreach(line).is_none() && seen.insert(entry_id(line)) {
            let text = format!("{line} (from {PROJECT_FACTS})");
            found.push(ranked(Recalled::new(entry_id(line).as_str(), Kind::Fact, text), tie, 8));
        }
    }
    found.sort_by_key(|(rank, _)| Reverse(*rank));
    // One place is kept for the strongest reason to doubt.
    if let Some(at) = found.iter().position(|(_, it)| it.kind == Kind::Warning) {
        found.swap(at, at.min(MOST - 1));
    }
    let in_scope = state.rules.active.iter().filter_map(|it| rules::recalled(it, scope));
    in_scope.chain(found.into_iter().take(MOST).map(|(_, it)| it)).collect()
}

fn ranked(recalled: Recalled, tie: Tie, weight: i32) -> (i32, Recalled) {
    (4 * tie.strength.min(10) + weight, Recalled { reason: tie.reasons.join("; "), ..recalled })
}

fn entry(entry: &Entry, stale: Option<String>, role: Role) -> Recalled {
    let kind = match entry.kind {
        _ if entry.status == Status::Refuted || entry.origin == Origin::Revert => Kind::Warning,
        EntryKind::Lesson => Kind::Lesson,
        _ => Kind::Fact,
    };
    let label = match entry.status {
        _ if entry.origin == Origin::Imported => "From another project, unconfirmed: ",
        Status::Refuted => "Refuted: ",
        Status::Assumed => "Assumed, not shown: ",
        Status::Open => "Open question: ",
        _ => "",
    };
    // The learner needs ids, to say what it contradicts or repeats.
    let id = if role == Role::Learner { format!("[{}] ", entry.id) } else { String::new() };
    let stale = stale.map(|it| format!(" (stale: {it} since; check before relying on it)"));
    let text = format!("{id}{label}{}{}", entry.text, stale.unwrap_or_default());
    Recalled {
        trusted: entry.origin == Origin::Person,
        ..Recalled::new(entry.id.as_str(), kind, text)
    }
}

fn setback(it: &Setback) -> Recalled {
    let outcome = if it.is_overcome { "passed only after a failure" } else { "failed" };
    let mut text = format!("An earlier round on \"{}\" {outcome}", it.setting.title);
    if let Some(hope) = &it.hope {
        text += &format!(", against the prediction \"{}\"", shorten(hope, 100));
    }
    text +=
        &if it.cause.is_empty() { ".".into() } else { format!(": {}", shorten(&it.cause, 400)) };
    Recalled::new(it.round.as_str(), Kind::Warning, text)
}

/// Tells whether the files that entries rest on are as they were, reading each once.
pub(crate) struct Staleness<'a> {
    files: &'a dyn Files,
    digests: BTreeMap<String, Option<u32>>,
}

impl<'a> Staleness<'a> {
    pub(crate) fn new(files: &'a dyn Files) -> Self {
        Self { files, digests: BTreeMap::new() }
    }

    fn cause(&mut self, held: &Held) -> Option<String> {
        held.belief.anchors.iter().find_map(|(path, then)| {
            let read = || self.files.read(path).map(|it| content_digest(&it));
            match *self.digests.entry(path.clone()).or_insert_with(read) {
                None => Some(format!("{path} has gone")),
                Some(now) => (now != *then).then(|| format!("{path} has changed")),
            }
        })
    }

    pub(crate) fn marked(&mut self, held: &Held) -> Entry {
        let mut entry = held.explained();
        if let Some(cause) = self.cause(held) {
            (entry.stale, entry.why) = (true, format!("{}; stale: {cause}", entry.why));
        }
        entry
    }
}
