//! Starting a server to see what it offers.

use omh_core::Fault;
use omh_process::{Access, Ending, Flow, Job, Stream};
use serde_json::{Value, json};

use super::{McpServer, STARTUP};
use crate::Host;
use crate::files::Files;
use crate::input::{Input, client_info};
use crate::launch::{label, last_words, push, set};
use crate::session::{items, text};

const VERSION: &str = "2025-06-18";
const INITIALIZE: u64 = 0;
/// The most pages of tools that are asked for.
const PAGES: u64 = 50;

impl McpServer {
    /// Starts the server in an empty folder, and gives its tools as `tools/list` declares them.
    ///
    /// # Errors
    ///
    /// It does not start, or does not answer within two minutes.
    pub async fn tools(&self, host: &Host) -> Result<Vec<Value>, Fault> {
        let failed = |why: String| {
            let cure = "Install what it needs, or correct its command.";
            Fault::new(format!("the MCP server `{}` {why}", self.name), cure)
        };
        let files = Files::temporary(host)?;
        let (program, args) =
            self.command.split_first().ok_or_else(|| failed("has no command".into()))?;
        let mut job = Job::new(program, files.folder());
        push(&mut job, args);
        self.env.iter().for_each(|(name, value)| set(&mut job, name, value));
        let mut access = Access::new(Vec::new(), vec![".".into()]);
        access.variables.extend(self.env.iter().map(|it| it.0.clone()));
        (job.limits.total, job.access) = (Some(STARTUP), Some(access));
        let (input, feed) = Input::attach(host, &mut job, &files).await?;

        let hello =
            json!({"protocolVersion": VERSION, "capabilities": {}, "clientInfo": client_info()});
        input.request(INITIALIZE, "initialize", hello);
        let (mut tools, mut outcome) = (Vec::new(), None);
        let mut watcher = |stream, line: &str| {
            let message: Value = serde_json::from_str(line).unwrap_or_default();
            let is_response = stream == Stream::Stdout && message["method"].is_null();
            let result = &message["result"];
            match message["id"].as_u64().filter(|_| is_response) {
                None => {}
                Some(_) if message["error"].is_object() => {
                    outcome = Some(Err(label(text(&message["error"]["message"]))));
                }
                Some(INITIALIZE) => {
                    input.send(json!({"method": "notifications/initialized"}));
                    input.request(1, "tools/list", json!({}));
                }
                Some(page) => {
                    tools.extend_from_slice(items(&result["tools"]));
                    match result["nextCursor"].as_str().filter(|_| page < PAGES) {
                        Some(next) => {
                            input.request(page + 1, "tools/list", json!({"cursor": next}))
                        }
                        None => outcome = Some(Ok(())),
                    }
                }
            }
            if outcome.is_none() {
                return Flow::Continue;
            }
            input.close();
            Flow::Finished
        };
        let exit = tokio::select! {
            exit = host.launcher.run(job, &mut watcher) => exit,
            never = feed => match never {},
        };
        let exit = exit.map_err(|error| failed(format!("does not start: {error}")))?;
        match outcome {
            Some(Ok(())) => Ok(tools),
            Some(Err(said)) => Err(failed(format!("does not list its tools: {said}"))),
            None if exit.ending == Ending::TimedOut => {
                Err(failed(format!("does not answer{}", last_words(&exit))))
            }
            None if exit.ending == Ending::Exited(127) && host.find(program).is_none() => {
                Err(failed(format!("does not start: `{}` is not on PATH", label(program))))
            }
            None => Err(failed(format!("ended before it answered{}", last_words(&exit)))),
        }
    }
}
