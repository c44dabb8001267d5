//! Shipping gated work by way of a pull request.

use omh_core::{Fault, Sha};
use omh_git::Remote;
use omh_workspace::Checkpoints;

use crate::ci::Outcome;
use crate::gh::State;
use crate::proposal::Proposal;
use crate::publisher::Publisher;
use omh_workspace::{Shipment, not_shipped};

impl Publisher {
    /// Has the merge of `shipment` merged on the remote, takes it in here, and gives its commit.
    pub async fn ship(&self, shipment: &Shipment) -> Result<Sha, Fault> {
        // The steps are those of a run, and their cures name that command.
        let reworded = |it: Fault| Fault::new(it.cause, it.cure.replace("`omh run`", "`omh ship`"));
        self.merge_there(shipment).await.map_err(reworded)
    }

    async fn merge_there(&self, shipment: &Shipment) -> Result<Sha, Fault> {
        let (forge, goal) = (self.forge().await?, &shipment.goal.id);
        let (remote, gh) = &forge;
        if let Some(proposal) = self.proposal(goal)
            && self.workspace.checkout.repo.is_ancestor(&shipment.tip, &proposal.commit).await?
            && gh.find(&proposal.branch).await?.is_some_and(|it| it.state == State::Merged)
        {
            return self.merge_here(remote, shipment, proposal).await;
        }
        self.method(gh).await?;
        self.follow(remote).await?;
        // Merged by hand, or by an `omh ship` that was killed before it had tidied up.
        if remote.holds(self.workspace.name(), &shipment.tip).await? {
            return self.workspace.branch.tip().await;
        }
        let (ours, merged) = self.workspace.verified_merge(shipment).await?;
        let proposal = self.proposal_of_merge(&forge, goal, [&ours, &shipment.tip], merged).await?;
        let body = format!(
            "The work on the goal {goal} passed omh's evaluation, which is in \
             `.omh/plans/eval_report.md` on the branch `omh-state`. omh merges it once its checks pass."
        );
        let mend =
            || format!("Mend it on {}, then `omh evaluate` and `omh ship`.", shipment.branch);
        let put_up = self.put_up(&forge, proposal, (shipment.title(), body)).await?;
        let (proposal, url) = put_up.map_err(|it| not_shipped(it.message.trim_end(), mend()))?;
        match self.await_ci(gh, &url, &proposal.commit).await? {
            Outcome::Red(findings) => {
                let failures: Vec<_> = findings.into_iter().map(|it| it.message).collect();
                return Err(Fault::new(
                    format!("Nothing was shipped. {}", failures.join("\n")),
                    mend(),
                ));
            }
            Outcome::TakenOver(how) => {
                self.forget(goal)?;
                let cause = format!("someone has {how} its pull request, {url}");
                return Err(not_shipped(&cause, "`omh ship` opens another."));
            }
            // Only the tree that was verified may be merged.
            Outcome::Green if self.has_moved(remote, &ours).await? => {
                return Err(not_shipped("the branch moved while CI ran", "Run `omh ship` again."));
            }
            Outcome::Green => self.merge(gh, &url, &proposal.commit, &shipment.message()).await?,
            Outcome::Merged => {}
        }
        self.merge_here(remote, shipment, proposal).await
    }

    async fn merge_here(
        &self,
        remote: &Remote,
        shipment: &Shipment,
        Proposal { branch, commit, .. }: Proposal,
    ) -> Result<Sha, Fault> {
        self.take_in(remote, &commit).await?.map_err(|why| {
            let cause = format!("The work is merged on {}, but not here: {why}.", remote.name());
            Fault::new(cause, "Clear the way, then `omh ship`.")
        })?;
        // These only tidy up, and must not hide that the work is shipped.
        let _ = remote.delete_branch(&branch, &commit).await;
        let _ = (self.catch_up(remote).await, self.forget(&shipment.goal.id));
        Ok(commit)
    }
}
