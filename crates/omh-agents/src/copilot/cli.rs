//! How GitHub Copilot CLI is installed and logged in to, and what it lacks.

use crate::cli::Cli;
use crate::{Capability, Support};

pub(crate) const CLI: Cli = Cli {
    program: "copilot",
    title: "GitHub Copilot CLI",
    install: "`npm install -g @github/copilot`",
    login: "`copilot login` (a confined role cannot open your keychain, and then needs a token in \
        COPILOT_GITHUB_TOKEN)",
    tested: Some("1.0.102"),
    gaps: &[
        (Capability::StructuredReplies, Support::No),
        (Capability::Cost, Support::No),
        (Capability::ContextFill, Support::No),
    ],
};
