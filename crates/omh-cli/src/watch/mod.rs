//! The commands that look at a project.

mod render;

use clap::{Args, Subcommand};
use omh_app::{App, Error};
use serde_json::json;

use crate::output::Output;

#[derive(Subcommand)]
pub(crate) enum WatchCommand {
    /// Show where the project stands and what to do next
    Status,
    /// List the finished rounds, newest first
    Log {
        /// Show only the latest N
        #[arg(short = 'n', long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Show one round with its evidence
    Show {
        /// The round's id, or the end of it
        round: String,
    },
}

#[derive(Args)]
pub(crate) struct WatchArgs {}

pub(crate) async fn dispatch(app: &App, command: WatchCommand) -> Result<Output, Error> {
    Ok(match command {
        WatchCommand::Status => {
            let status = app.status().await?;
            Output::new(&status, render::status(&status))
        }
        WatchCommand::Log { limit } => {
            let rounds = app.log(limit).await?;
            Output::new(json!({"rounds": rounds}), render::log(&rounds))
        }
        WatchCommand::Show { round } => {
            let round = app.show(&round).await?;
            Output::new(&round, render::round(&round))
        }
    })
}
