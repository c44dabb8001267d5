//! What can go wrong, and what to do about it.

use std::io;
use std::path::{Path, PathBuf};

use omh_core::{FORMAT, Fault};

use crate::text::brief;

/// Why memory could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system refused a read or a write.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// A file holds something that omh cannot take.
    #[error("{file}:{line}: {problem}")]
    Invalid {
        /// The file, from the top of the project if it lies there.
        file: String,
        /// The line, from 1.
        line: usize,
        /// What is wrong.
        problem: String,
        /// What to do.
        cure: String,
    },
    /// A newer omh wrote the file.
    #[error("{file} is from a newer omh: it has format {format}, and this omh knows {FORMAT}")]
    Newer {
        /// The file, from the top of the project if it lies there.
        file: String,
        /// The format that it declares.
        format: u64,
    },
    /// The caller gave a setting, a score, an id or a path that is of no use.
    #[error("{problem}")]
    Refused {
        /// What is wrong.
        problem: String,
        /// What to do.
        cure: String,
    },
    /// A failure of another [`MemoryStore`](crate::MemoryStore).
    #[error("{}", .0.cause)]
    Other(#[from] Fault),
}

impl Error {
    /// Whether the machine is at fault, and not the input.
    pub fn is_io(&self) -> bool {
        matches!(self, Self::Io { .. } | Self::Other(_))
    }

    /// What a person can do about it.
    pub fn cure(&self) -> &str {
        match self {
            Self::Io { .. } => "Check that the path exists, its permissions and the free space.",
            Self::Invalid { cure, .. } | Self::Refused { cure, .. } => cure,
            Self::Newer { .. } => "Upgrade omh. Nothing was changed.",
            Self::Other(fault) => &fault.cure,
        }
    }

    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }

    pub(crate) fn at(file: &str, line: usize, problem: &str, cure: &str) -> Self {
        Self::Invalid { file: file.into(), line, problem: brief(problem, 400), cure: cure.into() }
    }

    pub(crate) fn refused(problem: impl AsRef<str>, cure: &str) -> Self {
        Self::Refused { problem: brief(problem.as_ref(), 400), cure: cure.into() }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::new(error.to_string(), error.cure())
    }
}
