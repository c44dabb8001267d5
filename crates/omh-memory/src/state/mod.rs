//! What the notes add up to. Nothing here does I/O or reads a clock.

mod entries;
mod recent;
mod rounds;
mod rules;
mod trust;

use std::collections::BTreeSet;

pub(crate) use entries::{Entries, Held};
pub use entries::{Entry, Origin};
use jiff::Timestamp;
use omh_core::Id;
use omh_core::note::{Happening, Note};
pub(crate) use rounds::{Rounds, Setback};
pub use rules::Rule;
pub(crate) use rules::Rules;
use serde::{Deserialize, Serialize};
pub(crate) use trust::Ledger;
pub use trust::{Level, Trust, TrustEvent};

use crate::gate::Limits;

/// The fold of all notes, in the order of their times and then their ids.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct State {
    pub(crate) latest: Option<(Timestamp, Id)>,
    pub(crate) entries: Entries,
    pub(crate) rounds: Rounds,
    pub(crate) rules: Rules,
    pub(crate) ledger: Ledger,
    /// The entries that have ever come in from other projects.
    pub(crate) imported: BTreeSet<Id>,
}

impl State {
    /// Adds a note, and gives the entries that left because of it.
    pub(crate) fn apply(&mut self, note: &Note, limits: &Limits) -> Vec<Entry> {
        self.latest = Some((note.at, note.id.clone()));
        let (at, mut gone) = (note.at, Vec::new());
        let entries = &mut self.entries;
        match &note.event {
            Happening::Round(round) if self.rounds.apply(round) => {
                entries.credit(round, limits);
                for belief in &round.admitted {
                    gone.extend(entries.admit(belief, Origin::Learner, at, limits));
                }
            }
            Happening::Added(belief) => gone = entries.admit(belief, Origin::Person, at, limits),
            Happening::Imported { lessons } => {
                for belief in lessons.iter().filter(|it| self.imported.insert(it.entry.clone())) {
                    gone.extend(entries.admit(belief, Origin::Imported, at, limits));
                }
            }
            Happening::Forgotten { entry } => gone.extend(entries.forget(entry)),
            Happening::Consolidated { after, decay, prune, .. } => {
                self.rounds.consolidated(after.as_ref());
                self.rounds.consolidated_at = Some(note.at);
                gone = entries.decay(*decay, *prune);
            }
            Happening::Rule(rule) => self.rules.apply(rule, at),
            Happening::Reverted { lesson, .. } if self.ledger.apply(note, limits) => {
                gone = entries.admit(lesson, Origin::Revert, at, limits);
            }
            Happening::Approved { .. } => _ = self.ledger.apply(note, limits),
            _ => {}
        }
        gone
    }
}
