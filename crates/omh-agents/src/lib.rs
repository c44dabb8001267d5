//! Speaks to coding-agent CLIs through one trait.
//!
//! An [`Agent`] takes a [`Call`], reports its [`Progress`], and gives an [`Answer`]: a [`Reply`],
//! or a [`Failure`] that says whether waiting, a fresh context or a person would help. [`named`]
//! makes a built-in adapter and [`command`] makes one of any program; both start their children
//! on a [`Host`]. [`screen`] is the hook that refuses commands which need a person's approval.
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
//! let request = Request::new(Role::Reporter, Id::derived('r', 1), serde_json::json!({}));
//! let call = Call::new(request, "Who are you?".into(), dir.path().into(), dir.path().into());
//! let reply = agent.call(&call, &|_| {}).await.result?;
//! assert_eq!(reply.json, Some(serde_json::json!({"text": "I am the reporter"})));
//! # Ok(())
//! # }
//! ```

mod agent;
mod claude;
mod codex;
mod command;
mod host;
mod launch;
mod mcp;
mod reply;
mod screen;
mod session;

use std::sync::Arc;

use omh_core::Fault;

pub use agent::{Agent, Answer, Billing, Call, Failure, Presence, Progress};
pub use host::Host;
pub use mcp::McpServer;
pub use reply::Reply;
pub use screen::screen;

/// A built-in adapter.
struct Known {
    /// Its name, which is also its program's.
    name: &'static str,
    alias: &'static str,
    make: fn(&Host) -> Result<Arc<dyn Agent>, Fault>,
}

/// The built-in adapters, preferred first.
const KNOWN: &[Known] = &[
    Known { name: claude::CLI.program, alias: "claude-code", make: claude::agent },
    Known { name: codex::CLI.program, alias: "codex-cli", make: codex::agent },
];

/// The built-in adapter called `name`: `claude` or `codex`.
///
/// # Errors
///
/// The name is unknown, or the user's settings for that agent cannot be read.
pub fn named(name: &str, host: &Host) -> Result<Arc<dyn Agent>, Fault> {
    let wanted = name.trim().to_lowercase();
    if let Some(known) = KNOWN.iter().find(|it| it.name == wanted || it.alias == wanted) {
        return (known.make)(host);
    }
    let names: Vec<_> = KNOWN.iter().map(|it| it.name).collect();
    let near = names.iter().find(|it| strsim::jaro_winkler(it, &wanted) > 0.8);
    let guess = near.map(|it| format!("Did you mean `{it}`? ")).unwrap_or_default();
    Err(Fault::new(
        format!("unknown agent `{}`", name.escape_debug()),
        format!(
            "{guess}The known agents are: {}. Any other program works with --agent-command.",
            names.join(", ")
        ),
    ))
}

/// The names of the built-in adapters whose program is on the host's `PATH`, preferred first.
pub fn installed(host: &Host) -> Vec<&'static str> {
    KNOWN.iter().map(|it| it.name).filter(|name| host.find(name).is_some()).collect()
}

/// An agent that runs `command` through the shell, with the prompt on standard input, and takes
/// the last JSON object on standard output as its reply.
pub fn command(command: &str, host: &Host) -> Arc<dyn Agent> {
    Arc::new(command::Command::new(command, host))
}
