//! Merges and rebases, made without a checkout.

use omh_core::Sha;

use crate::call::Call;
use crate::{Repository, Result, wire};

/// The outcome of a rebase or a merge.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "a caller must handle every outcome")]
pub enum Rebased {
    /// The commit, which is on no branch.
    Clean(Sha),
    /// The files in conflict.
    Conflict(Vec<String>),
}

/// A merged tree, in which the files in conflict hold markers.
struct Merge {
    tree: Sha,
    conflicts: Option<Vec<String>>,
}

impl Repository {
    /// Carries the change from `base` to `candidate` over to `onto`, touching no checkout.
    pub async fn rebase(&self, base: &Sha, candidate: &Sha, onto: &Sha) -> Result<Rebased> {
        let Merge { tree, conflicts } = self.replay(base, candidate, onto).await?;
        match conflicts {
            Some(files) => Ok(Rebased::Conflict(files)),
            None => self.synthetic(&tree, Some(onto), "Candidate").await.map(Rebased::Clean),
        }
    }

    /// As [`rebase`](Self::rebase), but the files in conflict hold git's markers: `onto`'s lines
    /// first, then `candidate`'s. A binary file is `onto`'s, and one that a side deleted stays.
    pub async fn rebase_with_markers(
        &self,
        base: &Sha,
        candidate: &Sha,
        onto: &Sha,
    ) -> Result<Sha> {
        self.synthetic(&self.replay(base, candidate, onto).await?.tree, Some(onto), "Candidate")
            .await
    }

    /// A merge commit of `ours` and `theirs` under the user's name and signature, on no branch.
    /// If `ours` already holds `theirs`, it is `ours` itself.
    #[doc(hidden)]
    pub async fn merged(&self, ours: &Sha, theirs: &Sha, message: &str) -> Result<Rebased> {
        if self.is_ancestor(theirs, ours).await? {
            return Ok(Rebased::Clean(ours.clone()));
        }
        let Merge { tree, conflicts } = merge(self.call(), ours, theirs).await?;
        if let Some(files) = conflicts {
            return Ok(Rebased::Conflict(files));
        }
        let parents = [ours.clone(), theirs.clone()];
        self.commit(&self.config().await?, &tree, &parents, message).await.map(Rebased::Clean)
    }

    async fn replay(&self, base: &Sha, candidate: &Sha, onto: &Sha) -> Result<Merge> {
        // A history of its own makes `base` the merge base even where the branch was rewritten.
        let root = self.synthetic(base, None, "Base").await?;
        let (ours, theirs) = tokio::try_join!(
            self.synthetic(onto, Some(&root), "Branch"),
            self.synthetic(candidate, Some(&root), "Candidate"),
        )?;
        merge(self.call(), &ours, &theirs).await
    }
}

async fn merge(call: Call, ours: &Sha, theirs: &Sha) -> Result<Merge> {
    let call = call.args(["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z"]);
    let answer = call.args([ours.as_str(), theirs.as_str()]).answer().await?;
    let fields: Vec<_> = wire::paths(&answer.stdout).into_iter().map(wire::lossy).collect();
    match (answer.code, &fields[..]) {
        (Some(0), [tree]) => Ok(Merge { tree: Sha::new(tree), conflicts: None }),
        (Some(1), [tree, files @ ..]) => {
            Ok(Merge { tree: Sha::new(tree), conflicts: Some(files.into()) })
        }
        _ => Err(answer.error()),
    }
}
