//! Whether the tests of a change ask less than they did.

mod explain;
mod implies;
mod interference;
mod likely;
mod literals;
mod losses;
mod pairing;
mod renames;
mod same;
mod steps;
mod weight;

use std::collections::{BTreeMap, BTreeSet};

use crate::code::Grammar;
use crate::model::Suite;
pub(crate) use losses::compare;
pub(crate) use renames::Renames;

/// A changed file of tests.
pub(crate) struct Version<'a> {
    pub(crate) path: &'a str,
    pub(crate) grammar: Grammar,
    pub(crate) old: Suite,
    pub(crate) new: Suite,
    pub(crate) new_text: &'a str,
}

/// One way in which a file asks less, or may.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Loss {
    pub(crate) path: String,
    /// The test or helper, after the groups around it. Empty for the file itself.
    pub(crate) names: Vec<String>,
    pub(crate) line: Option<usize>,
    pub(crate) text: String,
    /// A name without which nothing is lost, and that no test in this file uses.
    pub(crate) if_used: Option<String>,
}

#[derive(Default)]
pub(crate) struct Comparison {
    pub(crate) losses: Vec<Loss>,
    /// Changes that reading can neither clear nor blame.
    pub(crate) doubts: Vec<Loss>,
    /// Functions that a file now replaces for every test, which is a loss if a test calls them.
    pub(crate) replaced: Vec<(String, Loss)>,
    /// The files whose old version cannot work with the new code.
    pub(crate) followers: BTreeSet<String>,
    /// Tests that live on under another name or in another place, or with none as a part of other tests.
    pub(crate) renamed: BTreeMap<String, Option<String>>,
    /// The places in each file's new units of those that carry on from no old one.
    pub(crate) additions: Vec<(usize, usize)>,
}
