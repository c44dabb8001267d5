//! How an MCP server is described.

use std::fmt;
use std::path::PathBuf;

/// An MCP server that speaks on standard input and output.
///
/// The agent starts it under the role's confinement, and may call all its tools. It has
/// `OMH_ROLE` and `OMH_REQUEST`.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct McpServer {
    /// Lower-case letters, digits and hyphens. Agents put it before each tool's name.
    pub name: String,
    /// The program and its arguments.
    pub command: Vec<String>,
    /// Further variables. They go on no command line.
    pub env: Vec<(String, String)>,
    /// The folder to start it in, where that is not the role's working tree.
    pub dir: Option<PathBuf>,
}

impl McpServer {
    /// A server with no variables of its own.
    pub fn new(name: impl Into<String>, command: Vec<String>) -> Self {
        Self { name: name.into(), command, env: Vec::new(), dir: None }
    }
}

impl fmt::Debug for McpServer {
    /// Leaves out the variables, which may hold keys.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut server = f.debug_struct("McpServer");
        server.field("name", &self.name).field("command", &self.command).finish_non_exhaustive()
    }
}
