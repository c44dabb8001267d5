//! Attempts and checks on other machines, through a Temporal server.
//!
//! Each job is a standalone activity, whose payloads hold only names of commits and figures. The
//! order, the code and the result travel as commits under `refs/omh/jobs/` on a git remote. A run
//! reaches its workers through a [`Server`], and a [`Worker`] takes jobs from the same one.
//!
//! ```no_run
//! # async fn example() -> Result<(), omh_core::Fault> {
//! use omh_engine::WorkerServer;
//!
//! let server = omh_temporal::Server::connect("localhost:7233", std::env::vars_os()).await?;
//! assert_eq!(server.address(), "localhost:7233");
//! # Ok(())
//! # }
//! ```

mod activities;
mod coordinator;
mod dispatch;
mod job;
mod presence;
mod server;
mod taken;
mod unfit;
mod worker;

pub use server::Server;
pub use worker::Worker;
