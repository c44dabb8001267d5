//! Other users of a branch.

use crate::{Repository, Result, refs, wire};

impl Repository {
    /// Why `branch` must stay where it is, for the sake of another worktree or of a rebase.
    pub(super) async fn other_use(&self, branch: &str) -> Result<Option<String>> {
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
