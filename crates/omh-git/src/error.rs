//! What can go wrong, and what a person can do about it.

use std::io;
use std::path::{Path, PathBuf};

use omh_core::Fault;

/// The result of everything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Something that git or the machine would not do. [`Error::cure`] says what to try.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no `git` on `PATH`.
    #[error("git was not found on PATH")]
    Missing,
    /// The git on `PATH`, whose version this is, is older than 2.39.
    #[error("git {0} is too old")]
    TooOld(String),
    /// A git command failed.
    #[error("`git {command}` failed: {output}")]
    Command {
        /// The subcommand.
        command: String,
        /// What it said.
        output: String,
    },
    /// The repository's objects could not be read or written, for this reason.
    #[error("cannot use git's objects: {0}")]
    Objects(String),
    /// A file could not be read or written.
    #[error("cannot use {}: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// Git does not allow this as the name of a branch or a ref.
    #[error("{0:?} is not a name that git allows for a branch")]
    BadName(String),
    /// A path that omh cannot handle.
    #[error("the path {path:?} {problem}")]
    BadPath {
        /// The path.
        path: PathBuf,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// The uncommitted files hold more than is read at once. This is the largest.
    #[error("the uncommitted files hold more than 1 GiB, and the largest is {0:?}")]
    TooLarge(PathBuf),
    /// Files are stored through a filter whose program is not installed.
    #[error("{path:?} is stored through the `{filter}` filter, but `{program}` is not installed")]
    FilterMissing {
        /// The filter's name in `.gitattributes`.
        filter: String,
        /// The program that it needs.
        program: String,
        /// One file that uses it.
        path: PathBuf,
    },
    /// The sparse checkout leaves `.omh` out, so git would remove the records from the disk.
    #[error("this sparse checkout leaves out .omh, so git would remove omh's files from it")]
    SparseFolder,
    /// A submodule could not be filled from the user's copy of it.
    #[error("cannot fill the submodule {path:?}: {reason}")]
    Submodule {
        /// Its folder.
        path: PathBuf,
        /// What went wrong.
        reason: String,
    },
    /// Signing is on, and the signer failed or did not answer.
    #[error("commits must be signed here, and the signer {0}")]
    Signing(String),
    /// A branch for waiting work, with this name, is in a person's hands.
    #[error("the branch {0} is checked out or holds commits that omh did not put there")]
    ParkingTaken(String),
    /// A remote could not be reached, or did not take a push.
    #[error("the remote {name} failed: {reason}")]
    Remote {
        /// Its name.
        name: String,
        /// What went wrong.
        reason: String,
    },
    /// Another process has held this lock for minutes.
    #[error("another omh, or a git that it started, still holds {}", .0.display())]
    Busy(PathBuf),
    /// A hook or the signer could not be started.
    #[error(transparent)]
    Launch(#[from] omh_process::LaunchError),
}

impl Error {
    /// What a person can do about it.
    pub fn cure(&self) -> String {
        match self {
            Self::Missing | Self::TooOld(_) => "Install git 2.39 or later.".into(),
            Self::Command { .. } => "Mend what git reports, then try again.".into(),
            Self::Objects(_) => "Check the free space on the disk, and run `git fsck`.".into(),
            Self::Io { .. } => "Check its permissions and the free space on the disk.".into(),
            Self::BadName(_) => "Choose a name such as `feature/paging`.".into(),
            Self::BadPath { .. } => "Rename or remove it, then try again.".into(),
            Self::TooLarge(_) => "Have git ignore what is no part of the change.".into(),
            Self::FilterMissing { filter, .. } if filter == "lfs" => {
                "Install Git LFS and run `git lfs install`.".into()
            }
            Self::FilterMissing { program, .. } => format!("Put `{program}` on PATH."),
            Self::SparseFolder => "Run `git sparse-checkout add .omh`.".into(),
            Self::Submodule { .. } => "Run `git submodule update --init --recursive`.".into(),
            Self::Signing(_) => "Unlock the key in gpg-agent or ssh-agent, so that `git commit` \
                                 asks for nothing, then try again."
                .into(),
            Self::ParkingTaken(branch) => format!("Rename it: `git branch -m {branch} NEW-NAME`."),
            Self::Remote { name, .. } => {
                format!("Make `git push {name}` work without a prompt, then try again.")
            }
            Self::Busy(_) => "Wait for it to end, then try again.".into(),
            Self::Launch(_) => "Run `omh doctor` to see what this machine lacks.".into(),
        }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::new(error.to_string(), error.cure())
    }
}

/// Names the file in an I/O error.
pub(crate) trait At<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|source| Error::Io { path: path.as_ref().into(), source })
    }
}
