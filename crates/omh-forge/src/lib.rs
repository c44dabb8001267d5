//! Pushing to the remote that a person has approved, directly or through pull requests.
//!
//! A [`Publisher`] stands in for a workspace's branch wherever [`Checkpoints`] are wanted. Each time
//! that the state is saved, it pushes the branch and the state. With `integration: pull-request`,
//! a checkpoint reaches the branch only by way of a pull request whose CI has passed.
//!
//! ```no_run
//! # async fn example(workspace: omh_workspace::Workspace) -> Result<(), omh_core::Fault> {
//! use omh_forge::{Approval, Publisher};
//!
//! let publisher = Publisher::new(workspace, |_| Approval::Given);
//! println!("backed up at {:?}", publisher.back_up().await?);
//! # Ok(())
//! # }
//! ```
//!
//! [`Checkpoints`]: omh_workspace::Checkpoints

#![allow(clippy::exhaustive_enums, clippy::exhaustive_structs, reason = "the crate is omh's own")]

mod ci;
mod follow;
mod gh;
mod proposal;
mod publisher;
mod pull_request;
mod push;
mod remotes;
mod ship;

pub use publisher::{Approval, Publisher};
pub use remotes::{ask_for, create_remote, find_remote};
