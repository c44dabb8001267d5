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
mod claims;
mod closeout;
#[cfg(feature = "search")]
mod context;
mod control;
mod demo;
mod desk;
mod disk;
mod error;
mod gated;
mod init;
mod interactive;
mod lock;
mod memory;
mod modes;
mod permits;
mod queue;
mod register;
mod remote;
mod requests;
mod revert;
mod sandbox;
mod set_up;
mod settings;
mod ship;
mod site;
mod start;
mod typed;
mod upkeep;
mod validate;
mod versioned;
mod watch;
mod workplace;

// For the hidden command of the `omh` binary that stands between a role and a plugin.
#[doc(hidden)]
pub use agents::relay_observing;
pub use agents::{Diagnosis, Health, PluginList, PluginTools, PluginView};
pub use app::App;
pub use banner::Banner;
pub use check::{CheckFinding, CheckOptions, CheckReport, CheckVerdict};
pub use closeout::{Closeout, Receipt};
#[cfg(feature = "search")]
pub use context::DEFAULT_EMBEDDINGS;
pub use error::{Error, ErrorKind};
pub use init::{InitMode, InitOptions, InitReport};
pub use memory::RuleChange;
pub use queue::TaskView;
pub use register::Registered;
pub use revert::Reverted;
pub use ship::Shipped;
pub use start::{Launch, RunOptions};
pub use upkeep::Cleaned;
pub use watch::{
    Follower, Lane, Line, Live, Report, RoundDetail, RoundSummary, RunState, Stage, Status, Tone,
    Trends, Update, Wait,
};
