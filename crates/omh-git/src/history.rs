//! What a branch's history says about omh's work.

use omh_core::Sha;

use crate::{Repository, Result, refs, wire};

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

    /// The oldest commit on `branch` whose message holds `text` anywhere, as that of a squash does.
    pub async fn mentioning(&self, branch: &str, text: &str) -> Result<Option<Sha>> {
        let call = self.git(["rev-list", "--fixed-strings", &format!("--grep={text}")]);
        Ok(call.args([&refs::head(branch)?, "--"]).text().await?.lines().last().map(Sha::new))
    }

    /// The commits that `tip` has and none of `known` has, and that change something under
    /// `path`. Children come first, merges are left out, and `known` may name missing commits.
    pub async fn touching(&self, tip: &Sha, known: &[Sha], path: &str) -> Result<Vec<Sha>> {
        let call = self.git(["rev-list", "--no-merges", "--full-history", "--topo-order"]);
        let call = call.args(["--ignore-missing", tip.as_str(), "--not"]);
        let call = call.args(known.iter().map(Sha::as_str)).args(["--", &wire::literal(path)]);
        Ok(call.text().await?.lines().map(Sha::new).collect())
    }
}
