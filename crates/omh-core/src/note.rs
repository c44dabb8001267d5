//! How memory is stored. These types change only with [`FORMAT`](crate::FORMAT).

#![allow(clippy::exhaustive_enums, clippy::exhaustive_structs, reason = "only omh reads notes")]

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::memory::{EntryKind, RuleDraft, RuleOperation, Status};
use crate::words::words;
use crate::{Category, Id, Sha, Tier};

/// One event of memory, written once.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Note {
    /// The version of this format.
    pub format: u32,
    /// The note's id, which is its file's name.
    pub id: Id,
    /// When it was written; always after the notes that its writer had seen.
    pub at: Timestamp,
    /// What happened.
    pub event: Happening,
}

/// What a note records.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Happening {
    /// A round was judged.
    Round(Box<Experience>),
    /// A person added an entry.
    Added(Box<Belief>),
    /// Lessons came in from other projects.
    Imported {
        /// The lessons.
        lessons: Vec<Belief>,
    },
    /// A person withdrew an entry.
    Forgotten {
        /// The entry.
        entry: Id,
    },
    /// Idle entries lost weight, and the lightest left.
    Consolidated {
        /// The round after which it was due, if it was.
        after: Option<Id>,
        /// The decay in force.
        decay: i32,
        /// The pruning weight in force.
        prune: i32,
        /// The entries whose files had changed or gone.
        stale: Vec<Id>,
    },
    /// A rule was added, confirmed, superseded or retracted.
    Rule(Box<RuleNote>),
    /// A checkpoint was reverted.
    Reverted {
        /// The checkpoint's round.
        round: Id,
        /// Its task's category.
        category: Category,
        /// The commit by which the revert is known.
        commit: Sha,
        /// The clean approvals that restore the category.
        cooldown: u32,
        /// What the revert teaches.
        lesson: Box<Belief>,
    },
    /// A person approved a round's work.
    Approved {
        /// The round.
        round: Id,
        /// Its task's category.
        category: Category,
    },
}

/// A judged round, and what was drawn from it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Experience {
    /// The round.
    pub round: Id,
    /// Its task and files.
    pub setting: Setting,
    /// The task's category.
    pub category: Category,
    /// Whether it passed.
    pub passed: bool,
    /// How many attempts it took.
    pub attempts: usize,
    /// What went wrong on the way.
    pub failures: Vec<String>,
    /// The learner's account of the cause.
    pub diagnosis: Option<String>,
    /// What the planner expected.
    pub prediction: Option<String>,
    /// How the outcome compares with that.
    pub forecast: Option<Forecast>,
    /// The ids of what the round's roles were shown.
    pub shown: Vec<String>,
    /// The proposals that entered memory.
    pub admitted: Vec<Belief>,
    /// The proposals that went to the project's documents.
    pub documented: Vec<String>,
    /// Why each of the others was refused.
    pub refused: Vec<String>,
    /// A change to the tier on which the category starts.
    pub adaptation: Option<Adaptation>,
}

/// The work during which something was learned.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Setting {
    /// The task.
    pub task: Id,
    /// Its title.
    pub title: String,
    /// The files that it changed, and the places that it owned.
    pub files: Vec<String>,
}

words! {
    /// An outcome beside its prediction.
    Forecast {
        /// As predicted.
        Held = "held",
        /// Trouble was predicted, and none came.
        Better = "better",
        /// It failed, or needed attempts that were not predicted.
        Worse = "worse",
    }
}

/// A change to the tier on which a category starts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Adaptation {
    /// The tier until now. None is the executor's own.
    pub from: Option<Tier>,
    /// The tier from now on.
    pub to: Option<Tier>,
    /// The rounds that call for it.
    pub evidence: Vec<Id>,
}

/// A fact or lesson as it was admitted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Belief {
    /// The entry's id, which comes from its words, so that duplicates merge.
    pub entry: Id,
    /// Fact or lesson.
    pub about: EntryKind,
    /// What is believed.
    pub text: String,
    /// From 1 to 5.
    pub surprise: u8,
    /// From 1 to 5.
    pub importance: u8,
    /// Its place in the world model.
    pub status: Status,
    /// What shows it.
    pub evidence: String,
    /// The files that it names.
    pub paths: Vec<String>,
    /// The files that it rests on, each with a digest of its content at the time.
    pub anchors: BTreeMap<String, u32>,
    /// The work during which it was learned.
    pub setting: Option<Setting>,
    /// The entries that it supersedes.
    pub contradicts: Vec<Id>,
    /// Whether it may leave the project.
    pub portable: bool,
}

/// One event in the life of a rule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RuleNote {
    /// `MSN-`, the time and the start of the fingerprint.
    pub id: String,
    /// What was done.
    pub operation: RuleOperation,
    /// The SHA-256 of what the note says, whenever and however it was typed.
    pub fingerprint: String,
    /// The earlier rule that it confirms, replaces, retracts or brings back.
    pub related: Option<String>,
    /// The new rule, if there is one.
    pub rule: Option<RuleDraft>,
}

/// The git-ignored pages under `.omh/` that show what memory holds.
pub const VIEWS: [&str; 4] = [
    "memory/short_term.md",
    "memory/long_term.md",
    "memory/meta_learning.md",
    "memory/trust_ledger.md",
];
