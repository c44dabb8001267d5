//! What the events of `codex exec --json` mean.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use omh_core::{Fault, Usage};
use omh_process::{Ending, Exit};
use serde_json::Value;

use super::failure::{classify, refuses_effort};
use super::rollout::Rollout;
use crate::launch::last_words;
use crate::session::{Dialect, Session, items, mentions, text, usage, with_cached};
use crate::{Failure, Reply};

const TOOLS: &[&str] = &["command_execution", "file_change", "mcp_tool_call", "web_search"];

pub(super) struct Events {
    pub(super) effort_refused: bool,
    rollout: Rollout,
    zone: TimeZone,
    /// Whether the model has done anything that ending the call would waste.
    worked: bool,
    completed: bool,
    last_message: String,
    /// The error that Codex reported, if it has reported nothing since.
    trouble: Option<String>,
}

impl Dialect for Events {
    fn event(&mut self, event: &Value, session: &mut Session) {
        match text(&event["type"]) {
            "thread.started" => text(&event["thread_id"]).clone_into(&mut self.rollout.thread),
            // Items of this type are warnings.
            _ if event["item"]["type"] == "error" => {}
            "item.started" => self.item(&event["item"], false, session),
            "item.completed" => self.item(&event["item"], true, session),
            "error" => self.trouble(text(&event["message"]), session),
            "turn.completed" => {
                self.completed = true;
                self.count(session);
                session.spent(session.own_part(tokens(&event["usage"])));
                session.id = Some(self.rollout.thread.clone());
                session.finish(Ok(Reply::from_text(&self.last_message)));
            }
            "turn.failed" => {
                let message = text(&event["error"]["message"]);
                self.effort_refused = !self.worked && refuses_effort(message);
                session.finish(Err(self.failure(message)));
            }
            _ => {}
        }
    }

    fn stderr(&mut self, line: &str, session: &mut Session) {
        let markers = ["blocked by PreToolUse hook: ", "patch rejected: "];
        if let Some((_, reason)) = markers.iter().find_map(|marker| line.split_once(marker)) {
            session.deny(reason.split(". ").next().unwrap_or(reason));
        }
    }

    fn exited(&mut self, exit: &Exit, session: &mut Session) {
        if !self.completed {
            self.count(session);
        }
        // Codex waits in silence for as long as a rate limit tells it to.
        if let Some(message) = self.trouble.as_ref().filter(|_| exit.ending != Ending::TimedOut) {
            session.finish(Err(self.failure(message)));
        }
        let said = last_words(exit);
        if self.rollout.thread.is_empty() && mentions(&said, &["config.toml", "configuration"]) {
            session.finish(Err(Failure::Fatal(Fault::new(
                format!("Codex refused its configuration{said}"),
                "Mend its config.toml, or install the current version of Codex.",
            ))));
        }
    }
}

impl Events {
    pub(super) fn new(rollout: Rollout, zone: TimeZone) -> Self {
        Self {
            effort_refused: false,
            rollout,
            zone,
            worked: false,
            completed: false,
            last_message: String::new(),
            trouble: None,
        }
    }

    fn failure(&self, message: &str) -> Failure {
        classify(message, &Timestamp::now().to_zoned(self.zone.clone()))
    }

    fn trouble(&mut self, message: &str, session: &mut Session) {
        session.activity(message);
        self.trouble = Some(message.to_owned());
        // With no work to lose, the waiting is left to the caller.
        if !self.worked && message.starts_with("Reconnecting") && message.contains("status: 429") {
            session.abort(self.failure(message));
        }
    }

    fn item(&mut self, item: &Value, completed: bool, session: &mut Session) {
        let kind = text(&item["type"]);
        self.worked = true;
        self.trouble = None;
        if kind == "agent_message" && completed {
            text(&item["text"]).clone_into(&mut self.last_message);
        }
        let was_running = session.running.remove(text(&item["id"]));
        if !was_running {
            session.activity(&describe(item));
        }
        if item["status"] == "declined" {
            session.deny(&describe(item));
        }
        let is_tool = TOOLS.contains(&kind);
        if is_tool && !was_running {
            // What it said before going on with its work was not its answer.
            self.last_message.clear();
        }
        if is_tool && !completed {
            session.running.insert(text(&item["id"]).to_owned());
        }
        // Only after a tool call: a message may be the answer, and an edit must not be cut.
        self.count(session);
        if is_tool && completed {
            session.between_tools();
        }
    }

    /// Reports the usage so far, and the share of the window that is in use.
    fn count(&mut self, session: &mut Session) {
        let latest = self.rollout.latest();
        self.rollout.model.iter().for_each(|it| session.model.clone_from(it));
        let Some(latest) = latest else { return };
        let (info, limits) = (&latest["info"], &latest["rate_limits"]);
        // Work that goes on past a plan's limit is paid for with credits.
        let used = ["primary", "secondary"].map(|it| limits[it]["used_percent"].as_f64());
        used.into_iter()
            .flatten()
            .reduce(f64::max)
            .into_iter()
            .for_each(|it| session.overage(it >= 100.0));
        session.spent(session.own_part(tokens(&info["total_token_usage"])));
        let window = info["model_context_window"].as_f64().filter(|it| *it > 0.0);
        let used = info["last_token_usage"]["total_tokens"].as_f64();
        session.fill = used.zip(window).map(|(used, window)| used / window);
    }
}

fn tokens(counts: &Value) -> Usage {
    let count = |key| counts[key].as_u64().unwrap_or_default();
    with_cached(
        usage(count("input_tokens"), count("output_tokens"), None),
        count("cached_input_tokens"),
    )
}

fn describe(item: &Value) -> String {
    match text(&item["type"]) {
        "command_execution" => {
            // The command arrives wrapped, as in `/bin/bash -lc 'make test'`.
            let line = text(&item["command"]);
            match shlex::split(line).as_deref() {
                Some([_, flag, script]) if flag == "-lc" || flag == "-c" => {
                    format!("Bash: {script}")
                }
                _ => format!("Bash: {line}"),
            }
        }
        "mcp_tool_call" => format!("{}: {}", text(&item["server"]), text(&item["tool"])),
        "file_change" => {
            let paths: Vec<_> =
                items(&item["changes"]).iter().map(|it| text(&it["path"])).collect();
            format!("Edit: {}", paths.join(", "))
        }
        _ if text(&item["text"]).starts_with('{') => String::new(),
        _ => text(&item["text"]).to_owned(),
    }
}
