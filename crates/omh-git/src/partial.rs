//! History for a slot in a partial clone. A slot has no remote, so git there can fetch nothing.

use std::collections::BTreeSet;
use std::time::Duration;

use omh_core::Sha;

use crate::config::Config;
use crate::remote::NO_PROMPTS;
use crate::{Repository, Result};

/// The commits whose files are fetched.
const DEPTH: &str = "--max-count=200";
const PATIENCE: Duration = Duration::from_secs(60);

impl Config {
    /// The remote from which a partial clone fetches what it lacks.
    pub(crate) fn promisor(&self) -> Option<&str> {
        let keys = self.settings().iter().map(|it| it.key.as_str()).filter(|it| self.is_on(it));
        let mut names = keys.filter_map(|it| it.strip_prefix("remote.")?.strip_suffix(".promisor"));
        names.next().or(self.get("extensions.partialclone"))
    }
}

impl Repository {
    /// Fetches the files of the latest commits before `head`, and gives the lines of a `shallow`
    /// file that ends the history where they end.
    pub(crate) async fn fetch_history(&self, remote: &str, head: &Sha) -> Result<String> {
        let fetch = async {
            // The files of a folder are known only once the folder is there.
            for _ in 0..2 {
                let missing = self.missing_before(head).await?;
                let call = self.git(["fetch", "--stdin", "--filter=blob:none", "--no-tags"]);
                let call = call.args(["--no-write-fetch-head", "--no-auto-maintenance"]);
                let call = call.args(["--recurse-submodules=no", "--", remote]);
                let call = NO_PROMPTS.iter().fold(call, |call, (name, it)| call.env(name, it));
                let call = call.set("fetch.negotiationAlgorithm", "noop");
                if missing.is_empty() || call.stdin(missing).run().await.is_err() {
                    break;
                }
            }
            Ok::<_, crate::Error>(())
        };
        let once = async { tokio::time::timeout(PATIENCE, fetch).await.unwrap_or(Ok(())) };
        self.history_fetched.get(&[self.git_dir.join("FETCH_HEAD")], once).await?;
        if !self.missing_before(head).await?.is_empty() {
            return Ok(format!("{head}\n"));
        }
        let listing = self.git(["rev-list", "--parents", DEPTH, head.as_str()]).text().await?;
        let commits: Vec<Vec<_>> = listing.lines().map(|it| it.split(' ').collect()).collect();
        let listed: BTreeSet<_> = commits.iter().map(|it| it[0]).collect();
        let last = commits.iter().filter(|it| it.iter().any(|parent| !listed.contains(parent)));
        Ok(last.map(|it| format!("{}\n", it[0])).collect())
    }

    /// The objects of those commits that the clone lacks, one on each line.
    async fn missing_before(&self, head: &Sha) -> Result<String> {
        let call = self.git(["rev-list", "--objects", "--missing=print", "--quiet", DEPTH]);
        let listing = call.args([head.as_str()]).text().await?;
        Ok(listing.lines().filter_map(|it| Some(format!("{}\n", it.strip_prefix('?')?))).collect())
    }
}
