//! How Hermes Agent is installed and logged in to, and what it lacks.

use crate::cli::Cli;
use crate::{Capability, Support};

pub(crate) const CLI: Cli = Cli {
    program: "hermes",
    title: "Hermes Agent",
    install: "`pipx install 'hermes-agent[mcp]'`",
    login: "`hermes model` and choose a login",
    tested: Some("0.19.0"),
    gaps: &[
        (Capability::StructuredReplies, Support::No),
        (Capability::Cost, Support::Depends),
        (Capability::ContextFill, Support::No),
    ],
};
