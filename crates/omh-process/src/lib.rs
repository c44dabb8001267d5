//! Runs a child under a watchdog, confined, and ends all its descendants.
//!
//! A [`Launcher`] takes a [`Job`], shows each line of its output to a [`Watcher`], and returns an
//! [`Exit`]. [`LocalLauncher`] does so on this machine, and holds each job to its [`Limits`] and
//! its [`Access`].
//!
//! To do that it starts the calling program again, as a helper that takes over before `main`. So
//! this crate must be linked into the program, and not into a library that another one loads.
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

mod access;
mod confine;
mod environment;
mod error;
mod folders;
mod helper;
mod home;
mod job;
mod lines;
mod local;
mod network;
mod options;
mod program;
mod quota;
mod record;
mod secrets;
mod supervise;
mod watchdog;
mod watcher;

pub use access::{Access, Allowed, Provision};
pub use environment::agent_session;
pub use error::LaunchError;
pub use folders::remove_all;
pub use job::{Ending, Env, Exit, Job, Limits};
pub use local::LocalLauncher;
pub use network::{HostPattern, InvalidHost};
pub use options::{Confinement, Options, Redact, Sandbox, UnknownConfinement};
pub use program::{find_program, named_programs};
pub use quota::{Excess, Quota};
pub use secrets::is_secret_name;
pub use watcher::{Flow, Stream, Watcher};

/// Runs jobs.
#[async_trait::async_trait]
pub trait Launcher: Send + Sync {
    /// Runs `job` until it and all its descendants have ended. Dropping the future ends them too.
    async fn run(&self, job: Job, watcher: &mut dyn Watcher) -> Result<Exit, LaunchError>;

    /// The mechanism that confines this launcher's jobs.
    fn confinement(&self) -> Confinement;

    /// What that mechanism cannot keep from a job on this machine, a phrase for each.
    fn gaps(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// The names of the variables that a job with `access` does not get, since they look like
    /// secrets.
    fn withheld(&self, _access: &Access) -> Vec<String> {
        Vec::new()
    }
}
