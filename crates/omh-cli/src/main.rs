//! The `omh` binary: it parses, calls `omh-app` and prints.

mod agents;
mod args;
mod check;
mod commands;
mod eval;
mod forge;
mod gated;
mod help;
mod input;
mod interactive;
mod issues;
mod manual;
mod memory;
mod output;
mod progress;
mod render;
mod running;
mod sandbox;
mod task;
mod values;
mod watch;
mod work;
mod workers;

use std::process::ExitCode;

use args::Cli;
use clap::{CommandFactory, FromArgMatches};
use output::Output;

#[tokio::main(flavor = "multi_thread", worker_threads = 2)]
async fn main() -> ExitCode {
    match help::grouped(Cli::command()).try_get_matches().and_then(|it| Cli::from_arg_matches(&it))
    {
        Ok(cli) => {
            let json = cli.json;
            commands::dispatch(cli).await.unwrap_or_else(Output::from).print(json)
        }
        Err(usage) => output::print_usage(&usage),
    }
}
