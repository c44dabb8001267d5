//! Runs a child under a watchdog, confined, and ends all its descendants.
//!
//! A [`Launcher`] takes a [`Job`], shows each line of its output to a [`Watcher`], and returns an
//! [`Exit`]. [`LocalLauncher`] does so on this machine, and holds each job to its [`Limits`] and
//! its [`Access`].
//!
//! ```
//! use std::time::Duration;
//! use omh_process::{Job, Launcher, LocalLauncher, Options};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), omh_process::LaunchError> {
//! let launcher = LocalLauncher::new(Options::new(std::env::vars_os()));
//! let mut job = Job::shell("sleep 600 & echo started", ".");
//! job.limits.total = Some(Duration::from_secs(60));
//!
//! // The shell exits at once, and `sleep` is ended with it.
//! let exit = launcher.run(job, &mut ()).await?;
//! assert!(exit.success());
//! assert_eq!(exit.output, "started\n");
//! # Ok(())
//! # }
//! ```

mod confine;
mod environment;
mod error;
mod job;
mod keeper;
mod lines;
mod local;
mod options;
mod program;
mod record;
mod spares;
mod supervise;
mod watchdog;
mod watcher;

pub use error::LaunchError;
pub use job::{Access, Ending, Env, Exit, Job, Limits};
pub use local::LocalLauncher;
pub use options::{Confinement, Options, Redact, Sandbox, UnknownConfinement};
pub use program::find_program;
pub use watcher::{Flow, Stream, Watcher};

/// Runs jobs.
#[async_trait::async_trait]
pub trait Launcher: Send + Sync {
    /// Runs `job` until it and all its descendants have ended. Dropping the future ends them too.
    async fn run(&self, job: Job, watcher: &mut dyn Watcher) -> Result<Exit, LaunchError>;

    /// The mechanism that confines this launcher's jobs.
    fn confinement(&self) -> Confinement;
}
