//! The tests of the agent CLIs that start too slowly for CI.

use std::process::{Command, ExitCode};

use crate::{Result, repository};

const SCRIPT: &str = r#"set -euo pipefail
. .ci/tools
install_agents
install_slow_agents
exec "$0" test --workspace --no-fail-fast --test agents --test cli -- --ignored slow_cli"#;

/// Installs the pinned CLIs, then runs the conformance suite and the main job on them.
pub(crate) fn run() -> Result<ExitCode> {
    let mut bash = Command::new("bash");
    let status = bash.args(["-c", SCRIPT, env!("CARGO")]).current_dir(repository()).status()?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
