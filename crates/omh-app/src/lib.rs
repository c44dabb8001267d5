//! The operations that every omh front offers, on the default parts.
//!
//! An [`App`] stands for one directory and one environment. Each of its methods is one command of
//! the `omh` binary, and returns what that command's `--json` prints.
//!
//! ```no_run
//! # async fn example() -> Result<(), omh_app::Error> {
//! let app = omh_app::App::new("path/to/project", std::env::vars_os());
//! let mut options = omh_app::RunOptions::default();
//! options.goal = Some("add cursor pagination".into());
//! let report = app.start(options).await?.run().await?;
//! println!("{}", report.reply);
//! # Ok(())
//! # }
//! ```

mod agents;
mod app;
mod banner;
mod check;
mod checkout;
mod closeout;
#[cfg(feature = "search")]
mod context;
mod control;
mod demo;
mod destination;
mod eval;
mod gated;
mod init;
mod interactive;
mod launch;
mod look;
mod memory;
mod modes;
mod notify;
mod options;
mod queue;
mod register;
mod requests;
mod revert;
mod running;
mod sandbox;
mod send_back;
mod set_up;
mod settings;
mod ship;
mod start;
mod typed;
mod validate;
mod watch;
mod wiring;
mod workers;

pub use agents::{Diagnosis, Health, PluginList};
pub use app::App;
pub use check::CheckOptions;
pub use closeout::{Closeout, Receipt};
#[cfg(feature = "search")]
pub use context::DEFAULT_EMBEDDINGS;
pub use eval::Evaluated;
pub use init::{InitMode, InitOptions, InitReport};
pub use launch::Launch;
pub use memory::RuleChange;
pub use omh_agents::plugins::{PluginTools, PluginView};
pub use omh_status::{
    Banner, FileDiff, Follower, JobStatus, Line, Live, PlanState, PlanStatus, Report, Review,
    RoundDetail, RoundState, RoundSummary, RunState, Stage, Status, TaskView, Tone, Trends, Update,
    Wait,
};
pub use omh_toolchain::CiCheck;
pub use omh_workspace::check::{CheckFinding, CheckReport, CheckVerdict};
pub use omh_workspace::{Cleaned, Error, ErrorKind};
pub use options::RunOptions;
pub use register::Registered;
pub use revert::Reverted;
pub use send_back::Comment;
pub use ship::Shipped;
pub use watch::Watched;
pub use workers::WorkerParts;
