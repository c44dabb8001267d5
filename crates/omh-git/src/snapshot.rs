//! The user's working tree, as a commit.

use std::path::Path;

use omh_core::{Entry, Sha};

use crate::{FOLDER, Repository, Result, wire};

impl Repository {
    /// The checkout's tracked and untracked files as they stand, as a child of `HEAD` on no branch.
    /// The same files give the same commit, and neither the index nor any file changes.
    ///
    /// Untracked files that are ignored or match `excludes` are left out. `.omh`, submodules and
    /// files that the user has told git to overlook are as `HEAD` has them.
    #[doc(hidden)]
    pub async fn snapshot(&self, excludes: &[String]) -> Result<Sha> {
        let head = match self.head().await? {
            Some(head) => head,
            None => self.empty_commit().await?,
        };
        let unstaged = self.git(["ls-files", "-z", "--modified", "--others", "--exclude-standard"]);
        let unstaged = unstaged.args(excludes.iter().map(|pattern| format!("--exclude={pattern}")));
        let index = self.index(&self.top)?;
        let (staged, unstaged, ()) =
            tokio::try_join!(self.staged(&head), unstaged.run(), index.read(&head))?;

        let counts =
            |path: &Path| !path.starts_with(FOLDER) && !self.top.join(path).join(".git").exists();
        let (mut removed, mut paths) = (Vec::new(), wire::paths(&unstaged));
        for delta in staged.into_values().filter(|delta| counts(&delta.path)) {
            match delta.new {
                None => removed.push((delta.path, None)),
                Some(entry) if entry.mode == Entry::GITLINK => {}
                Some(_) => paths.push(delta.path),
            }
        }
        paths.retain(|path| counts(path));
        index.place(&removed).await?;
        index.take(&self.top, paths).await?;
        self.synthetic(&index.write().await?, Some(&head), "Candidate").await
    }
}
