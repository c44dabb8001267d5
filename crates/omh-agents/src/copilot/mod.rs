//! GitHub Copilot CLI.

mod cli;
mod events;
mod home;

use std::sync::Arc;

use omh_core::{Fault, Tier};

use crate::files::Files;
use crate::launch::push;
use crate::needs::Needs;
use crate::session::{Launch, follow};
use crate::{
    Agent, Answer, Call, Capability, Failure, Host, Presence, Progress, Support, instructions,
};
pub(crate) use cli::CLI;
use events::Events;
use home::{Home, PROVIDER_KEYS, TOKEN};

const FLAGS: &str = "--output-format=json --allow-all --no-ask-user --no-auto-update \
    --no-remote-export --no-custom-instructions --disable-builtin-mcps";
// Which of these a model is offered depends on its maker.
const READER_TOOLS: &str = "glob grep rg view";
const WRITER_TOOLS: &str = "apply_patch create edit web_fetch";
const SHELL_TOOLS: &str = "bash list_bash read_bash stop_bash";

pub(crate) fn needs(host: &Host) -> Result<Needs, Fault> {
    Ok(Home::read(host)?.needs())
}

pub(crate) fn agent(host: &Host) -> Result<Arc<dyn Agent>, Fault> {
    Ok(Arc::new(Copilot { host: host.clone(), home: Home::read(host)? }))
}

struct Copilot {
    host: Host,
    home: Home,
}

impl Copilot {
    fn tools(&self, call: &Call) -> String {
        let mut tools = vec![READER_TOOLS];
        tools.extend(call.request.role.writes().then_some(WRITER_TOOLS));
        tools.extend(call.has_shell(&self.host).then_some(SHELL_TOOLS));
        tools.extend(call.mcp_servers.iter().map(|it| it.name.as_str()));
        tools.join(" ").replace(' ', ",")
    }

    async fn run(
        &self,
        call: &Call,
        progress: &(dyn Fn(Progress) + Send + Sync),
    ) -> Result<Answer, Failure> {
        let (mut job, files) = (CLI.job(&self.host, call)?, Files::new(&call.scratch)?);
        push(&mut job, ["--usage-output-file", &files.path("usage.json")]);
        push(&mut job, FLAGS.split(' '));
        push(&mut job, [format!("--available-tools={}", self.tools(call))]);
        push(&mut job, [format!("--secret-env-vars={TOKEN},{}", PROVIDER_KEYS.replace(' ', ","))]);
        push(&mut job, call.model.iter().map(|model| format!("--model={model}")));
        // This one would trust the tree, and so run its hooks and servers.
        job.env.push(("COPILOT_ALLOW_ALL".into(), None));
        let needs = self.home.needs();
        needs.grant(&mut job, &self.host, &call.scratch);
        self.home.furnish(&mut job, call, &files)?;

        let names = ["AGENTS.md", "CLAUDE.md"];
        let top = names.iter().find_map(|it| instructions::read(call.rules(), it));
        let own = instructions::read(call.rules(), ".github/copilot-instructions.md");
        for said in top.into_iter().chain(own) {
            job.stdin.extend(format!("\n\nThe project says:\n\n{said}").bytes());
        }
        job.stdin.extend(call.nested_instructions(&names).bytes());

        let mut events = Events::new(files.folder().join("usage.json"));
        let launch = Launch { job, model: String::new(), needs: &needs };
        Ok(follow(&CLI, &self.host, call, launch, &mut events, progress).await)
    }
}

#[async_trait::async_trait]
impl Agent for Copilot {
    fn name(&self) -> &str {
        CLI.name()
    }

    fn model(&self, _: Tier) -> String {
        self.home.model().unwrap_or("default").to_owned()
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
