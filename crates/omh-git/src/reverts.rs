//! Reverts of checkpoints, as `git revert` words them.

use omh_core::Sha;

use crate::{Repository, Result, refs};

const WORDS: &str = "This reverts commit ";
/// Clocks differ between machines.
const SLACK_SECONDS: i64 = 24 * 3600;

/// A commit that undoes a checkpoint.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(hidden)]
pub struct Revert {
    /// The commit.
    pub commit: Sha,
    /// The `Omh-Round` trailer of the checkpoint that it undoes.
    pub round: String,
    /// Whether it was itself reverted, which brings the work back.
    pub is_undone: bool,
}

impl Repository {
    /// The first parent of `commit`, or the empty commit for a root.
    #[doc(hidden)]
    pub async fn parent(&self, commit: &Sha) -> Result<Sha> {
        match self.revision(&format!("{commit}^")).await? {
            Some(parent) => Ok(parent),
            None => self.empty_commit().await,
        }
    }

    /// Whether `tip` has a revert that `seen` lacks.
    pub async fn reverts_since(&self, seen: &Sha, tip: &Sha) -> Result<bool> {
        let (range, grep) = (format!("{seen}..{tip}"), format!("--grep={WORDS}"));
        Ok(!self.git(["rev-list", "-1", &grep, &range, "--"]).text().await?.is_empty())
    }

    /// The reverts of checkpoints on `branch` from about the Unix time `since` on, oldest first.
    #[doc(hidden)]
    pub async fn reverts(&self, branch: &str, since: i64) -> Result<Vec<Revert>> {
        let (since, grep) =
            (format!("--max-age={}", since - SLACK_SECONDS), format!("--grep={WORDS}"));
        let call = self.git([
            "log",
            "-z",
            "--reverse",
            "--format=%H %B",
            "--fixed-strings",
            &grep,
            &since,
        ]);
        let log = call.args([&refs::head(branch)?, "--"]).text().await?;
        let mut found: Vec<Revert> = Vec::new();
        // Each commit that undoes a revert or such a commit, with that revert's place in `found`.
        let mut later: Vec<(&str, usize)> = Vec::new();
        for (commit, message) in log.split('\0').filter_map(|it| it.split_once(' ')) {
            let named = message
                .split(WORDS)
                .skip(1)
                .filter_map(|it| it.split(|c: char| !c.is_ascii_hexdigit()).next());
            for undone in named.filter(|it| it.len() >= 7) {
                let own = found.iter().enumerate().map(|(at, it)| (it.commit.as_str(), at));
                let known = own.chain(later.iter().copied()).filter(|it| it.0.starts_with(undone));
                for at in known.map(|it| it.1).collect::<Vec<_>>() {
                    found[at].is_undone ^= true;
                    later.push((commit, at));
                }
                let call = self.git([
                    "log",
                    "-1",
                    "--ignore-missing",
                    "--format=%(trailers:key=Omh-Round,valueonly)",
                ]);
                let round = call.args([undone, "--"]).text().await.unwrap_or_default();
                found.extend(round.split_whitespace().map(|round| Revert {
                    commit: Sha::new(commit),
                    round: round.into(),
                    is_undone: false,
                }));
            }
        }
        Ok(found)
    }
}
