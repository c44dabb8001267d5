//! Putting a commit on a branch without harming the checkout.

mod checkout;
mod crossing;
mod held;
mod leftovers;
mod obstacles;
mod parking;
mod request;
mod worktrees;

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use omh_core::Sha;

use self::checkout::Updater;
use crate::config::Config;
use crate::wire::Delta;
use crate::{FOLDER, Repository, Result, commit, disk, refs};
pub use request::Landing;

/// How long the user's git is left to finish with the index before a landing begins.
const COURTESY: Duration = Duration::from_secs(2);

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
        let name = refs::head(&landing.branch)?;
        let turn = self.turn("turn").await?;
        leftovers::clear(self)?;
        let (tip, config) = tokio::try_join!(self.resolve(&name), self.config())?;
        let updater = self.updater(&config, landing, turn)?;
        let (before, tree) = (self.before(landing), self.landing_tree(landing).await?);
        if tip != landing.parent {
            return self.landed_before(landing, tip, &tree).await;
        }
        let deltas = self.deltas(&before, &tree).await?;
        if deltas.is_empty() {
            return Ok(Landed::Nothing);
        }
        // A signer may take its time, so the checkout is looked at only afterwards.
        let commit = self.commit(&config, &tree, tip.as_slice(), &landing.message).await?;
        let listed: BTreeSet<_> =
            landing.also.iter().chain(&landing.untracked).map(Path::new).collect();
        let deltas = deltas.into_iter().partition(|delta| listed.contains(&*delta.path));
        self.move_to(&config, landing, &commit, deltas, updater).await
    }

    /// The commit that [`land`](Self::land) would make, on no branch, with `also` as a second parent.
    #[doc(hidden)]
    pub async fn propose(&self, landing: &Landing, also: Option<&Sha>) -> Result<Sha> {
        let (config, tree) = tokio::try_join!(self.config(), self.landing_tree(landing))?;
        let parents: Vec<_> = landing.parent.iter().chain(also).cloned().collect();
        self.commit(&config, &tree, &parents, &landing.message).await
    }

    /// Moves `branch` forward to `to`, with the checkout if it is on that branch, `.omh` included.
    ///
    /// It guards uncommitted work and survives a kill as [`land`](Self::land) does.
    pub async fn fast_forward(&self, branch: &str, from: &Sha, to: &Sha) -> Result<Landed> {
        let landing = &Landing::new(branch, Some(from.clone()), "fast-forward");
        let parent = &landing.parent;
        let turn = self.turn("turn").await?;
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
        let updater = self.updater(&config, landing, turn)?;
        self.move_to(&config, landing, to, (Vec::new(), deltas), updater).await
    }

    /// Why no commit can reach `branch` now, whatever it changes.
    pub async fn obstacle(&self, branch: &str) -> Result<Option<String>> {
        let name = refs::head(branch)?;
        let _turn = self.turn("turn").await?;
        leftovers::clear(self)?;
        let mut locks = vec![self.common_dir.join(format!("{name}.lock"))];
        if self.head_name().await? == Some(name) {
            if let Some(operation) = self.operation().await? {
                return Ok(Some(format!("a {operation} is in progress in the checkout")));
            }
            locks.extend(["index.lock", "HEAD.lock"].map(|it| self.git_dir.join(it)));
        }
        let held = locks.into_iter().find(|it| it.exists());
        let held = held.map(|it| format!("git holds {}", it.display()));
        Ok(self.other_use(branch).await?.or(held))
    }

    async fn landing_tree(&self, landing: &Landing) -> Result<Sha> {
        landing.also.iter().try_for_each(|path| disk::check_relative(Path::new(path)))?;
        let before = self.before(landing);
        let tree = self.with_own_folder(landing.code.as_ref().unwrap_or(&before), &before).await?;
        let gone: Vec<_> = landing.untracked.iter().map(|path| (path.into(), None)).collect();
        let tree = self.tree_with(&tree, &gone).await?;
        if landing.also.is_empty() {
            return Ok(tree);
        }
        let index = self.index(&self.top)?;
        index.read(&tree).await?;
        index.take(&self.top, landing.also.iter().map(Into::into).collect()).await?;
        index.write().await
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
        self.await_index(COURTESY).await;
        let (current, others) = tokio::try_join!(self.branch(), self.other_use(&landing.branch))?;
        if let Some(reason) = others {
            return self.refused(landing, reason).await;
        }
        let mut update = None;
        if current.as_ref() == Some(&landing.branch) {
            if own.iter().any(|it| it.path.starts_with(FOLDER) && it.new.is_some()) {
                self.check_sparse(config)?;
            }
            match self.plan_update(landing, commit, &own, code).await? {
                Ok(plan) => update = Some(plan),
                Err(reason) => return self.refused(landing, reason).await,
            }
        }
        let (before, is_current) = (self.before(landing), update.is_some());
        self.note_landing(&landing.branch, is_current, [&before, commit])?;
        if let Err(reason) = self.advance(landing, commit, update, updater).await? {
            return self.refused(landing, reason).await;
        }
        if !is_current {
            self.await_switch().await;
            // Neither may hide that the branch has moved.
            let _ = self.note_landing(&landing.branch, is_current, [&before, commit]);
            let _ = Box::pin(self.mend_crossed_switch()).await;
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
            && self.deltas(&tip, tree).await?.is_empty();
        Ok(if same { Landed::At(tip) } else { Landed::Moved })
    }
}
