//! How Pi is installed and logged in to, and what it lacks.

use crate::cli::Cli;
use crate::{Capability, Support};

pub(crate) const CLI: Cli = Cli {
    program: "pi",
    title: "Pi",
    // On an older Node, npm picks an older Pi without a word.
    install: "`npm install -g @earendil-works/pi-coding-agent` on Node 22.19 or later",
    login: "`pi` and then `/login`",
    tested: Some("1.11.0"),
    gaps: &[
        (Capability::StructuredReplies, Support::No),
        (Capability::Cost, Support::Depends),
        (Capability::ContextFill, Support::No),
    ],
};
