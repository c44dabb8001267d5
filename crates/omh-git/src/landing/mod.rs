//! Putting a commit on a branch without harming the checkout.

mod checkout;
mod held;
mod leftovers;
mod look;
mod obstacles;
mod parking;
mod records;
mod tree;
mod worktrees;

use std::path::{Path, PathBuf};

use omh_core::Sha;

use self::checkout::Updater;
pub(crate) use self::look::LastLook;
use crate::config::Config;
use crate::turn::Turn;
use crate::wire::Delta;
use crate::{DESK, Repository, Result, commit, refs};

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
    /// Files of the desk that stay as the parent has them, whatever the desk and `files` hold.
    pub withheld: Vec<String>,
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
        let (files, also, withheld) = Default::default();
        Self { branch, parent, code: None, desk: None, files, also, withheld, held: None, message }
    }
}

/// The outcome of a landing or a fast-forward. Only [`At`](Self::At) changes anything.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "a caller must handle every outcome")]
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
    #[doc(hidden)]
    pub async fn draft(&self, landing: &Landing) -> Result<Option<Sha>> {
        let (config, tree) = tokio::try_join!(self.config(), self.landing_tree(landing))?;
        if self.deltas(&self.before(landing), &tree).await?.is_empty() {
            return Ok(None);
        }
        let parent = landing.parent.as_slice();
        self.commit_unsigned(&config, &tree, parent, &landing.message).await.map(Some)
    }

    /// Makes the commit and moves the branch to it, with the checkout if it is on that branch.
    ///
    /// Once the checkout starts to change, the landing finishes even if this process is killed. A
    /// landing that is repeated returns the commit that it made the first time.
    pub async fn land(&self, landing: &Landing) -> Result<Landed> {
        self.land_telling(landing, |_| {}).await
    }

    /// Like [`land`](Self::land), and tells `made` of the commit before the branch moves to it.
    #[doc(hidden)]
    pub async fn land_telling(&self, landing: &Landing, made: impl FnOnce(&Sha)) -> Result<Landed> {
        let name = refs::head(&landing.branch)?;
        let turn = Turn::take(&self.workshop()?.join("turn")).await?;
        leftovers::clear(self)?;
        let (tip, config) = tokio::try_join!(self.resolve(&name), self.config())?;
        let updater = self.updater(&config, landing, turn)?;
        // What is staged is asked ahead, and remembered for as long as the index stays.
        let before = self.before(landing);
        let (_, tree) = tokio::join!(self.staged(&before), self.landing_tree(landing));
        let tree = tree?;
        if tip != landing.parent {
            return self.landed_before(landing, tip, &tree).await;
        }
        let deltas = self.deltas(&before, &tree).await?;
        if deltas.is_empty() {
            return Ok(Landed::Nothing);
        }
        // A signer may take its time, so the checkout is looked at only afterwards.
        let commit = self.commit(&config, &tree, tip.as_slice(), &landing.message).await?;
        made(&commit);
        let deltas = deltas.into_iter().partition(|delta| self.is_in_place(landing, &delta.path));
        self.move_to(&config, landing, &commit, deltas, updater).await
    }

    /// The commit that [`land`](Self::land) would make, on no branch, with `also` as a second parent.
    #[doc(hidden)]
    pub async fn propose(&self, landing: &Landing, also: Option<&Sha>) -> Result<Sha> {
        let (config, tree) = tokio::try_join!(self.config(), self.landing_tree(landing))?;
        let parents: Vec<_> = landing.parent.iter().chain(also).cloned().collect();
        self.commit(&config, &tree, &parents, &landing.message).await
    }

    /// Lands `commit`, which [`propose`](Self::propose) made of `landing`. What has changed on the
    /// desk since then stays uncommitted.
    #[doc(hidden)]
    pub async fn adopt(&self, landing: &Landing, commit: &Sha) -> Result<Landed> {
        self.forward(landing, commit, |path| self.is_in_place(landing, path)).await
    }

    /// Moves `branch` forward to `to`, with the checkout if it is on that branch, `.omh` included.
    ///
    /// It guards uncommitted work and survives a kill as [`land`](Self::land) does.
    pub async fn fast_forward(&self, branch: &str, from: &Sha, to: &Sha) -> Result<Landed> {
        self.forward(&Landing::new(branch, Some(from.clone()), "fast-forward"), to, |_| false).await
    }

    async fn forward(
        &self,
        landing: &Landing,
        to: &Sha,
        is_in_place: impl Fn(&Path) -> bool,
    ) -> Result<Landed> {
        let Landing { branch, parent, .. } = landing;
        let turn = Turn::take(&self.workshop()?.join("turn")).await?;
        leftovers::clear(self)?;
        match self.tip(branch).await? {
            Some(tip) if tip == *to && parent.as_ref() == Some(to) => return Ok(Landed::Nothing),
            Some(tip) if tip == *to => return Ok(Landed::At(tip)),
            tip if tip != *parent => return Ok(Landed::Moved),
            Some(tip) if !self.is_ancestor(&tip, to).await? => {
                return Ok(Landed::Obstructed(format!("{branch} has commits that {to} lacks")));
            }
            _ => {}
        }
        let (config, deltas) =
            (self.config().await?, self.deltas(&self.before(landing), to).await?);
        let deltas = deltas.into_iter().partition(|delta| is_in_place(&delta.path));
        self.move_to(&config, landing, to, deltas, self.updater(&config, landing, turn)?).await
    }

    /// Whether the landing takes `path` from the checkout, or its caller writes it there.
    fn is_in_place(&self, landing: &Landing, path: &Path) -> bool {
        let listed = landing.also.iter().chain(landing.files.iter().map(|(path, _)| path));
        (path.starts_with(DESK) || listed.into_iter().any(|listed| path == listed))
            && landing.desk.as_deref().is_none_or(|desk| self.is_checkout(desk))
    }

    fn is_checkout(&self, dir: &Path) -> bool {
        dir == self.top || dir.canonicalize().is_ok_and(|dir| dir == self.top)
    }

    /// Moves the branch and the checkout. The files of `own` are in place; git writes `code`'s.
    async fn move_to(
        &self,
        config: &Config,
        landing: &Landing,
        commit: &Sha,
        (own, code): (Vec<Delta>, Vec<Delta>),
        updater: Updater,
    ) -> Result<Landed> {
        let (current, others) = tokio::try_join!(self.branch(), self.other_use(&landing.branch))?;
        if let Some(reason) = others {
            return self.refused(landing, reason).await;
        }
        let mut update = None;
        if current.as_ref() == Some(&landing.branch) {
            if own.iter().chain(&code).any(|delta| delta.path.starts_with(DESK)) {
                self.check_sparse(config)?;
            }
            match self.plan_update(landing, commit, &own, code).await? {
                Ok(plan) => update = Some(plan),
                Err(reason) => return self.refused(landing, reason).await,
            }
        }
        let writes_index = update.is_some();
        if let Err(reason) = self.advance(landing, commit, update, updater).await? {
            return self.refused(landing, reason).await;
        }
        if writes_index {
            // That index had no conflict a moment ago, so git need not be asked of the new one.
            self.has_conflicts.get(&[self.git_dir.join("index")], async { Ok(false) }).await?;
        }
        Ok(Landed::At(commit.clone()))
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
}
