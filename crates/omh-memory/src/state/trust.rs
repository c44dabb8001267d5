//! The trust ledger: a revert puts a category under supervision, and approvals restore it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use jiff::Timestamp;
use omh_core::note::{Happening, Note};
use omh_core::text::count;
use omh_core::{Category, Id, Sha};
use serde::{Deserialize, Serialize};

use super::recent::push_recent;
use crate::gate::Limits;

/// How far one category of work is trusted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Trust {
    /// The kind of work.
    pub category: Category,
    /// Whether its passing work lands or waits.
    pub level: Level,
    /// The clean approvals that would restore it.
    pub approvals_needed: u32,
    /// How it came to this.
    pub why: String,
    /// Its share of the latest events, oldest first.
    pub events: Vec<TrustEvent>,
}

/// Whether passing work lands or waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Level {
    /// It lands.
    Normal,
    /// It waits for a person.
    Supervised,
}

impl std::fmt::Display for Level {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(if *self == Self::Normal { "normal" } else { "supervised" })
    }
}

/// A revert or an approval.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TrustEvent {
    /// When it was noted.
    pub at: Timestamp,
    /// `revert` or `approval`.
    pub event: String,
    /// The round whose work it concerns.
    pub round: Id,
    /// The commit by which a revert is known.
    pub commit: Option<Sha>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Ledger {
    pub(crate) reverted: BTreeSet<Id>,
    pub(crate) approved: BTreeSet<Id>,
    /// A category's last reverted round, and the approvals that it still needs.
    debts: BTreeMap<Category, (Id, u32)>,
    events: VecDeque<(Category, TrustEvent)>,
}

impl Ledger {
    /// Says whether the note counted: a round is reverted once, and approved once before that.
    pub(super) fn apply(&mut self, note: &Note, limits: &Limits) -> bool {
        let (event, round, category, commit) = match &note.event {
            Happening::Reverted { round, category, commit, cooldown, .. }
                if self.reverted.insert(round.clone()) =>
            {
                self.debts.insert(*category, (round.clone(), *cooldown));
                ("revert", round, category, Some(commit.clone()))
            }
            Happening::Approved { round, category }
                if !self.reverted.contains(round) && self.approved.insert(round.clone()) =>
            {
                self.debts.entry(*category).and_modify(|(_, it)| *it = it.saturating_sub(1));
                ("approval", round, category, None)
            }
            _ => return false,
        };
        let event = TrustEvent { at: note.at, event: event.into(), round: round.clone(), commit };
        push_recent(&mut self.events, (*category, event), limits.trust_events);
        true
    }

    pub(crate) fn trust(&self, category: Category) -> Trust {
        let (approvals_needed, why) = match self.debts.get(&category) {
            None => (0, "none of its checkpoints has been reverted".to_owned()),
            Some((round, 0)) => (0, format!("approvals restored it after the revert of {round}")),
            Some((round, needed)) => {
                let approvals = count(*needed as usize, "more clean approval");
                (*needed, format!("round {round} was reverted; {approvals} will restore it"))
            }
        };
        let level = if approvals_needed == 0 { Level::Normal } else { Level::Supervised };
        let events = self.events.iter().filter(|(it, _)| *it == category);
        let events = events.map(|(_, event)| event.clone()).collect();
        Trust { category, level, approvals_needed, why, events }
    }
}
