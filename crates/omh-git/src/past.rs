//! Earlier commits, and a repository that ends at one of them.

use std::path::Path;

use omh_core::Sha;

use crate::{Repository, Result};

/// A commit with one parent.
#[derive(Clone, Debug)]
#[doc(hidden)]
#[expect(clippy::exhaustive_structs, reason = "it is for omh's other crates")]
pub struct PastCommit {
    pub commit: Sha,
    pub parent: Sha,
    pub message: String,
}

impl Repository {
    /// The newest `limit` such commits that HEAD has.
    #[doc(hidden)]
    pub async fn past(&self, limit: usize) -> Result<Vec<PastCommit>> {
        let call =
            self.git(["log", "-z", "--min-parents=1", "--max-parents=1", "--ignore-missing"]);
        let call = call.args(["--encoding=UTF-8", "--format=%H %P %B", &format!("-{limit}")]);
        let read = |entry: &str| {
            let (commit, rest) = entry.split_once(' ')?;
            let (parent, message) = rest.split_once(' ')?;
            Some(PastCommit {
                commit: Sha::new(commit),
                parent: Sha::new(parent),
                message: message.trim().into(),
            })
        };
        Ok(call.args(["HEAD", "--"]).text().await?.split('\0').filter_map(read).collect())
    }

    /// Makes a repository in `dir` that has `commit` and its history, and nothing later. It has no
    /// remote and none of omh's own files, and commits there are omh's and unsigned.
    #[doc(hidden)]
    pub async fn copy_up_to(&self, commit: &Sha, dir: &Path) -> Result<()> {
        let copy = self.git.create(dir).await?;
        for setting in
            [["user.name", "omh"], ["user.email", "omh@localhost"], ["commit.gpgSign", "false"]]
        {
            copy.git(["config"]).args(setting).run().await?;
        }
        let fetch =
            copy.git(["fetch", "-q", "--no-tags", "--no-write-fetch-head", "--update-shallow"]);
        fetch.set("protocol.version", "2").args([self.top()]).args([commit.as_str()]).run().await?;
        copy.git(["reset", "-q", "--hard", commit.as_str()]).run().await?;
        if dir.join(".omh").exists() {
            copy.git(["rm", "-rq", ".omh"]).run().await?;
            copy.git(["commit", "-qm", "Leave omh's files out"]).run().await?;
        }
        Ok(())
    }
}
