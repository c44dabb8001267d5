//! What was found, line by line.

use omh_core::Fault;
use omh_workspace::Error;
use serde::Serialize;

/// How one thing is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Health {
    /// It works.
    Ok,
    /// A run can start, but a person should know.
    Warn,
    /// It would stop a run.
    Fail,
}

/// One line of `omh doctor`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// What was looked at.
    pub name: String,
    /// How it is.
    pub status: Health,
    /// What was found.
    pub detail: String,
    /// What to do about it.
    pub cure: Option<String>,
}

/// The lines so far.
#[derive(Default)]
pub struct Checklist(pub Vec<Diagnosis>);

impl Checklist {
    /// Adds a line on something that works.
    pub fn ok(&mut self, name: &str, detail: impl Into<String>) {
        self.0.push(Diagnosis {
            name: name.into(),
            status: Health::Ok,
            detail: detail.into(),
            cure: None,
        });
    }

    pub(crate) fn problem(&mut self, name: &str, status: Health, Fault { cause, cure, .. }: Fault) {
        self.0.push(Diagnosis { name: name.into(), status, detail: cause, cure: Some(cure) });
    }

    /// Adds a line on something that a person should know.
    pub fn warn(&mut self, name: &str, cause: impl Into<String>, cure: &str) {
        self.problem(name, Health::Warn, Fault::new(cause, cure));
    }

    /// The value, or a failed line.
    pub fn need<T>(&mut self, name: &str, result: Result<T, impl Into<Error>>) -> Option<T> {
        result.map_err(|error| self.problem(name, Health::Fail, error.into().fault)).ok()
    }
}
