//! Pushing a commit past the user's hook, and backing the branch up.

use omh_core::{Event, Fault, Finding, Objection, Sha};
use omh_git::Remote;

use super::Publisher;

impl Publisher {
    pub(super) async fn push_tip(&self) -> Result<Option<String>, Fault> {
        let Some(remote) = self.approved().await? else { return Ok(None) };
        let mut branch = self.place.branch.clone();
        let Some(tip) = self.place.site.repo.tip(&branch).await? else { return Ok(None) };
        if self.uses_pull_requests()
            && remote.tip(&branch).await?.is_some()
            && !remote.holds(&branch, &tip).await?
        {
            // Only pull requests move that branch, and the next one takes these commits along.
            branch = format!("omh/unmerged/{branch}");
        }
        self.push(&remote, &branch, &tip).await?.map_err(refused)?;
        Ok(Some(format!("{}/{branch}", remote.name())))
    }

    /// Makes the remote's `branch` hold `commit`. The inner error is a refusal by the user's hook.
    pub(super) async fn push(
        &self,
        remote: &Remote,
        branch: &str,
        commit: &Sha,
    ) -> Result<Result<(), Finding>, Fault> {
        let (repo, name) = (&self.place.site.repo, remote.name());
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

    /// Runs the hook in a slot of its own, since other rounds' checks go on meanwhile.
    async fn push_hook(
        &self,
        remote: &Remote,
        branch: &str,
        commits: (Option<&Sha>, &Sha),
    ) -> Result<Option<String>, Fault> {
        self.announce("running the pre-push hook".into());
        let (site, ours) = (self.place.site.clone(), &self.place);
        let apart = self.app.workplace(
            site,
            ours.branch.clone(),
            ours.settings.clone(),
            ours.launcher.clone(),
        );
        let mut apart = apart.await.map_err(|it| it.fault)?;
        apart.store = ours.store.join("slots/push");
        apart.push_hook(remote, branch, commits).await
    }

    pub(super) fn announce(&self, text: String) {
        (self.app.observer)(&Event::Activity { text }, None);
    }
}

pub(super) fn refused(finding: Finding) -> Fault {
    Fault::new(finding.message, "Mend what the hook reports; `omh end` then pushes.")
}
