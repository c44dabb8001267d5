//! What Gemini CLI's `stream-json` events mean.

use std::collections::HashMap;
use std::path::Path;

use omh_core::Fault;
use omh_process::{Ending, Exit};
use serde_json::Value;

use super::chat::Chat;
use super::cli::CLI;
use crate::Failure;
use crate::failure::{classify, refuses_model};
use crate::launch::last_words;
use crate::reply::Words;
use crate::session::{Dialect, Session, describe, sum, text, usage, with_cached};

const NO_LOGIN: i32 = 41;
const BAD_SETTINGS: i32 = 52;
/// The HTTP statuses that matter. Gemini exits with the status modulo 256.
const STATUSES: &[u64] = &[400, 401, 402, 403, 404, 408, 413, 429, 500, 502, 503, 504, 529];

pub(super) struct Events {
    pub(super) model_refused: bool,
    chat: Chat,
    /// What it has said since its last tool call.
    words: Words,
    /// The running tool calls, by id.
    tools: HashMap<String, String>,
    /// Why a stream was invalid, which the result then leaves out.
    complaint: String,
    error: Option<String>,
}

impl Dialect for Events {
    fn event(&mut self, event: &Value, session: &mut Session) {
        let id = text(&event["tool_id"]);
        match text(&event["type"]) {
            "init" => session.id = event["session_id"].as_str().map(Into::into),
            "message" if event["role"] == "assistant" => self.words.push(text(&event["content"])),
            "tool_use" => {
                self.words = Words::default();
                let what = describe(&event["tool_name"], &event["parameters"]);
                session.activity(&what);
                session.running.insert(id.to_owned());
                self.tools.insert(id.to_owned(), what);
            }
            "tool_result" => {
                session.running.remove(id);
                let refused = event["error"]["type"] == "policy_violation";
                if let Some(what) = self.tools.remove(id).filter(|_| refused) {
                    session.deny(&what);
                }
                self.count(session);
                session.between_tools();
            }
            "error" => text(&event["message"]).clone_into(&mut self.complaint),
            "result" => self.result(event, session),
            _ => {}
        }
    }

    fn stderr(&mut self, line: &str, _: &mut Session) {
        // The one status that its exit code does not give.
        self.model_refused |= line.starts_with("Error when") && line.contains("ModelNotFoundError");
    }

    fn exited(&mut self, exit: &Exit, session: &mut Session) {
        self.count(session);
        let code = if let Ending::Exited(code) = exit.ending { code } else { 0 };
        let failure = match (&self.error, code) {
            (_, NO_LOGIN) => {
                CLI.logged_out(&format!("it found no login{}", last_words(exit))).into()
            }
            (_, BAD_SETTINGS) => Failure::Fatal(Fault::new(
                format!("Gemini CLI refused its settings{}", last_words(exit)),
                "Mend the file that it names.",
            )),
            (Some(message), _) => {
                let status = STATUSES.iter().copied().find(|it| Ok(it % 256) == code.try_into());
                let status = self.model_refused.then_some(404).or(status);
                self.model_refused = refuses_model(status, message);
                classify(&CLI, status, message)
            }
            (None, _) => return,
        };
        session.finish(Err(failure));
    }
}

impl Events {
    pub(super) fn new(home: &Path) -> Self {
        let mut chat = Chat::new(home);
        // Those of a conversation that is resumed were counted before.
        while chat.next_message().is_some() {}
        Self {
            model_refused: false,
            chat,
            words: Words::default(),
            tools: HashMap::new(),
            complaint: String::new(),
            error: None,
        }
    }

    fn count(&mut self, session: &mut Session) {
        while let Some(message) = self.chat.next_message() {
            let tokens = &message["tokens"];
            let (input, output) =
                (sum(tokens, &["/input"]), sum(tokens, &["/output", "/thoughts"]));
            message["model"].as_str().into_iter().for_each(|it| it.clone_into(&mut session.model));
            session.spent_more(with_cached(usage(input, output, None), sum(tokens, &["/cached"])));
            // Gemini tells no window's size. These are the ones that it assumes itself.
            let window = if text(&message["model"]).contains("gemma") { 256_000 } else { 1 << 20 };
            session.fill = Some(input.saturating_add(output) as f64 / f64::from(window));
        }
    }

    fn result(&mut self, event: &Value, session: &mut Session) {
        self.count(session);
        let count = |key| sum(&event["stats"], &[key]);
        // The total has the thoughts too, which are paid for as output.
        let input = count("/input_tokens");
        let output = count("/total_tokens").saturating_sub(input).max(count("/output_tokens"));
        session.spent_at_least(with_cached(usage(input, output, None), count("/cached")));
        if event["status"] == "success" {
            return session.finish(Ok(self.words.reply()));
        }
        // Only the exit code has the status.
        let message = Some(text(&event["error"]["message"])).filter(|it| !it.is_empty());
        self.error = Some(message.unwrap_or(&self.complaint).to_owned());
        session.close();
    }
}
