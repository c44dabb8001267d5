//! The client's side of one session: open it, choose the model, prompt, and follow the updates.

use std::collections::HashMap;

use serde_json::{Map, Value, json};
use tokio::sync::mpsc::UnboundedSender;

use super::handshake::{CLI, INITIALIZE, check_version};
use super::permission::Request;
use crate::failure::classify;
use crate::input::Input;
use crate::launch::{absolute, label};
use crate::reply::Words;
use crate::session::{Dialect, Session, items, sum, text, usage, with_cached};
use crate::{Call, Failure, Reply};

const NEW_SESSION: u64 = 2;
const PROMPT: u64 = 3;
const SET_MODEL: u64 = 4;
const NEEDS_LOGIN: i64 = -32000;
const UNKNOWN_METHOD: i64 = -32601;

pub(super) struct Client<'a> {
    call: &'a Call,
    input: Input,
    servers: Map<String, Value>,
    ask: UnboundedSender<Request>,
    session: Value,
    /// What it has said since its last tool call.
    words: Words,
    /// What is known of each running tool call, by id. An update has only what changed.
    tools: HashMap<String, Value>,
}

impl Dialect for Client<'_> {
    fn event(&mut self, message: &Value, session: &mut Session) {
        let (id, params) = (message.get("id"), &message["params"]);
        match (message["method"].as_str(), id) {
            (Some("session/update"), None) => self.update(&params["update"], session),
            (Some("session/request_permission"), Some(id)) => {
                let tool = self.tool(&params["toolCall"]).clone();
                let request = Request { id: id.clone(), options: params["options"].clone(), tool };
                // The receiver lives as long as the call.
                let _ = self.ask.send(request);
            }
            (Some(_), Some(id)) => {
                let error = json!({"code": UNKNOWN_METHOD, "message": "Method not found"});
                self.input.send(json!({"id": id, "error": error}));
            }
            (None, Some(id)) => {
                if let Some(result) = self.response(id.as_u64(), message, session).transpose() {
                    self.input.close();
                    session.finish(result);
                }
            }
            _ => {}
        }
    }
}

impl<'a> Client<'a> {
    pub(super) fn new(
        call: &'a Call,
        input: Input,
        servers: Map<String, Value>,
        ask: UnboundedSender<Request>,
    ) -> Self {
        let (words, tools) = Default::default();
        Self { call, input, servers, ask, session: Value::Null, words, tools }
    }

    /// Takes the next step, or gives the call's outcome.
    fn response(
        &mut self,
        id: Option<u64>,
        message: &Value,
        session: &mut Session,
    ) -> Result<Option<Reply>, Failure> {
        let result = &message["result"];
        match id {
            Some(_) if message["error"].is_object() => return Err(failure(id, &message["error"])),
            Some(INITIALIZE) => {
                check_version(result)?;
                let servers = self.servers.iter().map(|(name, it)| {
                    json!({"name": name, "command": it["command"], "args": it["args"], "env": []})
                });
                let cwd = absolute(&self.call.dir).to_string_lossy().into_owned();
                let params = json!({"cwd": cwd, "mcpServers": servers.collect::<Value>()});
                self.input.request(NEW_SESSION, "session/new", params);
            }
            Some(NEW_SESSION) => {
                self.session = result["sessionId"].clone();
                self.call
                    .model
                    .as_ref()
                    .map_or_else(|| self.prompt(), |it| self.choose(it, result));
            }
            Some(SET_MODEL) => self.prompt(),
            Some(PROMPT) => return self.outcome(result, session).map(Some),
            _ => {}
        }
        Ok(None)
    }

    fn choose(&self, model: &str, offer: &Value) {
        let option = items(&offer["configOptions"]).iter().find(|it| it["category"] == "model");
        let (method, mut params) = match option {
            Some(it) => {
                ("session/set_config_option", json!({"configId": it["id"], "value": model}))
            }
            None => ("session/set_model", json!({"modelId": model})),
        };
        params["sessionId"] = self.session.clone();
        self.input.request(SET_MODEL, method, params);
    }

    fn prompt(&self) {
        let prompt = json!([{"type": "text", "text": self.call.prompt}]);
        self.input.request(
            PROMPT,
            "session/prompt",
            json!({"sessionId": self.session, "prompt": prompt}),
        );
    }

    fn outcome(&self, result: &Value, session: &mut Session) -> Result<Reply, Failure> {
        // Agents differ in whether `inputTokens` has the cached ones, but the total has.
        let output = sum(&result["usage"], &["/outputTokens", "/thoughtTokens"]);
        let input = sum(&result["usage"], &["/totalTokens"]).saturating_sub(output);
        if input > 0 {
            let reported = session.usage.cost_usd.filter(|_| !session.usage.estimated);
            let cached = sum(&result["usage"], &["/cachedReadTokens"]);
            session.spent(with_cached(usage(input, output, reported), cached));
        }
        match text(&result["stopReason"]) {
            "end_turn" => Ok(self.words.reply()),
            "max_tokens" => Err(Failure::ContextFull),
            reason => Err(Failure::Crashed {
                message: format!("{} stopped early: {}", CLI.title, label(reason)),
            }),
        }
    }

    fn update(&mut self, update: &Value, session: &mut Session) {
        match text(&update["sessionUpdate"]) {
            "agent_message_chunk" => self.words.push(text(&update["content"]["text"])),
            kind @ ("tool_call" | "tool_call_update") => {
                let id = text(&update["toolCallId"]).to_owned();
                if kind == "tool_call" {
                    self.words = Words::default();
                    session.running.insert(id.clone());
                }
                let before = self.tools.get(&id).map(|it| it["title"].clone());
                let title = &self.tool(update)["title"];
                if before.as_ref() != Some(title) {
                    session.activity(text(title));
                }
                if matches!(text(&update["status"]), "completed" | "failed") {
                    self.tools.remove(&id);
                    session.running.remove(&id);
                    session.between_tools();
                }
            }
            "usage_update" => {
                let (used, cost) = (sum(update, &["/used"]), &update["cost"]);
                session.fill =
                    update["size"].as_f64().filter(|it| *it > 0.0).map(|it| used as f64 / it);
                let cost =
                    cost["amount"].as_f64().filter(|it| *it > 0.0 && cost["currency"] == "USD");
                // What is in the context has been read at least once.
                session.spent_at_least(usage(used, 0, cost));
            }
            _ => {}
        }
    }

    fn tool(&mut self, update: &Value) -> &Value {
        let tool = self.tools.entry(text(&update["toolCallId"]).to_owned()).or_default();
        for key in ["kind", "rawInput", "title"].into_iter().filter(|key| !update[key].is_null()) {
            tool[key] = update[key].clone();
        }
        tool
    }
}

fn failure(id: Option<u64>, error: &Value) -> Failure {
    let data = error.get("data").map(|it| format!(" {it}")).unwrap_or_default();
    let message = format!("{}{data}", text(&error["message"]));
    match error["code"].as_i64() {
        Some(NEEDS_LOGIN) => CLI.logged_out(&label(&message)).into(),
        _ if id == Some(SET_MODEL) => CLI.bad_model(&label(&message)).into(),
        // Some agents give the provider's HTTP status as the code.
        _ => classify(&CLI, error["code"].as_u64().filter(|it| (400..600).contains(it)), &message),
    }
}
