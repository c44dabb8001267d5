//! Taking in what was merged on the remote.

use omh_core::{Fault, Sha};
use omh_git::{Landed, Rebased, Remote};
use omh_workspace::Checkpoints;

use crate::publisher::Publisher;
use crate::push::refused;

impl Publisher {
    /// Makes the branch hold everything that the remote's does, and says whether that moved it.
    /// A remote that lacks the branch gets it.
    pub(crate) async fn follow(&self, remote: &Remote) -> Result<bool, Fault> {
        let (branch, tip) = (self.workspace.name(), self.workspace.branch.tip().await?);
        let Some(theirs) = remote.tip(branch).await? else {
            self.push(remote, branch, &tip).await?.map_err(refused)?;
            return Ok(false);
        };
        if self.workspace.checkout.repo.is_ancestor(&theirs, &tip).await? {
            return Ok(false);
        }
        let name = remote.name();
        self.take_in(remote, &theirs).await?.map(|()| true).map_err(|why| {
            Fault::new(
                format!("{name}/{branch} has new commits, which cannot be merged here: {why}."),
                format!("Merge them with `git pull --no-rebase {name} {branch}`, then `omh run` goes on."),
            )
        })
    }

    /// Takes in the remote's commits if nothing is in their way.
    pub(crate) async fn catch_up(&self, remote: &Remote) -> Result<(), Fault> {
        match remote.tip(self.workspace.name()).await? {
            Some(theirs) => self.take_in(remote, &theirs).await.map(drop),
            None => Ok(()),
        }
    }

    pub(crate) async fn take_in(
        &self,
        remote: &Remote,
        theirs: &Sha,
    ) -> Result<Result<(), String>, Fault> {
        let (checkout, branch, tip) =
            (&self.workspace.checkout, self.workspace.name(), self.workspace.branch.tip().await?);
        let message = format!("Merge branch '{}/{branch}' into {branch}\n", remote.name());
        let to = match checkout.repo.is_ancestor(&tip, theirs).await? {
            true => theirs.clone(),
            false => match checkout.repo.merged(&tip, theirs, &message).await? {
                Rebased::Clean(merge) => merge,
                Rebased::Conflict(files) => {
                    return Ok(Err(format!("they conflict in {}", files.join(", "))));
                }
            },
        };
        Ok(match checkout.repo.fast_forward(branch, &tip, &to).await? {
            Landed::At(_) | Landed::Nothing => Ok(()),
            Landed::Obstructed(why) => Err(why),
            Landed::Moved => Err("the branch keeps moving".into()),
        })
    }
}
