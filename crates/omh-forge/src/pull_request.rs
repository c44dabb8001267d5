//! Landing a checkpoint by way of a pull request: it reaches the branch here once it is merged there.

use omh_core::{Fault, Sha};
use omh_git::{Landed, Remote};
use omh_workspace::{Checkpoints, Delivered, Delivery};

use crate::ci::Outcome;
use crate::gh::{Gh, State};
use crate::proposal::Proposal;
use crate::publisher::Publisher;

/// Each time costs a pull request and a run of CI.
const OVERTAKINGS: u32 = 3;

impl Publisher {
    pub(crate) async fn land_through_pull_request(
        &self,
        delivery: &Delivery,
    ) -> Result<Delivered, Fault> {
        if self
            .workspace
            .checkout
            .repo
            .changes(&delivery.base, &delivery.candidate)
            .await?
            .is_empty()
        {
            return Ok(Delivered::Empty);
        }
        let forge = self.forge().await?;
        let (remote, gh) = &forge;
        if let Some(proposal) = self.proposal(&delivery.task).filter(|it| it.is_for(delivery))
            && gh.find(&proposal.branch).await?.is_some_and(|it| it.state == State::Merged)
        {
            return self.adopt(remote, delivery, &proposal).await;
        }
        if self.has_moved(remote, &delivery.base).await? {
            return Ok(Delivered::Overtaken);
        }
        let (proposal, url) = match self.propose(&forge, delivery, false).await? {
            Ok(proposed) => proposed,
            Err(refusal) => return Ok(Delivered::Refused(vec![refusal])),
        };
        match self.await_ci(gh, &url, &proposal.commit).await? {
            Outcome::Red(findings) => return Ok(Delivered::Refused(findings)),
            Outcome::TakenOver(how) => {
                return Ok(Delivered::Obstructed(format!(
                    "someone has {how} its pull request, {url}"
                )));
            }
            // Only the tree that was verified may be merged.
            Outcome::Green if self.has_moved(remote, &delivery.base).await? => {
                return self.overtaken();
            }
            Outcome::Green => self.merge(gh, &url, &proposal.commit, &delivery.message).await?,
            Outcome::Merged => {}
        }
        self.adopt(remote, delivery, &proposal).await
    }

    /// Puts the change up for a person to review. It is merged only after their approval in omh.
    pub(crate) async fn offer_for_review(
        &self,
        delivery: &Delivery,
    ) -> Result<Option<String>, Fault> {
        let forge = self.forge().await?;
        if forge.0.tip(self.workspace.name()).await?.is_none() {
            self.follow(&forge.0).await?;
        }
        Ok(match self.propose(&forge, delivery, true).await? {
            Ok((_, url)) => Some(url),
            Err(refusal) => {
                self.workspace
                    .checkout
                    .notice(format!("No pull request was opened. {}", refusal.message));
                None
            }
        })
    }

    pub(crate) async fn has_moved(&self, remote: &Remote, base: &Sha) -> Result<bool, Fault> {
        Ok(self.follow(remote).await? || self.workspace.branch.tip().await? != *base)
    }

    fn overtaken(&self) -> Result<Delivered, Fault> {
        let times = self.overtaken.lock().map_or(0, |mut times| {
            *times += 1;
            *times
        });
        if times < OVERTAKINGS {
            return Ok(Delivered::Overtaken);
        }
        Err(Fault::new(
            format!(
                "The branch {} moved {times} times in a row while CI ran.",
                self.workspace.name()
            ),
            "`omh run` tries again. Or merge the open pull request yourself first.",
        ))
    }

    pub(crate) async fn merge(
        &self,
        gh: &Gh,
        url: &str,
        head: &Sha,
        message: &str,
    ) -> Result<(), Fault> {
        let unmerged = |why: &str| {
            Fault::new(
                format!("{url} passed its checks, but is not merged. {why}"),
                "Review, merge or close it there, then `omh run` goes on.",
            )
        };
        gh.merge(url, head, self.method(gh).await?, message)
            .await
            .map_err(|fault| unmerged(&fault.cause))?;
        // With a merge queue, `gh` succeeds long before the merge.
        let wait = self.wait();
        loop {
            match gh.with_checks(url).await.map(|it| it.state) {
                Ok(State::Merged) => return Ok(()),
                Ok(State::Closed) => return Err(unmerged("Someone has closed it.")),
                _ if wait.pause().await => {}
                _ => return Err(unmerged("It may be in a merge queue.")),
            }
        }
    }

    /// Moves the branch to the checkpoint that was merged, and on to the merge.
    async fn adopt(
        &self,
        remote: &Remote,
        delivery: &Delivery,
        proposal: &Proposal,
    ) -> Result<Delivered, Fault> {
        let (checkout, Proposal { branch, commit, .. }) = (&self.workspace.checkout, proposal);
        match checkout.repo.fast_forward(self.workspace.name(), &delivery.base, commit).await? {
            Landed::At(_) => {}
            // The round stays in flight, since a record that it was blocked would be false.
            Landed::Obstructed(why) => {
                return Err(Fault::new(
                    format!("The work is merged on {}, but not here: {why}.", remote.name()),
                    "Clear the way, then `omh run` goes on.",
                ));
            }
            Landed::Moved | Landed::Nothing => return Ok(Delivered::Overtaken),
        }
        self.overtaken.lock().into_iter().for_each(|mut times| *times = 0);
        // These only tidy up, and must not hide that the work has landed.
        let _ = self.forget(&delivery.task);
        let _ = checkout.repo.unpark(delivery.task.as_str()).await;
        let _ = remote.delete_branch(branch, commit).await;
        let _ = self.catch_up(remote).await;
        Ok(Delivered::At(commit.clone()))
    }
}
