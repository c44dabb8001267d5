//! OpenClaw.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use omh_core::{Fault, Tier};
use omh_process::Exit;
use serde_json::{Value, json};

use crate::cli::Cli;
use crate::failure::classify;
use crate::files::Files;
use crate::guard::guarded_shell;
use crate::host::{loose_json, overlay, read_settings};
use crate::launch::{absolute, push, set};
use crate::reply::Words;
use crate::session::{Dialect, Session, follow, items, sum, text, usage};
use crate::{
    Agent, Answer, Call, Capability, Failure, Host, Presence, Progress, Reply, Support, mcp,
};

pub(crate) const CLI: Cli = Cli {
    program: "openclaw",
    title: "OpenClaw",
    install: "`npm install -g openclaw`",
    login: "`openclaw models auth login`",
    tested: "2026.9.6",
    gaps: &[
        (Capability::StructuredReplies, Support::No),
        (Capability::Cost, Support::Depends),
        (Capability::ContextFill, Support::No),
        (Capability::Progress, Support::No),
    ],
};

const WRITER_TOOLS: &[&str] = &["apply_patch", "edit", "exec", "process", "write"];

pub(crate) fn agent(host: &Host) -> Result<Arc<dyn Agent>, Fault> {
    let home = host.var("OPENCLAW_HOME").map(|it| Path::new(it).join(".openclaw"));
    let state = host.var("OPENCLAW_STATE_DIR").map(PathBuf::from).or(home);
    let state = state.or_else(|| host.folder("", ".openclaw")).unwrap_or_else(|| "/".into());
    let file = host.var("OPENCLAW_CONFIG_PATH").map_or(state.join("openclaw.json"), PathBuf::from);
    let folder = absolute(file.parent().unwrap_or(&state));
    let mut config = read_settings(&file, loose_json)?;
    anchor_includes(&mut config, &folder);
    Ok(Arc::new(OpenClaw { host: host.clone(), config, folder }))
}

struct OpenClaw {
    host: Host,
    /// The user's settings, of which a role gets a changed copy.
    config: Value,
    folder: PathBuf,
}

impl OpenClaw {
    fn config_for(&self, call: &Call, files: &Files) -> Result<Value, Fault> {
        let (startup, patience) = (mcp::STARTUP.as_secs(), mcp::patience(call).as_secs());
        let servers = mcp::servers(&self.host, call, files, |script| {
            let mut entry = mcp::usual_entry(script);
            entry["connectionTimeoutMs"] = (startup * 1000).into();
            entry["requestTimeoutMs"] = (patience * 1000).into();
            entry
        })?;
        let (mut allow, mut deny) =
            (vec![json!("read")], items(&self.config["tools"]["deny"]).to_vec());
        allow.extend(servers.keys().map(|name| json!(format!("{name}__*"))));
        let list = if call.request.role.writes() { &mut allow } else { &mut deny };
        list.extend(WRITER_TOOLS.iter().map(|it| json!(it)));

        let mut config = self.config.clone();
        // Its memory would carry an executor's words to a judge, and to an embedding service.
        overlay(&mut config, json!({"plugins": {"slots": {"memory": "none"}}}));
        config["tools"] = json!({"allow": allow, "deny": deny, "toolSearch": false});
        config["mcp"] = json!({"servers": servers});
        config["hooks"] = json!({});
        Ok(config)
    }

    async fn run(
        &self,
        call: &Call,
        progress: &(dyn Fn(Progress) + Send + Sync),
    ) -> Result<Answer, Failure> {
        let (mut job, files) = (CLI.job(&self.host, call)?, Files::new(&call.scratch)?);
        push(&mut job, ["agent", "exec", "--json", "--code-mode=direct", "--timeout=0"]);
        let config = files.write("openclaw.json", self.config_for(call, &files)?)?;
        push(&mut job, ["--config", &config, "--message-file", "-"]);
        push(&mut job, ["--cwd".into(), absolute(&call.dir)]);
        push(&mut job, call.model.iter().map(|model| format!("--model={model}")));
        let mut roots = self.folder.clone().into_os_string();
        roots.extend(
            self.host.var("OPENCLAW_INCLUDE_ROOTS").iter().flat_map(|it| [":".as_ref(), *it]),
        );
        set(&mut job, "OPENCLAW_INCLUDE_ROOTS", roots);
        // A login shell's PATH would come before the slot's.
        set(&mut job, "OPENCLAW_EXEC_SHELL_SNAPSHOT", "0");
        if let Some(guard) = &call.guard {
            set(&mut job, "SHELL", guarded_shell(guard, &self.host, &files)?);
        }
        Ok(follow(&CLI, &self.host, call, job, &mut Envelope::default(), progress).await)
    }
}

#[async_trait::async_trait]
impl Agent for OpenClaw {
    fn name(&self) -> &str {
        CLI.program
    }

    fn model(&self, _: Tier) -> String {
        let model = &self.config["agents"]["defaults"]["model"];
        model.as_str().or(model["primary"].as_str()).unwrap_or("default").to_owned()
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

/// Makes each `$include` start at `folder`, so that it holds in a copy of the settings.
fn anchor_includes(value: &mut Value, folder: &Path) {
    fn anchor(path: &mut Value, folder: &Path) {
        match path {
            Value::String(path) => *path = folder.join(&path).to_string_lossy().into_owned(),
            Value::Array(paths) => paths.iter_mut().for_each(|it| anchor(it, folder)),
            _ => {}
        }
    }
    match value {
        Value::Object(fields) => fields.iter_mut().for_each(|(key, it)| match key.as_str() {
            "$include" => anchor(it, folder),
            _ => anchor_includes(it, folder),
        }),
        Value::Array(items) => items.iter_mut().for_each(|it| anchor_includes(it, folder)),
        _ => {}
    }
}

/// The one indented object that OpenClaw prints at the end.
#[derive(Default)]
struct Envelope(Words);

impl Dialect for Envelope {
    fn event(&mut self, event: &Value, session: &mut Session) {
        let Some(ok) = event["ok"].as_bool() else { return };
        let counts = &event["usage"];
        let cost = event["costUsd"].as_f64().or(counts["cost"]["total"].as_f64());
        let input = sum(counts, &["/input", "/cacheRead", "/cacheWrite"]);
        // A model whose price it does not know costs 0.
        session.spent(usage(input, sum(counts, &["/output"]), cost.filter(|it| *it > 0.0)));
        let error = &event["error"];
        session.finish(match ok {
            true => Ok(Reply::from_text(text(&event["final"]))),
            false if event["status"] == "timeout" => Err(Failure::TimedOut { idle: true }),
            false => {
                let message = format!("{} ({})", text(&error["message"]), text(&error["kind"]));
                Err(classify(&CLI, None, &message))
            }
        });
    }

    fn stdout(&mut self, line: &str, session: &mut Session) {
        self.0.line(line);
        if line == "}" {
            self.settle(session);
        }
    }

    fn exited(&mut self, _: &Exit, session: &mut Session) {
        self.settle(session);
    }
}

impl Envelope {
    fn settle(&mut self, session: &mut Session) {
        if let Some(event) = std::mem::take(&mut self.0).reply().json {
            self.event(&event, session);
        }
    }
}
