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
mod check;
mod checkout;
mod closeout;
#[cfg(feature = "search")]
mod context;
mod control;
mod demo;
mod destination;
mod doctor;
mod eval;
mod init;
mod interactive;
mod launch;
mod look;
mod memory;
mod notify;
mod options;
mod plan;
mod plugins;
mod queue;
mod register;
mod requests;
mod revert;
mod running;
mod sandbox;
mod set_up;
mod settings;
mod ship;
mod start;
mod validate;
mod watch;
mod wiring;
mod workers;

pub use app::App;
pub use check::CheckOptions;
pub use closeout::{Closeout, Receipt};
#[cfg(feature = "search")]
pub use context::DEFAULT_EMBEDDINGS;
pub use init::InitOptions;
pub use launch::Launch;
pub use memory::RuleChange;
pub use omh_agents::plugins::{PluginTools, PluginView};
pub use omh_control::Comment;
pub use omh_doctor::{Diagnosis, Health};
pub use omh_eval::Evaluated;
pub use omh_forge::Watched;
pub use omh_status::{
    Banner, FileDiff, Follower, InitMode, InitReport, JobStatus, Line, Live, PlanState, PlanStatus,
    Report, Review, RoundDetail, RoundState, RoundSummary, RunState, Stage, Status, TaskView, Tone,
    Trends, Update, Wait,
};
pub use omh_toolchain::CiCheck;
pub use omh_workspace::check::{CheckFinding, CheckReport, CheckVerdict};
pub use omh_workspace::{Cleaned, Error, ErrorKind};
pub use options::RunOptions;
pub use plugins::PluginList;
pub use register::Registered;
pub use revert::Reverted;
pub use ship::Shipped;
pub use workers::WorkerParts;
