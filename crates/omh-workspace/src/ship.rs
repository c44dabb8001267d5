//! Gated work on its way into the user's branch.

use std::path::PathBuf;

use omh_core::text::{one_line, shorten};
use omh_core::{Fault, Goal, Sha};
use serde::{Deserialize, Serialize};

use crate::checkout::Checkout;
use crate::disk::remove;
use crate::error::Result;
use crate::versioned;

/// How the names of the gated workflow's branches begin.
pub const GATED_BRANCHES: &str = "omh/gated-";

/// Whether `branch` is one of those.
pub fn is_gated(branch: &str) -> bool {
    branch.starts_with(GATED_BRANCHES)
}

/// Work that has passed its evaluation.
pub struct Shipment {
    /// Its goal.
    pub goal: Goal,
    /// The branch that it is on.
    pub branch: String,
    /// The tip of that.
    pub tip: Sha,
}

/// Why the latest `omh ship` failed, which stands until either side has a new commit.
#[derive(Serialize, Deserialize)]
struct Refusal {
    head: Option<Sha>,
    work: Sha,
    cause: String,
    cure: String,
}

impl Shipment {
    /// The subject of its merge.
    pub fn title(&self) -> String {
        format!("Merge: {}", shorten(&one_line(&self.goal.text), 90))
    }

    /// The whole message.
    pub fn message(&self) -> String {
        format!("{}\n\nOmh-Goal: {}\n", self.title(), self.goal.id)
    }
}

/// Why nothing was shipped.
pub fn not_shipped(cause: &str, cure: impl Into<String>) -> Fault {
    Fault::new(format!("Nothing was shipped: {cause}."), cure)
}

impl Checkout {
    /// What keeps the work at `tip`, which was evaluated at `evaluated`, from being shipped.
    pub async fn unshippable(&self, evaluated: &Sha, tip: &Sha) -> Result<Option<Fault>> {
        if let Some(fault) = self.outdated(evaluated, tip).await? {
            return Ok(Some(fault));
        }
        let (refusal, head) =
            (versioned::read::<Refusal>(&self.refusal()), self.repo.head().await?);
        let standing = refusal.filter(|it| it.head == head && it.work == *tip);
        Ok(standing.map(|it| Fault::new(it.cause, it.cure)))
    }

    /// The same, as far as it is because the work has changed.
    pub async fn outdated(&self, evaluated: &Sha, tip: &Sha) -> Result<Option<Fault>> {
        let has_changed = !self.repo.diff(evaluated, tip).await?.is_empty();
        let cause = "The work has changed since its evaluation, and cannot be shipped.";
        Ok(has_changed.then(|| Fault::new(cause, "Run `omh evaluate`.")))
    }

    /// Keeps why `shipment` could not be merged, if so. A failure of that is of no account.
    pub async fn keep_refusal(&self, shipment: &Shipment, fault: Option<&Fault>) {
        let _ = match (fault.cloned(), self.repo.head().await) {
            (Some(Fault { cause, cure, .. }), Ok(head)) => {
                let work = shipment.tip.clone();
                versioned::write(&self.refusal(), &Refusal { head, work, cause, cure })
            }
            _ => remove(&self.refusal()),
        };
    }

    fn refusal(&self) -> PathBuf {
        self.state.join("unshipped.json")
    }
}
