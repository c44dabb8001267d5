//! Following a CLI that prints one JSON event a line.

use std::collections::HashSet;

use omh_core::Usage;
use omh_process::{Ending, Exit, Flow, Job, LaunchError, Stream};
use serde_json::Value;

use crate::launch::{Cli, label, last_words, unexplained, unstarted};
use crate::{Answer, Failure, Host, Progress, Reply};

/// The most refused permissions that an answer lists.
const MAX_DENIED: usize = 50;

/// What one CLI's events mean. Events that it does not know, it ignores.
pub(crate) trait Dialect: Send {
    fn event(&mut self, event: &Value, session: &mut Session);

    fn stderr(&mut self, _line: &str, _session: &mut Session) {}

    /// The last chance to settle the call or count its usage.
    fn exited(&mut self, _exit: &Exit, _session: &mut Session) {}
}

/// What is known of a running call.
pub(crate) struct Session<'a> {
    progress: &'a (dyn Fn(Progress) + Send + Sync),
    /// The ids of the tool calls that are running.
    pub(crate) running: HashSet<String>,
    usage: Usage,
    denied: Vec<String>,
    outcome: Option<(Result<Reply, Failure>, Flow)>,
}

impl Session<'_> {
    pub(crate) fn activity(&self, text: &str) {
        let line = label(text);
        if !line.is_empty() {
            (self.progress)(Progress::Activity(line));
        }
    }

    /// Records the call's whole usage so far.
    pub(crate) fn spent(&mut self, usage: Usage) {
        if usage != self.usage {
            self.usage = usage;
            (self.progress)(Progress::Usage(usage));
        }
    }

    pub(crate) fn deny(&mut self, what: &str) {
        let what = label(what);
        if self.denied.len() < MAX_DENIED && !self.denied.contains(&what) {
            self.denied.push(what);
        }
    }

    /// Takes the CLI's own result, and gives it a moment to exit.
    pub(crate) fn finish(&mut self, result: Result<Reply, Failure>) {
        self.outcome.get_or_insert((result, Flow::Finished));
    }

    /// Ends the CLI now.
    pub(crate) fn abort(&mut self, failure: Failure) {
        self.outcome.get_or_insert((Err(failure), Flow::Abort));
    }

    fn flow(&self) -> Flow {
        match &self.outcome {
            Some((_, flow)) => *flow,
            None if self.running.is_empty() => Flow::Continue,
            None => Flow::Busy,
        }
    }
}

/// Runs `job` to its end.
pub(crate) async fn follow(
    cli: &Cli,
    host: &Host,
    job: Job,
    dialect: &mut dyn Dialect,
    progress: &(dyn Fn(Progress) + Send + Sync),
) -> Answer {
    let mut session = Session {
        progress,
        running: HashSet::new(),
        usage: Usage::default(),
        denied: Vec::new(),
        outcome: None,
    };
    let mut watcher = |stream, line: &str| {
        if stream == Stream::Stderr {
            dialect.stderr(line, &mut session);
        } else if let Ok(event) = serde_json::from_str(line) {
            dialect.event(&event, &mut session);
        } else {
            // An event that was cut for its size is a tool's output, so that tool has ended.
            session.running.clear();
        }
        session.flow()
    };
    let exit = match host.launcher.run(job, &mut watcher).await {
        Ok(exit) => exit,
        Err(LaunchError::NotFound { .. }) => return Failure::Fatal(cli.missing()).into(),
        Err(error) => return Answer::new(Err(unstarted(&error)), session.usage),
    };
    dialect.exited(&exit, &mut session);
    let result = session.outcome.map_or_else(|| Err(no_result(cli, &exit)), |(result, _)| result);
    Answer { result, usage: session.usage, denied: session.denied }
}

fn no_result(cli: &Cli, exit: &Exit) -> Failure {
    let said = last_words(exit);
    let outdated = mentions(&said, &["error: unknown option", "error: unexpected argument"]);
    if outdated || matches!(exit.ending, Ending::Exited(126 | 127)) {
        return cli.broken(&format!("it refused to start{said}")).into();
    }
    unexplained(cli.title, exit)
}

/// A string's text, or nothing.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// An array's items, or none.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Whether `message` holds one of the lower-case `phrases`.
pub(crate) fn mentions(message: &str, phrases: &[&str]) -> bool {
    let message = message.to_lowercase();
    phrases.iter().any(|phrase| message.contains(phrase))
}

pub(crate) fn usage(input_tokens: u64, output_tokens: u64, cost_usd: Option<f64>) -> Usage {
    let mut usage = Usage::default();
    usage.input_tokens = input_tokens;
    usage.output_tokens = output_tokens;
    usage.cost_usd = cost_usd.filter(|cost| *cost >= 0.0);
    usage
}
