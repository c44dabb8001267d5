//! Taking in what others have put on a remote's branch.

use omh_core::Fault;
use omh_git::{Landed, Rebased, Remote, Repository};

/// Makes `branch` hold everything that the remote's does, without harm to the checkout.
pub async fn catch_up(repo: &Repository, remote: &Remote, branch: &str) -> Result<(), Fault> {
    let (Some(ours), Some(theirs)) = (repo.tip(branch).await?, remote.tip(branch).await?) else {
        return Ok(());
    };
    if repo.is_ancestor(&theirs, &ours).await? {
        return Ok(());
    }
    let name = remote.name();
    let stuck = |why: String| {
        Fault::new(
            format!("{name}/{branch} has new commits, which cannot be merged here: {why}."),
            format!(
                "Merge them with `git pull --no-rebase {name} {branch}`, then `omh run` goes on."
            ),
        )
    };
    let to = match repo.is_ancestor(&ours, &theirs).await? {
        true => theirs,
        false => match repo
            .merged(&ours, &theirs, &format!("Merge branch '{name}/{branch}' into {branch}\n"))
            .await?
        {
            Rebased::Clean(merge) => merge,
            Rebased::Conflict(files) => {
                return Err(stuck(format!("they conflict in {}", files.join(", "))));
            }
        },
    };
    match repo.fast_forward(branch, &ours, &to).await? {
        Landed::At(_) | Landed::Nothing => Ok(()),
        Landed::Obstructed(why) => Err(stuck(why)),
        Landed::Moved => Err(stuck("the branch keeps moving".into())),
    }
}
