//! Branches, and the refs that keep work which did not land.

use omh_core::Sha;

use crate::{Error, Repository, Result};

pub(crate) const KEPT: &str = "refs/omh/";

/// The full name of `branch`.
pub(crate) fn head(branch: &str) -> Result<String> {
    named("refs/heads/", branch)
}

/// Refuses a name that git does not allow for a branch.
#[doc(hidden)]
pub fn check_branch_name(name: &str) -> Result<()> {
    head(name).map(drop)
}

/// `name` under `folder`, if git allows it. No such name reads as an option or a revision range.
pub(crate) fn named(folder: &str, name: &str) -> Result<String> {
    let bad_part = |part: &str| part.is_empty() || part.starts_with('.') || part.ends_with(".lock");
    let bad = name.contains(|c: char| c.is_ascii_control() || " ~^:?*[\\".contains(c))
        || name.contains("..")
        || name.contains("@{")
        || name.starts_with('-')
        || name.ends_with('.')
        || matches!(name, "HEAD" | "@")
        || name.split('/').any(bad_part);
    if bad { Err(Error::BadName(name.into())) } else { Ok(format!("{folder}{name}")) }
}

impl Repository {
    /// The newest commit of `branch`, if it has one.
    pub async fn tip(&self, branch: &str) -> Result<Option<Sha>> {
        self.resolve(&head(branch)?).await
    }

    /// The commit that is checked out, if there is one yet.
    pub async fn head(&self) -> Result<Option<Sha>> {
        self.resolve("HEAD").await
    }

    /// Whether `commit` is in the history of what is checked out.
    #[doc(hidden)]
    pub async fn head_holds(&self, commit: &Sha) -> Result<bool> {
        let call = self.git(["merge-base", "--is-ancestor", commit.as_str(), "HEAD"]);
        Ok(call.answer().await?.code == Some(0))
    }

    /// Whether `older` is `newer` or in its history.
    pub async fn is_ancestor(&self, older: &Sha, newer: &Sha) -> Result<bool> {
        let call = self.git(["merge-base", "--is-ancestor", older.as_str(), newer.as_str()]);
        Ok(call.optional().await?.is_some())
    }

    /// The latest commit that is in the history of `one` and of any of `others`, if there is one.
    pub async fn fork_point(&self, one: &Sha, others: &[Sha]) -> Result<Option<Sha>> {
        if others.is_empty() {
            return Ok(None);
        }
        let call = self.git(["merge-base", one.as_str()]).args(others.iter().map(Sha::as_str));
        Ok(call.optional().await?.map(|it| Sha::new(it.trim())))
    }

    /// Where `branch` was on each remote when that was last fetched.
    pub async fn fetched(&self, branch: &str) -> Result<Vec<Sha>> {
        let is_wanted =
            |name: &[u8]| name.splitn(4, |it| *it == b'/').nth(3) == Some(branch.as_bytes());
        let all = self.refs_under("refs/remotes/").await?.into_iter();
        Ok(all.filter(|it| is_wanted(&it.1)).map(|it| it.0).collect())
    }

    /// Moves a branch that only omh writes, if it is still at `old`, and says whether it did.
    pub async fn move_own_branch(
        &self,
        branch: &str,
        old: Option<&Sha>,
        new: &Sha,
    ) -> Result<bool> {
        let name = head(branch)?;
        let lock = self.common_dir.join(format!("{name}.lock"));
        // Git holds it for an instant, so one that stays was left by a kill.
        if lock.exists() {
            tokio::time::sleep(std::time::Duration::from_secs(2)).await;
            crate::disk::remove(&lock)?;
        }
        match self.update_refs(self.swap(&name, old, new)).await {
            Err(_) if self.resolve(&name).await?.as_ref() != old => Ok(false),
            moved => moved.map(|()| true),
        }
    }

    /// The branches whose names start with `prefix`, in order.
    #[doc(hidden)]
    pub async fn branches(&self, prefix: &str) -> Result<Vec<String>> {
        self.names("refs/heads/", prefix).await
    }

    /// The kept names that start with `prefix`, in order.
    pub async fn kept(&self, prefix: &str) -> Result<Vec<String>> {
        self.names(KEPT, prefix).await
    }

    async fn names(&self, folder: &str, prefix: &str) -> Result<Vec<String>> {
        let all = self.git(["for-each-ref", "--format=%(refname:lstrip=2)", folder]).text().await?;
        Ok(all.lines().filter(|name| name.starts_with(prefix)).map(Into::into).collect())
    }

    /// Makes a branch, which must not exist yet.
    pub async fn create_branch(&self, name: &str, at: &Sha) -> Result<()> {
        let name = head(name)?;
        self.git(["update-ref", "-m", "omh: create", &name, at.as_str(), ""]).run().await.map(drop)
    }

    /// Keeps `commit` reachable as `refs/omh/NAME`, and returns that name.
    pub async fn keep(&self, name: &str, commit: &Sha) -> Result<String> {
        let name = named(KEPT, name)?;
        self.git(["update-ref", &name, commit.as_str()]).run().await?;
        Ok(name)
    }

    /// Deletes the kept `names`.
    pub async fn release(&self, names: &[String]) -> Result<()> {
        let orders = names.iter().map(|name| Ok(format!("delete {}\n", named(KEPT, name)?)));
        self.update_refs(orders.collect::<Result<_>>()?).await
    }

    /// Carries out all of `orders` or none.
    pub(crate) async fn update_refs(&self, orders: String) -> Result<()> {
        self.git(["update-ref", "-m", "omh", "--stdin"]).stdin(orders).run().await.map(drop)
    }

    /// The order that moves `name` to `new` only if it is at `old`.
    pub(crate) fn swap(&self, name: &str, old: Option<&Sha>, new: &Sha) -> String {
        format!("update {name} {new} {}\n", old.map_or(self.zero(), Sha::as_str))
    }
}
