//! Any agent that speaks the Agent Client Protocol, version 1.
//!
//! Messages are read loosely, as the other adapters' events are, so that a newer agent still works.

mod client;
mod handshake;
mod permission;

use std::sync::Arc;
use std::time::Duration;

use omh_core::{Fault, Tier};
use omh_process::{Access, Flow, Job};
use serde_json::Value;
use tokio::sync::mpsc::unbounded_channel;

use crate::built_in::needs_of;
use crate::files::Files;
use crate::input::Input;
use crate::launch::{label, last_words};
use crate::prepare::prepare;
use crate::session::{Launch, MAX_DENIED, follow};
use crate::{Agent, Answer, Call, Capability, Failure, Host, Presence, Progress, Support, mcp};
use client::Client;
use handshake::{CLI, INITIALIZE, check_version, greet};

const GREETING_LIMIT: Duration = Duration::from_secs(120);

/// The command in a name such as `acp gemini --acp`.
pub(crate) fn command_in(name: &str) -> Option<&str> {
    let name = name.trim();
    let (first, command) = name.split_once([' ', ':', '=']).unwrap_or((name, ""));
    first.eq_ignore_ascii_case(CLI.program).then(|| command.trim())
}

pub(crate) fn agent(command: &str, host: &Host) -> Result<Arc<dyn Agent>, Fault> {
    if command.is_empty() {
        return Err(Fault::new(
            "the agent `acp` needs the command that starts it",
            "Put that after a space, as in --agent \"acp opencode acp\".",
        ));
    }
    Ok(Arc::new(Acp { host: host.clone(), command: command.to_owned() }))
}

struct Acp {
    host: Host,
    command: String,
}

impl Acp {
    async fn run(
        &self,
        call: &Call,
        progress: &(dyn Fn(Progress) + Send + Sync),
    ) -> Result<Answer, Failure> {
        let files = Files::new(&call.scratch)?;
        let mut job = prepare(Job::shell(&self.command, &call.dir), call)?;
        let needs = needs_of(&self.command, call.model.as_deref(), &self.host);
        needs.grant(&mut job, &self.host, &call.scratch);
        let (input, feed) = Input::attach(&self.host, &mut job, &files).await?;
        let launch = Launch { job, model: call.model.clone().unwrap_or_default(), needs: &needs };
        let servers = mcp::servers(call, &files, mcp::usual_entry)?;
        let (ask, mut asked) = unbounded_channel();
        let mut client = Client::new(call, input.clone(), servers, ask);
        let mut denied = Vec::new();
        let decide = async {
            while let Some(request) = asked.recv().await {
                denied.extend(permission::decide(&self.host, call, &input, request).await);
                denied.dedup();
                denied.truncate(MAX_DENIED);
            }
            std::future::pending().await
        };
        greet(&input);
        let answer = tokio::select! {
            answer = follow(&CLI, &self.host, call, launch, &mut client, progress) => answer,
            never = feed => match never {},
            answer = decide => answer,
        };
        Ok(Answer { denied, ..answer })
    }
}

#[async_trait::async_trait]
impl Agent for Acp {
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
        let files = Files::temporary(&self.host)?;
        let mut job = Job::shell(&self.command, files.folder());
        job.limits.total = Some(GREETING_LIMIT);
        job.access = Some(Access::new(Vec::new(), vec![".".into()]));
        needs_of(&self.command, None, &self.host).grant(&mut job, &self.host, files.folder());
        let (input, feed) = Input::attach(&self.host, &mut job, &files).await?;
        greet(&input);
        let mut greeting = None;
        let mut watcher = |_, line: &str| match serde_json::from_str::<Value>(line) {
            Ok(message) if message["id"] == INITIALIZE && message["method"].is_null() => {
                greeting = Some(message["result"].clone());
                Flow::Abort
            }
            _ => Flow::Continue,
        };
        let exit = tokio::select! {
            exit = self.host.launcher.run(job, &mut watcher) => exit,
            never = feed => match never {},
        };
        let exit = exit.map_err(|error| CLI.broken(&error.to_string()))?;
        let mute = || format!("`{}` does not answer{}", label(&self.command), last_words(&exit));
        let greeting = greeting.ok_or_else(|| CLI.broken(&mute()))?;
        check_version(&greeting)?;
        let words = ["name", "version"].map(|key| greeting["agentInfo"][key].as_str());
        let version = label(&words.into_iter().flatten().collect::<Vec<_>>().join(" "));
        Ok(Presence { version: Some(version).filter(|it| !it.is_empty()), ..Presence::default() })
    }

    async fn call(&self, call: &Call, progress: &(dyn Fn(Progress) + Send + Sync)) -> Answer {
        self.run(call, progress).await.unwrap_or_else(Answer::from)
    }
}
