//! The user's `pre-push` hook, confined as a check is.

use omh_core::{Fault, Sha};
use omh_git::{HookRun, Remote};
use omh_verify::Bench;

use super::Workplace;
use super::slots::Kind;

impl Workplace {
    /// What the hook says, if it refuses to let `branch` go from the first commit to the second.
    pub(crate) async fn push_hook(
        &self,
        remote: &Remote,
        branch: &str,
        commits: (Option<&Sha>, &Sha),
    ) -> Result<Option<String>, Fault> {
        let site = self.check_out(commits.1).await?;
        let run = HookRun::new(site.env, site.access, self.check_timeout());
        Ok(self.slot(Kind::Check).run_push_hook(remote, branch, commits, run).await?)
    }
}
