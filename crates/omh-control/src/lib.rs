//! What a person asks of a project: the goal and the branch of a run, tasks, decisions and messages.
//!
//! Each function checks what was typed against the project's records, and writes the change to
//! `.omh`. Whether the caller may ask for it, and saving it to the state's branch, are the caller's.
//!
//! ```no_run
//! # async fn example(checkout: omh_workspace::Checkout) -> Result<(), omh_workspace::Error> {
//! let account = omh_status::Account::of(checkout).await?;
//! omh_control::drop_task(&account, "k3x9")?;
//! account.checkout.save().await
//! # }
//! ```
#![allow(clippy::exhaustive_enums, clippy::exhaustive_structs, reason = "the crate is omh's own")]

mod branch;
mod decisions;
mod gated;
mod goal;
mod messages;
mod own_agent;
mod send_back;
mod tasks;
mod typed;
mod workers;

pub use branch::{Wish, branch, editor};
pub use decisions::{Requests, Word, decide, grant};
pub use gated::{evaluated, gated};
pub use goal::{continues_evolution, goal};
pub use messages::say;
pub use own_agent::{next, submit};
pub use send_back::{Comment, send_back};
pub use tasks::{add_task, drop_task, retry_task};
pub use typed::{checks_setting, typed_checks, typed_text};
pub use workers::{WorkerFolder, note_server, server_with_attempts, stop_workers};
