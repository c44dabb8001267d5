//! What can go wrong, and what to do about it.

use std::io;
use std::path::{Path, PathBuf};

use omh_core::{FORMAT, Fault, Id};
use omh_validator::{redact, visible};

/// Why omh's files could not be read or written.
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
        /// The file, from the top of the project.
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
        /// The file, from the top of the project.
        file: String,
        /// The format that it declares.
        format: u64,
    },
    /// There is no manifest.
    #[error("omh is not set up in {}", .0.display())]
    NotSetUp(PathBuf),
    /// No record has this id.
    #[error("there is no record {0}")]
    NoRecord(Id),
    /// The caller gave a task, a setting, an id or a path that cannot be stored.
    #[error("{problem}")]
    Refused {
        /// What is wrong.
        problem: String,
        /// What to do.
        cure: String,
    },
    /// A failure of a store that is not omh's own.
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
            Self::NotSetUp(_) => "Run `omh init`.",
            Self::NoRecord(_) => "`omh log` lists the rounds.",
            Self::Other(fault) => &fault.cure,
        }
    }

    /// For `map_err` on a read or a write of `path`.
    pub fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }

    /// A problem at `line` of `file`.
    pub fn at(file: &str, line: usize, problem: impl AsRef<str>, cure: &str) -> Self {
        let (problem, cure) = (printable(problem.as_ref()), printable(cure));
        Self::Invalid { file: file.to_owned(), line, problem, cure }
    }

    /// Fails if `file` declares a later `format` than this omh knows.
    pub fn unless_known(file: &str, format: u64) -> Result<(), Self> {
        if format > FORMAT.into() { Err(Self::Newer { file: file.into(), format }) } else { Ok(()) }
    }

    /// A problem with what the caller gave.
    pub fn refused(problem: impl AsRef<str>, cure: &str) -> Self {
        Self::Refused { problem: printable(problem.as_ref()), cure: printable(cure) }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::new(error.to_string(), error.cure())
    }
}

/// Messages quote the input, which may be huge, secret or full of terminal escapes.
fn printable(message: &str) -> String {
    visible(&omh_core::text::shorten(&redact(message), 600)).into_owned()
}
