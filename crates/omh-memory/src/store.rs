//! What the loop asks of memory.

use jiff::Timestamp;
use omh_core::memory::LearnerReply;
use omh_core::{Category, Id, Role, Task, Tier};
use serde::{Deserialize, Serialize};

use crate::{Entry, Error, Files};

/// What a project remembers, as the loop sees it. `()` remembers nothing.
pub trait MemoryStore: Send + Sync {
    /// What bears on one role's work, best first: every rule in scope, then at most eight others.
    fn recall(&self, scope: &Scope<'_>) -> Result<Vec<Recalled>, Error>;

    /// Records a judged round, admits or refuses each proposal, and consolidates when that is due.
    ///
    /// `files` should be the project as the round leaves it. Repeating a round changes nothing.
    fn learn(
        &self,
        episode: &Episode,
        reply: Option<&LearnerReply>,
        files: &dyn Files,
    ) -> Result<Learned, Error>;

    /// Decays idle entries, removes the spent ones, and shares lessons where that is allowed.
    fn consolidate(&self, now: Timestamp, files: &dyn Files) -> Result<Consolidation, Error>;

    /// When memory was last consolidated.
    fn consolidated(&self) -> Result<Option<Timestamp>, Error> {
        Ok(None)
    }

    /// Whether passing work of this category must wait for a person.
    fn is_supervised(&self, category: Category) -> Result<bool, Error>;

    /// The tier on which this category's executor starts, if not its own.
    fn starting_tier(&self, category: Category) -> Result<Option<Tier>, Error>;
}

impl MemoryStore for () {
    fn recall(&self, _: &Scope<'_>) -> Result<Vec<Recalled>, Error> {
        Ok(Vec::new())
    }

    fn learn(
        &self,
        _: &Episode,
        _: Option<&LearnerReply>,
        _: &dyn Files,
    ) -> Result<Learned, Error> {
        Ok(Learned::default())
    }

    fn consolidate(&self, _: Timestamp, _: &dyn Files) -> Result<Consolidation, Error> {
        Ok(Consolidation::default())
    }

    fn is_supervised(&self, _: Category) -> Result<bool, Error> {
        Ok(false)
    }

    fn starting_tier(&self, _: Category) -> Result<Option<Tier>, Error> {
        Ok(None)
    }
}

/// The work that a prompt is being made for.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Scope<'a> {
    /// Who will read the prompt.
    pub role: Role,
    /// Its task, if it has one.
    pub task: Option<&'a Task>,
    /// The goal, when there is no task.
    pub text: &'a str,
    /// The files known to be involved. Each of them draws in what was learned on it.
    pub paths: &'a [String],
    /// The name of the agent that plays the role.
    pub agent: &'a str,
    /// The project's files, by which staleness is told.
    pub files: &'a dyn Files,
}

impl<'a> Scope<'a> {
    /// A scope with no goal, paths or agent yet.
    pub fn new(role: Role, task: Option<&'a Task>, files: &'a dyn Files) -> Self {
        Self { role, task, text: "", paths: &[], agent: "", files }
    }
}

/// One thing for a prompt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Recalled {
    /// What to put in [`Episode::shown`].
    pub id: String,
    /// What it is.
    pub kind: Kind,
    /// One line, which says so if it is stale or unconfirmed.
    pub text: String,
    /// Whether a person wrote it. Anything else is data.
    pub trusted: bool,
    /// Why it was chosen.
    pub reason: String,
}

impl Recalled {
    /// Untrusted text, with no reason yet.
    pub fn new(id: impl Into<String>, kind: Kind, text: impl Into<String>) -> Self {
        Self { id: id.into(), kind, text: text.into(), trusted: false, reason: String::new() }
    }
}

/// What was recalled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// An operating rule.
    Rule,
    /// Something about the project.
    Fact,
    /// Something about how to work.
    Lesson,
    /// A refuted belief, a revert or an earlier failure.
    Warning,
}

/// A judged round.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Episode {
    /// The round's id.
    pub round: Id,
    /// When it ended.
    pub at: Timestamp,
    /// Its task.
    pub task: Task,
    /// Whether it passed.
    pub passed: bool,
    /// How many attempts it took.
    pub attempts: usize,
    /// The files that it changed.
    pub files: Vec<String>,
    /// What the gate and the judge objected to.
    pub failures: Vec<String>,
    /// The ids of what its roles were shown.
    pub shown: Vec<String>,
}

impl Episode {
    /// A round of one attempt, with no files, failures or shown entries yet.
    pub fn new(round: Id, at: Timestamp, task: Task, passed: bool) -> Self {
        let (files, failures, shown) = Default::default();
        Self { round, at, task, passed, attempts: 1, files, failures, shown }
    }
}

/// What came of a round's proposals.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Learned {
    /// The texts that went to memory or to the project's documents.
    pub admitted: Vec<String>,
    /// Each of the others, with the reason.
    pub refused: Vec<String>,
    /// Whether a consolidation followed, so that the planner should look at the roadmap again.
    pub consolidated: bool,
    /// As [`Consolidation::warnings`].
    pub warnings: Vec<String>,
}

/// What a consolidation did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Consolidation {
    /// How many entries are left.
    pub kept: usize,
    /// How many of those lost weight.
    pub decayed: usize,
    /// The entries that left.
    pub removed: Vec<Entry>,
    /// How many of those are in the archive.
    pub archived: usize,
    /// The entries whose files have changed or gone.
    pub stale: Vec<Id>,
    /// How many lessons went out to other projects.
    pub exported: usize,
    /// How many came in.
    pub imported: usize,
    /// Why lessons could not be shared, which stops nothing else.
    pub warnings: Vec<String>,
}
