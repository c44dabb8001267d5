//! Pushing a commit past the user's hook, and backing the branch up.

use omh_core::{Fault, Finding, Objection, Sha};
use omh_git::Remote;
use omh_workspace::{Checkpoints, STATE_BRANCH};

use crate::publisher::Publisher;

impl Publisher {
    pub(crate) async fn push_both(&self) -> Result<Option<String>, Fault> {
        let Ok(remote) = self.approved().await? else { return Ok(None) };
        let mut branch = self.workspace.name().to_owned();
        let Some(tip) = self.workspace.checkout.repo.tip(&branch).await? else { return Ok(None) };
        if self.uses_pull_requests()
            && !branch.starts_with("omh/")
            && remote.tip(&branch).await?.is_some()
            && !remote.holds(&branch, &tip).await?
        {
            // Only pull requests move that branch, and the next one takes these commits along.
            branch = format!("omh/unmerged/{branch}");
        }
        self.push(&remote, &branch, &tip).await?.map_err(refused)?;
        // After the work, so that no clone has a record of a checkpoint that it cannot get.
        self.push_state(&remote).await?;
        Ok(Some(format!("{}/{branch}", remote.name())))
    }

    /// Takes in what other clones have recorded.
    pub async fn take_in_state(&self) -> Result<(), Fault> {
        self.workspace.branch.save().await?;
        self.push_state(&self.require_remote().await?).await
    }

    /// Merges the remote's state with this one, and pushes the result. No hook has a say in that.
    async fn push_state(&self, remote: &Remote) -> Result<(), Fault> {
        let (checkout, mut pushed) = (&self.workspace.checkout, Ok(()));
        // Another clone may push between the two steps.
        for _ in 0..3 {
            let theirs = remote.tip(STATE_BRANCH).await?;
            if let Some(theirs) = &theirs {
                checkout.take_in_state(theirs).await?;
            }
            let ours = checkout.repo.tip(STATE_BRANCH).await?;
            let Some(ours) = ours.filter(|it| Some(it) != theirs.as_ref()) else { return Ok(()) };
            pushed = remote.push(STATE_BRANCH, &ours).await;
            if pushed.is_ok() {
                break;
            }
        }
        Ok(pushed?)
    }

    /// Makes the remote's `branch` hold `commit`. The inner error is a refusal by the user's hook.
    pub(crate) async fn push(
        &self,
        remote: &Remote,
        branch: &str,
        commit: &Sha,
    ) -> Result<Result<(), Finding>, Fault> {
        let (repo, name) = (&self.workspace.checkout.repo, remote.name());
        self.announce(format!("pushing to {name}"));
        let old = remote.tip(branch).await?;
        if let Some(old) = &old {
            if repo.is_ancestor(commit, old).await? {
                if remote.holds(branch, commit).await? {
                    return Ok(Ok(()));
                }
            } else if !repo.is_ancestor(old, commit).await? {
                return Err(Fault::new(
                    format!("{name}/{branch} has commits that are not here, and omh never forces."),
                    format!(
                        "Merge them with `git pull --no-rebase {name} {branch}`; `omh end` then pushes."
                    ),
                ));
            }
        }
        if repo.has_push_hook().await?
            && let Some(output) = self.push_hook(remote, branch, (old.as_ref(), commit)).await?
        {
            let output = omh_core::text::head_and_tail(&output, 6000);
            let message = format!("The pre-push hook refused:\n{output}");
            return Ok(Err(Finding::new(Objection::Hook, "pre-push", message)));
        }
        Ok(Ok(remote.push(branch, commit).await?))
    }

    /// Runs the hook in the slot for checks, once that is free.
    async fn push_hook(
        &self,
        remote: &Remote,
        branch: &str,
        commits: (Option<&Sha>, &Sha),
    ) -> Result<Option<String>, Fault> {
        self.announce("running the pre-push hook".into());
        self.workspace.checker(0).run_push_hook(remote, branch, commits).await
    }

    pub(crate) fn announce(&self, text: String) {
        self.workspace.checkout.announce(text);
    }
}

pub(crate) fn refused(finding: Finding) -> Fault {
    Fault::new(finding.message, "Mend what the hook reports; `omh end` then pushes.")
}
