//! Answering an agent that asks before it calls a tool.

use std::time::Duration;

use omh_process::Job;
use serde_json::{Value, json};

use crate::input::Input;
use crate::launch::label;
use crate::session::{items, text};
use crate::{Call, Host};

const GUARD_LIMIT: Duration = Duration::from_secs(60);

pub(super) struct Request {
    pub(super) id: Value,
    pub(super) options: Value,
    /// The tool call's `kind`, `title` and `rawInput`.
    pub(super) tool: Value,
}

/// Answers `request`, and gives the tool call's title if it is refused.
pub(super) async fn decide(
    host: &Host,
    call: &Call,
    input: &Input,
    request: Request,
) -> Option<String> {
    let allowed = allows(host, call, &request.tool).await;
    // Never `allow_always`: the next command must be asked about too.
    let kinds: &[&str] = if allowed { &["allow_once"] } else { &["reject_once", "reject_always"] };
    let option =
        kinds.iter().find_map(|kind| items(&request.options).iter().find(|it| it["kind"] == *kind));
    let outcome = option.map_or(
        json!({"outcome": "cancelled"}),
        |it| json!({"outcome": "selected", "optionId": it["optionId"]}),
    );
    input.send(json!({"id": request.id, "result": {"outcome": outcome}}));
    (!allowed || option.is_none()).then(|| label(text(&request.tool["title"])))
}

async fn allows(host: &Host, call: &Call, tool: &Value) -> bool {
    let (kind, title) = (text(&tool["kind"]), &tool["title"]);
    if !(call.request.role.writes() || kind == "execute" && call.has_shell(host)) {
        // The protocol tells a server's tool from another only by its title.
        let words = text(title).replace("__", " ").replace(['_', '(', ')', '.', ':', '/'], " ");
        let is_given =
            call.mcp_servers.iter().any(|it| words.split(' ').any(|word| word == it.name));
        return matches!(kind, "read" | "search" | "think" | "fetch")
            || (matches!(kind, "other" | "") && is_given);
    }
    let command = tool["rawInput"].get("command").or((kind == "execute").then_some(title));
    let (Some(guard), Some(command)) = (&call.guard, command) else { return kind != "switch_mode" };
    let mut job = Job::shell(guard, &call.scratch);
    job.stdin = json!({"tool_name": "Bash", "tool_input": {"command": command}}).to_string().into();
    job.limits.total = Some(GUARD_LIMIT);
    host.launcher.run(job, &mut ()).await.is_ok_and(|exit| exit.success())
}
