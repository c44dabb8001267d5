//! What the gate needs from its caller: git's trees, and a place to run checks.

use std::path::PathBuf;

use async_trait::async_trait;
use omh_core::{Change, Edit, Entry, Fault, Sha};
use omh_process::{Access, Env};

/// Reads commits, and makes variants of them.
#[async_trait]
pub trait Trees: Send + Sync {
    /// The paths that differ between two commits.
    async fn changes(&self, base: &Sha, candidate: &Sha) -> Result<Vec<Change>, Fault>;

    /// Every path in a commit.
    async fn list(&self, commit: &Sha) -> Result<Vec<(String, Entry)>, Fault>;

    /// The bytes of each blob, in order.
    async fn read(&self, objects: &[Sha]) -> Result<Vec<Vec<u8>>, Fault>;

    /// At most the first `limit` bytes of each blob, with its whole size.
    async fn read_starts(
        &self,
        objects: &[Sha],
        limit: usize,
    ) -> Result<Vec<(Vec<u8>, usize)>, Fault> {
        let start = |it: Vec<u8>| (it[..it.len().min(limit)].to_vec(), it.len());
        Ok(self.read(objects).await?.into_iter().map(start).collect())
    }

    /// A commit that is `commit` with `edits` made.
    async fn overlay(&self, commit: &Sha, edits: &[(String, Edit)]) -> Result<Sha, Fault>;

    /// Text that two commits share exactly when their trees are equal outside `.omh/`.
    async fn fingerprint(&self, commit: &Sha) -> Result<String, Fault>;
}

/// The one slot in which checks run. No agent writes it.
#[async_trait]
pub trait Bench: Send + Sync {
    /// Resets the slot to exactly `commit` and runs the project's set-up. Ignored build output
    /// may stay, but nothing that could make a check see another commit's code.
    async fn check_out(&self, commit: &Sha) -> Result<Site, BenchError>;

    /// Text that changes whenever something outside the tree does that could decide a check, such
    /// as a file that is copied into the slot. No result is reused once it has changed.
    async fn conditions(&self) -> Result<String, Fault> {
        Ok(String::new())
    }

    /// The files at `origin` that git ignores and the slot lacks, from the top of the project.
    async fn ignored(&self, origin: Origin) -> Result<Vec<String>, Fault> {
        let _ = origin;
        Ok(Vec::new())
    }
}

/// A working tree that may hold more than its commit does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "a change has two sides")]
pub enum Origin {
    /// The person's checkout.
    Base,
    /// Where the candidate was made.
    Candidate,
}

/// A commit that is checked out and ready for its checks.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Site {
    /// The top of the project.
    pub dir: PathBuf,
    /// Changes to the launcher's environment.
    pub env: Env,
    /// Where a check may write. `None` leaves it unconfined.
    pub access: Option<Access>,
    /// A writable folder outside the tree.
    pub scratch: PathBuf,
    /// Whether the gate may remove the files that checks left there for another commit.
    pub is_disposable: bool,
}

impl Site {
    /// An unconfined site with the launcher's own environment.
    pub fn new(dir: impl Into<PathBuf>, scratch: impl Into<PathBuf>) -> Self {
        Self {
            dir: dir.into(),
            env: Env::new(),
            access: None,
            scratch: scratch.into(),
            is_disposable: false,
        }
    }
}

/// Why a commit could not be made ready.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BenchError {
    /// The project's set-up failed: a finding on a candidate, and a fault at the base.
    #[error("the set-up command `{command}` failed:\n{output}")]
    Setup {
        /// The command.
        command: String,
        /// What it printed.
        output: String,
    },
    /// Anything else.
    #[error(transparent)]
    Fault(#[from] Fault),
}

impl From<BenchError> for Fault {
    fn from(error: BenchError) -> Self {
        match error {
            BenchError::Fault(fault) => fault,
            BenchError::Setup { .. } => Self::new(
                crate::run::bounded(&error.to_string()),
                "Make it work in a fresh clone, or correct `setup` in .omh/harness_manifest.md.",
            ),
        }
    }
}
