//! What only a person may decide.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::words::words;
use crate::{Category, Id};

words! {
    /// A kind of action that needs a person's recorded approval.
    AuthorityClass {
        /// Publishing a package, tag or release, or pushing to a remote.
        Release = "release",
        /// Changing a live system.
        Deployment = "deployment",
        /// Spending money.
        Spending = "spending",
        /// Changing who may see or do something.
        Access = "access",
        /// Destroying real data.
        Destructive = "destructive",
        /// Sending a message to the outside.
        Communication = "communication",
        /// Going beyond the goal.
        Scope = "scope",
    }
}

/// One action that needs approval.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Authority {
    /// Its kind.
    pub class: AuthorityClass,
    /// Exactly what would be done: the command, where there is one.
    pub action: String,
}

impl Authority {
    /// An action of `class`.
    pub fn new(class: AuthorityClass, action: impl Into<String>) -> Self {
        Self { class, action: action.into() }
    }
}

impl fmt::Display for Authority {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.class, self.action)
    }
}

/// What widens a task.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Amendment {
    /// Globs of further files that the task may change.
    pub owns: Vec<String>,
    /// Globs of existing tests and check configuration that the task may change.
    pub changes_tests: Vec<String>,
    /// Why the task cannot do without, in a sentence for the person.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
}

impl Amendment {
    /// Whether it widens nothing.
    pub fn is_empty(&self) -> bool {
        self.owns.is_empty() && self.changes_tests.is_empty()
    }
}

/// Something that waits for a person.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Pending {
    /// What `omh approve`, `omh deny` and `omh answer` take.
    pub id: Id,
    /// The task that waits, if one does.
    pub task: Option<Id>,
    /// What is asked.
    #[serde(flatten)]
    pub ask: Ask,
    /// Why it is asked. These may be an executor's words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Pending {
    /// A new request.
    pub fn new(id: Id, task: Option<Id>, ask: Ask) -> Self {
        Self { id, task, ask, reason: None }
    }
}

/// What a person is asked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Ask {
    /// To allow one action for one task.
    Authority(Authority),
    /// To widen a task, where the manifest locks the tests.
    Amendment(Amendment),
    /// To let verified work land, in a category that a revert has put under supervision.
    Review {
        /// The round whose work waits.
        round: Id,
        /// Its task's category.
        category: Category,
    },
    /// To let the gated plan be carried out.
    Plan {
        /// The digest of `plan.md`. An approval holds for that text alone.
        digest: String,
    },
    /// To let omh push to a remote.
    Remote {
        /// The remote's name.
        name: String,
        /// Where it pushes to. An approval holds for that address alone.
        url: String,
    },
    /// To let roles and checks reach a host that one of them was refused.
    Host {
        /// The host, with its port unless that is the web's.
        host: String,
    },
    /// To let a setting of the manifest take effect that grants more than the default.
    Setting {
        /// Its key.
        key: String,
        /// Its values. An approval holds for these alone.
        values: Vec<String>,
    },
    /// To decide something that a role could not.
    Question {
        /// The question.
        text: String,
    },
}

impl fmt::Display for Ask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Authority(authority) => authority.fmt(f),
            Self::Amendment(it) => {
                let paths = [it.changes_tests.as_slice(), &it.owns].concat();
                write!(f, "may the task change {}?", paths.join(", "))
            }
            Self::Review { round, category } => {
                write!(f, "review the {category} work of round {round} (`omh show {round}`)")
            }
            Self::Plan { .. } => f.write_str("carry out the plan in .omh/plans/plan.md"),
            Self::Remote { name, url } => write!(f, "push to the remote {name} ({url})"),
            Self::Host { host } => write!(f, "let roles and checks reach the host {host}"),
            Self::Setting { key, values } => {
                write!(f, "use the manifest's `{key}` on this machine: {}", values.join(", "))
            }
            Self::Question { text } => f.write_str(text),
        }
    }
}

/// A person's word on a pending request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Decision {
    /// The request.
    pub request: Pending,
    /// Whether it was approved or answered, and not denied.
    pub granted: bool,
    /// The answer, or the reason for a denial.
    pub text: Option<String>,
    /// The comment on a forge in which it was given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
}

impl Decision {
    /// A decision on `request`.
    pub fn new(request: Pending, granted: bool, text: Option<String>) -> Self {
        Self { request, granted, text, comment: None }
    }

    /// What the person did, in a word.
    pub fn word(&self) -> &'static str {
        match (&self.request.ask, self.granted) {
            (Ask::Question { .. }, true) if self.text.is_some() => "Answered",
            (_, true) => "Approved",
            (_, false) => "Denied",
        }
    }
}
