//! Cursor's CLI, as it is documented. No test runs the real one.

use std::sync::Arc;

use omh_core::{Fault, Tier};
use omh_process::Exit;
use serde_json::{Value, json};

use crate::cli::Cli;
use crate::failure::{Complaint, classify};
use crate::files::Files;
use crate::host::{loose_json, overlay, read_settings, without};
use crate::launch::{push, set};
use crate::needs::Needs;
use crate::reply::Words;
use crate::session::{
    Dialect, Launch, Session, describe, follow, items, sum, text, usage, with_cached,
};
use crate::{Agent, Answer, Call, Capability, Failure, Host, Presence, Progress, Reply, Support};

pub(crate) const CLI: Cli = Cli {
    // Its installer links `agent` too, but other programs have that name.
    program: "cursor-agent",
    title: "Cursor",
    install: "`curl -fsS https://cursor.com/install | bash`",
    login: "`cursor-agent login`",
    tested: None,
    gaps: &[
        (Capability::StructuredReplies, Support::No),
        (Capability::ReadOnly, Support::Depends),
        (Capability::Cost, Support::No),
        (Capability::ContextFill, Support::No),
        (Capability::PermissionHook, Support::No),
    ],
};

const FOLDER: &str = "CURSOR_CONFIG_DIR";

pub(crate) fn needs(host: &Host) -> Result<Needs, Fault> {
    Ok(Cursor::read(host)?.needs())
}

pub(crate) fn agent(host: &Host) -> Result<Arc<dyn Agent>, Fault> {
    Ok(Arc::new(Cursor::read(host)?))
}

struct Cursor {
    host: Host,
    /// The user's settings, without what they allow.
    config: Value,
}

impl Cursor {
    fn read(host: &Host) -> Result<Self, Fault> {
        let moved = host.var("XDG_CONFIG_HOME").filter(|_| host.var(FOLDER).is_none());
        let moved = moved.map(|it| std::path::Path::new(it).join("cursor"));
        let file = moved.or(host.folder(FOLDER, ".cursor")).map(|it| it.join("cli-config.json"));
        let own = file.map_or(Ok(Value::Null), |it| read_settings(&it, loose_json))?;
        let mut config = json!({"version": 1, "editor": {"vimMode": false}});
        overlay(&mut config, without(&own, "approvalMode"));
        config["permissions"] = json!({"allow": [], "deny": items(&own["permissions"]["deny"])});
        Ok(Self { host: host.clone(), config })
    }

    fn needs(&self) -> Needs {
        let mut needs = Needs::default();
        ["CURSOR_API_KEY", "CURSOR_AUTH_TOKEN"].into_iter().for_each(|it| needs.key(it));
        needs.reach("*.cursor.sh:443 *.cursorapi.com:443");
        needs.without("cursor.com *.cursor.com *.cursor-cdn.com");
        needs.folder(FOLDER, Some(".cursor"));
        needs.folder("XDG_CONFIG_HOME", Some(".config"));
        needs.text(".cursor/cli-config.json", self.config_for(true, &[]));
        if let Some(folder) = self.host.folder("XDG_CONFIG_HOME", ".config") {
            needs.login(".config/cursor/auth.json", folder.join("cursor/auth.json"));
        }
        needs
    }

    fn config_for(&self, is_confined: bool, denied: &[&str]) -> Value {
        let mut config = self.config.clone();
        if let Some(deny) = config["permissions"]["deny"].as_array_mut() {
            deny.extend(denied.iter().map(|it| json!(it)));
        }
        if is_confined {
            // This is Cursor's setting for life behind a proxy.
            overlay(&mut config, json!({"network": {"useHttp1ForAgent": true}}));
        }
        config
    }

    async fn run(
        &self,
        call: &Call,
        progress: &(dyn Fn(Progress) + Send + Sync),
    ) -> Result<Answer, Failure> {
        if let Some(server) = call.mcp_servers.first() {
            return Err(Failure::Fatal(Fault::new(
                format!("Cursor has no flag that gives a role the plugin `{}`", server.name),
                "Use --agent \"acp cursor-agent acp\", or give that role another agent.",
            )));
        }
        let (mut job, files) = (CLI.job(&self.host, call)?, Files::new(&call.scratch)?);
        push(&mut job, ["--print", "--output-format=stream-json", "--trust"]);
        let (mode, denied): (_, &[_]) = match call.has_shell(&self.host) {
            _ if call.request.role.writes() => ("--force", &[]),
            true => ("--force", &["Write(**)"]),
            false => ("--mode=ask", &["Write(**)", "Shell(*)"]),
        };
        push(&mut job, [mode]);
        push(&mut job, call.model.iter().map(|model| format!("--model={model}")));
        let needs = self.needs();
        let is_confined = needs.grant(&mut job, &self.host, &call.scratch).is_some();
        push(&mut job, is_confined.then_some("--sandbox=disabled"));
        // In the user's own folder, `--model` would change the user's default.
        files.write("cli-config.json", self.config_for(is_confined, denied))?;
        set(&mut job, FOLDER, files.folder());
        job.stdin.extend(call.nested_instructions(&["AGENTS.md", "CLAUDE.md"]).bytes());

        let model = call.model.clone().unwrap_or_else(|| self.model(call.tier));
        let launch = Launch { job, model, needs: &needs };
        Ok(follow(&CLI, &self.host, call, launch, &mut Events::default(), progress).await)
    }
}

#[async_trait::async_trait]
impl Agent for Cursor {
    fn name(&self) -> &str {
        CLI.name()
    }

    fn model(&self, _: Tier) -> String {
        self.config["model"]["modelId"].as_str().unwrap_or("default").to_owned()
    }

    fn supports(&self, capability: Capability) -> Support {
        CLI.supports(capability)
    }

    async fn preflight(&self) -> Result<Presence, Fault> {
        CLI.presence(&self.host).await
    }

    async fn call(&self, call: &Call, progress: &(dyn Fn(Progress) + Send + Sync)) -> Answer {
        self.run(call, progress).await.unwrap_or_else(Answer::from)
    }
}

#[derive(Default)]
struct Events {
    /// What it has said since its last tool call. Its result runs all its messages together.
    words: Words,
    complaint: Complaint,
}

impl Dialect for Events {
    fn event(&mut self, event: &Value, session: &mut Session) {
        match text(&event["type"]) {
            "assistant" => {
                items(&event["message"]["content"])
                    .iter()
                    .for_each(|it| self.words.line(text(&it["text"])));
            }
            "tool_call" => {
                self.words = Words::default();
                tool_call(event, session);
            }
            "result" => {
                let (counts, all) = (&event["usage"], text(&event["result"]));
                let input = sum(counts, &["/inputTokens", "/cacheReadTokens", "/cacheWriteTokens"]);
                let tokens = usage(input, sum(counts, &["/outputTokens"]), None);
                session.spent(with_cached(tokens, sum(counts, &["/cacheReadTokens"])));
                session.finish(match self.words.reply() {
                    _ if event["is_error"] == true => Err(classify(&CLI, None, all)),
                    last if last.text.is_empty() => Ok(Reply::from_text(all)),
                    last => Ok(last),
                });
            }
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

/// A call is an object under a key such as `shellToolCall`.
fn tool_call(event: &Value, session: &mut Session) {
    let mut fields = event["tool_call"].as_object().into_iter().flatten();
    let named = fields.find_map(|(key, it)| Some((key.strip_suffix("ToolCall")?, it)));
    let (name, call) = named.unwrap_or(("tool", &Value::Null));
    let id = text(&event["call_id"]);
    if event["subtype"] == "started" {
        session.running.insert(id.to_owned());
        session.activity(&describe(&name.into(), &call["args"]));
    } else {
        session.running.remove(id);
        if let Some(rejected) = call["result"].get("rejected") {
            session.deny(&describe(&name.into(), rejected));
        }
    }
}
