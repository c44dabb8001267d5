//! Why a job could not run.

use std::io;
use std::path::PathBuf;

use crate::Confinement;

/// A job could not be started or followed. A job that ran and failed is an [`Exit`](crate::Exit).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LaunchError {
    /// The program, or the interpreter that it names, does not exist.
    #[error("`{program}` was not found; install it, or put its folder on PATH")]
    NotFound {
        /// The program, as the job names it.
        program: String,
    },
    /// The working directory cannot be used.
    #[error("cannot work in {}: {source}", dir.display())]
    Dir {
        /// The job's directory.
        dir: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// The log cannot be opened.
    #[error("cannot write the log {}: {source}", path.display())]
    Log {
        /// The job's log.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// The job has an access, and this system offers nothing that could enforce it.
    #[error(
        "this system offers no way to confine a job; install bubblewrap, or turn the sandbox off"
    )]
    Unconfined,
    /// The confinement could not be set up, so the program was not run.
    #[error("cannot confine the job with {confinement}: {reason}")]
    Confine {
        /// The mechanism that failed.
        confinement: Confinement,
        /// What it said.
        reason: String,
    },
    /// The system refused to start the program, or to say what became of it.
    #[error("cannot run `{program}`: {source}")]
    Io {
        /// The program, as the job names it.
        program: String,
        /// The system's reason.
        source: io::Error,
    },
}
