//! The commit and the branch with which a task's work is put up as a pull request.

use std::path::PathBuf;

use omh_core::text::{head_and_tail, shorten};
use omh_core::{Fault, Finding, Id, Sha};
use omh_git::Remote;
use omh_workspace::Delivery;
use serde::{Deserialize, Serialize};

use crate::gh::{Gh, State};
use crate::publisher::Publisher;
use omh_workspace::disk::{digest, remove};
use omh_workspace::versioned;

/// GitHub takes 256 characters in a title, and 65,536 in a body.
const LONGEST: [usize; 2] = [200, 60_000];

/// Noted before anything is pushed, so that a run after a kill finds the same pull request.
#[derive(Serialize, Deserialize)]
pub(crate) struct Proposal {
    /// A digest of the delivery that it was made for.
    key: String,
    pub(crate) branch: String,
    pub(crate) commit: Sha,
    /// Whether the commit is only the change, for a person to review, and not its checkpoint.
    is_offer: bool,
}

impl Proposal {
    pub(crate) fn is_for(&self, delivery: &Delivery) -> bool {
        self.key == key(delivery, false)
    }
}

impl Publisher {
    pub(crate) fn proposal(&self, task: &Id) -> Option<Proposal> {
        versioned::read(&self.note(task))
    }

    pub(crate) fn forget(&self, task: &Id) -> Result<(), Fault> {
        remove(&self.note(task))
    }

    fn note(&self, task: &Id) -> PathBuf {
        let name = digest(format!("{} {task}", self.workspace.name()).as_bytes());
        self.workspace.checkout.state.join(format!("proposals/{name}.json"))
    }

    /// Pushes the work and opens its pull request, unless that is done, and gives its address.
    /// The inner error is a refusal by the user's hook.
    pub(crate) async fn propose(
        &self,
        forge: &(Remote, Gh),
        delivery: &Delivery,
        is_offer: bool,
    ) -> Result<Result<(Proposal, String), Finding>, Fault> {
        let proposal = match self.proposal(&delivery.task) {
            Some(same) if same.key == key(delivery, is_offer) => same,
            earlier => {
                let reviewed = self.supersede(forge, earlier).await?;
                self.commit(delivery, is_offer, reviewed).await?
            }
        };
        self.put_up(forge, proposal, words(delivery, is_offer)).await
    }

    /// The proposal of the merge `commit`, or the earlier one of the same two `sides`.
    pub(crate) async fn proposal_of_merge(
        &self,
        forge: &(Remote, Gh),
        goal: &Id,
        sides: [&Sha; 2],
        commit: Sha,
    ) -> Result<Proposal, Fault> {
        let key = digest(sides.map(Sha::as_str).concat().as_bytes());
        match self.proposal(goal) {
            Some(same) if same.key == key => return Ok(same),
            earlier => self.supersede(forge, earlier).await?,
        };
        let branch = format!("omh/{goal}-{}", commit.short());
        let proposal = Proposal { key, branch, commit, is_offer: false };
        versioned::write(&self.note(goal), &proposal).map(|()| proposal)
    }

    pub(crate) async fn put_up(
        &self,
        (remote, gh): &(Remote, Gh),
        proposal: Proposal,
        (title, body): (String, String),
    ) -> Result<Result<(Proposal, String), Finding>, Fault> {
        let found = gh.find(&proposal.branch).await?;
        let (repo, commit) = (&self.workspace.checkout.repo, &proposal.commit);
        let must_push = match &found {
            Some(it) if it.state != State::Open || it.head_ref_oid == *commit => false,
            Some(it) => repo.is_ancestor(&it.head_ref_oid, commit).await.unwrap_or(false),
            None => true,
        };
        if must_push
            && let Err(refusal) = self.push(remote, &proposal.branch, &proposal.commit).await?
        {
            return Ok(Err(refusal));
        }
        let url = match found {
            Some(found) => found.url,
            None => {
                let url = gh.open([&proposal.branch, self.workspace.name()], &title, &body).await?;
                self.workspace.checkout.notice(format!("Opened {url}"));
                url
            }
        };
        Ok(Ok((proposal, url)))
    }

    /// Closes the task's earlier pull request, unless it is an offer, which is given back to build on.
    ///
    /// An earlier checkpoint says that its round passed, so it must never enter the history, and
    /// only force could take it off its branch.
    async fn supersede(
        &self,
        (remote, gh): &(Remote, Gh),
        earlier: Option<Proposal>,
    ) -> Result<Option<Proposal>, Fault> {
        let Some(earlier) = earlier else { return Ok(None) };
        match gh.find(&earlier.branch).await? {
            Some(it) if it.head_ref_oid != earlier.commit => return Ok(None),
            Some(it) if it.state == State::Open && earlier.is_offer => return Ok(Some(earlier)),
            Some(it) if it.state == State::Open => {
                gh.close(&it.url, "omh replaces this with a newer version of the work.").await?;
            }
            _ => {}
        }
        // A branch that is left behind harms nothing.
        let _ = remote.delete_branch(&earlier.branch, &earlier.commit).await;
        Ok(None)
    }

    async fn commit(
        &self,
        delivery: &Delivery,
        is_offer: bool,
        reviewed: Option<Proposal>,
    ) -> Result<Proposal, Fault> {
        let mut landing = self.workspace.branch.checkpoint(delivery);
        if is_offer {
            let lines = delivery.message.lines().filter(|line| !line.starts_with("Omh-"));
            landing.message = lines.collect::<Vec<_>>().join("\n");
        }
        let also = reviewed.as_ref().map(|it| &it.commit);
        let commit = self.workspace.checkout.repo.propose(&landing, also).await?;
        let branch = match reviewed {
            Some(reviewed) => reviewed.branch,
            None => format!("omh/{}-{}", delivery.task, commit.short()),
        };
        let proposal = Proposal { key: key(delivery, is_offer), branch, commit, is_offer };
        versioned::write(&self.note(&delivery.task), &proposal)?;
        Ok(proposal)
    }
}

fn key(Delivery { base, candidate, message, .. }: &Delivery, is_offer: bool) -> String {
    digest(format!("{base} {candidate} {message} {is_offer}").as_bytes())
}

fn words(delivery: &Delivery, is_offer: bool) -> (String, String) {
    let next = match is_offer {
        true => {
            "It waits for a person: `omh status` shows the request, and `omh approve` lets omh merge it."
        }
        false => "omh merges it once its checks pass.",
    };
    let body = format!(
        "This change for the task {} passed omh's gate. {next}\n\n{}",
        delivery.task, delivery.evidence
    );
    let title = delivery.message.lines().next().unwrap_or_default();
    (shorten(title, LONGEST[0]), head_and_tail(&omh_validator::redact(&body), LONGEST[1]))
}
