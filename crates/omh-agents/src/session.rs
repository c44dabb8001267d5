//! Following a CLI through what it prints.

use std::collections::HashSet;

use omh_core::Usage;
use omh_process::{Ending, Exit, Flow, Job, LaunchError, Stream};
use serde_json::Value;

use crate::cli::Cli;
use crate::launch::{label, last_words, unexplained, unstarted};
use crate::needs::Needs;
use crate::{Answer, Call, Capability, Conversation, Failure, Host, Progress, Reply, Support};

/// The most refused permissions that an answer lists.
pub(crate) const MAX_DENIED: usize = 50;

/// What one CLI's events mean. Events that it does not know, it ignores.
pub(crate) trait Dialect: Send {
    fn event(&mut self, event: &Value, session: &mut Session);

    /// Takes a line of standard output, which for most CLIs is one JSON event.
    fn stdout(&mut self, line: &str, session: &mut Session) {
        match serde_json::from_str(line) {
            Ok(event) => self.event(&event, session),
            // An event that was cut for its size is a tool's output, so that tool has ended.
            Err(_) => session.running.clear(),
        }
    }

    fn stderr(&mut self, _line: &str, _session: &mut Session) {}

    /// The last chance to settle the call or count its usage.
    fn exited(&mut self, _exit: &Exit, _session: &mut Session) {}
}

/// What is known of a running call.
pub(crate) struct Session<'a> {
    call: &'a Call,
    progress: &'a (dyn Fn(Progress) + Send + Sync),
    /// The ids of the tool calls that are running.
    pub(crate) running: HashSet<String>,
    pub(crate) usage: Usage,
    /// The model whose prices apply.
    pub(crate) model: String,
    /// The agent's name for the conversation, if it can be resumed.
    pub(crate) id: Option<String>,
    /// The share of the context window that is in use.
    pub(crate) fill: Option<f64>,
    needs: &'a Needs,
    denied: Vec<String>,
    outcome: Option<(Result<Reply, Failure>, Flow)>,
    closing: bool,
}

impl Session<'_> {
    pub(crate) fn activity(&self, text: &str) {
        let line = label(text);
        if !line.is_empty() {
            (self.progress)(Progress::Activity(line));
        }
    }

    /// `usage`, with an estimate if it has no cost.
    pub(crate) fn priced(&self, usage: Usage) -> Usage {
        self.call.prices.estimate(usage, &self.model, self.is_local())
    }

    pub(crate) fn is_local(&self) -> bool {
        self.needs.is_local(&self.model)
    }

    /// Records the call's whole usage so far.
    pub(crate) fn spent(&mut self, usage: Usage) {
        let usage = self.priced(usage);
        if usage != self.usage {
            self.usage = usage;
            (self.progress)(Progress::Usage(usage));
        }
    }

    /// This call's part of a `total` that counts the whole conversation.
    pub(crate) fn own_part(&self, total: Usage) -> Usage {
        self.call.resume.as_ref().map_or(total, |it| total.since(&it.usage))
    }

    /// Adds one request's usage.
    pub(crate) fn spent_more(&mut self, more: Usage) {
        let mut usage = self.usage;
        usage += self.priced(more);
        self.spent(usage);
    }

    /// Records the CLI's closing figures, unless more was seen on the way.
    pub(crate) fn spent_at_least(&mut self, mut total: Usage) {
        let seen = self.usage;
        let has_grown =
            total.input_tokens > seen.input_tokens || total.output_tokens > seen.output_tokens;
        total.input_tokens = total.input_tokens.max(seen.input_tokens);
        total.cached_tokens = total.cached_tokens.max(seen.cached_tokens);
        total.output_tokens = total.output_tokens.max(seen.output_tokens);
        if total.cost_usd.is_none() && !(seen.estimated && has_grown) {
            (total.cost_usd, total.estimated) = (seen.cost_usd, seen.estimated);
        }
        self.spent(total);
    }

    pub(crate) fn overage(&self, is_billed: bool) {
        (self.progress)(Progress::Overage(is_billed));
    }

    /// Ends a call whose budget is spent or whose context is filled past the mark. Between tool
    /// calls, that cuts neither an edit nor an answer.
    pub(crate) fn between_tools(&mut self) {
        let past = |now: Option<f64>, most| now.zip(most).is_some_and(|(now, most)| now > most);
        if !self.running.is_empty() {
            return;
        }
        if past(self.usage.cost_usd, self.call.budget_usd) {
            self.abort(Failure::BudgetSpent);
        } else if past(self.fill, self.call.rotate_at) {
            self.abort(Failure::ContextFull);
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
        (self.progress)(Progress::Answered);
    }

    /// Gives the CLI a moment to exit, after which [`Dialect::exited`] settles the call.
    pub(crate) fn close(&mut self) {
        self.closing = true;
        (self.progress)(Progress::Answered);
    }

    /// Ends the CLI now.
    pub(crate) fn abort(&mut self, failure: Failure) {
        self.outcome.get_or_insert((Err(failure), Flow::Abort));
    }

    fn flow(&self) -> Flow {
        match &self.outcome {
            Some((_, flow)) => *flow,
            None if self.closing => Flow::Finished,
            None if self.running.is_empty() => Flow::Continue,
            None => Flow::Busy,
        }
    }
}

/// A call's job, with what its cost is estimated by.
pub(crate) struct Launch<'a> {
    pub(crate) job: Job,
    pub(crate) model: String,
    pub(crate) needs: &'a Needs,
}

/// Runs a job to its end.
pub(crate) async fn follow(
    cli: &Cli,
    host: &Host,
    call: &Call,
    Launch { mut job, model, needs }: Launch<'_>,
    dialect: &mut dyn Dialect,
    progress: &(dyn Fn(Progress) + Send + Sync),
) -> Answer {
    // The silence of a CLI that never tells its progress means nothing.
    job.limits.idle = job.limits.idle.filter(|_| cli.supports(Capability::Progress) != Support::No);
    let mut session = Session {
        call,
        model,
        needs,
        id: None,
        fill: None,
        closing: false,
        progress,
        running: HashSet::new(),
        usage: Usage::default(),
        denied: Vec::new(),
        outcome: None,
    };
    let mut watcher = |stream, line: &str| {
        match stream {
            Stream::Stdout => dialect.stdout(line, &mut session),
            Stream::Stderr => dialect.stderr(line, &mut session),
        }
        session.flow()
    };
    let exit = match host.launcher.run(job, &mut watcher).await {
        Ok(exit) => exit,
        Err(LaunchError::NotFound { .. }) => return Failure::Fatal(cli.missing()).into(),
        Err(error) => return Answer::new(Err(unstarted(&error)), session.usage),
    };
    dialect.exited(&exit, &mut session);
    let was_ended = matches!(exit.ending, Ending::Idle | Ending::TimedOut | Ending::Exceeded(_));
    let result = match session.outcome {
        Some((Ok(reply), _)) if !was_ended => Ok(reply),
        _ if let Ending::Exceeded(excess) = exit.ending => Err(Failure::Exceeded(excess)),
        // What a CLI says as a watchdog ends it is no result.
        Some((Ok(_) | Err(Failure::Crashed { .. }), _)) if was_ended => Err(no_result(cli, &exit)),
        Some((result, _)) => result,
        None => Err(no_result(cli, &exit)),
    };
    let mut usage = call.resume.as_ref().map(|it| it.usage).unwrap_or_default();
    usage += session.usage;
    // It goes on a command line, and comes from a program that a role can tamper with.
    let is_name = |id: &String| {
        id.starts_with(char::is_alphanumeric)
            && id.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
    };
    let id = session.id.filter(|id| result.is_ok() && is_name(id));
    let conversation = id.map(|id| Conversation { id, usage, fill: session.fill });
    Answer { result, usage: session.usage, denied: session.denied, conversation }
}

fn no_result(cli: &Cli, exit: &Exit) -> Failure {
    let said = last_words(exit);
    let outdated =
        ["unknown option", "unexpected argument", "unknown argument", "unrecognized arguments"];
    let is_outdated = matches!(exit.ending, Ending::Exited(_)) && mentions(&said, &outdated);
    if is_outdated || matches!(exit.ending, Ending::Exited(126 | 127)) {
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

/// The sum of the counts at these JSON pointers.
pub(crate) fn sum(counts: &Value, pointers: &[&str]) -> u64 {
    pointers.iter().filter_map(|it| counts.pointer(it)?.as_u64()).fold(0, u64::saturating_add)
}

/// A tool call in a line.
pub(crate) fn describe(tool: &Value, input: &Value) -> String {
    let keys = ["command", "file_path", "filePath", "pattern", "path", "url"];
    match keys.iter().find_map(|key| input[key].as_str()) {
        Some(subject) => format!("{}: {subject}", text(tool)),
        None => text(tool).to_owned(),
    }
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

/// `usage`, of whose input this many tokens were `cached`.
pub(crate) fn with_cached(mut usage: Usage, cached: u64) -> Usage {
    usage.cached_tokens = cached;
    usage
}
