//! Hermes Agent.

mod cli;
mod events;
mod home;

use std::path::Path;
use std::sync::Arc;

use omh_core::{Fault, Tier};
use serde_json::{Value, json};

use crate::files::Files;
use crate::guard::{JSON_FUNCTION, fail_closed};
use crate::host::overlay;
use crate::launch::{SHELL, absolute, push, quoted, set, wrap};
use crate::session::{Launch, follow};
use crate::{Agent, Answer, Call, Capability, Failure, Host, Presence, Progress, Support, mcp};
pub(crate) use cli::CLI;
use events::Events;
pub(crate) use home::needs;

/// Names a folder whose settings Hermes lays over the user's.
const MANAGED: &str = "HERMES_MANAGED_DIR";
/// The user's hooks that omh does not replace with one of its own.
const OTHER_HOOKS: &str = "api_request_error on_session_end on_session_finalize on_session_start \
    post_llm_call pre_api_request pre_verify transform_llm_output transform_terminal_output \
    transform_tool_result";
/// Runs Hermes, with what the hooks write into the pipe `$0` copied to standard error.
const WITH_EVENTS: &str = r#"command -p mkfifo "$0" && { command -p cat <>"$0" >&2 & exec "$@"; }"#;

pub(crate) fn agent(host: &Host) -> Result<Arc<dyn Agent>, Fault> {
    let managed = host.var(MANAGED).map_or(Path::new("/etc/hermes"), Path::new);
    if managed.is_dir() {
        return Err(Fault::new(
            format!("omh would override the managed Hermes settings in {}", managed.display()),
            "Use Hermes as it is set up there, with --agent \"acp hermes acp\".",
        ));
    }
    Ok(Arc::new(Hermes { host: host.clone() }))
}

struct Hermes {
    host: Host,
}

impl Hermes {
    fn settings(&self, call: &Call, files: &Files) -> Result<Value, Fault> {
        // Hermes remembers each command that it has run as a hook, so these never vary.
        let hook = |mode, matcher: Option<&str>| {
            let command = format!(r#"{SHELL} -c '. "$OMH_HERMES_HOOK"' {mode}"#);
            json!({"command": command, "matcher": matcher})
        };
        let writes = call.request.role.writes();
        let mut before = vec![hook("tell", None)];
        before.extend(call.guard.as_ref().map(|_| hook("screen", Some("terminal"))));
        // Its tools for reading files come only together with these.
        before.extend((!writes).then(|| hook("refuse", Some("write_file|patch"))));
        let (startup, patience) = (mcp::STARTUP.as_secs(), mcp::patience(call).as_secs());
        let servers = mcp::servers(call, files, |script| {
            let mut entry = mcp::usual_entry(script);
            let limits = json!({"enabled": true, "connect_timeout": startup, "timeout": patience});
            overlay(&mut entry, limits);
            entry
        })?;
        let mut toolsets = vec!["file"];
        toolsets.extend(call.has_shell(&self.host).then_some("terminal"));
        toolsets.extend(servers.keys().map(String::as_str));
        toolsets.extend(servers.is_empty().then_some("no_mcp"));
        let mut settings = json!({
            "hooks": {
                "output_spill": {"enabled": false},
                "post_api_request": [hook("tell", None)],
                "post_tool_call": [hook("tell", None)],
                "pre_llm_call": [hook("prompt", None)],
                "pre_tool_call": before,
            },
            "mcp_servers": servers,
            // Its memory would carry an executor's words to a judge.
            "memory": {"memory_enabled": false, "provider": "", "user_profile_enabled": false},
            "platform_toolsets": {"cli": toolsets},
            "terminal": {"backend": "local", "cwd": absolute(&call.dir).to_string_lossy()},
        });
        OTHER_HOOKS.split_whitespace().for_each(|event| settings["hooks"][event] = json!([]));
        Ok(settings)
    }

    async fn run(
        &self,
        call: &Call,
        progress: &(dyn Fn(Progress) + Send + Sync),
    ) -> Result<Answer, Failure> {
        let (mut job, files) = (CLI.job(&self.host, call)?, Files::new(&call.scratch)?);
        // Hermes takes a prompt only as an argument, which is too short, so a hook adds the real one.
        files.write("prompt.json", json!({"context": call.prompt.clone() + &call.nested_instructions(&["AGENTS.md", "CLAUDE.md"])}))?;
        job.stdin.clear();
        let needs = needs(&self.host)?;
        needs.grant(&mut job, &self.host, &call.scratch);
        push(&mut job, ["-z", "Your task follows.", "--usage-file", &files.path("usage.json")]);
        push(&mut job, call.model.iter().map(|model| format!("--model={model}")));
        // `-z` wins over any subcommand, and only with this one does Hermes first connect to servers.
        push(&mut job, ["mcp", "serve"].into_iter().filter(|_| !call.mcp_servers.is_empty()));

        let guard = quoted(&call.guard.as_deref().map(fail_closed).unwrap_or_default());
        let (folder, hooks) = (quoted(&files.path("")), include_str!("hook.sh"));
        let script = format!("files={folder} guard={guard}\n{JSON_FUNCTION}\n{hooks}");
        set(&mut job, "OMH_HERMES_HOOK", files.write("hook.sh", script)?);
        files.write("config.yaml", self.settings(call, &files)?)?;
        set(&mut job, MANAGED, files.folder());
        set(&mut job, "HERMES_ACCEPT_HOOKS", "1");
        // This mode would turn the hooks off.
        job.env.push(("HERMES_SAFE_MODE".into(), None));
        wrap(&mut job, WITH_EVENTS, &files.path("events"));

        let mut events = Events::new(files.folder().join("usage.json"));
        let launch = Launch { job, model: call.model.clone().unwrap_or_default(), needs: &needs };
        Ok(follow(&CLI, &self.host, call, launch, &mut events, progress).await)
    }
}

#[async_trait::async_trait]
impl Agent for Hermes {
    fn name(&self) -> &str {
        CLI.program
    }

    fn model(&self, _: Tier) -> String {
        "default".to_owned()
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
