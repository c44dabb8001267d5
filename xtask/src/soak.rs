//! The long tests, of which CI takes only a sample.

use std::process::{Command, ExitCode};

use crate::{Result, repository};

/// Kills omh at each of the soak test's 200 seeded points.
pub(crate) fn run() -> Result<ExitCode> {
    let status = Command::new(env!("CARGO"))
        .args(["test", "--package", "omh-cli", "--test", "cli", "soak::", "--", "--nocapture"])
        .env("OMH_SOAK_POINTS", "200")
        .current_dir(repository())
        .status()?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
