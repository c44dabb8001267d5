//! Which two commits are compared.

use omh_core::Sha;
use omh_git::Repository;
use omh_toolchain::BUILD_OUTPUT;

use crate::error::{Error, Result};

const DEEPEN: &str = "This clone is shallow. Run `git fetch --unshallow`, and fetch the base \
                      branch; in CI set `fetch-depth: 0` (GitHub) or `GIT_DEPTH: 0` (GitLab).";

pub(super) struct Range {
    /// Where the change left the base's history.
    pub(super) base: Sha,
    /// What the person calls the base.
    pub(super) base_name: String,
    pub(super) head: Sha,
    /// `None` for the working tree.
    pub(super) head_name: Option<String>,
    pub(super) notes: Vec<String>,
}

impl Range {
    pub(super) async fn find(repo: &Repository, text: Option<&str>) -> Result<Self> {
        let (base_name, head_name) = split(text)?;
        let (mut notes, heads) = match head_name {
            Some(name) => (Vec::new(), vec![commit(repo, name).await?]),
            None => (Vec::new(), repo.heads().await?),
        };
        let base = async {
            match base_name {
                Some(name) => named_base(repo, name, &heads).await,
                None => default_base(repo, &heads).await,
            }
        };
        let head = async {
            if let (Some(_), [head]) = (head_name, &heads[..]) {
                return Ok(head.clone());
            }
            let taken = repo.unfiltered_snapshot(BUILD_OUTPUT).await?;
            notes.extend(taken.nested.iter().map(|path| {
                format!("`{path}` was left out: it is a repository, or its name is not UTF-8.")
            }));
            Ok(taken.commit)
        };
        let ((base_name, base), head) = tokio::try_join!(base, head)?;
        Ok(Self { base, base_name, head, head_name: head_name.map(Into::into), notes })
    }
}

/// The two ends. `A..B` and `A...B` are the same here, and as in git `A..` ends at `HEAD`.
fn split(text: Option<&str>) -> Result<(Option<&str>, Option<&str>)> {
    let Some(text) = text else { return Ok((None, None)) };
    if text.trim().is_empty() {
        return Err(Error::usage("The base is empty.", "Name one, as in `omh check main`."));
    }
    Ok(match text.split_once("...").or_else(|| text.split_once("..")) {
        None => (Some(text), None),
        Some((base, head)) => (
            Some(base).filter(|it| !it.is_empty()),
            Some(if head.is_empty() { "HEAD" } else { head }),
        ),
    })
}

async fn commit(repo: &Repository, name: &str) -> Result<Sha> {
    repo.commit_named(name).await?.ok_or_else(|| {
        let cure = "Give a branch, a tag or a commit, as in `main` or `main..HEAD`, and fetch it \
                    if it is only on the remote.";
        let cause = format!("`{name}` names no commit in this repository.");
        Error::usage(cause, if repo.is_shallow() { DEEPEN } else { cure })
    })
}

async fn named_base(repo: &Repository, name: &str, heads: &[Sha]) -> Result<(String, Sha)> {
    Ok((name.to_owned(), fork(repo, name, commit(repo, name).await?, heads).await?))
}

/// Of the default branch's local and remote copies, the one that the change left last.
async fn default_base(repo: &Repository, heads: &[Sha]) -> Result<(String, Sha)> {
    if heads.is_empty() {
        return Ok(("an empty project".into(), repo.empty_commit().await?));
    }
    let (mut tips, branch) = (repo.default_branch().await?, repo.branch().await?);
    // On the default branch itself, the change is what has not been pushed.
    if tips.len() > 1 {
        tips.retain(|(name, _)| Some(name) != branch.as_ref());
    }
    tips.dedup_by(|one, other| one.1 == other.1);
    let mut latest: Option<(String, Sha)> = None;
    for (name, tip) in tips {
        let fork = fork(repo, &name, tip, heads).await?;
        match &latest {
            Some((_, known)) if repo.is_ancestor(&fork, known).await? => {}
            _ => latest = Some((name, fork)),
        }
    }
    latest.ok_or_else(|| {
        let cause = "There is no default branch to compare with: no origin/HEAD, main or master.";
        let cure = "Name the base, as in `omh check develop`; `omh check HEAD` checks what is \
                    not committed.";
        Error::usage(
            cause,
            if repo.is_shallow() { format!("{DEEPEN} {cure}") } else { cure.into() },
        )
    })
}

/// Where `heads` left the history of `tip`, so that what `tip` has gained since is no removal.
async fn fork(repo: &Repository, name: &str, tip: Sha, heads: &[Sha]) -> Result<Sha> {
    if heads.is_empty() || heads.contains(&tip) {
        return Ok(tip);
    }
    match repo.merge_base(&tip, heads).await? {
        Some(fork) => Ok(fork),
        None if tip == repo.empty_commit().await? => Ok(tip),
        None => Err(Error::usage(
            format!("The change shares no history with `{name}`."),
            if repo.is_shallow() { DEEPEN } else { "Name the commit that it started from." },
        )),
    }
}
