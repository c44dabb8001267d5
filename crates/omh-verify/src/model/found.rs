//! What has been found of a group of tests so far.

use super::scope::Scope;
use crate::code::Expr;

/// What has been seen of the group that is being read.
#[derive(Clone, Default)]
pub(super) struct Found {
    /// Whether statements declare tests, as they do until a test itself is followed.
    pub(super) is_open: bool,
    pub(super) groups: Vec<String>,
    pub(super) marks: Vec<Expr>,
    pub(super) hooks: Vec<Expr>,
    pub(super) members: Vec<Member>,
    /// Tests that are defined inside a test, where no runner looks.
    pub(super) nested: Vec<Expr>,
    /// Where the variables begin that only the current statement can see.
    pub(super) transient: usize,
}

/// A test or group, which is followed once all that is around it is known.
#[derive(Clone)]
pub(super) struct Member {
    pub(super) name: String,
    /// The function or class.
    pub(super) code: Expr,
    /// All of it as it was written.
    pub(super) whole: Expr,
    pub(super) is_group: bool,
    pub(super) marks: Vec<Expr>,
    pub(super) conditions: Vec<Expr>,
    pub(super) captured: Scope,
}
