//! Chores for this repository, one module each. Run them with `cargo xtask`.

#![allow(clippy::print_stdout, clippy::print_stderr)]

mod agents;
mod bench;
mod dist;
mod fuzz;
mod replay;
mod scratch;
mod soak;
mod validate;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use clap::Parser;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Chores for the omh repository
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Check files for hidden Unicode, look-alike words and secrets
    Validate(omh_validator::Arguments),
    /// Run the long tests whole
    Soak {
        /// The one to run [default: all]
        only: Option<soak::Soak>,
    },
    /// Install the agents that start or install too slowly for CI, and run their tests
    Agents,
    /// Put a release archive, a wheel and an npm package into target/dist, and try each
    Dist(dist::Dist),
    /// Fuzz the parsers that omh wrote; needs a C++ compiler
    Fuzz(fuzz::Fuzz),
    /// Put a repository's history through `omh check`, and list the commits that it stops
    Replay(replay::Replay),
    /// Measure a speed that the docs quote
    #[command(subcommand)]
    Bench(bench::Benchmark),
}

fn main() -> ExitCode {
    let outcome = match Chore::parse() {
        Chore::Validate(arguments) => validate::run(arguments),
        Chore::Soak { only } => soak::run(only),
        Chore::Agents => agents::run(),
        Chore::Dist(dist) => dist.run(),
        Chore::Fuzz(fuzz) => fuzz.run(),
        Chore::Replay(replay) => replay.run(),
        Chore::Bench(benchmark) => benchmark.run(),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}

/// The top folder of this repository.
fn repository() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

/// The folder in which cargo builds.
fn target_folder() -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--format-version=1", "--no-deps"]).current_dir(repository());
    let metadata: serde_json::Value = serde_json::from_str(&scratch::output(&mut cargo)?)?;
    Ok(metadata["target_directory"].as_str().ok_or("cargo named no target folder")?.into())
}
