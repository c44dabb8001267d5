//! Speaks to coding-agent CLIs through one trait.
//!
//! An [`Agent`] takes a [`Call`], reports its [`Progress`], and gives an [`Answer`]: a [`Reply`],
//! or a [`Failure`] that says whether waiting, a fresh context or a person would help. [`named`]
//! makes a built-in adapter and [`command`] makes one of any program; both start their children
//! on a [`Host`]. [`screen`] is the hook that refuses commands which need a person's approval,
//! and a [`ToolFilter`] keeps an [`McpServer`]'s acting tools from a role that only reads.
//!
//! ```
//! use std::sync::Arc;
//! use omh_agents::{Call, Host};
//! use omh_core::{Id, Request, Role};
//! use omh_process::{LocalLauncher, Options};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let launcher = LocalLauncher::new(Options::new(std::env::vars_os()));
//! let host = Host::new(Arc::new(launcher), std::env::vars_os().collect());
//! let agent = omh_agents::command(r#"echo "{\"text\": \"I am the $OMH_ROLE\"}""#, &host);
//!
//! let dir = tempfile::tempdir()?;
//! let request = Request::new(Role::Advisor, Id::derived('r', 1), serde_json::json!({}));
//! let call = Call::new(request, "Who are you?".into(), dir.path().into(), dir.path().into());
//! let reply = agent.call(&call, &|_| {}).await.result?;
//! assert_eq!(reply.json, Some(serde_json::json!({"text": "I am the advisor"})));
//! # Ok(())
//! # }
//! ```

#[cfg(feature = "acp")]
mod acp;
mod agent;
mod built_in;
mod capability;
mod claude;
mod cli;
mod codex;
mod command;
mod copilot;
mod cursor;
mod failure;
mod files;
mod gemini;
mod guard;
mod hermes;
mod host;
mod input;
mod instructions;
mod launch;
mod mcp;
mod needs;
mod openclaw;
mod opencode;
mod pi;
#[doc(hidden)]
pub mod plugins;
mod prepare;
mod providers;
mod register;
mod reply;
mod screen;
mod session;

use std::sync::Arc;

use omh_core::Fault;

use built_in::KNOWN;

pub use agent::{Agent, Answer, Billing, Call, Conversation, Failure, Presence, Progress};
pub use capability::{Capability, Support};
pub use host::Host;
pub use mcp::{McpServer, Route, ToolFilter};
#[doc(hidden)]
pub use register::register;
pub use reply::Reply;
pub use screen::screen;

/// Compiles the manual's adapter.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/agents.md")]
struct Manual;

/// The built-in adapter called `name`, such as those in [`tested`]. With the feature `acp`, the name
/// `acp COMMAND` gives one for any program that speaks the Agent Client Protocol.
///
/// # Errors
///
/// The name is unknown, or the user's settings for that agent cannot be read.
pub fn named(name: &str, host: &Host) -> Result<Arc<dyn Agent>, Fault> {
    #[cfg(feature = "acp")]
    if let Some(command) = acp::command_in(name) {
        return acp::agent(command, host);
    }
    let wanted = name.trim().to_lowercase();
    if let Some(known) = KNOWN.iter().find(|it| it.cli.name() == wanted || it.alias == wanted) {
        return (known.make)(host);
    }
    let mut names: Vec<_> = KNOWN.iter().map(|it| it.cli.name()).collect();
    let likeness = |name| strsim::jaro_winkler(name, &wanted);
    let near = names.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let near = near.filter(|it| likeness(it) > 0.8);
    let guess = near.map(|it| format!("Did you mean `{it}`? ")).unwrap_or_default();
    names.extend(cfg!(feature = "acp").then_some("\"acp COMMAND\""));
    Err(Fault::new(
        format!("unknown agent `{}`", name.escape_debug()),
        format!(
            "{guess}The known agents are: {}. Any other program works with --agent-command.",
            names.join(", ")
        ),
    ))
}

/// The name of each built-in adapter that was tested with its real program, and that one's version.
pub fn tested() -> Vec<(&'static str, &'static str)> {
    KNOWN.iter().filter_map(|it| Some((it.cli.name(), it.cli.tested?))).collect()
}

/// The names of the built-in adapters whose program is on the host's `PATH`, preferred first.
pub fn installed(host: &Host) -> Vec<&'static str> {
    KNOWN.iter().filter(|it| host.find(it.cli.program).is_some()).map(|it| it.cli.name()).collect()
}

/// An agent that runs `command` through the shell, with the prompt on standard input, and takes
/// the last JSON object on standard output as its reply.
pub fn command(command: &str, host: &Host) -> Arc<dyn Agent> {
    Arc::new(command::Command::new(command, host))
}
