//! What omh expects of an ACP agent, and the first exchange, which confirms it.

use omh_core::Fault;
use serde_json::{Value, json};

use crate::cli::Cli;
use crate::input::{Input, client_info};
use crate::launch::label;
use crate::{Capability, Support};

pub(super) const CLI: Cli = Cli {
    program: "acp",
    title: "The ACP agent",
    install: "its own installer, and check the command after `acp`",
    login: "its own login command",
    tested: None,
    gaps: &[
        (Capability::StructuredReplies, Support::No),
        (Capability::ReadOnly, Support::Depends),
        (Capability::Cost, Support::Depends),
        (Capability::ContextFill, Support::Depends),
        (Capability::PermissionHook, Support::Depends),
    ],
};

const VERSION: u64 = 1;
/// The id of the first request.
pub(super) const INITIALIZE: u64 = 1;

pub(super) fn greet(input: &Input) {
    // With neither capability, the agent uses its own tools, inside the role's confinement.
    let capabilities =
        json!({"fs": {"readTextFile": false, "writeTextFile": false}, "terminal": false});
    let params = json!({
        "protocolVersion": VERSION, "clientCapabilities": capabilities, "clientInfo": client_info(),
    });
    input.request(INITIALIZE, "initialize", params);
}

pub(super) fn check_version(greeting: &Value) -> Result<(), Fault> {
    match &greeting["protocolVersion"] {
        version if *version == VERSION => Ok(()),
        version => Err(CLI.broken(&label(&format!("it speaks version {version}, not {VERSION}")))),
    }
}
