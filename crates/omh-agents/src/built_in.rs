//! The table of built-in adapters.

use std::sync::Arc;

use omh_core::Fault;

use crate::cli::Cli;
use crate::needs::Needs;
use crate::{Agent, Host, claude, codex, copilot, cursor, gemini, hermes, openclaw, opencode, pi};

/// A built-in adapter.
pub(crate) struct Known {
    pub(crate) cli: &'static Cli,
    pub(crate) alias: &'static str,
    pub(crate) make: fn(&Host) -> Result<Arc<dyn Agent>, Fault>,
    /// What its program needs where a command of the user's starts it.
    needs: fn(&Host) -> Result<Needs, Fault>,
}

/// The built-in adapters, preferred first.
pub(crate) const KNOWN: &[Known] = &[
    Known { cli: &claude::CLI, alias: "claude-code", make: claude::agent, needs: claude::needs },
    Known { cli: &codex::CLI, alias: "codex-cli", make: codex::agent, needs: codex::needs },
    Known { cli: &gemini::CLI, alias: "gemini-cli", make: gemini::agent, needs: gemini::needs },
    Known {
        cli: &opencode::CLI,
        alias: "opencode-ai",
        make: opencode::agent,
        needs: opencode::needs,
    },
    Known { cli: &hermes::CLI, alias: "hermes-agent", make: hermes::agent, needs: hermes::needs },
    Known {
        cli: &openclaw::CLI,
        alias: "open-claw",
        make: openclaw::agent,
        needs: openclaw::needs,
    },
    Known { cli: &copilot::CLI, alias: "copilot-cli", make: copilot::agent, needs: copilot::needs },
    Known { cli: &pi::CLI, alias: "pi-coding-agent", make: pi::agent, needs: pi::needs },
    Known { cli: &cursor::CLI, alias: "cursor-agent", make: cursor::agent, needs: cursor::needs },
];

/// What a command of the user's needs: any provider, and the logins of the agents that it names.
pub(crate) fn needs_of(command: &str, model: Option<&str>, host: &Host) -> Needs {
    let mut needs = Needs::default();
    needs.provider(None, &host.variables());
    if let Some((provider, _)) = model.and_then(|it| it.split_once('/')) {
        needs.provider(Some(provider), &host.variables());
    }
    let programs: Vec<_> =
        command.split_whitespace().filter_map(|it| it.rsplit('/').next()).collect();
    let is_named = |name| programs.iter().any(|it| it.split(['-', '@']).next() == Some(name));
    let named = KNOWN.iter().filter(|it| is_named(it.cli.name()));
    named.filter_map(|it| (it.needs)(host).ok()).for_each(|it| needs.add(it));
    needs
}
