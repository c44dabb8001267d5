//! A person's operating rules.

mod admission;
mod changes;
mod proof;
mod scope;

pub use admission::Submission;
pub use proof::Proof;
pub(crate) use scope::recalled;
