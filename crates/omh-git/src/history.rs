//! What a branch's history says about omh's work.

use std::collections::BTreeMap;
use std::path::Path;

use omh_core::{Entry, Sha};

use crate::error::At;
use crate::wire::{self, Placement};
use crate::{Repository, Result, refs};

const TRAILERS: &str = "--format=%H%x00%(trailers:key=Omh-Round,valueonly,unfold,separator=%x01)\
                        %x00%(trailers:key=Omh-Task,valueonly,unfold,separator=%x01)";

/// A commit that carries the trailers `Omh-Round` and `Omh-Task`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Checkpoint {
    /// The commit, as it is on the branch now.
    pub commit: Sha,
    /// The round that it records.
    pub round: String,
    /// The task that it finished.
    pub task: String,
}

impl Checkpoint {
    /// A commit that a person squashed may hold several.
    fn parse(line: &str) -> Vec<Self> {
        let [commit, rounds, tasks] = line.split('\0').collect::<Vec<_>>()[..] else {
            return Vec::new();
        };
        (rounds.rsplit('\u{1}').zip(tasks.rsplit('\u{1}')))
            .filter(|(round, task)| !round.is_empty() && !task.is_empty())
            .map(|(round, task)| Self {
                commit: Sha::new(commit),
                round: round.into(),
                task: task.into(),
            })
            .collect()
    }
}

impl Repository {
    /// The newest `limit` checkpoints on `branch`, newest first.
    pub async fn checkpoints(&self, branch: &str, limit: usize) -> Result<Vec<Checkpoint>> {
        let call = self.git(["log", TRAILERS, "--encoding=UTF-8", "--basic-regexp", "--all-match"]);
        let call = call.args(["--grep=^Omh-Round: ", "--grep=^Omh-Task: ", "--ignore-missing"]);
        let (name, mut count) = (refs::head(branch)?, limit.min(i32::MAX as usize));
        loop {
            let log = call.git(["-n", &count.to_string(), &name, "--"]).text().await?;
            let found: Vec<_> = log.lines().flat_map(Checkpoint::parse).take(limit).collect();
            // A message that only quotes the trailers uses up one of git's count.
            if found.len() == limit || log.lines().count() < count {
                return Ok(found);
            }
            count *= 2;
        }
    }

    /// The files under `prefixes` in `desk` that differ from what `branch` first committed for
    /// them. A deleted file is not among them: see [`lost`](Self::lost).
    #[doc(hidden)]
    pub async fn rewritten(
        &self,
        branch: &str,
        prefixes: &[&str],
        desk: &Path,
    ) -> Result<Vec<String>> {
        let first = self.first_versions(branch, prefixes, None).await?;
        let now = self.on_disk(&std::path::absolute(desk).at(desk)?, &first).await?;
        let differs = |(path, first): &Placement| {
            now.get(path).zip(first.as_ref()).is_some_and(|(now, first)| now.object != first.object)
        };
        Ok(first.into_iter().filter(differs).map(|(path, _)| wire::lossy(path)).collect())
    }

    /// The files under `prefixes` that `branch` once committed and `desk` lacks, as they first
    /// were. A plain `git revert` of a checkpoint deletes its record in this way.
    ///
    /// History counts from the commit that last added the file `anchor`, so a fresh start stays one.
    #[doc(hidden)]
    pub async fn lost(
        &self,
        branch: &str,
        prefixes: &[&str],
        desk: &Path,
        anchor: &str,
    ) -> Result<Vec<(String, Vec<u8>)>> {
        let call = self.git(["log", "-1", "--format=%H", "--diff-filter=A", "--ignore-missing"]);
        let start = call
            .args([&refs::head(branch)?, "--", anchor])
            .set("log.follow", "false")
            .text()
            .await?;
        let start = Some(start.trim()).filter(|it| !it.is_empty());
        let (paths, objects): (Vec<_>, Vec<_>) =
            (self.first_versions(branch, prefixes, start).await?)
                .into_iter()
                .filter(|(path, _)| desk.join(path).symlink_metadata().is_err())
                .filter_map(|(path, entry)| Some((wire::lossy(path), entry?.object)))
                .unzip();
        Ok(paths.into_iter().zip(self.read(&objects).await?).collect())
    }

    async fn first_versions(
        &self,
        branch: &str,
        prefixes: &[&str],
        start: Option<&str>,
    ) -> Result<Vec<Placement>> {
        if prefixes.is_empty() {
            return Ok(Vec::new());
        }
        let call = self.git(["log", "--format=", "--raw", "-z", "--no-abbrev", "--no-renames"]);
        let call = call.args(["--root", "--diff-filter=A", "--topo-order", "--full-history"]);
        let call = call.args(start.map(|start| format!("^{start}^@")));
        let call = call.args(["--no-color", "--ignore-missing", &refs::head(branch)?, "--"]);
        let call = call.args(prefixes.iter().map(|prefix| wire::literal(prefix)));
        let added = wire::deltas(&call.set("log.follow", "false").run().await?);
        let is_file = |(_, new): &Placement| new.as_ref().is_some_and(|e| e.mode != Entry::GITLINK);
        // The log is newest first, so the oldest version is the one that stays in the map.
        let first: BTreeMap<_, _> = added.iter().map(wire::Delta::applied).collect();
        Ok(first.into_iter().filter(is_file).collect())
    }
}
