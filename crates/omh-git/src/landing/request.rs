//! What a landing is asked to do.

use omh_core::Sha;

/// A commit to make, and the branch on which it belongs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Landing {
    /// The branch to move.
    pub branch: String,
    /// Where the branch must still be. `None` if it has no commit yet.
    pub parent: Option<Sha>,
    /// The commit that supplies everything outside `.omh`. `None` keeps the parent's.
    pub code: Option<Sha>,
    /// Paths that are taken as the checkout has them, whole.
    pub also: Vec<String>,
    /// Paths that leave the commit and the index, and stay on the disk.
    pub untracked: Vec<String>,
    /// The candidate whose change the checkout already holds as uncommitted edits.
    ///
    /// Its paths are no obstacle, and the index gets their landed version. A file that is exactly
    /// as this commit has it is brought to the landed version; one with other edits is left alone.
    pub held: Option<Sha>,
    /// The commit's message.
    pub message: String,
}

impl Landing {
    /// A landing that changes nothing yet.
    pub fn new(branch: impl Into<String>, parent: Option<Sha>, message: impl Into<String>) -> Self {
        let (branch, message) = (branch.into(), message.into());
        let (also, untracked) = Default::default();
        Self { branch, parent, code: None, also, untracked, held: None, message }
    }
}
