//! Merging two versions of the state. It never fails on a conflict, since nobody is there to ask.

use std::collections::BTreeSet;

use omh_core::Sha;
use omh_git::{Files, Repository, Result};
use omh_project::layout::Kind;
use omh_project::merge_lists;

/// The branch that holds omh's state, and shares no history with the user's.
pub const STATE_BRANCH: &str = "omh-state";

/// The state in `commit`.
pub(super) async fn files(repo: &Repository, commit: Option<&Sha>) -> Result<Files> {
    let Some(commit) = commit else { return Ok(Files::new()) };
    let mut files = repo.own_files(commit).await?;
    files.retain(|path, _| Kind::of(path) != Kind::Transient);
    Ok(files)
}

/// The text of a file, which is empty where there is none.
pub(super) async fn text(repo: &Repository, object: Option<&Sha>) -> Result<String> {
    let bytes = repo.read(&Vec::from_iter(object.cloned())).await?.concat();
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// A record is never removed or changed, and an edit wins over a removal.
pub(super) async fn merge(repo: &Repository, base: &Files, sides: [&Files; 2]) -> Result<Files> {
    let mut merged = Files::new();
    for path in sides.into_iter().flat_map(Files::keys).collect::<BTreeSet<_>>() {
        let (base, [ours, theirs]) = (base.get(path), sides.map(|it| it.get(path)));
        let object = match (ours, theirs) {
            _ if ours == theirs || Kind::of(path) == Kind::Record => ours.or(theirs).cloned(),
            _ if ours == base => theirs.cloned(),
            _ if theirs == base => ours.cloned(),
            (Some(ours), Some(theirs)) if Kind::of(path) == Kind::List => {
                let sides = [text(repo, Some(ours)).await?, text(repo, Some(theirs)).await?];
                let merged =
                    merge_lists(&text(repo, base).await?, sides.each_ref().map(|it| &**it));
                Some(repo.write(merged.as_bytes()).await?)
            }
            (Some(ours), Some(theirs)) => Some(repo.merge_text(base, [ours, theirs]).await?),
            _ => ours.or(theirs).cloned(),
        };
        merged.extend(object.map(|it| (path.clone(), it)));
    }
    Ok(merged)
}

/// Makes the branch hold `theirs`, which is another clone's tip of it.
pub(super) async fn join(repo: &Repository, theirs: &Sha) -> Result<()> {
    loop {
        let ours = repo.tip(STATE_BRANCH).await?;
        let fork = repo.fork_point(theirs, ours.as_slice()).await?;
        let joined = match &ours {
            _ if fork.as_ref() == Some(theirs) => return Ok(()),
            Some(own) if fork != ours => {
                let before = files(repo, Some(own)).await?;
                let sides = [&before, &files(repo, Some(theirs)).await?];
                let merged = merge(repo, &files(repo, fork.as_ref()).await?, sides).await?;
                let (parents, message) =
                    ([own.clone(), theirs.clone()], "Merge another clone's state");
                repo.commit_files(&parents, [&before, &merged], message).await?
            }
            _ => theirs.clone(),
        };
        if repo.move_own_branch(STATE_BRANCH, ours.as_ref(), &joined).await? {
            return Ok(());
        }
    }
}
