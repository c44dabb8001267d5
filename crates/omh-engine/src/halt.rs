//! Why the loop leaves the step that it is in.

use omh_core::{Event, Fault, Outcome};
use omh_validator::redact;
use serde::{Deserialize, Serialize};

#[derive(Debug, PartialEq)]
pub(crate) enum Halt {
    /// A person paused the run. The step is taken again when they resume.
    Paused,
    /// A person has dropped, finished or changed the task.
    Unwanted,
    End(Ending),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ending {
    pub(crate) outcome: Outcome,
    pub(crate) reason: String,
    /// What a person should do next.
    pub(crate) next: String,
    /// Whether nothing is wrong but that there is nothing to do until a person acts.
    pub(crate) at_rest: bool,
    /// Whether an agent cannot be called, which says nothing of the work.
    pub(crate) is_outage: bool,
}

impl Ending {
    pub(crate) fn event(&self) -> Event {
        // The reason may quote a program's output.
        let reason = redact(&self.reason).to_string();
        Event::RunEnded { outcome: self.outcome, reason, next: self.next.clone() }
    }

    pub(crate) fn new(
        outcome: Outcome,
        reason: impl Into<String>,
        next: impl Into<String>,
    ) -> Self {
        Self { outcome, reason: reason.into(), next: next.into(), at_rest: false, is_outage: false }
    }

    pub(crate) fn cancelled() -> Self {
        Self::new(Outcome::Cancelled, "The run was stopped.", "`omh run` goes on where it stopped.")
    }
}

impl From<Ending> for Halt {
    fn from(ending: Ending) -> Self {
        Self::End(ending)
    }
}

impl Halt {
    pub(crate) fn end(
        outcome: Outcome,
        reason: impl Into<String>,
        next: impl Into<String>,
    ) -> Self {
        Ending::new(outcome, reason, next).into()
    }

    /// An ending that a run which goes on forever waits out.
    pub(crate) fn rest(
        outcome: Outcome,
        reason: impl Into<String>,
        next: impl Into<String>,
    ) -> Self {
        Ending { at_rest: true, ..Ending::new(outcome, reason, next) }.into()
    }

    pub(crate) fn outage(outcome: Outcome, Fault { cause, cure, .. }: Fault) -> Self {
        Ending { is_outage: true, ..Ending::new(outcome, cause, cure) }.into()
    }

    pub(crate) fn into_fault(self) -> Fault {
        match self {
            Self::End(ending) => Fault::new(ending.reason, ending.next),
            Self::Paused | Self::Unwanted => {
                Fault::new("The command was interrupted.", "Run it again.")
            }
        }
    }
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        Self::end(Outcome::Blocked, fault.cause, fault.cure)
    }
}

impl From<omh_project::Error> for Halt {
    fn from(error: omh_project::Error) -> Self {
        Fault::from(error).into()
    }
}
