//! Which branch the account is of.

use std::collections::BTreeMap;

use omh_core::{Id, Outcome, Pending, Sha, Task};
use omh_engine::Position;
use omh_workspace::{Checkout, Error, Result};

/// A project as a person should see it now.
#[derive(Clone)]
pub struct Account {
    /// The checkout, whose ledger is that of `branch`.
    pub checkout: Checkout,
    /// The branch of the last run, until that is merged or deleted, and then the one checked out.
    pub branch: Option<String>,
    /// Whether that is not the one checked out.
    pub is_side_branch: bool,
    /// The rounds whose checkpoints are reverted.
    pub(crate) reverted: BTreeMap<Id, Reverted>,
}

/// Work that was reverted.
#[derive(Clone)]
pub(crate) struct Reverted {
    pub(crate) task: Task,
    /// The revert, if the branch has it.
    pub(crate) commit: Option<Sha>,
}

impl Account {
    /// The account of `checkout`.
    pub async fn of(mut checkout: Checkout) -> Result<Self> {
        let (repo, position) = (&checkout.repo, Position::read(&checkout.state)?);
        let (mut branch, mut is_side_branch) = (repo.branch().await?, false);
        let last = checkout.side_branch().or(position.branch.filter(|_| checkout.is_locked()));
        if let Some(last) = last.filter(|it| Some(it) != branch.as_ref())
            && let Some(tip) = repo.tip(&last).await?
        {
            let is_unfinished = position.running
                || position.outcome == Some(Outcome::Cancelled)
                || checkout
                    .project
                    .on_branch(&last)
                    .shared_ledger()
                    .is_ok_and(|it| it.goal.is_some());
            if is_unfinished || !repo.head_holds(&tip).await? {
                (branch, is_side_branch) = (Some(last), true);
            }
        }
        if let Some(branch) = &branch {
            checkout.project = checkout.project.on_branch(branch);
        }
        Ok(Self { checkout, branch, is_side_branch, reverted: BTreeMap::new() })
    }

    /// The recorded requests of all branches, and those of `own` that are not among them.
    pub fn pending(&self, mut own: Vec<Pending>) -> Result<Vec<Pending>> {
        let ledger = self.checkout.project.shared_ledger()?;
        let recorded = [ledger.pending.clone(), ledger.pending_elsewhere.clone()].concat();
        own.retain(|it| recorded.iter().all(|other| other.ask != it.ask));
        Ok([recorded, own].concat())
    }
}

/// The one item whose id a person means by `typed`.
#[doc(hidden)]
pub fn only<'a, T>(
    items: &'a [T],
    id: impl Fn(&T) -> &Id,
    typed: &str,
    noun: &str,
    lister: &str,
) -> Result<&'a T> {
    let mut found = items.iter().filter(|it| id(it).answers_to(typed));
    let cause = match (found.next(), found.next()) {
        (Some(item), None) => return Ok(item),
        (None, _) => format!("There is no {noun} `{typed}`."),
        _ => format!("More than one {noun} fits `{typed}`."),
    };
    Err(Error::usage(cause, format!("`{lister}` shows the ids.")))
}
