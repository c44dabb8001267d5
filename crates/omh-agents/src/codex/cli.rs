//! How Codex is installed and logged in to, and what it lacks.

use crate::cli::Cli;
use crate::{Capability, Support};

pub(crate) const CLI: Cli = Cli {
    program: "codex",
    title: "Codex",
    install: "`npm install -g @openai/codex`",
    login: "`codex login`",
    tested: Some("0.177.3"),
    gaps: &[(Capability::Cost, Support::No)],
};
