//! The commands that look at a project.

mod render;
mod status;
mod stream;
mod web;

use clap::Subcommand;
use omh_app::{App, Error};
use omh_core::Period;
use serde_json::json;

use crate::output::Output;
pub(crate) use status::job_line;
pub(crate) use stream::stream_line;
pub(crate) use web::{Announce, WatchArgs};

#[derive(Subcommand)]
pub(crate) enum WatchCommand {
    /// Show where the project stands and what to do next
    Status,
    /// List the finished rounds, newest first
    Log {
        /// Show only the latest N rounds, or with --follow begin with the latest N lines
        #[arg(short = 'n', long, value_name = "N")]
        limit: Option<usize>,
        /// Print what a run does as it happens, until it ends; with --json, an object on each line
        #[arg(short, long)]
        follow: bool,
    },
    /// Show one round with its evidence
    Show {
        /// The round's id, or the end of it
        round: String,
    },
    /// Summarise in Markdown what landed, what did not, the cost and what needs a decision
    Report {
        /// How far to look back, such as 12h or 7d [default: the day that ends with the latest record]
        #[arg(long, value_name = "D")]
        since: Option<Period>,
    },
    /// Serve the dashboard on this machine, and print its address
    Web(web::PageArgs),
}

pub(crate) async fn dispatch(
    app: &App,
    command: WatchCommand,
    json: bool,
) -> Result<Output, Error> {
    Ok(match command {
        WatchCommand::Status => {
            let status = app.status().await?;
            Output::new(&status, status::status(&status))
        }
        WatchCommand::Log { limit, follow: true } => stream::follow(app, limit, json).await?,
        WatchCommand::Log { limit, .. } => {
            let rounds = app.log(None, limit.unwrap_or(usize::MAX)).await?;
            Output::new(json!({"rounds": rounds}), render::log(&rounds))
        }
        WatchCommand::Show { round } => {
            let round = app.show(&round).await?;
            Output::new(&round, render::round(&round))
        }
        WatchCommand::Report { since } => {
            let report = app.report(since).await?;
            let (mut json, markdown) = (json!(report), report.markdown());
            json["markdown"] = json!(markdown);
            Output::verbatim(json, markdown)
        }
        WatchCommand::Web(args) => web::serve(app, args, json).await?,
    })
}
