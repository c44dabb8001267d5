//! How OpenCode is installed and logged in to, and what it lacks.

use crate::cli::Cli;
use crate::{Capability, Support};

pub(crate) const CLI: Cli = Cli {
    program: "opencode",
    title: "OpenCode",
    install: "`npm install -g opencode-ai`",
    login: "`opencode auth login`",
    tested: Some("1.19.5"),
    gaps: &[
        (Capability::StructuredReplies, Support::No),
        (Capability::Cost, Support::Depends),
        (Capability::ContextFill, Support::Depends),
    ],
};
