//! A repository, and questions about its checkout.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::aside_folder::Aside;
use crate::call::Call;
use crate::config::Config;
use crate::memo::Memo;
use crate::{Git, Result, wire};

/// Files in the git directory that mark an operation in progress.
const OPERATIONS: [(&str, &str); 6] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply/applying", "git am"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("BISECT_LOG", "bisect"),
    ("sequencer", "cherry-pick or revert"),
];

/// Operations marked by a ref, which is no file where the repository uses reftable.
const PICKS: [(&str, &str); 2] = [("CHERRY_PICK_HEAD", "cherry-pick"), ("REVERT_HEAD", "revert")];

/// A git repository with a working tree, which is the user's checkout.
///
/// Only [`land`](Self::land), [`fast_forward`](Self::fast_forward) and
/// [`mend_crossed_switch`](Self::mend_crossed_switch) ever write to that checkout or its index.
#[derive(Clone)]
pub struct Repository {
    pub(crate) git: Git,
    pub(crate) top: PathBuf,
    pub(crate) git_dir: PathBuf,
    pub(crate) common_dir: PathBuf,
    /// Where new objects and indexes go, if not in the git directory.
    pub(crate) aside: Option<Arc<Aside>>,
    pub(crate) sha256: bool,
    pub(crate) config: Memo<Config>,
    pub(crate) history_fetched: Memo<()>,
    pub(crate) has_conflicts: Memo<bool>,
}

impl fmt::Debug for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Repository").field("top", &self.top).finish_non_exhaustive()
    }
}

impl Repository {
    /// The top folder of the checkout.
    pub fn top(&self) -> &Path {
        &self.top
    }

    /// The folders in which git keeps this repository, which no agent may write to.
    pub fn git_dirs(&self) -> Vec<PathBuf> {
        let mut dirs = vec![self.git_dir.clone(), self.common_dir.clone()];
        dirs.dedup();
        dirs
    }

    /// The checked-out branch, even if it has no commit yet. `None` if `HEAD` is detached.
    pub async fn branch(&self) -> Result<Option<String>> {
        let name = self.head_name().await?;
        Ok(name.and_then(|name| name.strip_prefix("refs/heads/").map(Into::into)))
    }

    /// What the checkout is in the middle of, such as `merge` or `rebase`.
    #[doc(hidden)]
    pub async fn operation(&self) -> Result<Option<String>> {
        let marked = OPERATIONS.iter().find(|(file, _)| self.git_dir.join(file).exists());
        if let Some((_, name)) = marked.filter(|(file, _)| *file != "sequencer") {
            return Ok(Some(name.to_string()));
        }
        for (mark, name) in PICKS {
            let may_exist = self.has_reftable() || self.git_dir.join(mark).exists();
            if may_exist && self.resolve(mark).await?.is_some() {
                return Ok(Some(name.into()));
            }
        }
        let ask =
            async { Ok(!self.git(["ls-files", "--unmerged", "--sparse"]).run().await?.is_empty()) };
        let conflicts = self.has_conflicts.get(&[self.git_dir.join("index")], ask).await?;
        let name = marked.map(|(_, name)| *name).or(conflicts.then_some("conflict resolution"));
        Ok(name.map(Into::into))
    }

    /// The staged, unstaged and untracked files. Takes no lock and changes nothing.
    #[doc(hidden)]
    pub async fn uncommitted(&self) -> Result<Vec<String>> {
        let args = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"];
        let status = self.git(args).run().await?;
        let paths = wire::fields(&status).filter_map(|field| field.get(3..));
        let mut paths: Vec<_> = paths.map(|path| wire::lossy(wire::path(path))).collect();
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    /// Whether the ignore rules cover `path`, which need not exist. A tracked file is not ignored.
    #[doc(hidden)]
    pub async fn is_ignored(&self, path: impl AsRef<Path>) -> Result<bool> {
        // With `./` in front, a leading colon is no pathspec magic.
        let call = self.git(["check-ignore", "-q", "--"]).args([Path::new(".").join(path)]);
        Ok(call.optional().await?.is_some())
    }

    /// The user's name, if they have given git one.
    #[doc(hidden)]
    pub async fn author_name(&self) -> Result<Option<String>> {
        let config = self.config().await?;
        let from_env = self.git.var("GIT_AUTHOR_NAME").and_then(|name| name.to_str());
        Ok(from_env.or(config.get("author.name")).or(config.get("user.name")).map(Into::into))
    }

    /// A call in the checkout.
    pub(crate) fn call(&self) -> Call {
        self.call_in(&self.top)
    }

    /// A call on this repository with `tree` as its working tree.
    pub(crate) fn call_in(&self, tree: &Path) -> Call {
        let call = Call::new(&self.git, tree).env("GIT_DIR", &self.git_dir);
        self.diverted(call.env("GIT_WORK_TREE", tree))
    }

    pub(crate) fn git<const N: usize>(&self, args: [&str; N]) -> Call {
        self.call().args(args)
    }
}
