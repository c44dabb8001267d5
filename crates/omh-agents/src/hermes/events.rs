//! What Hermes's answer, its usage file and the events from its hooks mean.

use std::path::PathBuf;

use omh_core::Usage;
use omh_process::{Ending, Exit};
use serde_json::Value;

use super::cli::CLI;
use crate::failure::classify;
use crate::reply::Words;
use crate::session::{Dialect, Session, describe, sum, text, usage, with_cached};

pub(super) struct Events {
    /// Hermes writes it just before it prints its answer.
    usage_file: PathBuf,
    words: Words,
}

impl Events {
    pub(super) fn new(usage_file: PathBuf) -> Self {
        Self { usage_file, words: Words::default() }
    }
}

impl Dialect for Events {
    fn event(&mut self, event: &Value, session: &mut Session) {
        let id = text(&event["extra"]["tool_call_id"]);
        match text(&event["hook_event_name"]) {
            "pre_tool_call" => {
                session.running.insert(id.to_owned());
                session.activity(&describe(&event["tool_name"], &event["tool_input"]));
            }
            "post_tool_call" => {
                session.running.remove(id);
            }
            "post_api_request" => {
                session.running.clear();
                event["extra"]["model"]
                    .as_str()
                    .into_iter()
                    .for_each(|it| it.clone_into(&mut session.model));
                session.spent_more(tokens(&event["extra"]["usage"]));
            }
            _ => {}
        }
        if let Some(refused) = event.get("refused") {
            session.running.remove(text(&refused["extra"]["tool_call_id"]));
            session.deny(&describe(&refused["tool_name"], &refused["tool_input"]));
        }
    }

    fn stdout(&mut self, line: &str, session: &mut Session) {
        if self.usage_file.exists() {
            self.words.line(line);
            session.close();
        }
    }

    fn stderr(&mut self, line: &str, session: &mut Session) {
        if let Ok(event) = serde_json::from_str(line) {
            self.event(&event, session);
        }
    }

    fn exited(&mut self, exit: &Exit, session: &mut Session) {
        let file = Some(&self.usage_file).filter(|it| it.is_file());
        let report = file.and_then(|it| serde_json::from_slice(&std::fs::read(it).ok()?).ok());
        let Some(report): Option<Value> = report else { return };
        session.spent_at_least(tokens(&report));
        // Being ended makes it write the file too.
        if !matches!(exit.ending, Ending::Exited(_) | Ending::Lingered) {
            return;
        }
        // Hermes prints an error as its answer, and exits 0.
        let reply = self.words.reply();
        if report["failed"] == true {
            let message = report["failure"].as_str().unwrap_or(&reply.text);
            session.finish(Err(classify(&CLI, None, message)));
        } else if !reply.text.is_empty() {
            session.finish(Ok(reply));
        }
    }
}

fn tokens(counts: &Value) -> Usage {
    let input = sum(counts, &["/input_tokens", "/cache_read_tokens", "/cache_write_tokens"]);
    // A model whose price it does not know costs 0.
    let cost = counts["estimated_cost_usd"].as_f64().filter(|it| *it > 0.0);
    with_cached(
        usage(input, sum(counts, &["/output_tokens"]), cost),
        sum(counts, &["/cache_read_tokens"]),
    )
}
