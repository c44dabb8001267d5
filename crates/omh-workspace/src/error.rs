//! One error for every operation: a cause, a cure and whose fault it is.

use std::io;
use std::path::Path;

use omh_core::Fault;

/// Whose fault an error is, which decides the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// Bad usage or bad configuration.
    Usage,
    /// Findings, or something that broke.
    Failure,
}

/// Why an operation was refused or failed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{fault}")]
pub struct Error {
    /// Whose fault it is.
    pub kind: ErrorKind,
    /// The cause and the cure.
    pub fault: Fault,
}

/// What an operation gives.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// Bad usage or bad configuration.
    pub fn usage(cause: impl Into<String>, cure: impl Into<String>) -> Self {
        Self::refusal(Fault::new(cause, cure))
    }

    /// The same, from a fault.
    pub fn refusal(fault: impl Into<Fault>) -> Self {
        Self { kind: ErrorKind::Usage, fault: fault.into() }
    }

    /// Something that broke.
    pub fn failure(cause: impl Into<String>, cure: impl Into<String>) -> Self {
        Fault::new(cause, cure).into()
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self { kind: ErrorKind::Failure, fault }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        error.fault
    }
}

impl From<omh_git::Error> for Error {
    fn from(error: omh_git::Error) -> Self {
        Fault::from(error).into()
    }
}

impl From<omh_project::Error> for Error {
    fn from(error: omh_project::Error) -> Self {
        if error.is_io() { Fault::from(error).into() } else { Self::refusal(error) }
    }
}

impl From<omh_validator::Error> for Error {
    fn from(error: omh_validator::Error) -> Self {
        Self::usage(error.to_string(), "Check the path or the pattern.")
    }
}

/// Names the file in an I/O error.
pub fn at(path: &Path) -> impl Fn(io::Error) -> Fault {
    move |error| {
        let cure = "Check its permissions and the free disk space, then try again.";
        Fault::new(format!("{}: {error}.", path.display()), cure)
    }
}
