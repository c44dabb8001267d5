//! The settings of an MCP server that roles are given.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Role;
use crate::words::words;

/// An MCP server that a person has given to roles. With neither a preset nor a command, its
/// name is taken for a preset's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Plugin {
    /// The known server that supplies what is left out here.
    pub preset: Option<Preset>,
    /// The program and its arguments, quoted as for a shell.
    pub command: Option<String>,
    /// The roles that get it; by default the executor, challenger, judge and auditor.
    pub roles: Option<Vec<Role>>,
    /// The names of the variables that it is given.
    pub env: Option<Vec<String>>,
    /// The tools that read-only roles get, each as `TOOL [ARGUMENT=VALUE|VALUE]...`; by default
    /// those that the server marks as read-only.
    pub observe: Option<Vec<String>>,
}

words! {
    /// An MCP server that omh knows.
    Preset {
        /// A headless browser.
        Browser = "browser",
        /// The desktop's screen, mouse and keyboard.
        ComputerUse = "computer-use",
    }
}
