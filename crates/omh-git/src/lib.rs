//! Slots, candidates and checkpoints in a git repository whose checkout is never harmed.
//!
//! [`Git`] finds a [`Repository`]. Work happens in a [`Slot`], a private working tree whose files
//! become a candidate commit, and the user's hooks have their say there. A [`Landing`] then puts
//! the candidate on a branch, if that can be done with all of the user's own work intact.
//!
//! ```
//! use std::sync::Arc;
//! use omh_git::{Git, Landed, Landing, SlotOptions};
//! use omh_process::{LocalLauncher, Options};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let dir = tempfile::tempdir()?;
//! let env: Vec<_> = std::env::vars_os().filter(|(name, _)| name == "PATH").collect();
//! let git = Git::new(env.clone(), Arc::new(LocalLauncher::new(Options::new(env))));
//! let repository = git.create(dir.path().join("project")).await?;
//! let base = repository.empty_commit().await?;
//!
//! let slot = repository.slot(dir.path().join("slot"), SlotOptions::new("main"));
//! slot.reset(&base).await?;
//! std::fs::write(slot.tree().join("hello.txt"), "hello\n")?;
//!
//! let mut landing = Landing::new("main", None, "Say hello");
//! landing.code = Some(slot.capture(&base).await?.commit);
//! assert!(matches!(repository.land(&landing).await?, Landed::At(_)));
//! assert!(repository.top().join("hello.txt").exists());
//! # Ok(())
//! # }
//! ```

mod aside;
mod aside_folder;
mod call;
mod claim;
mod commit;
mod config;
mod config_files;
mod diff;
mod discover;
mod disk;
mod error;
mod files;
mod git;
mod history;
mod hooks;
mod index;
mod landing;
mod lent;
mod lookup;
mod memo;
mod merge;
mod messages;
mod mirror;
mod objects;
mod partial;
mod past;
mod preflight;
mod range;
mod refs;
mod remote;
mod repository;
mod reverts;
mod slot;
mod snapshot;
mod store;
mod trees;
mod turn;
mod unfiltered;
mod wire;

pub use claim::Claim;
pub use diff::ChangedFile;
pub use error::{Error, Result};
pub use files::Files;
pub use git::Git;
pub use history::Checkpoint;
pub use hooks::{HookRun, Hooked};
pub use landing::{Landed, Landing};
pub use merge::Rebased;
#[doc(hidden)]
pub use past::PastCommit;
pub use refs::check_branch_name;
pub use remote::{Remote, TOKEN};
pub use repository::Repository;
pub use reverts::Revert;
pub use slot::{Capture, Slot, SlotOptions};
pub use turn::Turn;

/// omh's folder in a project, which is no part of the code.
const FOLDER: &str = ".omh";
