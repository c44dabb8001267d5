//! Merging a pull request whose checks have passed, if omh's own pass on what that would make.

use std::sync::PoisonError;

use omh_core::{Fault, MergePolicy, Sha};
use omh_git::Rebased;

use crate::connection::Connection;
use crate::description::Work;
use crate::forge::{Merge, PullRequest, Thread};
use crate::publisher::Publisher;

pub(crate) enum Merged {
    Yes,
    Later(String),
    No(String),
}

pub(crate) async fn merge(
    publisher: &Publisher,
    connection: &Connection,
    pull: &PullRequest,
    (base, base_tip): (&str, &Sha),
    policy: MergePolicy,
) -> Result<Merged, Fault> {
    if let Some(reviewer) =
        connection.conversation(Thread::PullRequest(pull.number)).await?.objector()
    {
        return Ok(Merged::No(format!(
            "{reviewer} has requested changes, and has not approved since"
        )));
    }
    match verify(publisher, connection, pull.number, [base_tip, &pull.head]).await? {
        // That can take long enough for a review to come or a check to fail.
        None => return Ok(Merged::Later("omh has just checked its merge, and looks again".into())),
        Some(Err(why)) => {
            return Ok(Merged::No(format!(
                "{why}. A person must merge {base} into its branch and push that"
            )));
        }
        Some(Ok(())) => {}
    }
    let target = connection.target(&publisher.require_remote().await?).await?;
    if target.tip(base).await?.as_ref() != Some(base_tip) {
        return Ok(Merged::Later(format!("{base} has just moved")));
    }
    let (message, mut refusal) = (Work::on(&publisher.workspace, base_tip).await?.message(), None);
    // Rules that a token cannot read may forbid a way that the repository's settings allow.
    let ways = [MergePolicy::Merge, MergePolicy::Rebase, MergePolicy::Squash];
    for how in ways.into_iter().filter(|it| policy == MergePolicy::Auto || policy == *it) {
        match connection.forge.merge(pull, how, &message).await? {
            Merge::Done => return Ok(Merged::Yes),
            Merge::Later => return Ok(Merged::Later("the forge is still looking at it".into())),
            Merge::Behind => return take_in_base(publisher, pull, (base, base_tip)).await,
            Merge::Refused(why) => refusal = refusal.or(Some(why)),
        }
    }
    Ok(Merged::No(format!("the forge does not let it be merged: {}", refusal.unwrap_or_default())))
}

/// Whether the merge of the two passes the checks, if that is known. If not, it is next time.
async fn verify(
    publisher: &Publisher,
    connection: &Connection,
    pull: u64,
    commits: [&Sha; 2],
) -> Result<Option<Result<(), String>>, Fault> {
    let kept = || connection.verified.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, answer)) = kept().get(&pull).filter(|it| it.0.each_ref() == commits) {
        return Ok(Some(answer.clone()));
    }
    let workspace = &publisher.workspace;
    let ledger = workspace.checkout.project.shared_ledger()?;
    let (repo, required) =
        (&workspace.checkout.repo, ledger.latest_goal().map_or(&[][..], |it| &it.checks));
    // Someone may have pushed to the branch.
    let is_own = repo
        .checkpoints(workspace.name(), 1)
        .await?
        .first()
        .is_some_and(|it| it.commit == *commits[1]);
    let answer = workspace.merge_and_check(commits, "Merge\n", required, is_own).await?.map(drop);
    kept().insert(pull, (commits.map(Sha::clone), answer));
    Ok(None)
}

async fn take_in_base(
    publisher: &Publisher,
    pull: &PullRequest,
    (base, base_tip): (&str, &Sha),
) -> Result<Merged, Fault> {
    let (repo, branch) = (&publisher.workspace.checkout.repo, publisher.workspace.name());
    if let Rebased::Clean(merged) =
        repo.merged(&pull.head, base_tip, &format!("Merge branch '{base}' into {branch}\n")).await?
    {
        repo.fast_forward(branch, &pull.head, &merged).await?;
    }
    Ok(Merged::Later(format!("it must be checked again with the newer commits of {base}")))
}
