//! Putting a commit on a branch without harming the checkout.

mod checkout;
mod leftovers;
mod obstacles;
mod parking;
mod tree;

use std::path::PathBuf;

use omh_core::Sha;

use crate::turn::Turn;
use crate::{DESK, Repository, Result, commit, refs, wire};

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
    /// The folder whose `.omh` is committed as it stands, less what `.omh/.gitignore` names.
    /// `None` keeps the parent's.
    pub desk: Option<PathBuf>,
    /// Files laid over all that, in the commit and the user's index. The caller writes them to the
    /// desk once they have landed.
    pub files: Vec<(String, Vec<u8>)>,
    /// Paths outside `.omh` that are taken from the desk as well, whole.
    pub also: Vec<String>,
    /// The commit's message.
    pub message: String,
}

impl Landing {
    /// A landing that changes nothing yet.
    pub fn new(branch: impl Into<String>, parent: Option<Sha>, message: impl Into<String>) -> Self {
        let (branch, message) = (branch.into(), message.into());
        Self { branch, parent, code: None, desk: None, files: vec![], also: vec![], message }
    }
}

/// The outcome of [`Repository::land`]. Only [`At`](Self::At) changes anything.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Landed {
    /// The branch is at this commit, which the landing made.
    At(Sha),
    /// The commit would have changed no file.
    Nothing,
    /// The branch is no longer at the landing's parent.
    Moved,
    /// The branch cannot move now without harm, for this reason.
    Obstructed(String),
}

impl Repository {
    /// The unsigned commit that [`land`](Self::land) would make. `None` if it would change nothing.
    pub async fn draft(&self, landing: &Landing) -> Result<Option<Sha>> {
        let (config, tree) = tokio::try_join!(self.config(), self.landing_tree(landing))?;
        if self.deltas(&self.before(landing), &tree).await?.is_empty() {
            return Ok(None);
        }
        let parent = landing.parent.as_ref();
        self.commit_unsigned(&config, &tree, parent, &landing.message).await.map(Some)
    }

    /// Makes the commit and moves the branch to it, with the checkout if it is on that branch.
    ///
    /// Once the checkout starts to change, the landing finishes even if this process is killed. A
    /// landing that is repeated returns the commit that it made the first time.
    pub async fn land(&self, landing: &Landing) -> Result<Landed> {
        let name = refs::head(&landing.branch)?;
        let turn = Turn::take(&self.workshop()?.join("turn")).await?;
        leftovers::clear(self)?;
        let (tip, config, tree) =
            tokio::try_join!(self.resolve(&name), self.config(), self.landing_tree(landing))?;
        if tip != landing.parent {
            return self.landed_before(landing, tip, &tree).await;
        }
        let deltas = self.deltas(&self.before(landing), &tree).await?;
        if deltas.is_empty() {
            return Ok(Landed::Nothing);
        }
        // A signer may take its time, so the checkout is looked at only afterwards.
        let commit = self.commit(&config, &tree, tip.as_ref(), &landing.message).await?;
        let (current, others) = tokio::try_join!(self.branch(), self.other_use(&landing.branch))?;
        if let Some(reason) = others {
            return self.refused(landing, reason).await;
        }
        let mut update = None;
        if current.as_ref() == Some(&landing.branch) {
            if deltas.iter().any(|delta| delta.path.starts_with(DESK)) {
                self.check_sparse(&config)?;
            }
            match self.plan_update(landing, &tree, deltas).await? {
                Ok(plan) => update = Some(plan),
                Err(reason) => return self.refused(landing, reason).await,
            }
        }
        match self.advance(&config, landing, &commit, update, turn).await? {
            Ok(()) => Ok(Landed::At(commit)),
            Err(reason) => self.refused(landing, reason).await,
        }
    }

    /// What the landing's changes are measured against.
    fn before(&self, landing: &Landing) -> Sha {
        landing.parent.clone().unwrap_or_else(|| self.empty_tree())
    }

    /// A commit that the user made meanwhile explains any other obstacle.
    async fn refused(&self, landing: &Landing, reason: String) -> Result<Landed> {
        let moved = self.tip(&landing.branch).await? != landing.parent;
        Ok(if moved { Landed::Moved } else { Landed::Obstructed(reason) })
    }

    /// Recognises a `tip` that this landing made in a process that did not live to see it.
    async fn landed_before(
        &self,
        landing: &Landing,
        tip: Option<Sha>,
        tree: &Sha,
    ) -> Result<Landed> {
        let Some(tip) = tip else { return Ok(Landed::Moved) };
        let raw = self.git(["cat-file", "commit", tip.as_str()]).text().await?;
        let (head, message) = raw.split_once("\n\n").unwrap_or_default();
        let parents = head.lines().filter_map(|line| line.strip_prefix("parent "));
        let same = parents.eq(landing.parent.iter().map(Sha::as_str))
            && commit::tidy(message) == commit::tidy(&landing.message)
            && self.deltas(&tip, tree).await?.iter().all(|delta| delta.path.starts_with(DESK));
        Ok(if same { Landed::At(tip) } else { Landed::Moved })
    }

    /// Why `branch` must stay where it is, for the sake of another worktree or of a rebase.
    async fn other_use(&self, branch: &str) -> Result<Option<String>> {
        let name = refs::head(branch)?;
        let linked = std::fs::read_dir(self.common_dir.join("worktrees")).into_iter().flatten();
        let mut dirs: Vec<_> = linked.flatten().map(|entry| entry.path()).collect();
        dirs.push(self.common_dir.clone());
        for dir in &dirs {
            for (file, operation, value) in [
                ("rebase-merge/head-name", "rebase", name.as_str()),
                ("rebase-apply/head-name", "rebase", name.as_str()),
                ("BISECT_START", "bisect", branch),
            ] {
                if std::fs::read_to_string(dir.join(file)).is_ok_and(|text| text.trim() == value) {
                    return Ok(Some(format!("a {operation} of {branch} is in progress")));
                }
            }
        }
        if dirs.len() == 1 {
            return Ok(None);
        }
        let list = self.git(["worktree", "list", "--porcelain", "-z"]).text().await?;
        // A main worktree whose git directory lies elsewhere is listed under that directory.
        let is_own =
            |dir: &str| [&self.top, &self.git_dir].iter().any(|own| wire::lossy(own) == dir);
        let other = list.split("\0\0").find_map(|worktree| {
            let mut lines = worktree.split('\0');
            let dir = lines.next()?.strip_prefix("worktree ")?;
            (lines.any(|line| line.strip_prefix("branch ") == Some(&name))
                && !is_own(dir)
                && !worktree.contains("\0prunable"))
            .then_some(dir)
        });
        Ok(other.map(|dir| format!("{branch} is checked out in another worktree, {dir}")))
    }
}
