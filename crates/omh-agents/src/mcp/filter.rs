//! Letting only a server's observing tools through.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::launch::label;
use crate::session::text;

/// The requests, other than tool calls, that change nothing.
const HARMLESS: &[&str] = &[
    "completion/complete",
    "initialize",
    "logging/setLevel",
    "ping",
    "prompts/get",
    "prompts/list",
    "resources/list",
    "resources/read",
    "resources/templates/list",
    "server/discover",
    "tools/list",
];
const INVALID_REQUEST: i32 = -32600;
const UNKNOWN_METHOD: i32 = -32601;

/// Stands between an agent and an MCP server, and hides and refuses the tools that act.
///
/// A rule is a tool's name, then any conditions on its arguments: `computer action=look|zoom`. A
/// value may end in `*`, and an empty one stands for an argument that is left out. With no rules,
/// the tools that the server marks `readOnlyHint` pass.
///
/// ```
/// use omh_agents::{Route, ToolFilter};
///
/// let filter = ToolFilter::new(vec!["open url=https://*".into()]);
/// let call = |url| format!(r#"{{"id": 1, "method": "tools/call",
///     "params": {{"name": "open", "arguments": {{"url": "{url}"}}}}}}"#);
/// assert!(matches!(filter.inbound(&call("https://example.com")), Route::Server(_)));
/// assert!(matches!(filter.inbound(&call("javascript:buy()")), Route::Agent(_)));
/// ```
#[derive(Clone, Debug)]
pub struct ToolFilter {
    rules: Vec<String>,
    /// The tools that the server has marked as read-only.
    marked: HashSet<String>,
}

/// Where a line goes next.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "a relay has two ends")]
pub enum Route {
    /// On to the server.
    Server(String),
    /// Back to the agent, as a refusal.
    Agent(String),
    /// Nowhere.
    Dropped,
}

impl ToolFilter {
    /// A filter with these rules.
    pub fn new(rules: Vec<String>) -> Self {
        Self { rules, marked: HashSet::new() }
    }

    /// Whether `tool`, as `tools/list` declares it, is offered.
    pub fn offers(&self, tool: &Value) -> bool {
        match self.rules.is_empty() {
            true => tool["annotations"]["readOnlyHint"] == true,
            false => self.conditions(text(&tool["name"])).next().is_some(),
        }
    }

    /// Decides on one message of the agent's. What passes is written out afresh, so that the
    /// server cannot read it another way, by a doubled key for instance.
    pub fn inbound(&self, line: &str) -> Route {
        let message: Value = serde_json::from_str(line).unwrap_or_default();
        let (id, name) = (&message["id"], text(&message["params"]["name"]));
        let error = |code, why| json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": why}});
        let refusal = match message.get("method").map(text) {
            _ if line.trim().is_empty() => return Route::Dropped,
            _ if !message.is_object() => error(INVALID_REQUEST, "Send one JSON object a line."),
            // An answer to the server's own request.
            None => return Route::Server(message.to_string()),
            Some(method)
                if HARMLESS.contains(&method)
                    || method.starts_with("notifications/")
                    || method == "tools/call"
                        && self.allows(name, &message["params"]["arguments"]) =>
            {
                return Route::Server(message.to_string());
            }
            Some(_) if id.is_null() => return Route::Dropped,
            Some("tools/call") => {
                let why = format!("omh refused `{}`: this role may only observe.", label(name));
                let content = json!([{"type": "text", "text": why + &self.limits(name)}]);
                json!({"jsonrpc": "2.0", "id": id, "result": {"content": content, "isError": true}})
            }
            Some(_) => error(UNKNOWN_METHOD, "This role may only observe."),
        };
        Route::Agent(refusal.to_string())
    }

    /// One message of the server's, as the agent gets it.
    pub fn outbound(&mut self, line: String) -> String {
        let mut message: Value = serde_json::from_str(&line).unwrap_or_default();
        let Some(Value::Array(tools)) = message.pointer_mut("/result/tools") else { return line };
        tools.retain_mut(|tool| {
            let name = text(&tool["name"]).to_owned();
            if !self.offers(tool) {
                self.marked.remove(&name);
                return false;
            }
            if let Some(Value::String(description)) = tool.get_mut("description") {
                description.push_str(&self.limits(&name));
            }
            self.marked.insert(name);
            true
        });
        message.to_string()
    }

    /// The conditions of each rule for the tool `name`.
    fn conditions(&self, name: &str) -> impl Iterator<Item = Vec<&str>> {
        self.rules.iter().filter_map(move |rule| {
            let mut words = rule.split_whitespace();
            (words.next()? == name).then(|| words.collect())
        })
    }

    fn allows(&self, name: &str, arguments: &Value) -> bool {
        if self.rules.is_empty() {
            return self.marked.contains(name);
        }
        self.conditions(name).any(|all| all.iter().all(|condition| holds(condition, arguments)))
    }

    /// The conditions on the tool `name` as a sentence; empty if there are none.
    fn limits(&self, name: &str) -> String {
        let word = |condition: &&str| match condition.strip_suffix('=') {
            Some(argument) if !argument.contains('=') => format!("no {argument}"),
            _ => (*condition).to_owned(),
        };
        let each = |all: Vec<&str>| all.iter().map(word).collect::<Vec<_>>().join(" and ");
        let ways: Vec<_> = self.conditions(name).map(each).collect();
        if ways.is_empty() || ways.iter().any(String::is_empty) {
            return String::new();
        }
        format!(" You may call it only with {}.", ways.join(", or "))
    }
}

fn holds(condition: &str, arguments: &Value) -> bool {
    let Some((name, allowed)) = condition.split_once('=') else { return false };
    let value = match &arguments[name] {
        Value::Null => String::new(),
        Value::String(value) => value.clone(),
        other => other.to_string(),
    };
    allowed
        .split('|')
        .any(|it| it.strip_suffix('*').map_or(value == it, |it| value.starts_with(it)))
}
