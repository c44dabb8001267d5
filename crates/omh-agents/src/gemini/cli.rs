//! How Gemini CLI is installed and logged in to, and what it lacks.

use crate::cli::Cli;
use crate::{Capability, Support};

pub(crate) const CLI: Cli = Cli {
    program: "gemini",
    title: "Gemini CLI",
    install: "`npm install -g @google/gemini-cli`",
    login: "`gemini` and choose a login",
    tested: Some("0.72.0"),
    gaps: &[(Capability::StructuredReplies, Support::No), (Capability::Cost, Support::No)],
};
