//! What a rule is.

use crate::{Document, Finding};

/// A check of one document. Implement it to add your own to a [`Validator`](crate::Validator).
pub trait Rule: Send + Sync {
    /// Adds every problem of the document to `findings`, in any order.
    fn check(&self, document: &Document<'_>, findings: &mut Vec<Finding>);
}
