//! What a project learns, as models and people exchange it.
//!
//! The doc comments of [`LearnerReply`] and [`RuleDraft`] become descriptions that models read.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::words::words;

/// The learner's reply.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct LearnerReply {
    /// Why the round went as it did, in one or two sentences.
    pub diagnosis: Option<String>,
    /// What is true of this project, and a later task would need to know. Often none.
    pub facts: Vec<Proposal>,
    /// How to work: what was tried, what came of it, and what to do next time. Often none.
    pub lessons: Vec<Proposal>,
    /// Edits of the listed documents that this change has made wrong. Often none.
    #[schemars(length(max = 10))]
    pub documents: Vec<DocumentEdit>,
}

/// One change to one of the project's documents.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DocumentEdit {
    /// The document.
    pub path: String,
    /// The text to replace, which stands in it exactly once. Leave it out to add at the end.
    #[serde(default)]
    pub old: String,
    /// The new text.
    #[schemars(length(max = 4000))]
    pub new: String,
}

/// Something worth remembering.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Proposal {
    /// One to four sentences that stand alone, within 1,000 characters.
    pub text: String,
    /// 1 already implied; 2 a refinement; 3 news; 4 contradicts a belief; 5 overturns an approach.
    #[schemars(range(min = 1, max = 5))]
    pub surprise: u8,
    /// The cost of forgetting it: 1 none; 2 a little rework; 3 a repeated mistake; 4 a wrong design; 5 a broken constraint.
    #[schemars(range(min = 1, max = 5))]
    pub importance: u8,
    /// What shows it: `path:line`, or a command and its result. A cited file and line must exist.
    pub evidence: Option<String>,
    /// The existing files that it is about.
    #[serde(default)]
    pub paths: Vec<String>,
    /// The ids of remembered entries that it proves wrong.
    #[serde(default)]
    pub contradicts: Vec<String>,
    /// The id of a remembered entry that says the same in other words.
    pub repeats: Option<String>,
    /// `known` if shown, `assumed` if likely, `refuted` for a belief or approach that proved wrong, `open` for a question.
    pub status: Option<Status>,
    /// Whether a lesson holds in any project, and tells nothing about this one.
    pub portable: Option<bool>,
}

impl Proposal {
    /// A proposal whose evidence is the round that it comes from.
    pub fn new(text: impl Into<String>, surprise: u8, importance: u8) -> Self {
        Self { text: text.into(), surprise, importance, ..Self::default() }
    }
}

words! {
    /// Where a belief stands in the world model.
    #[derive(Default)]
    Status {
        /// Evidence shows it.
        #[default]
        Known = "known",
        /// Likely, but not shown.
        Assumed = "assumed",
        /// Shown to be wrong.
        Refuted = "refuted",
        /// A question.
        Open = "open",
    }
}

/// An operating rule, before the admission gate. Leave out what the person's words do not support.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct RuleDraft {
    /// One concise, concrete rule, without scolding or details of one task.
    pub harness_rule: String,
    /// The future situation in which it applies.
    pub trigger: String,
    /// What to do then.
    pub preferred_behavior: String,
    /// The cost or correction that it prevents.
    pub failure_avoided: String,
    /// What an observer would see if it was followed.
    pub verification_cue: String,
    /// What an agent would do differently because of it.
    pub decision_delta: String,
    /// The narrowest scope in which it is reusable.
    pub scope: Option<RuleScope>,
    /// For a narrow scope, separated by commas: the globs, kinds of task, roles or tools.
    pub scope_value: Option<String>,
    /// What it rests on. A model's own inference is not enough.
    pub authority: Option<RuleAuthority>,
    /// Why it should last.
    pub condition: Option<RuleCondition>,
}

words! {
    /// Where a rule applies.
    RuleScope {
        /// Everywhere.
        Global = "global",
        /// Everywhere in this repository.
        Repo = "repo",
        /// To work on some files.
        PathFamily = "path-family",
        /// To a category or kind of task.
        TaskFamily = "task-family",
        /// To a role or a procedure.
        Workflow = "workflow",
        /// To an agent or a program.
        Tool = "tool",
    }
}

words! {
    /// What a rule rests on.
    RuleAuthority {
        /// A person corrected the work.
        ExplicitCorrection = "explicit-correction",
        /// A person steered the same way more than once.
        RepeatedSteering = "repeated-steering",
        /// A checked result.
        VerifiedOutcome = "verified-outcome",
    }
}

words! {
    /// Why a rule should last.
    RuleCondition {
        /// The person said so.
        AskedToPersist = "asked-to-persist",
        /// The correction keeps coming back.
        Recurring = "recurring",
        /// One costly mistake showed a better default.
        HighImpact = "high-impact",
        /// It spares the person much steering.
        SavesSteering = "saves-steering",
    }
}

/// The thresholds of memory.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Tuning {
    /// What an idle consolidation, or a repeated failure to help, adds to a weight; -2 by default.
    #[schemars(range(min = -5, max = -1))]
    pub decay: Option<i32>,
    /// The weight at or below which an entry is removed; 4 by default.
    #[schemars(range(min = 0, max = 8))]
    pub prune: Option<i32>,
    /// The weight that long-term memory asks for; 9 by default.
    #[schemars(range(min = 9, max = 25))]
    pub promote: Option<i32>,
    /// Short-term entries; 10 by default.
    #[schemars(range(min = 1, max = 100))]
    pub max_short_term: Option<u32>,
    /// Long-term facts; 60 by default.
    #[schemars(range(min = 10, max = 500))]
    pub max_facts: Option<u32>,
    /// Long-term lessons; 40 by default.
    #[schemars(range(min = 10, max = 500))]
    pub max_lessons: Option<u32>,
    /// Trust events that are listed; 100 by default.
    #[schemars(range(min = 10, max = 2000))]
    pub max_trust_events: Option<u32>,
    /// Rounds between consolidations; 20 by default.
    #[schemars(range(min = 1, max = 1000))]
    pub consolidate_every: Option<u32>,
    /// Clean approvals that restore a category after a revert; 5 by default.
    #[schemars(range(min = 1, max = 100))]
    pub trust_cooldown: Option<u32>,
    /// The absolute path of a file through which lessons may cross projects. Left out, none do.
    pub share: Option<String>,
}

words! {
    /// What an entry is about.
    EntryKind {
        /// The project.
        Fact = "fact",
        /// How to work.
        Lesson = "lesson",
    }
}

words! {
    /// What a note does to a rule.
    RuleOperation {
        /// Adds it.
        Add = "harness-rule",
        /// Says that it still holds.
        Confirm = "harness-confirmation",
        /// Replaces it.
        Supersede = "harness-supersession",
        /// Withdraws it.
        Retract = "harness-retraction",
    }
}
