//! Any program as an agent.

use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use omh_core::{Fault, Tier, Usage};
use omh_process::{Ending, Exit, Flow, Job, Stream};
use serde_json::{Value, json};
use tokio::sync::Notify;

use crate::built_in::needs_of;
use crate::files::Files;
use crate::launch::{label, last_words, set, unexplained, unstarted};
use crate::prepare::prepare;
use crate::reply::ReplyReader;
use crate::session::{items, text, usage, with_cached};
use crate::{
    Agent, Answer, Call, Capability, Failure, Host, Presence, Progress, Reply, Support, mcp,
};

const TRY_LATER: i32 = 75;
const NOT_ALLOWED: i32 = 77;
/// How long a program may stay silent after a whole reply before it is ended.
const GRACE: Duration = Duration::from_secs(5);
/// Lines past this many a second are not reported as activity.
const ACTIVITY_RATE: u32 = 20;
/// First words that the shell understands without a program of that name.
const SHELL_WORDS: &str = "alias break case cd command continue echo eval exec exit export false \
    for function getopts hash if kill local printf pwd read readonly return set shift source test \
    time trap true type ulimit umask unset until wait while";

pub(crate) struct Command {
    line: String,
    host: Host,
}

impl Command {
    pub(crate) fn new(line: &str, host: &Host) -> Self {
        Self { line: line.to_owned(), host: host.clone() }
    }

    /// The program that the line starts with, if it is plain without running a shell. A relative
    /// path is not: it depends on the working tree.
    fn program(&self) -> Option<String> {
        let word = shlex::Shlex::new(&self.line).next()?;
        let plain = word.chars().all(|c| c.is_alphanumeric() || "/-_.+ ".contains(c));
        let fixed = Path::new(&word).is_absolute() || !word.contains('/');
        let builtin = word == "." || SHELL_WORDS.split(' ').any(|it| it == word);
        let defines = self.line.contains("()");
        (plain && fixed && !builtin && !defines).then_some(word)
    }

    async fn run(
        &self,
        call: &Call,
        progress: &(dyn Fn(Progress) + Send + Sync),
    ) -> Result<Answer, Failure> {
        let mut job = prepare(Job::shell(&self.line, &call.dir), call)?;
        if let Some(model) = &call.model {
            set(&mut job, "OMH_MODEL", model);
        }
        let needs = needs_of(&self.line, call.model.as_deref(), &self.host);
        needs.grant(&mut job, &self.host, &call.scratch);
        let model = call.model.as_deref().unwrap_or_default();
        let priced = |usage| call.prices.estimate(usage, model, needs.is_local(model));
        let mut so_far = Usage::default();
        let files = call.mcp_servers.first().map(|_| Files::new(&call.scratch)).transpose()?;
        let config = files.as_ref().map(|files| {
            let servers = mcp::servers(call, files, mcp::usual_entry)?;
            files.write("mcp.json", json!({"mcpServers": servers}))
        });
        let config = config.transpose()?;
        job.env.push(("OMH_MCP_CONFIG".into(), config.map(Into::into)));
        let reader = Mutex::new(ReplyReader::new(&call.prompt));
        let reader = || reader.lock().unwrap_or_else(PoisonError::into_inner);
        let spoke = Notify::new();
        let mut second = (std::time::Instant::now(), 0);
        let mut watcher = |stream, line: &str| {
            if let Some(usage) = interim_usage(line) {
                so_far = priced(usage);
                progress(Progress::Usage(so_far));
            }
            if stream == Stream::Stdout {
                reader().line(line);
            }
            if second.0.elapsed() >= Duration::from_secs(1) {
                second = (std::time::Instant::now(), 0);
            }
            if second.1 < ACTIVITY_RATE && line.starts_with(char::is_alphanumeric) {
                second.1 += 1;
                progress(Progress::Activity(label(line)));
            }
            spoke.notify_one();
            Flow::Continue
        };
        let has_replied = || {
            reader().closing_object().is_some_and(|it| is_reply(&it, &call.request.reply_schema))
        };
        let lingers = async {
            loop {
                spoke.notified().await;
                while tokio::time::timeout(GRACE, spoke.notified()).await.is_ok() {}
                if has_replied() {
                    break;
                }
            }
        };
        let exit = tokio::select! {
            exit = self.host.launcher.run(job, &mut watcher) => exit.map_err(|it| unstarted(&it))?,
            () = lingers => Exit::new(Ending::Lingered, "", GRACE),
        };
        let answered = match exit.ending {
            Ending::Idle | Ending::TimedOut => has_replied(),
            ending => matches!(ending, Ending::Exited(0) | Ending::Lingered),
        };
        let mut reply = reader().reply();
        let usage = Some(priced(take_usage(&mut reply))).filter(|it| *it != Usage::default());
        let usage = usage.unwrap_or(so_far);
        if usage != Usage::default() {
            progress(Progress::Usage(usage));
        }
        Ok(Answer::new(if answered { Ok(reply) } else { Err(failure(&exit, &reply)) }, usage))
    }
}

#[async_trait::async_trait]
impl Agent for Command {
    fn name(&self) -> &str {
        "command"
    }

    fn model(&self, _: Tier) -> String {
        "default".to_owned()
    }

    fn supports(&self, capability: Capability) -> Support {
        match capability {
            Capability::ContextFill | Capability::PermissionHook => Support::No,
            _ => Support::Depends,
        }
    }

    async fn preflight(&self) -> Result<Presence, Fault> {
        if self.line.trim().is_empty() {
            return Err(unrunnable("it is empty"));
        }
        match self.program() {
            Some(program)
                if self.host.var("PATH").is_some() && self.host.find(&program).is_none() =>
            {
                Err(unrunnable(&format!("`{program}` was not found, or is not executable")))
            }
            _ => Ok(Presence::default()),
        }
    }

    async fn call(&self, call: &Call, progress: &(dyn Fn(Progress) + Send + Sync)) -> Answer {
        self.run(call, progress).await.unwrap_or_else(Answer::from)
    }
}

/// Whether `object` has the keys of a reply, as against those of a JSON log line.
fn is_reply(object: &Value, schema: &Value) -> bool {
    let known = |key: &String| schema["properties"].get(key).is_some();
    let keys = object.as_object().into_iter().flat_map(|it| it.keys());
    let mut keys = keys.filter(|key| *key != "usage").peekable();
    keys.peek().is_some()
        && keys.all(known)
        && items(&schema["required"]).iter().all(|key| object.get(text(key)).is_some())
}

/// Takes `usage` out of the reply, field by field, so that one bad figure hides no other.
fn take_usage(reply: &mut Reply) -> Usage {
    let object = reply.json.as_mut().and_then(Value::as_object_mut);
    usage_in(&object.and_then(|it| it.remove("usage")).unwrap_or_default())
}

/// What a line that holds nothing but `usage` says of the call so far.
fn interim_usage(line: &str) -> Option<Usage> {
    let line = Some(line).filter(|it| it.starts_with('{') && it.len() < 1000)?;
    let object: serde_json::Map<_, _> = serde_json::from_str(line).ok()?;
    object.get("usage").filter(|_| object.len() == 1).map(usage_in)
}

fn usage_in(given: &Value) -> Usage {
    // A budget must bind though a number comes in quotes, or under OpenAI's name.
    let number = |key| given[key].as_f64().or_else(|| given[key].as_str()?.trim().parse().ok());
    let tokens = |key| number(key).unwrap_or_default() as u64;
    let input = tokens("input_tokens").max(tokens("prompt_tokens"));
    let output = tokens("output_tokens").max(tokens("completion_tokens"));
    let usage = usage(input, output, number("cost_usd"));
    with_cached(usage, tokens("cached_tokens"))
}

fn failure(exit: &Exit, reply: &Reply) -> Failure {
    let said = last_words(exit);
    match exit.ending {
        Ending::Exited(TRY_LATER) => {
            let seconds = reply.json.as_ref().and_then(|it| it["retry_after_s"].as_f64());
            Failure::Transient {
                message: format!("the agent command asked to be tried later{said}"),
                retry_after: seconds.and_then(|it| Duration::try_from_secs_f64(it).ok()),
            }
        }
        Ending::Exited(NOT_ALLOWED) => Failure::Fatal(Fault::new(
            format!("the agent command is not logged in or not allowed (exit 77){said}"),
            "Log in to the agent, or give it access, then run omh again.",
        )),
        Ending::Exited(code @ (126 | 127)) => unrunnable(&format!("exit {code}{said}")).into(),
        _ => unexplained("the agent command", exit),
    }
}

fn unrunnable(why: &str) -> Fault {
    Fault::new(
        format!("the agent command cannot run: {why}"),
        "Install the program, or correct --agent-command. It runs in a copy of the committed \
         project, so give a file that is not committed by its full path, and allow what else it \
         reads with --allow-read.",
    )
}
