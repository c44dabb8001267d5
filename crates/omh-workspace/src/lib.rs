//! Slots, the checker and the branches of one checkout.
//!
//! A [`Checkout`] is a repository with omh's folder in it, whose state it keeps on a branch of its
//! own. A [`Workspace`] is the work on one branch: its [`Slots`] give roles their trees, its
//! [`Checker`] verifies a candidate, and its [`Branch`] lands one. Those are the default parts
//! behind [`Workshop`], [`Verifier`] and [`Checkpoints`]. [`check`] runs the gate with none of them.
//!
//! ```
//! use std::sync::Arc;
//! use omh_process::{LocalLauncher, Options};
//! use omh_workspace::{Checkout, STATE_BRANCH};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let dir = tempfile::tempdir()?;
//! let env: Vec<_> = std::env::vars_os().filter(|(name, _)| name == "PATH").collect();
//! let git = omh_git::Git::new(env.clone(), Arc::new(LocalLauncher::new(Options::new(env))));
//! let repo = git.create(dir.path().join("project")).await?;
//! let checkout = Checkout::new(repo, dir.path().join("state"), Arc::new(|_, _| {}));
//!
//! checkout.project.set_up(&Default::default())?;
//! checkout.save().await?;
//! assert!(checkout.repo.tip(STATE_BRANCH).await?.is_some());
//! # Ok(())
//! # }
//! ```

#![allow(clippy::exhaustive_enums, clippy::exhaustive_structs, reason = "the crate is omh's own")]

pub mod approvals;
mod branch;
pub mod check;
mod check_slot;
mod checker;
mod checkout;
mod differences;
#[doc(hidden)]
pub mod disk;
mod edits;
mod error;
mod job_settings;
mod live;
mod lock;
mod merging;
mod notify;
mod orders;
mod packaging;
mod pool;
mod ports;
mod recipes;
mod records;
mod reverts;
mod rules;
mod sandbox;
mod set_up;
mod ship;
mod signals;
mod slots;
mod state;
mod surroundings;
mod trees;
mod upkeep;
mod validation;
#[doc(hidden)]
pub mod versioned;
mod workspace;

pub use branch::Branch;
pub use checker::Checker;
pub use checkout::Checkout;
pub use edits::{Editor, Edits};
pub use error::{Error, ErrorKind};
#[doc(hidden)]
pub use error::{Result, at};
pub use job_settings::JobSettings;
pub use lock::{Lock, Signal};
pub use merging::{PULL_REQUEST_BRANCHES, is_for_pull_request};
pub use omh_git::Remote;
pub use omh_toolchain::CiCheck;
pub use orders::{CheckOrder, Checked, RemoteGate};
pub use pool::Tools;
pub use ports::{
    Checkpoints, Delivered, Delivery, Examined, Moved, Observer, Recipes, Refusal, TaskClaim,
    Unsettled, Verifier, View, WorkDir, Workshop,
};
pub use records::{new_id, stamp};
pub use sandbox::Sandbox;
pub use ship::{GATED_BRANCHES, Shipment, is_gated, not_shipped};
pub use signals::Signals;
pub use slots::Slots;
pub use state::STATE_BRANCH;
pub use upkeep::Cleaned;
pub use workspace::Workspace;
