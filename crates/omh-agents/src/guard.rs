//! Putting a call's guard in the way of an agent's shell commands.

use omh_core::Fault;

use crate::Host;
use crate::files::Files;
use crate::launch::{SHELL, quoted};

/// What an agent is told when the guard refuses, whatever else the guard has said.
pub(crate) const REFUSAL: &str = "omh did not allow this command.";

/// The shell function `json`, which prints its argument as a JSON string. A rarer control
/// character makes that invalid, and a guard refuses what it cannot read.
pub(crate) const JSON_FUNCTION: &str = concat!(
    r#"json() { printf '"'; printf '%s\n' "$1" | LC_ALL=C command -p sed 's/[\\"]/\\&/g; s/"#,
    "\t/\\\\t/g; s/\r/\\\\r/g; ",
    r#"s/$/\\n/' | LC_ALL=C command -p tr -d '\n'; printf '"'; }"#,
);

/// `guard` as a hook that fails closed. The CLIs run a tool anyway unless the hook exits with
/// exactly 2, and Codex wants a reason too.
pub(crate) fn fail_closed(guard: &str) -> String {
    let script = format!(r#"{SHELL} -c "$0" || {{ echo "{REFUSAL}" >&2; exit 2; }}"#);
    format!("{SHELL} -c {} {}", quoted(&script), quoted(guard))
}

/// The path of a shell that runs only what `guard` allows, for agents that have no hook but let
/// the shell be chosen. It has the real one's name, by which they choose its options.
pub(crate) fn guarded_shell(guard: &str, host: &Host, files: &Files) -> Result<String, Fault> {
    let bash = host.find("bash").map(|it| ("bash", it.to_string_lossy().into_owned()));
    let (name, real) = bash.unwrap_or(("sh", SHELL.into()));
    let (real, hook) = (quoted(&real), fail_closed(guard));
    let script = format!(
        r#"{JSON_FUNCTION}
for last; do :; done
printf '{{"tool_name": "Bash", "tool_input": {{"command": %s}}}}' "$(json "$last")" |
    {hook} >/dev/null || exit 2
SHELL={real} exec {real} "$@"
"#
    );
    files.program(name, &script)
}
