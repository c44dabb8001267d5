//! What the events of `copilot --output-format json` and its usage file mean.

use std::collections::HashMap;
use std::path::PathBuf;

use omh_core::Usage;
use omh_process::Exit;
use serde_json::Value;

use super::cli::CLI;
use crate::Failure;
use crate::failure::{Complaint, classify};
use crate::launch::label;
use crate::reply::Words;
use crate::session::{Dialect, Session, describe, mentions, sum, text, usage, with_cached};

#[derive(Default)]
pub(super) struct Events {
    /// No event has tokens. Copilot writes them here as it exits.
    usage_file: PathBuf,
    /// What it has said in this turn.
    words: Words,
    /// What each running tool call does, by its id.
    tools: HashMap<String, String>,
    error: Option<Failure>,
    complaint: Complaint,
}

impl Events {
    pub(super) fn new(usage_file: PathBuf) -> Self {
        Self { usage_file, ..Self::default() }
    }

    fn count(&self, session: &mut Session) {
        let file = Some(&self.usage_file).filter(|it| it.is_file());
        let report = file.and_then(|it| serde_json::from_slice(&std::fs::read(it).ok()?).ok());
        let report: Value = report.unwrap_or_default();
        let mut total = Usage::default();
        for (model, metrics) in report["modelMetrics"].as_object().into_iter().flatten() {
            let count = |pointer| sum(&metrics["usage"], &[pointer]);
            let tokens = usage(count("/inputTokens"), count("/outputTokens"), None);
            model.clone_into(&mut session.model);
            total += session.priced(with_cached(tokens, count("/cacheReadTokens")));
        }
        session.spent(total);
    }
}

impl Dialect for Events {
    fn event(&mut self, event: &Value, session: &mut Session) {
        let (data, id) = (&event["data"], text(&event["data"]["toolCallId"]));
        match text(&event["type"]) {
            "assistant.turn_start" => self.words = Words::default(),
            "assistant.message" => self.words.line(text(&data["content"])),
            "tool.execution_start" => {
                let what = label(&describe(&data["toolName"], &data["arguments"]));
                session.running.insert(id.to_owned());
                session.activity(&what);
                self.tools.insert(id.to_owned(), what);
            }
            "tool.execution_complete" => {
                session.running.remove(id);
                let what = self.tools.remove(id).filter(|_| data["error"]["code"] == "denied");
                what.into_iter().for_each(|it| session.deny(&it));
            }
            "session.error" => self.error = Some(failure(data)),
            "result" => match self.error.take() {
                _ if event["exitCode"] == 0 => session.finish(Ok(self.words.reply())),
                Some(error) => session.finish(Err(error)),
                None => session.close(),
            },
            _ => {}
        }
    }

    fn stderr(&mut self, line: &str, _: &mut Session) {
        self.complaint.line(line);
    }

    fn exited(&mut self, exit: &Exit, session: &mut Session) {
        self.count(session);
        // Whatever keeps it from GitHub as it starts, it goes on to tell how to log in.
        let has = |phrases| mentions(&self.complaint.text(), phrases);
        let is_passing = has(&["could not be validated", "failed to load models"])
            && !has(&["(401)", "(403)", "error: 401", "error: 403"]);
        let told = self.complaint.failure(&CLI, is_passing.then_some(503), exit);
        if let Some(error) = self.error.take().or(told) {
            session.finish(Err(error));
        }
    }
}

fn failure(error: &Value) -> Failure {
    let status = match text(&error["errorType"]) {
        "authentication" => Some(401),
        "quota" => Some(402),
        "context_limit" => Some(413),
        "rate_limit" => Some(429),
        _ => None,
    };
    classify(&CLI, status.or(error["statusCode"].as_u64()), text(&error["message"]))
}
