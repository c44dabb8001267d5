//! The long tests, of which CI takes only a sample.

use std::process::{Command, ExitCode};

use crate::{Result, repository};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Soak {
    /// Kill omh at 200 points of a run, and see it finish the same each time
    Kills,
    /// Run 1,000 rounds with 4 jobs and failing agents
    Rounds,
    /// Land 60 tasks through three workers, with kills and cut links; needs root and `temporal`
    Workers,
}

/// Runs `only` that soak, or all.
pub(crate) fn run(only: Option<Soak>) -> Result<ExitCode> {
    let filters = [
        (Soak::Kills, "kills::"),
        (Soak::Rounds, "marathon::"),
        (Soak::Workers, "workers::soak::"),
    ];
    let filters = filters.into_iter().filter(|it| only.is_none_or(|only| only == it.0));
    let status = Command::new(env!("CARGO"))
        .args(["test", "--release", "--package", "omh-cli", "--test", "cli"])
        .args(["--", "--include-ignored", "--nocapture", "--test-threads=1"])
        .args(filters.map(|it| it.1))
        .envs([("OMH_SOAK_POINTS", "200"), ("OMH_SOAK_ROUNDS", "1000"), ("OMH_SOAK_TASKS", "60")])
        .current_dir(repository())
        .status()?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
