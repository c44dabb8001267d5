//! The operating rules in force. They never decay, and no cap removes one.

use std::collections::BTreeMap;

use jiff::Timestamp;
use omh_core::memory::{RuleDraft, RuleOperation};
use omh_core::note::RuleNote;
use serde::{Deserialize, Serialize};

/// An operating rule in force.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rule {
    /// The id of the note that added it.
    pub id: String,
    /// Its fields, which also serialise beside `id` and can be read as `rule.harness_rule`.
    #[serde(flatten)]
    pub fields: RuleDraft,
    /// When it was added.
    pub at: Timestamp,
    /// Whether a person has since confirmed it.
    pub confirmed: bool,
    /// The rule that it replaced.
    pub supersedes: Option<String>,
}

impl std::ops::Deref for Rule {
    type Target = RuleDraft;

    fn deref(&self) -> &RuleDraft {
        &self.fields
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Rules {
    pub(crate) active: Vec<Rule>,
    /// Every note, by its fingerprint.
    pub(crate) notes: BTreeMap<String, (Timestamp, RuleNote)>,
}

impl Rules {
    pub(super) fn apply(&mut self, note: &RuleNote, at: Timestamp) {
        if self.notes.contains_key(&note.fingerprint) {
            return;
        }
        self.notes.insert(note.fingerprint.clone(), (at, note.clone()));
        let related = note.related.as_deref().unwrap_or_default();
        let target = self.active.iter().position(|it| Self::key(&it.id) == Self::key(related));
        match (note.operation, target) {
            (RuleOperation::Confirm, Some(target)) => self.active[target].confirmed = true,
            (RuleOperation::Supersede | RuleOperation::Retract, Some(target)) => {
                self.active.remove(target);
            }
            _ => {}
        }
        if let Some(fields) = note.rule.clone().filter(|it| self.saying(it).is_none()) {
            let is_successor = note.operation == RuleOperation::Supersede;
            let supersedes = note.related.clone().filter(|_| is_successor);
            self.active.push(Rule {
                id: note.id.clone(),
                fields,
                at,
                confirmed: false,
                supersedes,
            });
        }
    }

    /// An id without its time, which differs when two clones add the same rule.
    pub(crate) fn key(id: &str) -> &str {
        id.rsplit('-').next().unwrap_or(id)
    }

    pub(crate) fn saying(&self, fields: &RuleDraft) -> Option<&Rule> {
        self.active.iter().find(|it| it.fields == *fields)
    }
}
