//! OpenAI Codex.

mod cli;
mod config;
mod events;
mod failure;
mod rollout;
mod schema;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use jiff::tz::TimeZone;
use omh_core::text::head_and_tail;
use omh_core::{Fault, Tier};
use omh_process::Job;
use serde_json::json;
use toml::Value;

use crate::files::{Files, conversation_folder};
use crate::guard::fail_closed;
use crate::launch::{SHELL, push};
use crate::needs::Needs;
use crate::session::{Launch, follow, mentions};
use crate::{
    Agent, Answer, Billing, Call, Capability, Failure, Host, Presence, Progress, Support,
    instructions, mcp,
};
pub(crate) use cli::CLI;
use config::Config;
use events::Events;
use rollout::Rollout;

/// Package caches, which Codex's own sandbox must leave writable: the variable that moves each,
/// and its usual place under the home folder.
const CACHES: &[(&str, &str)] = &[
    ("XDG_CACHE_HOME", ".cache"),
    ("CARGO_HOME", ".cargo"),
    ("RUSTUP_HOME", ".rustup"),
    ("npm_config_cache", ".npm"),
    ("PNPM_HOME", ".local/share/pnpm"),
    ("YARN_GLOBAL_FOLDER", ".yarn"),
    ("BUN_INSTALL", ".bun"),
    ("UV_PYTHON_INSTALL_DIR", ".local/share/uv"),
    ("GOPATH", "go"),
    ("GRADLE_USER_HOME", ".gradle"),
    ("MAVEN_USER_HOME", ".m2"),
    ("", "Library/Caches"),
    ("", "Library/pnpm"),
];

/// The files with instructions, of which the first in a folder counts, and how much of it.
const INSTRUCTIONS: [&str; 2] = ["AGENTS.override.md", "AGENTS.md"];
const INSTRUCTIONS_LIMIT: usize = 32 << 10;

pub(crate) fn needs(host: &Host) -> Result<Needs, Fault> {
    Ok(Config::read(host)?.needs(host))
}

pub(crate) fn agent(host: &Host) -> Result<Arc<dyn Agent>, Fault> {
    let config = Config::read(host)?;
    Ok(Arc::new(Codex { host: host.clone(), config, effort_refused: AtomicBool::new(false) }))
}

struct Codex {
    host: Host,
    config: Config,
    /// Whether the model turned out not to take the efforts that tiers map to.
    effort_refused: AtomicBool,
}

impl Codex {
    fn effort(&self, tier: Tier) -> Option<&'static str> {
        let effort = match tier {
            Tier::Fast => "low",
            Tier::Frontier => "high",
            _ => "medium",
        };
        let chosen = self.config.get("model_reasoning_effort").is_some();
        (!chosen && !self.effort_refused.load(Ordering::Relaxed)).then_some(effort)
    }

    /// The job, the files that must outlive it, and its `CODEX_HOME`.
    fn job(
        &self,
        call: &Call,
        effort: Option<&str>,
        needs: &Needs,
    ) -> Result<(Job, Files, Option<PathBuf>), Fault> {
        let mut job = CLI.job(&self.host, call)?;
        let home = needs.grant(&mut job, &self.host, &call.scratch).map(|it| it.join(".codex"));
        push(&mut job, ["exec", "--json", "--color=never", "--skip-git-repo-check"]);
        push(&mut job, call.model.iter().map(|model| format!("--model={model}")));
        // Read afresh: Codex will, and an override for a server that is gone stops it.
        let mut overrides = Config::read(&self.host)?.isolation(home.is_some());
        overrides.extend(self.instructions(call));
        let files = Files::new(&call.scratch)?;
        overrides.extend(self.servers(call, &files)?);
        overrides.push("approval_policy=\"never\"".into());
        overrides.extend(effort.map(|effort| format!("model_reasoning_effort=\"{effort}\"")));
        if let Some(guard) = &call.guard {
            // Without this flag Codex skips the hook, and says nothing.
            push(&mut job, ["--dangerously-bypass-hook-trust"]);
            let command = Value::from(fail_closed(guard));
            let hooks = format!(r#"[{{type="command",command={command}}}]"#);
            overrides.push(format!(r#"hooks.PreToolUse=[{{matcher="Bash",hooks={hooks}}}]"#));
        }
        // Codex's sandbox often cannot start inside ours, so it is used only where ours is not.
        match home {
            Some(_) => push(&mut job, ["--sandbox=danger-full-access"]),
            None => self.sandbox(&mut job, &mut overrides, call),
        }
        push(&mut job, overrides.iter().flat_map(|it| ["-c", it]));

        let schema = schema::strict(&call.request.reply_schema);
        let file = schema.map(|schema| files.write("schema.json", schema)).transpose()?;
        push(&mut job, file.iter().flat_map(|it| ["--output-schema", it]));
        push(&mut job, call.resume.iter().flat_map(|it| ["resume", &it.id]));
        push(&mut job, ["-"]);
        Ok((job, files, home.or(self.config.home.clone())))
    }

    /// The overrides that add the call's MCP servers.
    fn servers(&self, call: &Call, files: &Files) -> Result<Vec<String>, Fault> {
        let (startup, patience) = (mcp::STARTUP.as_secs(), mcp::patience(call).as_secs());
        let servers = mcp::servers(call, files, |script| json!(script))?;
        let table = |(name, script)| {
            format!(
                "mcp_servers.{name}={{command=\"{}\",args=[{script}],enabled=true,required=true,\
                 default_tools_approval_mode=\"approve\",startup_timeout_sec={startup},\
                 tool_timeout_sec={patience}}}",
                SHELL
            )
        };
        Ok(servers.into_iter().map(table).collect())
    }

    /// The overrides for the instructions that Codex would not find, or would find changed.
    fn instructions(&self, call: &Call) -> Vec<String> {
        let top = |root| INSTRUCTIONS.iter().find_map(|name| instructions::read(root, name));
        let (mut text, mut overrides) = (call.nested_instructions(&INSTRUCTIONS), Vec::new());
        if top(call.rules()) != top(&call.dir) {
            overrides.push("project_doc_max_bytes=0".into());
            text.insert_str(
                0,
                &head_and_tail(&top(call.rules()).unwrap_or_default(), INSTRUCTIONS_LIMIT),
            );
        }
        if !text.is_empty() {
            let own = self.config.get("developer_instructions").unwrap_or_default();
            let text = format!("{own}\n\n{}", text.replace('\0', ""));
            overrides.push(format!("developer_instructions={}", Value::from(text.trim())));
        }
        overrides
    }

    fn sandbox(&self, job: &mut Job, overrides: &mut Vec<String>, call: &Call) {
        if !call.request.role.writes() {
            return push(job, ["--sandbox=read-only"]);
        }
        push(job, ["--sandbox=workspace-write"]);
        overrides.push("sandbox_workspace_write.network_access=true".into());
        let caches =
            CACHES.iter().filter_map(|(variable, usual)| self.host.folder(variable, usual));
        let granted = call.access.iter().flat_map(|it| &it.writable).map(|it| call.dir.join(it));
        let own = [call.dir.join(".git"), call.scratch.clone()];
        // A cache that does not exist yet cannot be opened up, nor made from inside.
        for folder in caches.chain(granted).chain(own).filter_map(|it| it.canonicalize().ok()) {
            push(job, ["--add-dir".into(), folder]);
        }
    }

    /// The zone in which Codex words the time at which a limit resets.
    fn zone(&self) -> TimeZone {
        let name = self.host.var("TZ").and_then(|it| it.to_str());
        let named = name.and_then(|it| TimeZone::get(it).or_else(|_| TimeZone::posix(it)).ok());
        named.unwrap_or_else(TimeZone::system)
    }

    /// The answer, and whether the effort was refused before any work was done.
    async fn attempt(
        &self,
        call: &Call,
        effort: Option<&str>,
        progress: &(dyn Fn(Progress) + Send + Sync),
    ) -> (Answer, bool) {
        let mut needs = self.config.needs(&self.host);
        config::copy_rules(&mut needs, &call.rules().join(".codex"), "project-");
        add_lost_skills(&mut needs, call);
        let kept = conversation_folder(call).map(|it| needs.link(".codex/sessions", it));
        let (job, _files, home) = match kept.and_then(|()| self.job(call, effort, &needs)) {
            Ok(prepared) => prepared,
            Err(fault) => return (Failure::Fatal(fault).into(), false),
        };
        let mut events = Events::new(Rollout::new(home.as_deref()), self.zone());
        let model = call.model.clone().unwrap_or_else(|| self.model(call.tier));
        let launch = Launch { job, model, needs: &needs };
        let answer = follow(&CLI, &self.host, call, launch, &mut events, progress).await;
        (answer, events.effort_refused)
    }

    fn billing(&self, status: &str) -> Result<Billing, Fault> {
        if let Some(key) = self.config.provider_key() {
            let why = format!("its provider's key, `{key}`, is not set");
            return self.host.var(key).map(|_| Billing::ApiKey).ok_or_else(|| CLI.logged_out(&why));
        }
        let has = |name| self.host.var(name).is_some();
        let keyed = has("OPENAI_API_KEY") || has("CODEX_ACCESS_TOKEN");
        match status {
            _ if !self.config.needs_login() => Ok(Billing::Unknown),
            _ if has("CODEX_API_KEY") => Ok(Billing::ApiKey),
            _ if mentions(status, &["not logged in"]) => match keyed {
                true => Ok(Billing::Unknown),
                false => Err(CLI.logged_out("`codex login status` finds no account and no key")),
            },
            _ if mentions(status, &["api key"]) => Ok(Billing::ApiKey),
            _ if mentions(status, &["chatgpt"]) => Ok(Billing::Subscription),
            _ => Ok(Billing::Unknown),
        }
    }
}

#[async_trait::async_trait]
impl Agent for Codex {
    fn name(&self) -> &str {
        CLI.program
    }

    fn model(&self, tier: Tier) -> String {
        let model = self.config.get("model").unwrap_or("default");
        match self.config.get("model_reasoning_effort").or(self.effort(tier)) {
            Some(effort) => format!("{model} ({effort} effort)"),
            None => model.to_owned(),
        }
    }

    fn supports(&self, capability: Capability) -> Support {
        CLI.supports(capability)
    }

    async fn preflight(&self) -> Result<Presence, Fault> {
        let status = CLI.probe(&self.host, &["login", "status"]);
        let (presence, status) = tokio::try_join!(CLI.presence(&self.host), status)?;
        Ok(Presence { billing: self.billing(&status.output)?, ..presence })
    }

    async fn call(&self, call: &Call, progress: &(dyn Fn(Progress) + Send + Sync)) -> Answer {
        let effort = self.effort(call.tier);
        let (answer, refused) = self.attempt(call, effort, progress).await;
        if !(refused && effort.is_some()) {
            return answer;
        }
        self.effort_refused.store(true, Ordering::Relaxed);
        self.attempt(call, None, progress).await.0
    }
}

/// Codex finds the tree's skills itself. Those that an executor has changed are given as the user's.
fn add_lost_skills(needs: &mut Needs, call: &Call) {
    let folder = Path::new(".agents/skills");
    for skill in call.rules().join(folder).read_dir().into_iter().flatten().flatten() {
        let name = folder.join(skill.file_name());
        let text = |root| instructions::read(root, name.join("SKILL.md"));
        if text(call.rules()) != text(&call.dir) {
            needs.link(name, skill.path());
        }
    }
}
