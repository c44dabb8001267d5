//! What the events of `pi --mode json` mean.

use std::collections::HashMap;

use omh_process::Exit;
use serde_json::Value;

use super::cli::CLI;
use crate::failure::{Complaint, classify};
use crate::guard::REFUSAL;
use crate::launch::label;
use crate::session::{Dialect, Session, describe, items, sum, text, usage, with_cached};
use crate::{Failure, Reply};

#[derive(Default)]
pub(super) struct Events {
    /// What each running tool call does, by its id.
    tools: HashMap<String, String>,
    /// What the model's last message comes to. Pi exits 0 after an error too.
    result: Option<Result<Reply, Failure>>,
    complaint: Complaint,
}

impl Dialect for Events {
    fn event(&mut self, event: &Value, session: &mut Session) {
        let id = text(&event["toolCallId"]);
        match text(&event["type"]) {
            "message_end" if event["message"]["role"] == "assistant" => {
                self.message(&event["message"], session);
            }
            "tool_execution_start" => {
                let what = label(&describe(&event["toolName"], &event["args"]));
                session.running.insert(id.to_owned());
                session.activity(&what);
                self.tools.insert(id.to_owned(), what);
            }
            "tool_execution_end" => {
                session.running.remove(id);
                let refused = event["isError"] == true && words(&event["result"]).contains(REFUSAL);
                self.tools
                    .remove(id)
                    .filter(|_| refused)
                    .into_iter()
                    .for_each(|it| session.deny(&it));
            }
            "turn_end" if self.result.is_none() => session.between_tools(),
            "auto_retry_start" => session.activity(text(&event["errorMessage"])),
            "agent_settled" => self.result.take().into_iter().for_each(|it| session.finish(it)),
            _ => {}
        }
    }

    fn stderr(&mut self, line: &str, _: &mut Session) {
        self.complaint.line(line);
    }

    fn exited(&mut self, exit: &Exit, session: &mut Session) {
        if let Some(failure) = self.complaint.failure(&CLI, None, exit) {
            session.finish(Err(failure));
        }
    }
}

impl Events {
    fn message(&mut self, message: &Value, session: &mut Session) {
        let counts = &message["usage"];
        let input = sum(counts, &["/input", "/cacheRead", "/cacheWrite"]);
        // A model whose price it does not know costs 0.
        let cost = counts["cost"]["total"].as_f64().filter(|it| *it > 0.0);
        let step = usage(input, sum(counts, &["/output"]), cost);
        session.model = format!("{}/{}", text(&message["provider"]), text(&message["model"]));
        session.spent_more(with_cached(step, sum(counts, &["/cacheRead"])));
        self.result = match text(&message["stopReason"]) {
            "stop" => Some(Ok(Reply::from_text(&words(message)))),
            "length" => Some(Err(Failure::ContextFull)),
            "error" => Some(Err(classify(&CLI, None, text(&message["errorMessage"])))),
            _ => None,
        };
    }
}

/// The text of a message or a tool's result, without the model's thoughts.
fn words(message: &Value) -> String {
    let blocks = items(&message["content"]).iter().filter_map(|it| it["text"].as_str());
    blocks.collect::<Vec<_>>().join("\n")
}
