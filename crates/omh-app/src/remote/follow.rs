//! Taking in what was merged on the remote.

use omh_core::{Fault, Sha};
use omh_engine::Checkpoints;
use omh_git::{Landed, Rebased, Remote};

use super::Publisher;
use super::push::refused;

impl Publisher {
    /// Makes the branch hold everything that the remote's does, and says whether that moved it.
    /// A remote that lacks the branch gets it.
    pub(super) async fn follow(&self, remote: &Remote) -> Result<bool, Fault> {
        let (place, tip) = (&self.place, self.place.tip().await?);
        let Some(theirs) = remote.tip(&place.branch).await? else {
            self.push(remote, &place.branch, &tip).await?.map_err(refused)?;
            return Ok(false);
        };
        if place.site.repo.is_ancestor(&theirs, &tip).await? {
            return Ok(false);
        }
        if self.take_in(remote, &theirs).await?.is_ok() {
            return Ok(true);
        }
        // What is in the way may be omh's own files, which merge once they are committed.
        place.commit_own("chore: record the omh run so far\n", &[]).await??;
        let (name, branch) = (remote.name(), &place.branch);
        self.take_in(remote, &theirs).await?.map(|()| true).map_err(|why| {
            Fault::new(
                format!("{name}/{branch} has new commits, which cannot be merged here: {why}."),
                format!("Merge them with `git pull --no-rebase {name} {branch}`, then `omh run` goes on."),
            )
        })
    }

    /// Takes in the remote's commits if nothing is in their way. Unlike `follow` it commits nothing
    /// of `.omh`, where a checkpoint's record may be yet to be written.
    pub(super) async fn catch_up(&self, remote: &Remote) -> Result<(), Fault> {
        match remote.tip(&self.place.branch).await? {
            Some(theirs) => self.take_in(remote, &theirs).await.map(drop),
            None => Ok(()),
        }
    }

    pub(super) async fn take_in(
        &self,
        remote: &Remote,
        theirs: &Sha,
    ) -> Result<Result<(), String>, Fault> {
        let (site, branch, tip) = (&self.place.site, &self.place.branch, self.place.tip().await?);
        let message = format!("Merge branch '{}/{branch}' into {branch}\n", remote.name());
        let to = match site.repo.is_ancestor(&tip, theirs).await? {
            true => theirs.clone(),
            false => match site.repo.merged(&tip, theirs, &message).await? {
                Rebased::Clean(merge) => merge,
                Rebased::Conflict(files) => {
                    return Ok(Err(format!("they conflict in {}", files.join(", "))));
                }
            },
        };
        Ok(match site.repo.fast_forward(branch, &tip, &to).await? {
            Landed::At(_) | Landed::Nothing => {
                if site.repo.changes(&tip, &to).await.is_ok_and(|it| it.is_empty()) {
                    site.note_tip(&to)?;
                }
                Ok(())
            }
            Landed::Obstructed(why) => Err(why),
            Landed::Moved => Err("the branch keeps moving".into()),
        })
    }
}
