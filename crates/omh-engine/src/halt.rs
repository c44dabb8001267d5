//! Why the loop leaves the step that it is in.

use omh_core::{Fault, Outcome};

#[derive(Debug, PartialEq)]
pub(crate) enum Halt {
    /// A person paused the run. The step is taken again when they resume.
    Paused,
    End(Ending),
}

#[derive(Debug, PartialEq)]
pub(crate) struct Ending {
    pub(crate) outcome: Outcome,
    pub(crate) reason: String,
    /// What a person should do next.
    pub(crate) next: String,
}

impl Halt {
    pub(crate) fn end(
        outcome: Outcome,
        reason: impl Into<String>,
        next: impl Into<String>,
    ) -> Self {
        Self::End(Ending { outcome, reason: reason.into(), next: next.into() })
    }

    pub(crate) fn into_fault(self) -> Fault {
        match self {
            Self::End(ending) => Fault::new(ending.reason, ending.next),
            Self::Paused => Fault::new("The command was interrupted.", "Run it again."),
        }
    }

    pub(crate) fn cancelled() -> Self {
        Self::end(Outcome::Cancelled, "The run was stopped.", "`omh run` goes on where it stopped.")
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

impl From<omh_memory::Error> for Halt {
    fn from(error: omh_memory::Error) -> Self {
        Fault::from(error).into()
    }
}
