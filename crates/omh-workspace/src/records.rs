//! Ids and times for what is recorded.

use jiff::{SignedDuration, Timestamp};
use omh_core::{Fact, Id, Record};

use crate::checkout::Checkout;
use crate::error::Result;

/// A fresh id of `kind`.
pub fn new_id(kind: char, now: Timestamp) -> Id {
    Id::new(kind, now, fastrand::u64(..))
}

/// Records of `facts`, in order and after `latest`, even if another machine's clock ran ahead.
#[doc(hidden)]
pub fn stamp(facts: Vec<Fact>, latest: Option<Timestamp>, now: Timestamp) -> Vec<Record> {
    let after = |at: Timestamp| at.checked_add(SignedDuration::from_millis(1)).unwrap_or(at);
    let first = latest.map_or(now, |latest| after(latest).max(now));
    let times = std::iter::successors(Some(first), |at| Some(after(*at)));
    facts.into_iter().zip(times).map(|(fact, at)| Record::new(new_id('D', at), at, fact)).collect()
}

impl Checkout {
    /// Stores `fact`, which bears on the goal of `branch` if one is given.
    pub fn record(&self, fact: Fact, branch: Option<&str>) -> Result<()> {
        let mut records = stamp(vec![fact], self.project.shared_ledger()?.latest, Timestamp::now());
        records.iter_mut().for_each(|it| it.branch = branch.map(Into::into));
        Ok(self.project.store(&records)?)
    }
}
