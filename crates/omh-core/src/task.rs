//! Goals, and the tasks that reach them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::words::words;
use crate::{Amendment, Authority, Category, Id};

/// What the user wants.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Goal {
    /// The goal's id.
    pub id: Id,
    /// The goal in the user's words.
    pub text: String,
    /// Evidence of success, beyond the text itself.
    #[serde(default)]
    pub criteria: Vec<String>,
    /// Commands that must pass before the goal counts as complete.
    #[serde(default)]
    pub checks: Vec<String>,
    /// How it is pursued.
    #[serde(default)]
    pub mode: GoalMode,
    /// The folder of the package in which it was given, in a repository of several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    /// The address of the issue that it comes from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub issue: Option<String>,
    /// The comments and the failed checks on a forge that it has taken in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub feedback: Vec<String>,
}

words! {
    /// How a goal is pursued.
    #[derive(Default)]
    GoalMode {
        /// Planned, done and audited.
        #[default]
        Plain = "plain",
        /// On a branch of its own, by a plan that a person approves.
        Gated = "gated",
        /// Scored once it is met, and then raised.
        Evolve = "evolve",
    }
}

impl Goal {
    /// Whether a run that is given `text` goes on with this goal: it has the same words, or none.
    #[doc(hidden)]
    pub fn is_meant_by(&self, text: Option<&str>) -> bool {
        text.is_none_or(|it| crate::text::one_line(it) == crate::text::one_line(&self.text))
    }

    /// A goal that is its own criterion.
    pub fn new(id: Id, text: impl Into<String>) -> Self {
        let (criteria, checks, mode, package, issue, feedback) = Default::default();
        Self { id, text: text.into(), criteria, checks, mode, package, issue, feedback }
    }

    /// What the auditor must prove.
    pub fn acceptance(&self) -> Vec<Criterion> {
        Criterion::numbered(std::iter::once(&self.text).chain(&self.criteria))
    }
}

/// One unit of work with acceptance criteria.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Task {
    /// The task's id.
    pub id: Id,
    /// The work, in one line.
    pub title: String,
    /// What must be true afterwards. With none, the title is the criterion.
    #[serde(default)]
    pub criteria: Vec<String>,
    /// Shell commands that must pass afterwards.
    #[serde(default)]
    pub checks: Vec<String>,
    /// Globs of the files that the task may change. With none, the whole project.
    #[serde(default)]
    pub owns: Vec<String>,
    /// Globs of further files that it depends on. No task that owns them runs beside it.
    #[serde(default)]
    pub reads: Vec<String>,
    /// Globs of the existing tests and check configuration that the task may change.
    #[serde(default)]
    pub changes_tests: Vec<String>,
    /// Tasks that must be done first.
    #[serde(default)]
    pub after: Vec<Id>,
    /// The kind of work.
    #[serde(default)]
    pub category: Category,
    /// How much harm a mistake could do.
    #[serde(default)]
    pub stakes: Stakes,
    /// Which ready task goes first.
    #[serde(default)]
    pub priority: Priority,
    /// The goal that the planner made it for. A person's task has none.
    pub goal: Option<Id>,
    /// The milestone that it advances.
    pub milestone: Option<String>,
    /// The core goal that it serves.
    pub core_goal: Option<String>,
    /// What a person wrote under it and around it in the queue.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub details: Option<String>,
    /// What the planner found out, for the executor.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notes: Option<String>,
    /// What the planner expects to happen.
    pub prediction: Option<String>,
    /// An action that a person must approve before the task starts.
    pub authority: Option<Authority>,
}

impl Task {
    /// A task with nothing but a title.
    pub fn new(id: Id, title: impl Into<String>) -> Self {
        Self {
            id,
            title: title.into(),
            criteria: Vec::new(),
            checks: Vec::new(),
            owns: Vec::new(),
            reads: Vec::new(),
            changes_tests: Vec::new(),
            after: Vec::new(),
            category: Category::default(),
            stakes: Stakes::default(),
            priority: Priority::default(),
            goal: None,
            milestone: None,
            core_goal: None,
            details: None,
            notes: None,
            prediction: None,
            authority: None,
        }
    }

    /// Widens the task.
    pub fn amend(&mut self, amendment: &Amendment) {
        let add = |globs: &mut Vec<String>, more: &[String]| {
            let new: Vec<_> = more.iter().filter(|it| !globs.contains(it)).cloned().collect();
            globs.extend(new);
        };
        // A task that names no files owns them all already.
        if !self.owns.is_empty() {
            add(&mut self.owns, &amendment.owns);
        }
        add(&mut self.changes_tests, &amendment.changes_tests);
    }

    /// What the judge must prove.
    pub fn acceptance(&self) -> Vec<Criterion> {
        if self.criteria.is_empty() {
            Criterion::numbered([&self.title])
        } else {
            Criterion::numbered(&self.criteria)
        }
    }
}

/// One thing that must be true, with the id that a verdict cites.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Criterion {
    /// `C1`, `C2` and so on.
    pub id: String,
    /// What must be true.
    pub text: String,
}

impl Criterion {
    fn numbered<'a>(texts: impl IntoIterator<Item = &'a String>) -> Vec<Self> {
        (1..).zip(texts).map(|(n, text)| Self { id: format!("C{n}"), text: text.clone() }).collect()
    }
}

words! {
    /// Where a task stands.
    TaskState {
        /// Waits for another task.
        Inbox = "inbox",
        /// Can start.
        Ready = "ready",
        /// Has a round in flight.
        Active = "active",
        /// Passed, and waits for a person.
        Review = "review",
        /// Cannot go on without a change from outside.
        Blocked = "blocked",
        /// Finished.
        Done = "done",
        /// No longer wanted.
        Obsolete = "obsolete",
    }
}

impl TaskState {
    /// Whether the task is neither done nor obsolete.
    pub fn is_open(self) -> bool {
        !matches!(self, Self::Done | Self::Obsolete)
    }
}

words! {
    /// Which ready task goes first.
    #[derive(Default)]
    Priority {
        /// Before all others.
        Critical = "critical",
        /// Soon.
        High = "high",
        /// In queue order.
        #[default]
        Normal = "normal",
        /// Last.
        Low = "low",
    }
}

words! {
    /// How much harm a mistake could do.
    #[derive(Default)]
    Stakes {
        /// A revert would mend it.
        #[default]
        Normal = "normal",
        /// Touches security, money, real data or production.
        High = "high",
    }
}
