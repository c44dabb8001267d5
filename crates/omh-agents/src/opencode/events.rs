//! What the events of `opencode run --format json` mean.

use std::time::Duration;

use omh_process::{Ending, Exit};
use serde_json::Value;

use super::cli::CLI;
use crate::Failure;
use crate::failure::classify;
use crate::guard::REFUSAL;
use crate::reply::Words;
use crate::session::{Dialect, Session, describe, sum, text, usage, with_cached};

/// OpenCode tells of a tool only once it has ended, so a whole step counts as running.
const STEP: &str = "step";

#[derive(Default)]
pub(super) struct Events {
    window: Option<f64>,
    /// What it has said in this step.
    words: Words,
    called_tool: bool,
    /// Whether the last step was the model's answer. No event closes a call.
    answered: bool,
    error: Option<Value>,
    /// The last error in its log, if it has made no step since.
    logged: Option<String>,
}

impl Dialect for Events {
    fn event(&mut self, event: &Value, session: &mut Session) {
        let part = &event["part"];
        match text(&event["type"]) {
            "step_start" => {
                *self = Self::new(self.window);
                session.running.insert(STEP.into());
            }
            "text" => self.words.line(text(&part["text"])),
            "tool_use" => {
                self.called_tool = true;
                let (state, what) =
                    (&part["state"], describe(&part["tool"], &part["state"]["input"]));
                session.activity(&what);
                let refused = text(&state["output"]).trim_end().ends_with(REFUSAL);
                if refused || text(&state["error"]).contains("prevents you from using") {
                    session.deny(&what);
                }
            }
            "step_finish" => self.step(part, session),
            "error" => {
                self.error = Some(event["error"].clone());
                session.close();
            }
            _ => {}
        }
    }

    fn stderr(&mut self, line: &str, session: &mut Session) {
        let field = [" error.error=\"", " error=\""].iter().find_map(|it| line.split_once(it));
        if let Some((_, rest)) = field.filter(|_| line.contains("level=ERROR")) {
            let message = rest.split("\" ").next().unwrap_or(rest).trim_end_matches('"');
            session.activity(message);
            if line.contains("stream error") {
                session.running.clear();
            }
            self.logged = Some(message.to_owned());
        }
    }

    fn exited(&mut self, exit: &Exit, session: &mut Session) {
        match (&self.error, &self.logged) {
            (Some(error), _) => session.finish(Err(self.failure(error))),
            _ if self.answered => session.finish(Ok(self.words.reply())),
            // OpenCode waits in silence for as long as a rate limit tells it to.
            (None, Some(message)) if exit.ending == Ending::Idle => {
                if let waiting @ Failure::Transient { .. } = classify(&CLI, None, message) {
                    session.finish(Err(waiting));
                }
            }
            _ => {}
        }
    }
}

impl Events {
    pub(super) fn new(window: Option<f64>) -> Self {
        Self { window, ..Self::default() }
    }

    fn step(&mut self, part: &Value, session: &mut Session) {
        session.running.clear();
        let input = sum(&part["tokens"], &["/input", "/cache/read", "/cache/write"]);
        let output = sum(&part["tokens"], &["/output", "/reasoning"]);
        // A model whose price it does not know costs 0.
        let step = usage(input, output, part["cost"].as_f64().filter(|it| *it > 0.0));
        session.spent_more(with_cached(step, sum(&part["tokens"], &["/cache/read"])));
        session.id = part["sessionID"].as_str().map(Into::into);
        session.fill = self.window.map(|it| input.saturating_add(output) as f64 / it);
        // Some providers say `stop` after a tool call too.
        if self.called_tool {
            session.between_tools();
        } else if part["reason"] == "length" {
            session.finish(Err(Failure::ContextFull));
        } else {
            self.answered = part["reason"] != "tool-calls";
            if part["reason"] == "stop" {
                session.close();
            }
        }
    }

    fn failure(&self, error: &Value) -> Failure {
        let (name, data) = (text(&error["name"]), &error["data"]);
        // Of an error that it did not expect, only the log says more.
        let logged = self.logged.as_deref().filter(|_| name == "UnknownError");
        let message = format!("{name}: {}", logged.unwrap_or(text(&data["message"])));
        let mut failure = classify(&CLI, data["statusCode"].as_u64(), &message);
        if let Failure::Transient { retry_after, .. } = &mut failure {
            let seconds = text(&data["responseHeaders"]["retry-after"]).parse().ok();
            *retry_after = seconds.map(Duration::from_secs).or(*retry_after);
        }
        failure
    }
}
