//! OpenCode.

mod cli;
mod config;
mod events;

use std::collections::HashMap;
use std::sync::Arc;

use omh_core::{Fault, Tier};
use omh_process::{Flow, Stream};
use tokio::sync::Mutex;

use crate::files::{Files, conversation_folder};
use crate::launch::{absolute, push, set};
use crate::needs::Needs;
use crate::reply::Words;
use crate::session::{Launch, follow};
use crate::{Agent, Answer, Call, Capability, Failure, Host, Presence, Progress, Support};
pub(crate) use cli::CLI;
use config::{AGENT, Config};
use events::Events;

/// `OPENCODE_DISABLE_…`. Compacting after an overflow, OpenCode can loop without end.
const DISABLED: &[&str] =
    &["AUTOCOMPACT", "AUTOUPDATE", "CLAUDE_CODE", "EXTERNAL_SKILLS", "PROJECT_CONFIG"];

pub(crate) fn needs(host: &Host) -> Result<Needs, Fault> {
    Ok(Config::read(host)?.needs(None))
}

pub(crate) fn agent(host: &Host) -> Result<Arc<dyn Agent>, Fault> {
    let config = Config::read(host)?;
    Ok(Arc::new(OpenCode { host: host.clone(), config, windows: Mutex::default() }))
}

struct OpenCode {
    host: Host,
    config: Config,
    /// The size of each model's context, once asked for.
    windows: Mutex<HashMap<String, Option<f64>>>,
}

impl OpenCode {
    async fn window(&self, model: &str) -> Option<f64> {
        let mut windows = self.windows.lock().await;
        if !windows.contains_key(model) {
            windows.insert(model.to_owned(), self.look_up_window(model).await);
        }
        *windows.get(model)?
    }

    /// OpenCode lists each model's name, and then its JSON.
    async fn look_up_window(&self, model: &str) -> Option<f64> {
        let (mut json, mut inside) = (Words::default(), false);
        let mut watcher = |stream, line: &str| {
            if inside && stream == Stream::Stdout {
                json.line(line);
            }
            inside = line == model || (inside && line != "}");
            Flow::Continue
        };
        let args = ["models", model.split_once('/')?.0, "--verbose", "--pure"];
        CLI.watch_probe(&self.host, &args, &mut watcher).await.ok()?;
        json.reply().json?["limit"]["context"].as_f64().filter(|it| *it > 0.0)
    }

    async fn run(
        &self,
        call: &Call,
        progress: &(dyn Fn(Progress) + Send + Sync),
    ) -> Result<Answer, Failure> {
        let (mut job, files) = (CLI.job(&self.host, call)?, Files::new(&call.scratch)?);
        push(&mut job, ["run", "--format=json", "--pure", "--title=omh", "--agent", AGENT]);
        // A permission that it asks for and does not get ends the call with no answer.
        push(&mut job, ["--auto", "--print-logs", "--log-level=ERROR"]);
        push(&mut job, ["--dir".into(), absolute(&call.dir)]);
        let model = call.model.as_deref().or(self.config.model(call.tier));
        push(&mut job, call.model.iter().map(|model| format!("--model={model}")));
        DISABLED.iter().for_each(|it| set(&mut job, &format!("OPENCODE_DISABLE_{it}"), "1"));
        let needs = self.config.needs(model);
        let is_confined = needs.grant(&mut job, &self.host, &call.scratch).is_some();
        set(&mut job, "OPENCODE_DB", conversation_folder(call)?.join("opencode.db"));
        push(&mut job, call.resume.iter().map(|it| format!("--session={}", it.id)));
        self.config.apply(&mut job, call, &files, is_confined)?;

        let window = match model.filter(|_| call.rotate_at.is_some()) {
            Some(model) => self.window(model).await,
            None => None,
        };
        let launch = Launch { job, model: model.unwrap_or_default().into(), needs: &needs };
        Ok(follow(&CLI, &self.host, call, launch, &mut Events::new(window), progress).await)
    }
}

#[async_trait::async_trait]
impl Agent for OpenCode {
    fn name(&self) -> &str {
        CLI.program
    }

    fn model(&self, tier: Tier) -> String {
        self.config.model(tier).unwrap_or("default").to_owned()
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
