//! Issues, pull requests and their CI, on GitHub, GitLab and Gitea.
//!
//! A [`Publisher`] stands in for a workspace's branch wherever [`Checkpoints`] are wanted, and pushes
//! the branch and the state each time that the state is saved. A [`Connection`] reaches the
//! [`Forge`] that the remote is on, and a [`Proposal`] takes one branch through its pull request.
//!
//! Nothing that omh has posted is noted on this machine. It is found again on the forge, so a kill
//! at any point posts nothing twice.
//!
//! ```no_run
//! # async fn example(workspace: omh_workspace::Workspace) -> Result<(), omh_core::Fault> {
//! use omh_forge::Publisher;
//!
//! let publisher = Publisher::new(workspace);
//! println!("backed up at {:?}", publisher.back_up().await?);
//! # Ok(())
//! # }
//! ```
//!
//! [`Checkpoints`]: omh_workspace::Checkpoints

#![allow(clippy::exhaustive_enums, clippy::exhaustive_structs, reason = "the crate is omh's own")]

mod address;
mod asking;
mod branches;
mod checks;
mod connection;
mod description;
mod follow;
mod forge;
mod gitea;
mod github;
mod gitlab;
mod http;
mod intake;
mod listening;
mod login;
mod merge;
mod proposal;
mod publisher;
mod push;
mod remotes;
mod revising;
mod runner;
mod ship;
mod thread;
mod watch;
mod webhook;
mod work;

pub use address::IssueRef;
pub use runner::{Funds, IssueRun, IssueRunner};
pub use watch::{Watch, Watched};

pub use branches::{branch_into, take_issue};
pub use connection::Connection;
pub use follow::catch_up;
pub use forge::{
    Check, CheckState, Comment, Forge, Issue, Labelling, Merge, PullRequest, State, Thread,
};
pub use listening::Decisions;
pub use login::TOKEN_VARIABLES;
pub use proposal::{Feedback, Progress, Proposal};
pub use publisher::Publisher;
pub use remotes::{
    ask_for, create_remote, find_remote, remote_for_pull_requests, remote_for_workers,
    remote_of_worker,
};
pub use thread::{Conversation, as_text};
pub use webhook::post_to_webhook;
pub use work::{Ending, PullRequestWork};
