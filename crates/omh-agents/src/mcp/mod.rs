//! MCP servers that an agent is given for one call.

mod filter;
mod probe;
mod server;

use std::time::Duration;

use omh_core::Fault;
use omh_process::Job;
use serde_json::{Map, Value};

use crate::Call;
use crate::files::Files;
use crate::launch::{SHELL, absolute, quoted, request_path, wrap};
pub use filter::{Route, ToolFilter};
pub use server::McpServer;

/// How long a server may take to start, since it may be downloaded first.
pub(crate) const STARTUP: Duration = Duration::from_secs(120);

/// Variables that a server needs and that hold no secret. Some agents pass on next to none.
const NEEDED: &str = "PATH|HOME|TMPDIR|LANG|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|OMH_HOME|\
    DBUS_SESSION_BUS_ADDRESS|XDG_[A-Z_]*|[A-Z_]*_PROXY|[a-z]*_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_FILE";

impl McpServer {
    /// A script that starts it. Each agent filters a server's variables and expands its arguments
    /// in a way of its own, and none of them looks into a script.
    fn script(&self, call: &Call) -> String {
        let role = [
            ("OMH_ROLE".to_owned(), call.request.role.to_string()),
            ("OMH_REQUEST".to_owned(), request_path(call).display().to_string()),
        ];
        let variables = self.env.iter().cloned().chain(role);
        let exports: String = variables
            .map(|(name, it)| format!("export {}\n", quoted(&format!("{name}={it}"))))
            .collect();
        let dir = absolute(self.dir.as_ref().unwrap_or(&call.dir));
        let command: Vec<_> = self.command.iter().map(|word| quoted(word)).collect();
        let (dir, needed) = (quoted(&dir.to_string_lossy()), quoted(&variables_file(call)));
        format!(". {needed}\n{exports}cd {dir} && exec {}\n", command.join(" "))
    }
}

/// Has `job` note the variables that servers need, as they are inside its sandbox.
pub(crate) fn pass_variables(job: &mut Job, call: &Call) {
    let note = format!(r#"export -p | command -p grep -E '^export ({NEEDED})=' >"$0"; exec "$@""#);
    wrap(job, &note, &variables_file(call));
}

fn variables_file(call: &Call) -> String {
    absolute(&call.scratch).join("server-variables.sh").to_string_lossy().into_owned()
}

/// The call's servers by name, each as `entry` makes it from the path of a script for [`SHELL`].
pub(crate) fn servers(
    call: &Call,
    files: &Files,
    entry: impl Fn(&str) -> Value,
) -> Result<Map<String, Value>, Fault> {
    let mut servers = Map::new();
    for (index, server) in call.mcp_servers.iter().enumerate() {
        let script = files.write(&format!("server-{index}.sh"), server.script(call))?;
        servers.insert(server.name.clone(), entry(&script));
    }
    Ok(servers)
}

/// A server's entry as most agents spell it.
pub(crate) fn usual_entry(script: &str) -> Value {
    serde_json::json!({"command": SHELL, "args": [script]})
}

/// How long one of a server's tools may take: as long as the call.
pub(crate) fn patience(call: &Call) -> Duration {
    const DAY: Duration = Duration::from_secs(24 * 3600);
    call.limits.total.map_or(DAY, |total| total.clamp(STARTUP, DAY))
}
