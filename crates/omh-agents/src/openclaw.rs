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
use crate::host::{loose_json, overlay, read_settings, without};
use crate::launch::{absolute, push, set};
use crate::needs::{Needs, dotenv};
use crate::providers::Provider;
use crate::reply::Words;
use crate::session::{Dialect, Launch, Session, follow, items, sum, text, usage, with_cached};
use crate::{
    Agent, Answer, Call, Capability, Failure, Host, Presence, Progress, Reply, Support, mcp,
};

pub(crate) const CLI: Cli = Cli {
    program: "openclaw",
    title: "OpenClaw",
    install: "`npm install -g openclaw`",
    login: "`openclaw models auth login`",
    tested: Some("2026.9.6"),
    gaps: &[
        (Capability::StructuredReplies, Support::No),
        (Capability::Cost, Support::Depends),
        (Capability::ContextFill, Support::No),
        (Capability::Progress, Support::No),
    ],
};

const WRITER_TOOLS: &[&str] = &["apply_patch", "edit", "write"];
const SHELL_TOOLS: &[&str] = &["exec", "process"];

const MAX_INCLUDE_DEPTH: u8 = 10;
const LOGINS: &[&str] = &["agents/main/agent/auth-profiles.json"];
/// Settings for extensions and for chat services, which hold those services' keys.
const LEFT_OUT: &str = "bindings channels cron gateway hooks mcp talk";

pub(crate) fn needs(host: &Host) -> Result<Needs, Fault> {
    let agent = OpenClaw::read(host)?;
    let mut needs = agent.needs(None);
    needs.text(".openclaw/openclaw.json", without(&agent.config, LEFT_OUT));
    Ok(needs)
}

pub(crate) fn agent(host: &Host) -> Result<Arc<dyn Agent>, Fault> {
    Ok(Arc::new(OpenClaw::read(host)?))
}

struct OpenClaw {
    host: Host,
    /// The user's settings, of which a role gets a changed copy.
    config: Value,
    state: PathBuf,
}

impl OpenClaw {
    fn read(host: &Host) -> Result<Self, Fault> {
        let home = host.var("OPENCLAW_HOME").map(|it| Path::new(it).join(".openclaw"));
        let state = host.var("OPENCLAW_STATE_DIR").map(PathBuf::from).or(home);
        let state = state.or_else(|| host.folder("", ".openclaw")).unwrap_or_else(|| "/".into());
        let file =
            host.var("OPENCLAW_CONFIG_PATH").map_or(state.join("openclaw.json"), PathBuf::from);
        Ok(Self { host: host.clone(), config: read_whole(&file, MAX_INCLUDE_DEPTH)?, state })
    }

    fn needs(&self, model: Option<&str>) -> Needs {
        let (mut needs, own) = (Needs::default(), dotenv(&self.state.join(".env")));
        let name = model.and_then(|it| it.split_once('/')).map(|it| it.0);
        let providers = &self.config["models"]["providers"];
        if name.is_none_or(|it| Provider::named(it).is_some() || providers[it].is_null()) {
            needs.provider(name, &[self.host.variables(), own.clone()].concat());
        }
        needs.configured(name.map_or(providers, |it| &providers[it]), &self.host);
        needs.without("*.openclaw.ai openrouter.ai raw.githubusercontent.com");
        needs.folder("OPENCLAW_STATE_DIR", Some(".openclaw"));
        ["OPENCLAW_HOME", "OPENCLAW_CONFIG_PATH"].into_iter().for_each(|it| needs.folder(it, None));
        needs.dotenv(".openclaw/.env", &own);
        for name in LOGINS {
            needs.login(Path::new(".openclaw").join(name), self.state.join(name));
        }
        needs
    }

    fn config_for(&self, call: &Call, files: &Files) -> Result<Value, Fault> {
        let (startup, patience) = (mcp::STARTUP.as_secs(), mcp::patience(call).as_secs());
        let servers = mcp::servers(call, files, |script| {
            let mut entry = mcp::usual_entry(script);
            entry["connectionTimeoutMs"] = (startup * 1000).into();
            entry["requestTimeoutMs"] = (patience * 1000).into();
            entry
        })?;
        let (mut allow, mut deny) =
            (vec![json!("read")], items(&self.config["tools"]["deny"]).to_vec());
        allow.extend(servers.keys().map(|name| json!(format!("{name}__*"))));
        let (writes, has_shell) = (call.request.role.writes(), call.has_shell(&self.host));
        for (tools, is_given) in [(WRITER_TOOLS, writes), (SHELL_TOOLS, has_shell)] {
            let list = if is_given { &mut allow } else { &mut deny };
            list.extend(tools.iter().map(|it| json!(it)));
        }

        let mut config = without(&self.config, LEFT_OUT);
        // Its memory would carry an executor's words to a judge, and to an embedding service.
        overlay(&mut config, json!({"plugins": {"slots": {"memory": "none"}}}));
        config["tools"] = json!({"allow": allow, "deny": deny, "toolSearch": false});
        config["mcp"] = json!({"servers": servers});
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
        let model = call.model.clone().unwrap_or_else(|| self.model(call.tier));
        let needs = self.needs(Some(&model));
        needs.grant(&mut job, &self.host, &call.scratch);
        job.stdin.extend(call.nested_instructions(&["AGENTS.md"]).bytes());
        // A login shell's PATH would come before the slot's.
        set(&mut job, "OPENCLAW_EXEC_SHELL_SNAPSHOT", "0");
        if let Some(guard) = &call.guard {
            set(&mut job, "SHELL", guarded_shell(guard, &self.host, &files)?);
        }
        let launch = Launch { job, model, needs: &needs };
        Ok(follow(&CLI, &self.host, call, launch, &mut Envelope::default(), progress).await)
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

/// The settings in `file`, with those of the files that it brings in by `$include`.
fn read_whole(file: &Path, depth: u8) -> Result<Value, Fault> {
    fn expand(value: &mut Value, file: &Path, depth: u8) -> Result<(), Fault> {
        let included = value.as_object_mut().and_then(|it| it.remove("$include"));
        match value {
            Value::Object(fields) => {
                fields.values_mut().try_for_each(|it| expand(it, file, depth))?
            }
            Value::Array(items) => items.iter_mut().try_for_each(|it| expand(it, file, depth))?,
            _ => {}
        }
        let Some(included) = included.filter(|_| depth > 0) else { return Ok(()) };
        let mut whole = json!({});
        for name in items(&included).iter().chain([&included]).filter_map(Value::as_str) {
            overlay(&mut whole, read_whole(&file.with_file_name(name), depth - 1)?);
        }
        overlay(&mut whole, value.take());
        *value = whole;
        Ok(())
    }
    let mut settings = read_settings(file, loose_json)?;
    expand(&mut settings, file, depth).map(|()| settings)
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
        let all = usage(input, sum(counts, &["/output"]), cost.filter(|it| *it > 0.0));
        session.spent(with_cached(all, sum(counts, &["/cacheRead"])));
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
