//! What agent CLIs print. An input's first line names the agent.

#[allow(dead_code)]
#[path = "../../../crates/omh-process/src/lines.rs"]
mod lines;

use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use omh_agents::{Call, Host, Progress};
use omh_core::{Id, Request, Role, Usage};
use omh_process::{Confinement, Ending, Exit, Job, LaunchError, Launcher, Stream, Watcher};
use rustix::fs::{CWD, FileType, Mode, mknodat};
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

const AGENTS: [&str; 10] = [
    "acp", "claude", "codex", "copilot", "cursor", "gemini", "hermes", "openclaw", "opencode", "pi",
];

static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_current_thread().enable_all().build().unwrap());

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let mut seeds =
        vec![b"command\nWorking\n{\"text\": \"a\", \"usage\": {\"cost_usd\": 1}}".into()];
    for agent in AGENTS {
        let recordings = crate::fixtures(&format!("agents/{agent}")).into_iter();
        let printed = recordings.map(|it| if agent == "acp" { agents_side(&it) } else { it });
        seeds.extend(printed.map(|it| [agent.as_bytes(), b"\n", &it].concat()));
    }
    seeds
}

/// What the agent said in a recording of both sides.
fn agents_side(recording: &[u8]) -> Vec<u8> {
    let entries = serde_json::Deserializer::from_slice(recording).into_iter::<Value>().flatten();
    let own = entries.filter(|it| it["from"] == "agent");
    own.map(|it| format!("{}\n", it["message"])).collect::<String>().into_bytes()
}

pub(crate) fn check(input: &[u8]) {
    let lines = split(input, input.len().max(1));
    assert_eq!(split(input, 1 + input.len() % 7), lines, "how bytes arrive means nothing");
    let Some((name, printed)) = lines.split_first() else { return };

    let dir = tempfile::tempdir().unwrap();
    let ending = Ending::Exited(if input.len().is_multiple_of(4) { 1 } else { 0 });
    let replay = Replay { lines: printed.to_vec(), ending };
    let host = Host::new(Arc::new(replay), vec![("HOME".into(), dir.path().into())]);
    let agent = match name.as_str() {
        "command" => omh_agents::command("replayed", &host),
        "acp" => omh_agents::named("acp replayed", &host).unwrap(),
        name if AGENTS.contains(&name) => omh_agents::named(name, &host).unwrap(),
        _ => return,
    };
    let request = Request::new(Role::Judge, Id::derived('R', 1), json!({}));
    let mut call = Call::new(request, "Say {}".into(), dir.path().into(), dir.path().into());
    (call.budget_usd, call.rotate_at) = (Some(5.0), Some(0.7));

    let shown = Mutex::new(Usage::default());
    let answer = RUNTIME.block_on(agent.call(&call, &|progress| match progress {
        Progress::Activity(line) => assert!(line.len() <= 1600 && !line.contains(char::is_control)),
        Progress::Usage(usage) => *shown.lock().unwrap() = usage,
        _ => {}
    }));
    assert_eq!(answer.usage, shown.into_inner().unwrap(), "the budget hears of all usage");
    assert!(answer.usage.cost_usd.is_none_or(|it| it.is_finite() && it >= 0.0));
    match answer.result {
        Ok(reply) => assert!(reply.json.iter().all(Value::is_object)),
        Err(failure) => {
            let message = failure.to_string();
            assert!(
                message.len() < 8000 && !message.contains(|it: char| it.is_control() && it != '\n')
            );
        }
    }
}

/// The lines that a launcher shows when `bytes` arrive `size` at a time.
fn split(bytes: &[u8], size: usize) -> Vec<String> {
    let (mut splitter, mut lines) = (lines::Splitter::default(), Vec::new());
    let mut emit = |_, text: &str| lines.extend(text.lines().map(str::to_owned));
    bytes.chunks(size).for_each(|chunk| splitter.push(chunk, &mut emit));
    splitter.flush(&mut emit);
    lines
}

/// Starts nothing. Each job prints `lines` on both of its streams.
struct Replay {
    lines: Vec<String>,
    ending: Ending,
}

#[async_trait::async_trait]
impl Launcher for Replay {
    async fn run(&self, job: Job, watcher: &mut dyn Watcher) -> Result<Exit, LaunchError> {
        // ACP asks for a pipe first, and Hermes answers partly in a file.
        if job.args.last().is_some_and(|it| it == "command -p mkfifo input") {
            mknodat(CWD, job.dir.join("input"), FileType::Fifo, Mode::RWXU, 0).unwrap();
        }
        if let Some(file) = job.args.iter().skip_while(|it| *it != "--usage-file").nth(1) {
            std::fs::write(file, self.lines.join("\n")).unwrap();
        }
        for line in &self.lines {
            watcher.line(Stream::Stdout, line);
            watcher.line(Stream::Stderr, line);
        }
        Ok(Exit::new(self.ending, self.lines.join("\n"), Duration::ZERO))
    }

    fn confinement(&self) -> Confinement {
        Confinement::None
    }
}
