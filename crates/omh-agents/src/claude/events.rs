//! What Claude Code's `stream-json` events mean.

use std::time::Duration;

use jiff::Timestamp;
use omh_core::Usage;
use serde_json::Value;

use super::cli::CLI;
use crate::launch::label;
use crate::session::{Dialect, Session, describe, items, mentions, text, usage, with_cached};
use crate::{Failure, Reply};

/// A longer wait than this is left to the caller, who can show it and be stopped during it.
const LONGEST_RETRY: Duration = Duration::from_secs(20);

#[derive(Default)]
pub(super) struct Events {
    pub(super) model_refused: bool,
    /// The usage of the messages before the current one.
    earlier: Usage,
    current: Message,
    /// The kind of the last API error.
    error: String,
    resets_at: Option<Timestamp>,
    retry_delay: Option<Duration>,
    /// The last answer offered, whether or not it fitted the schema.
    offered: Option<Value>,
}

/// One request to the model, whose figures arrive in several events.
#[derive(Default)]
struct Message {
    id: String,
    /// Fresh input, cache writes, cache reads, output.
    tokens: [u64; 4],
}

impl Message {
    fn count(&mut self, usage: &Value) {
        let keys = [
            "input_tokens",
            "cache_creation_input_tokens",
            "cache_read_input_tokens",
            "output_tokens",
        ];
        for (tokens, key) in self.tokens.iter_mut().zip(keys) {
            *tokens = usage[key].as_u64().unwrap_or_default().max(*tokens);
        }
    }

    /// Claude Code states a cost only in its result. Until then an estimate stands in.
    fn usage(&self, session: &Session) -> Usage {
        let input = self.tokens[..3].iter().copied().fold(0, u64::saturating_add);
        let mut all =
            session.priced(with_cached(usage(input, self.tokens[3], None), self.tokens[2]));
        // Writing to the cache costs a quarter more.
        all += usage(0, 0, session.priced(usage(self.tokens[1] / 4, 0, None)).cost_usd);
        all
    }
}

impl Dialect for Events {
    fn event(&mut self, event: &Value, session: &mut Session) {
        match text(&event["type"]) {
            "assistant" => self.assistant(event, session),
            "stream_event" if event["event"]["type"] == "message_start" => {
                self.message(&event["event"]["message"], session);
            }
            "stream_event" if event["event"]["type"] == "message_delta" => {
                self.current.count(&event["event"]["usage"]);
                session.spent(self.so_far(session));
            }
            "user" => {
                for block in items(&event["message"]["content"]) {
                    session.running.remove(text(&block["tool_use_id"]));
                }
            }
            "rate_limit_event" => {
                let info = &event["rate_limit_info"];
                // Beyond its plan a subscription goes on, though the plan's limit says `rejected`.
                let is_overage = info["isUsingOverage"] == true;
                session.overage(is_overage);
                let is_refused = info["status"] == "rejected" && !is_overage;
                let second = info["resetsAt"].as_i64().filter(|_| is_refused);
                self.resets_at = second.and_then(|it| Timestamp::from_second(it).ok());
            }
            "system" if event["subtype"] == "api_retry" => self.retry(event, session),
            "result" => self.result(event, session),
            _ => {}
        }
    }
}

impl Events {
    fn so_far(&self, session: &Session) -> Usage {
        let mut usage = self.earlier;
        usage += self.current.usage(session);
        usage
    }

    fn message(&mut self, message: &Value, session: &mut Session) {
        let id = text(&message["id"]);
        if id != self.current.id {
            self.earlier = self.so_far(session);
            text(&message["model"]).clone_into(&mut session.model);
            self.current = Message { id: id.to_owned(), tokens: [0; 4] };
        }
        self.current.count(&message["usage"]);
        session.spent(self.so_far(session));
    }

    fn assistant(&mut self, event: &Value, session: &mut Session) {
        text(&event["error"]).clone_into(&mut self.error);
        if !self.error.is_empty() {
            return;
        }
        self.retry_delay = None;
        self.message(&event["message"], session);
        for block in items(&event["message"]["content"]) {
            match text(&block["type"]) {
                "tool_use" if block["name"] == "StructuredOutput" => {
                    self.offered = Some(block["input"].clone());
                }
                "tool_use" => {
                    session.running.insert(text(&block["id"]).to_owned());
                    session.activity(&describe(&block["name"], &block["input"]));
                }
                "text" => session.activity(text(&block["text"])),
                _ => {}
            }
        }
    }

    fn retry(&mut self, event: &Value, session: &mut Session) {
        let delay = Duration::from_millis(event["retry_delay_ms"].as_f64().unwrap_or(0.0) as u64);
        let kind = text(&event["error"]);
        self.retry_delay = Some(delay).filter(|_| kind == "rate_limit");
        session.activity(&format!("retrying after an API error ({kind})"));
        if delay > LONGEST_RETRY {
            self.retry_delay = Some(delay);
            let status = event["error_status"].as_u64();
            session.abort(self.api_failure(kind, status, &format!("API error ({kind})")));
        }
    }

    fn result(&mut self, event: &Value, session: &mut Session) {
        let mut total = Message::default();
        total.count(&event["usage"]);
        let mut total = total.usage(session);
        // It prices a model that it does not know as one of its own.
        let is_free = session.is_local() && total.cost_usd == Some(0.0);
        total.cost_usd = event["total_cost_usd"].as_f64().filter(|it| *it >= 0.0 && !is_free);
        // Unlike its tokens, its cost is the whole conversation's.
        (total.cost_usd, total.estimated) = (session.own_part(total).cost_usd, false);
        session.id = event["session_id"].as_str().map(Into::into);
        let window = event["modelUsage"][&session.model]["contextWindow"].as_f64();
        let used = self.current.tokens.iter().copied().fold(0, u64::saturating_add);
        session.fill = window.filter(|it| *it > 0.0).map(|it| used as f64 / it);
        session.spent_at_least(total);
        for denial in items(&event["permission_denials"]) {
            session.deny(&describe(&denial["tool_name"], &denial["tool_input"]));
        }
        session.finish(self.outcome(event));
    }

    fn outcome(&mut self, event: &Value) -> Result<Reply, Failure> {
        let said = event["result"].as_str().unwrap_or_else(|| text(&event["errors"][0]));
        let failed = event["is_error"] == true;
        match text(&event["terminal_reason"]) {
            _ if !failed && event["structured_output"].is_object() => {
                Ok(Reply::new(said, Some(event["structured_output"].clone())))
            }
            // The only hook of ours that stops a call is the one for rotation.
            "hook_stopped" | "prompt_too_long" | "blocking_limit" => Err(Failure::ContextFull),
            "budget_exhausted" => Err(Failure::BudgetSpent),
            // The caller's validation says what is wrong with it.
            "structured_output_retry_exhausted" => Ok(Reply::new(said, self.offered.take())),
            _ if !failed => Ok(Reply::from_text(said)),
            reason if reason == "api_error" || !self.error.is_empty() => {
                let status = event["api_error_status"].as_u64();
                self.model_refused = refuses_model(&self.error, status, said);
                Err(self.api_failure(&self.error, status, &label(said)))
            }
            _ => Err(Failure::Crashed { message: format!("Claude Code failed: {}", label(said)) }),
        }
    }

    fn api_failure(&self, kind: &str, status: Option<u64>, said: &str) -> Failure {
        match (kind, status) {
            _ if refuses_model(kind, status, said) => CLI.bad_model(said).into(),
            ("billing_error", _) | (_, Some(402)) => CLI.out_of_credit(said).into(),
            ("authentication_failed", _) | (_, Some(401 | 403)) => CLI.logged_out(said).into(),
            (_, Some(413)) => Failure::ContextFull,
            (_, Some(400)) if mentions(said, &["usage limit"]) => CLI.out_of_credit(said).into(),
            ("rate_limit" | "overloaded" | "server_error" | "unknown", None)
            | (_, Some(408 | 409 | 429 | 500..)) => {
                let is_limit = status.map_or(kind == "rate_limit", |it| it == 429);
                let resets_at = self.resets_at.filter(|_| is_limit);
                let wait = resets_at.map(|it| it.duration_since(Timestamp::now()));
                Failure::Transient {
                    message: format!("Claude Code: {said}"),
                    retry_after: wait.and_then(|it| it.try_into().ok()).or(self.retry_delay),
                }
            }
            _ => Failure::Crashed { message: format!("Claude Code failed: {said}") },
        }
    }
}

/// Cloud providers and plans refuse a model with other statuses than 404.
fn refuses_model(kind: &str, status: Option<u64>, said: &str) -> bool {
    let phrases = ["model id", "invalid model", "access to the model", "is not available with"];
    kind == "model_not_found" || (matches!(status, Some(400 | 403)) && mentions(said, &phrases))
}
