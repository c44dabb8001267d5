//! Tasks made from a project's history, and how agents do on them.
//!
//! A [`PastTask`] is a commit whose tests fail before it and pass after it. A [`Trial`] is one
//! arm's work on one task, and a [`Report`] compares the arms. An [`Evaluation`] makes them all.

#![allow(clippy::exhaustive_enums, clippy::exhaustive_structs, reason = "the crate is omh's own")]

mod evaluation;
mod interval;
mod plot;
mod report;
mod saved;
mod task;

pub use evaluation::{Arms, Evaluated, Evaluation};
pub use interval::Estimate;
pub use report::{Arm, ArmReport, Report, Trial};
pub use task::PastTask;
