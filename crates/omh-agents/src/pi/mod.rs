//! Pi.

mod cli;
mod events;
mod home;

use std::sync::Arc;

use omh_core::{Fault, Tier};

use crate::files::Files;
use crate::launch::{absolute, push, set};
use crate::needs::Needs;
use crate::session::{Launch, follow};
use crate::{
    Agent, Answer, Call, Capability, Failure, Host, Presence, Progress, Support, instructions,
};
pub(crate) use cli::CLI;
use events::Events;
use home::{FOLDER, Home};

/// With these it takes nothing from the tree, which an executor has written.
const FLAGS: &str = "--mode json --offline --no-session --no-approve --no-context-files \
    --no-extensions --no-prompt-templates --no-skills";

pub(crate) fn needs(host: &Host) -> Result<Needs, Fault> {
    Ok(Home::read(host)?.needs(None))
}

pub(crate) fn agent(host: &Host) -> Result<Arc<dyn Agent>, Fault> {
    Ok(Arc::new(Pi { host: host.clone(), home: Home::read(host)? }))
}

struct Pi {
    host: Host,
    home: Home,
}

impl Pi {
    async fn run(
        &self,
        call: &Call,
        progress: &(dyn Fn(Progress) + Send + Sync),
    ) -> Result<Answer, Failure> {
        let (mut job, files) = (CLI.job(&self.host, call)?, Files::new(&call.scratch)?);
        let tools = match call.has_shell(&self.host) {
            _ if call.request.role.writes() => "read,bash,edit,write",
            true => "read,bash",
            false => "read,find,grep,ls",
        };
        push(&mut job, FLAGS.split(' ').chain(["--tools", &format!("{tools},mcp__*")]));
        push(&mut job, call.model.iter().flat_map(|model| ["--model", model]));
        if !call.mcp_servers.is_empty() {
            push(&mut job, ["--extension", "builtin:mcp"]);
        }

        let (names, rules) = (["AGENTS.md", "CLAUDE.md"], absolute(call.rules()));
        let top = names.iter().find_map(|it| instructions::read(&rules, it)).unwrap_or_default();
        files.write("APPEND_SYSTEM.md", top + &call.nested_instructions(&names))?;
        let skills = [".pi/skills", ".agents/skills"].map(|it| rules.join(it));
        let skills = skills.into_iter().filter(|it| it.is_dir());
        push(&mut job, skills.flat_map(|it| ["--skill".into(), it]));

        let needs = self.home.needs(call.model.as_deref());
        let home = needs.grant(&mut job, &self.host, &call.scratch);
        self.home.furnish(call, &files, home.as_deref())?;
        set(&mut job, FOLDER, files.folder());
        let launch = Launch { job, model: String::new(), needs: &needs };
        Ok(follow(&CLI, &self.host, call, launch, &mut Events::default(), progress).await)
    }
}

#[async_trait::async_trait]
impl Agent for Pi {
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
