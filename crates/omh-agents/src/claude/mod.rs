//! Claude Code.

mod cli;
mod events;
mod settings;

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use omh_core::text::head_and_tail;
use omh_core::{Fault, Tier};
use omh_process::{Flow, Job, Stream};
use serde_json::{Value, json};

use crate::cli::Cli;
use crate::files::{Files, conversation_folder};
use crate::guard::fail_closed;
use crate::launch::{absolute, label, push, quoted, set};
use crate::needs::Needs;
use crate::session::{Launch, follow, text};
use crate::{
    Agent, Answer, Billing, Call, Capability, Failure, Host, Presence, Progress, Reply, Support,
    instructions, mcp,
};
pub(crate) use cli::CLI;
use events::Events;
use settings::Settings;

const WRITER_TOOLS: &str = "Bash,Read,Edit,Write,Glob,Grep";
const READER_TOOLS: &str = "Bash,Read,Glob,Grep";
/// The most of `AGENTS.md` that is sent, in bytes.
const INSTRUCTIONS_LIMIT: usize = 256 * 1024;
/// Before this version, `claude auth status` could spend the login's token and not keep the new one.
const SAFE_STATUS: [u32; 3] = [2, 1, 301];
const KEY_HELPER_LIMIT: std::time::Duration = std::time::Duration::from_secs(60);

pub(crate) fn needs(host: &Host) -> Result<Needs, Fault> {
    Ok(Settings::read(host)?.needs(true))
}

pub(crate) fn agent(host: &Host) -> Result<Arc<dyn Agent>, Fault> {
    let settings = Settings::read(host)?;
    Ok(Arc::new(Claude { host: host.clone(), settings, unavailable: Mutex::default() }))
}

struct Claude {
    host: Host,
    settings: Settings,
    /// Tiers whose alias this account turned out not to have.
    unavailable: Mutex<HashSet<Tier>>,
}

impl Claude {
    fn unavailable(&self) -> MutexGuard<'_, HashSet<Tier>> {
        self.unavailable.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn alias(&self, tier: Tier) -> Option<&'static str> {
        let alias = match tier {
            Tier::Fast => "haiku",
            Tier::Frontier => "opus",
            _ => "sonnet",
        };
        (self.settings.model().is_none() && !self.unavailable().contains(&tier)).then_some(alias)
    }

    /// The job, and the files that must outlive it.
    async fn job(
        &self,
        call: &Call,
        model: Option<&str>,
        needs: &Needs,
    ) -> Result<(Job, Files), Fault> {
        let mut job = CLI.job(&self.host, call)?;
        let files = Files::new(&call.scratch)?;
        let is_confined = needs.grant(&mut job, &self.host, &call.scratch).is_some();
        // Partial messages show that a long answer is not a stall, and carry the output's size.
        push(&mut job, ["-p", "--output-format", "stream-json", "--verbose"]);
        push(&mut job, ["--include-partial-messages"]);
        // Unconfined, it would keep the conversation among the user's own.
        push(&mut job, (!is_confined).then_some("--no-session-persistence"));
        push(&mut job, call.resume.iter().map(|it| format!("--resume={}", it.id)));
        push(&mut job, ["--setting-sources", "", "--strict-mcp-config"]);
        // Bash that is offered but not allowed runs only what Claude Code knows to be read-only.
        let (mut offered, allowed) = match call.request.role.writes() {
            true => (WRITER_TOOLS.to_owned(), WRITER_TOOLS),
            false if is_confined => (READER_TOOLS.to_owned(), READER_TOOLS),
            false => (READER_TOOLS.to_owned(), READER_TOOLS.trim_start_matches("Bash,")),
        };
        // With no setting sources, skills are taken only from a plugin.
        let skills = call.rules().join(".claude/skills");
        let skill = if skills.is_dir() { ",Skill" } else { "" };
        if skills.is_dir() {
            files.link("project/skills", &skills)?;
            push(&mut job, ["--plugin-dir", &files.path("project")]);
            set(&mut job, "CLAUDE_CODE_DISABLE_BUNDLED_SKILLS", "1");
        }
        offered += skill;
        push(&mut job, ["--permission-mode", "dontAsk", "--tools", &offered]);
        let servers = mcp::servers(call, &files, mcp::usual_entry)?;
        let theirs: String = servers.keys().map(|name| format!(",mcp__{name}")).collect();
        push(&mut job, ["--allowedTools", &format!("{allowed}{skill}{theirs}")]);
        if !servers.is_empty() {
            let file = files.write("mcp.json", json!({"mcpServers": servers}))?;
            push(&mut job, [format!("--mcp-config={file}")]);
            set(&mut job, "MCP_TIMEOUT", mcp::STARTUP.as_millis().to_string());
            set(&mut job, "MCP_TOOL_TIMEOUT", mcp::patience(call).as_millis().to_string());
        }
        push(&mut job, model.map(|model| format!("--model={model}")));
        let budget = call.budget_usd.filter(|it| it.is_finite());
        push(&mut job, budget.map(|usd| format!("--max-budget-usd={}", usd.max(0.000_001))));
        if call.request.reply_schema["type"] == "object" {
            // Its validator refuses a schema that names a newer draft than its own.
            let mut schema = call.request.reply_schema.clone();
            schema.as_object_mut().map(|it| it.remove("$schema"));
            push(&mut job, ["--json-schema", &schema.to_string()]);
        }
        self.settings.apply(&mut job, call.rules())?;
        self.tune(&mut job, call);

        // With no setting sources, CLAUDE.md is read only from an added folder.
        push(&mut job, ["--add-dir".into(), absolute(call.rules())]);
        set(&mut job, "CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD", "1");
        let more = agents_md(call.rules()).unwrap_or_default()
            + &call.nested_instructions(&["CLAUDE.md", "AGENTS.md"]);
        if !more.is_empty() {
            push(&mut job, ["--append-system-prompt-file", &files.write("agents.md", more)?]);
        }

        let mut settings = self.settings.carried();
        if let Some(helper) = self.settings.key_helper().filter(|_| is_confined) {
            let file = files.write("key", self.key_from(helper).await?)?;
            settings["apiKeyHelper"] = format!("cat {}", quoted(&file)).into();
        }
        if let Some(guard) = &call.guard {
            settings["hooks"]["PreToolUse"] = hook("Bash", &fail_closed(guard));
        }
        if let Some(share) = call.rotate_at {
            rotate(&mut job, &mut settings, &files.write("order.json", "")?, share);
        }
        push(&mut job, ["--settings", &files.write("settings.json", settings)?]);
        Ok((job, files))
    }

    /// Runs the user's `apiKeyHelper` outside the sandbox, since it needs their store of secrets.
    async fn key_from(&self, helper: &str) -> Result<String, Fault> {
        let (mut job, mut key) = (Job::shell(helper, "/"), String::new());
        job.limits.total = Some(KEY_HELPER_LIMIT);
        let mut watcher = |stream, line: &str| {
            key.extend((stream == Stream::Stdout).then_some(line));
            Flow::Continue
        };
        match self.host.launcher.run(job, &mut watcher).await {
            Ok(exit) if exit.success() => Ok(key),
            Ok(exit) => {
                Err(CLI.logged_out(&format!("its apiKeyHelper failed: {}", label(&exit.output))))
            }
            Err(error) => Err(CLI.logged_out(&error.to_string())),
        }
    }

    fn tune(&self, job: &mut Job, call: &Call) {
        set(job, "CLAUDE_CODE_MAX_RETRIES", "3");
        // Its memory would carry an executor's words to a judge.
        set(job, "CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1");
        set(job, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        // These modes would turn the guard off.
        job.env.extend(["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"].map(|it| (it.into(), None)));
        // A test suite may take longer than the ten minutes that a command gets by default.
        if let Some(total) = call.limits.total
            && self.settings.var("BASH_MAX_TIMEOUT_MS").is_none()
        {
            set(job, "BASH_MAX_TIMEOUT_MS", total.as_millis().min(i32::MAX as u128).to_string());
        }
    }

    /// The answer, and whether the model was refused before any work was done.
    async fn attempt(
        &self,
        call: &Call,
        model: Option<&str>,
        progress: &(dyn Fn(Progress) + Send + Sync),
    ) -> (Answer, bool) {
        let mut needs = self.settings.needs(false);
        match conversation_folder(call) {
            Ok(folder) => needs.link(".claude/projects", folder),
            Err(fault) => return (Failure::Fatal(fault).into(), false),
        }
        let (job, _files) = match self.job(call, model, &needs).await {
            Ok(prepared) => prepared,
            Err(fault) => return (Failure::Fatal(fault).into(), false),
        };
        let mut events = Events::default();
        let launch = Launch {
            job,
            model: model.map_or_else(|| self.model(call.tier), Into::into),
            needs: &needs,
        };
        let mut answer = follow(&CLI, &self.host, call, launch, &mut events, progress).await;
        answer.conversation.take_if(|_| !call.is_confined(&self.host));
        let refused = events.model_refused && answer.usage.input_tokens == 0;
        (answer, refused)
    }

    fn billing(&self, status: &Value) -> Billing {
        let keyed = status["apiKeySource"].is_string() || self.settings.has_own_access();
        match text(&status["authMethod"]) {
            "" | "none" => Billing::Unknown,
            "claude.ai" | "oauth_token" if !keyed => Billing::Subscription,
            "api_key" | "api_key_helper" | "third_party" => Billing::ApiKey,
            _ => Billing::Unknown,
        }
    }
}

#[async_trait::async_trait]
impl Agent for Claude {
    fn name(&self) -> &str {
        CLI.program
    }

    fn model(&self, tier: Tier) -> String {
        self.settings.model().or(self.alias(tier)).unwrap_or("default").to_owned()
    }

    fn supports(&self, capability: Capability) -> Support {
        CLI.supports(capability)
    }

    async fn preflight(&self) -> Result<Presence, Fault> {
        let presence = CLI.presence(&self.host).await?;
        if !Cli::is_at_least(presence.version.as_deref(), SAFE_STATUS) {
            let is_plan = self.settings.has_stored_login() && !self.settings.has_own_access();
            let billing = if is_plan { Billing::Subscription } else { Billing::Unknown };
            return Ok(Presence { billing, ..presence });
        }
        let status = CLI.probe(&self.host, &["auth", "status", "--json"]).await?;
        let status = Reply::from_text(&status.output).json.unwrap_or_default();
        let first_party = status["apiProvider"] == "firstParty" && !self.settings.has_own_access();
        if status["loggedIn"] == false && first_party {
            return Err(CLI.logged_out("`claude auth status` finds no account and no key"));
        }
        Ok(Presence { billing: self.billing(&status), ..presence })
    }

    async fn call(&self, call: &Call, progress: &(dyn Fn(Progress) + Send + Sync)) -> Answer {
        let alias = self.alias(call.tier).filter(|_| call.model.is_none());
        let (answer, refused) = self.attempt(call, call.model.as_deref().or(alias), progress).await;
        if !(refused && alias.is_some()) {
            return answer;
        }
        self.unavailable().insert(call.tier);
        self.attempt(call, None, progress).await.0
    }
}

fn hook(matcher: &str, command: &str) -> Value {
    json!([{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}])
}

/// Makes Claude Code stop where it would have compacted. Only it knows the window's size while a
/// call runs, and by stopping between tool calls it leaves no edit half made and reports its cost.
fn rotate(job: &mut Job, settings: &mut Value, empty_file: &str, share: f64) {
    let path = quoted(empty_file);
    let stop = json!({"continue": false, "stopReason": "the context is full"});
    settings["hooks"]["PreCompact"] = hook("", &format!("echo '{stop}' > {path}; exit 2"));
    for event in ["PostToolUse", "PostToolUseFailure"] {
        settings["hooks"][event] = hook("", &format!("cat {path}"));
    }
    settings["autoCompactEnabled"] = true.into();
    // Without a window, some models compact only on overflow. The model's own is used if smaller.
    job.env.insert(0, ("CLAUDE_CODE_AUTO_COMPACT_WINDOW".into(), Some("1000000".into())));
    set(
        job,
        "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE",
        (share * 100.0).round().clamp(1.0, 100.0).to_string(),
    );
    job.env.extend(["DISABLE_COMPACT", "DISABLE_AUTO_COMPACT"].map(|it| (it.into(), None)));
}

/// The project's `AGENTS.md`, unless `CLAUDE.md` already brings it in.
fn agents_md(dir: &Path) -> Option<String> {
    let agents = instructions::read(dir, "AGENTS.md")?;
    let claude = instructions::read(dir, "CLAUDE.md").unwrap_or_default();
    let imported = claude.lines().any(|line| matches!(line.trim(), "@AGENTS.md" | "@./AGENTS.md"));
    (!imported && claude != agents).then(|| {
        format!("The project's AGENTS.md:\n\n{}", head_and_tail(&agents, INSTRUCTIONS_LIMIT))
    })
}
