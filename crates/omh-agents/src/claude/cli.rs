//! How Claude Code is installed and logged in to, and what it lacks.

use crate::cli::Cli;

pub(crate) const CLI: Cli = Cli {
    program: "claude",
    title: "Claude Code",
    install: "`npm install -g @anthropic-ai/claude-code`",
    login: "`claude auth login`",
    tested: Some("2.1.358"),
    gaps: &[],
};
