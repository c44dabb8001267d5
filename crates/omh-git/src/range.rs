//! From the names that a person gives to the commit at which a change starts.

use omh_core::Sha;

use crate::{Repository, Result};

impl Repository {
    /// The commit that a branch, a tag or an expression such as `HEAD~2` stands for. The parent of
    /// a root commit, and the empty tree, stand for the [empty commit](Self::empty_commit).
    pub async fn commit_named(&self, name: &str) -> Result<Option<Sha>> {
        if let Some(commit) = self.peeled(name).await? {
            return Ok(Some(commit));
        }
        let child = ["^", "~", "^1", "~1"].iter().find_map(|step| name.strip_suffix(step));
        let is_empty = match child {
            // In a shallow clone a commit only seems to have no parent.
            Some(child) => !self.is_shallow() && self.peeled(child).await?.is_some(),
            None => name == self.empty_tree().as_str(),
        };
        if is_empty { self.empty_commit().await.map(Some) } else { Ok(None) }
    }

    async fn peeled(&self, name: &str) -> Result<Option<Sha>> {
        let name = format!("{name}^{{commit}}");
        let call = self.git(["rev-parse", "-q", "--verify", "--end-of-options", &name]);
        let found = call.answer().await?.bytes().unwrap_or_default();
        let found = String::from_utf8_lossy(&found);
        // `^A` verifies too, and names no commit.
        let is_name = |it: &&str| it.len() == self.zero().len();
        Ok(Some(found.trim()).filter(is_name).map(Sha::new))
    }

    /// Whether the clone lacks older history.
    pub fn is_shallow(&self) -> bool {
        self.common_dir.join("shallow").exists()
    }

    /// The commit that is checked out and, in the middle of a merge, the one being merged in.
    pub async fn heads(&self) -> Result<Vec<Sha>> {
        let is_merging = self.git_dir.join("MERGE_HEAD").exists();
        let merged = if is_merging { self.peeled("MERGE_HEAD").await? } else { None };
        Ok(self.head().await?.into_iter().chain(merged).collect())
    }

    /// The latest commit in the history both of `base` and of one of `heads`.
    pub async fn merge_base(&self, base: &Sha, heads: &[Sha]) -> Result<Option<Sha>> {
        let call = self.git(["merge-base", base.as_str()]).args(heads.iter().map(Sha::as_str));
        Ok(call.optional().await?.map(Sha::new))
    }

    /// The default branch's names and tips: the remote's copy, then the local one.
    ///
    /// It is the one that the remote's `HEAD` names, or else `main`, `master` or git's
    /// `init.defaultBranch`. In a repository with one branch and no remote, it is that branch.
    pub async fn default_branch(&self) -> Result<Vec<(String, Sha)>> {
        let config = self.config().await?;
        let remotes = config.settings().iter().map(|it| &it.key);
        let remotes = remotes.filter_map(|it| it.strip_prefix("remote.")?.strip_suffix(".url"));
        let remote = remotes.min_by_key(|it| *it != "origin");
        let folder = format!("refs/remotes/{}/", remote.unwrap_or("origin"));

        let mut names = Vec::new();
        if self.resolve(&format!("{folder}HEAD")).await?.is_some() {
            let named = self.git(["symbolic-ref", "-q", &format!("{folder}HEAD")]).optional();
            names.extend(named.await?.and_then(|it| Some(it.strip_prefix(&folder)?.to_owned())));
        }
        let usual = ["main", "master"].into_iter().chain(config.get("init.defaultbranch"));
        names.extend(usual.map(String::from));
        for name in names {
            let mut tips = Vec::new();
            for full in [format!("{folder}{name}"), format!("refs/heads/{name}")] {
                let short = full.splitn(3, '/').last().unwrap_or_default().to_owned();
                tips.extend(self.resolve(&full).await?.map(|tip| (short, tip)));
            }
            if !tips.is_empty() {
                return Ok(tips);
            }
        }
        match &self.branches("").await?[..] {
            [only] if remote.is_none() => {
                Ok(Vec::from_iter(self.tip(only).await?.map(|tip| (only.clone(), tip))))
            }
            _ => Ok(Vec::new()),
        }
    }
}
