//! Joining two lines of work, which may each pass alone and fail together.

use omh_core::text::code_span;
use omh_core::{CheckResult, CheckStatus, Fault, Sha};
use omh_git::{Landed, Rebased};
use omh_project::layout::ISSUE_BRANCHES;

use crate::ports::{Checkpoints, Verifier};
use crate::ship::{Shipment, not_shipped};
use crate::workspace::Workspace;

/// How the name of a branch starts that holds a goal's or the queue's work for a pull request.
pub const PULL_REQUEST_BRANCHES: &str = "omh/into/";

/// Whether the work on `branch` is for a pull request.
pub fn is_for_pull_request(branch: &str) -> bool {
    [ISSUE_BRANCHES, PULL_REQUEST_BRANCHES].iter().any(|it| branch.starts_with(it))
}

impl Workspace {
    /// Merges `shipment` into the branch, if that breaks no check.
    pub async fn ship(&self, shipment: &Shipment) -> Result<Sha, Fault> {
        let (ours, merged) = self.verified_merge(shipment).await?;
        match self.checkout.repo.fast_forward(self.name(), &ours, &merged).await? {
            Landed::At(_) | Landed::Nothing => Ok(merged),
            Landed::Obstructed(why) => Err(not_shipped(&why, "Clear the way, then `omh ship`.")),
            Landed::Moved => Err(not_shipped("the branch has just moved", "Run `omh ship` again.")),
        }
    }

    /// The branch's tip, and its merge with `shipment`, which breaks no check and is on no branch.
    pub async fn verified_merge(&self, shipment: &Shipment) -> Result<(Sha, Sha), Fault> {
        let (ours, message) = (self.branch.tip().await?, shipment.message());
        let merged = self
            .merge_and_check([&ours, &shipment.tip], &message, &shipment.goal.checks, true)
            .await?;
        let cure = format!(
            "Merge {} into {} and mend it there, then `omh evaluate` and `omh ship`.",
            self.name(),
            shipment.branch
        );
        Ok((ours, merged.map_err(|why| not_shipped(&why, cure))?))
    }

    /// The merge of `work` into `base`, on no branch, if it breaks no check and passes those that
    /// are `required`. The inner error says why there is none. Work that `is_verified` is not
    /// checked again unless the merge changes it.
    pub async fn merge_and_check(
        &self,
        [base, work]: [&Sha; 2],
        message: &str,
        required: &[String],
        is_verified: bool,
    ) -> Result<Result<Sha, String>, Fault> {
        let (repo, verifier) = (&self.checkout.repo, self.checker(0));
        let merged = match repo.merged(base, work, message).await? {
            Rebased::Clean(merged) => merged,
            Rebased::Conflict(files) => {
                return Ok(Err(format!(
                    "the work conflicts with newer commits in {}",
                    files.join(", ")
                )));
            }
        };
        if is_verified && repo.diff(work, &merged).await?.is_empty() {
            return Ok(Ok(merged));
        }
        let before = [verifier.audit(base, &[]).await?, verifier.audit(work, &[]).await?].concat();
        let is_broken = |check: &CheckResult| {
            let passed =
                |it: &CheckResult| it.command == check.command && it.status == CheckStatus::Passed;
            !passed(check) && (check.required || before.iter().any(passed))
        };
        Ok(match verifier.audit(&merged, required).await?.into_iter().find(is_broken) {
            Some(it) => {
                Err(format!("with the newer commits, {} {}", code_span(&it.command), it.status))
            }
            None => Ok(merged),
        })
    }
}
