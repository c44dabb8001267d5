//! Gemini CLI.

mod chat;
mod cli;
mod events;
mod home;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use omh_core::{Fault, Tier};
use omh_process::Job;

use crate::files::{Files, conversation_folder};
use crate::launch::{push, set};
use crate::needs::Needs;
use crate::session::{Launch, follow};
use crate::{Agent, Answer, Call, Capability, Failure, Host, Presence, Progress, Support};
pub(crate) use cli::CLI;
use events::Events;
use home::Home;

pub(crate) fn needs(host: &Host) -> Result<Needs, Fault> {
    Ok(Home::read(host)?.needs(true))
}

pub(crate) fn agent(host: &Host) -> Result<Arc<dyn Agent>, Fault> {
    Ok(Arc::new(Gemini {
        host: host.clone(),
        home: Home::read(host)?,
        refused: Default::default(),
    }))
}

struct Gemini {
    host: Host,
    home: Home,
    /// Whether the account turned out not to have `flash`, and `pro`.
    refused: [AtomicBool; 2],
}

impl Gemini {
    fn refused(&self, tier: Tier) -> &AtomicBool {
        &self.refused[usize::from(tier == Tier::Frontier)]
    }

    fn alias(&self, tier: Tier) -> Option<&'static str> {
        let free = self.home.model().is_none() && !self.refused(tier).load(Ordering::Relaxed);
        free.then_some(if tier == Tier::Frontier { "pro" } else { "flash" })
    }

    /// The job, and the files that must outlive it.
    fn job(&self, call: &Call, model: Option<&str>, needs: &Needs) -> Result<(Job, Files), Fault> {
        let (mut job, files) = (CLI.job(&self.host, call)?, Files::new(&call.scratch)?);
        // Plan mode is no read-only mode: Gemini approves its own way out of it.
        let mode = if call.request.role.writes() { "yolo" } else { "default" };
        push(&mut job, ["--output-format=stream-json", "--skip-trust", "--approval-mode", mode]);
        push(&mut job, model.map(|model| format!("--model={model}")));
        let home = needs.grant(&mut job, &self.host, &call.scratch);
        files.link(".gemini/tmp", &conversation_folder(call)?)?;
        push(&mut job, call.resume.iter().map(|it| format!("--resume={}", it.id)));
        self.home.furnish(&mut job, call, &files, home.as_deref())?;
        // Trusted only after its settings are read, the tree supplies no hook and no server. A
        // relaunch would read them again.
        set(&mut job, "GEMINI_CLI_NO_RELAUNCH", "true");
        job.env
            .extend(["GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_SANDBOX"].map(|it| (it.into(), None)));
        set(&mut job, "NO_BROWSER", "true");

        // In a plain prompt Gemini takes each `@` for a file and rewrites the text around it. What
        // follows a command arrives whole. The name is one that no project can have.
        let name = files.folder().file_name().unwrap_or_default().to_string_lossy();
        files.write(&format!(".gemini/commands/{name}.toml"), "prompt = 'Your task follows.'")?;
        job.stdin = format!("/{name}\n{}", call.prompt).into_bytes();
        Ok((job, files))
    }

    /// The answer, and whether the model was refused before any work was done.
    async fn attempt(
        &self,
        call: &Call,
        model: Option<&str>,
        progress: &(dyn Fn(Progress) + Send + Sync),
    ) -> (Answer, bool) {
        let needs = self.home.needs(false);
        match self.job(call, model, &needs) {
            Ok((job, files)) => {
                let mut events = Events::new(files.folder());
                let model = model.map_or_else(|| self.model(call.tier), Into::into);
                let launch = Launch { job, model, needs: &needs };
                let answer = follow(&CLI, &self.host, call, launch, &mut events, progress).await;
                let refused = events.model_refused && answer.usage.input_tokens == 0;
                (answer, refused)
            }
            Err(fault) => (Failure::Fatal(fault).into(), false),
        }
    }
}

#[async_trait::async_trait]
impl Agent for Gemini {
    fn name(&self) -> &str {
        CLI.program
    }

    fn model(&self, tier: Tier) -> String {
        self.home.model().or(self.alias(tier)).unwrap_or("default").to_owned()
    }

    fn supports(&self, capability: Capability) -> Support {
        CLI.supports(capability)
    }

    async fn preflight(&self) -> Result<Presence, Fault> {
        let presence = CLI.presence(&self.host).await?;
        Ok(Presence { billing: self.home.billing()?, ..presence })
    }

    async fn call(&self, call: &Call, progress: &(dyn Fn(Progress) + Send + Sync)) -> Answer {
        let alias = self.alias(call.tier).filter(|_| call.model.is_none());
        match self.attempt(call, call.model.as_deref().or(alias), progress).await {
            (_, true) if alias.is_some() => {
                self.refused(call.tier).store(true, Ordering::Relaxed);
                self.attempt(call, None, progress).await.0
            }
            (answer, _) => answer,
        }
    }
}
