//! Asks git for its version, and to find or make a repository.

use std::path::Path;
use std::time::Duration;

use crate::call::Call;
use crate::error::At;
use crate::memo::Memo;
use crate::{Error, Git, Repository, Result};

const OLDEST: [u32; 2] = [2, 39];

impl Git {
    /// Git's version, or an error if it is missing or older than 2.39.
    pub async fn version(&self) -> Result<String> {
        let text = Call::new(self, Path::new("/")).args(["version"]).text().await?;
        let version = text.split(' ').nth(2).unwrap_or(&text).to_owned();
        let numbers = version.split('.').map_while(|part| part.parse::<u32>().ok());
        if numbers.lt(OLDEST) { Err(Error::TooOld(version)) } else { Ok(version) }
    }

    /// The repository whose working tree holds `dir`, if there is one.
    pub async fn discover(&self, dir: impl AsRef<Path>) -> Result<Option<Repository>> {
        let dir = dir.as_ref();
        let call = Call::new(self, dir).args(["rev-parse", "--path-format=absolute"]);
        let call = call.args(["--show-toplevel", "--git-dir", "--git-common-dir"]);
        let answer = call.args(["--show-object-format"]).answer().await?;
        // A `.git` file that leads nowhere is worded differently, and is an error.
        if answer.stderr.contains("not a git repository (or any") {
            return Ok(None);
        }
        let found = answer.bytes()?;
        let lines: Vec<_> = found.split(|byte| *byte == b'\n').collect();
        let [top, git_dir, common_dir, format, b""] = lines[..] else {
            self.version().await?;
            return Err(Error::BadPath { path: dir.into(), problem: "has a line break in it" });
        };
        let [top, git_dir, common_dir] = [top, git_dir, common_dir].map(crate::wire::path);
        Ok(Some(Repository {
            git: self.clone(),
            top,
            git_dir,
            common_dir,
            aside: None,
            sha256: format == b"sha256",
            // Git may read files that are not watched, such as an include.
            config: Memo::new(Duration::from_secs(1)),
            history_fetched: Memo::new(Duration::from_hours(1)),
            has_conflicts: Memo::new(Duration::from_secs(1)),
        }))
    }

    /// Makes `dir` a repository, and the folder too if it is missing.
    pub async fn create(&self, dir: impl AsRef<Path>) -> Result<Repository> {
        let dir = dir.as_ref();
        std::fs::create_dir_all(dir).at(dir)?;
        let call = Call::new(self, dir).unchanged();
        let branch = call.git(["config", "init.defaultBranch"]).optional().await?;
        call.args(["init", "-q", "-b", branch.as_deref().unwrap_or("main")]).run().await?;
        let missing = || Error::BadPath { path: dir.into(), problem: "cannot hold a repository" };
        self.discover(dir).await?.ok_or_else(missing)
    }
}
