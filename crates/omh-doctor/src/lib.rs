//! Finds what would stop a run, before one is paid for.
//!
//! Each method of a [`Checklist`] looks at one part. Where it gives `None`, a line says why, and
//! what depends on that part cannot be looked at.
//!
//! ```
//! let mut checklist = omh_doctor::Checklist::default();
//! let missing: Result<(), _> = Err(omh_core::Fault::new("It is missing.", "Install it."));
//! assert_eq!(checklist.need("git", missing), None);
//! assert_eq!(checklist.0[0].status, omh_doctor::Health::Fail);
//! ```
#![allow(clippy::exhaustive_enums, clippy::exhaustive_structs, reason = "the crate is omh's own")]

mod agents;
mod checklist;
mod project;

pub use checklist::{Checklist, Diagnosis, Health};
