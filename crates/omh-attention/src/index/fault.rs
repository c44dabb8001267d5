//! The index's own kind of failure.

/// A failure that starting the index afresh may cure, unless it is an [`Error`](crate::Error).
pub(super) type Fault = Box<dyn std::error::Error + Send + Sync>;
