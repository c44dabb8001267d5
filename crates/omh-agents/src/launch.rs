//! What every adapter does to start its program, and to explain how it ended.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use omh_core::Fault;
use omh_core::text::{head_and_tail, one_line, shorten};
use omh_process::{Ending, Exit, Job, LaunchError};
use tempfile::NamedTempFile;

use crate::{Call, Failure, Host};

const PROBE_LIMIT: Duration = Duration::from_secs(30);

/// An agent's program, and how a person mends it.
pub(crate) struct Cli {
    pub(crate) program: &'static str,
    pub(crate) title: &'static str,
    pub(crate) package: &'static str,
    pub(crate) login: &'static str,
}

impl Cli {
    /// A job for `call`, with no arguments yet.
    pub(crate) fn job(&self, host: &Host, call: &Call) -> Result<Job, Fault> {
        // A call's own PATH may lead into the working tree, which must not supply the agent.
        let pinned = call.env.iter().any(|(name, _)| name == "PATH");
        let program = host.find(self.program).filter(|_| pinned);
        prepare(Job::new(program.unwrap_or_else(|| self.program.into()), &call.dir), call)
    }

    /// Runs a subcommand that calls no model, away from any project's settings.
    pub(crate) async fn probe(&self, host: &Host, args: &[&str]) -> Result<Exit, Fault> {
        let mut job = Job::new(host.find(self.program).ok_or_else(|| self.missing())?, "/");
        job.args = args.iter().map(OsString::from).collect();
        job.limits.total = Some(PROBE_LIMIT);
        host.launcher.run(job, &mut ()).await.map_err(|error| self.broken(&error.to_string()))
    }

    pub(crate) async fn version(&self, host: &Host) -> Result<Option<String>, Fault> {
        let exit = self.probe(host, &["--version"]).await?;
        if !exit.success() {
            let probe = format!("`{} --version`", self.program);
            return Err(self.broken(&unexplained(&probe, &exit).to_string()));
        }
        let is_version = |word: &&str| word.starts_with(|c: char| c.is_ascii_digit());
        Ok(exit.output.split_whitespace().find(is_version).map(label))
    }

    pub(crate) fn missing(&self) -> Fault {
        Fault::new(
            format!("{} is not installed: `{}` is not on PATH", self.title, self.program),
            format!("Run `npm install -g {}`, or choose another agent with --agent.", self.package),
        )
    }

    pub(crate) fn broken(&self, why: &str) -> Fault {
        Fault::new(
            format!("{} does not run: {why}", self.title),
            format!("Install its current version: `npm install -g {}`.", self.package),
        )
    }

    pub(crate) fn logged_out(&self, why: &str) -> Fault {
        Fault::new(
            format!("{} is not logged in, or its login was refused: {why}", self.title),
            format!("Run `{}`, or give it a valid API key.", self.login),
        )
    }

    pub(crate) fn out_of_credit(&self, why: &str) -> Fault {
        Fault::new(
            format!("{}'s account cannot pay: {why}", self.title),
            "Add credit or raise the account's limit, or choose another agent with --agent.",
        )
    }

    pub(crate) fn bad_model(&self, why: &str) -> Fault {
        Fault::new(
            format!("{} cannot use the model: {why}", self.title),
            "Name a model that your account offers with --model.",
        )
    }
}

/// Gives `job` the prompt, variables, limits and confinement of `call`.
pub(crate) fn prepare(mut job: Job, call: &Call) -> Result<Job, Fault> {
    let request = request_path(call);
    let written = serde_json::to_vec(&call.request).map_err(std::io::Error::from);
    written
        .and_then(|json| std::fs::write(&request, json))
        .map_err(|it| unwritable(&call.scratch, &it))?;

    job.env.extend(call.env.iter().cloned());
    set(&mut job, "OMH_ROLE", call.request.role.as_str());
    set(&mut job, "OMH_REQUEST", request);
    job.stdin = call.prompt.clone().into_bytes();
    job.log.clone_from(&call.transcript);
    job.limits = call.limits;
    job.access.clone_from(&call.access);
    if let Some(access) = job.access.as_mut().filter(|_| !call.request.role.writes()) {
        access.protected.push(".".into());
    }
    Ok(job)
}

pub(crate) fn set(job: &mut Job, name: &str, value: impl Into<OsString>) {
    job.env.push((name.into(), Some(value.into())));
}

pub(crate) fn push(job: &mut Job, args: impl IntoIterator<Item = impl Into<OsString>>) {
    job.args.extend(args.into_iter().map(Into::into));
}

pub(crate) fn request_path(call: &Call) -> PathBuf {
    Files::new(call).folder.join("request.json")
}

/// Files in a call's scratch folder that only the user can read. Dropping this deletes them.
pub(crate) struct Files {
    folder: PathBuf,
    kept: Vec<NamedTempFile>,
}

impl Files {
    pub(crate) fn new(call: &Call) -> Self {
        let folder = std::path::absolute(&call.scratch).unwrap_or_else(|_| call.scratch.clone());
        Self { folder, kept: Vec::new() }
    }

    /// Writes a file whose name ends in `suffix`, and gives its path.
    pub(crate) fn keep(&mut self, content: &str, suffix: &str) -> Result<String, Fault> {
        let file = NamedTempFile::with_suffix_in(suffix, &self.folder);
        let file = file.and_then(|mut file| file.write_all(content.as_bytes()).map(|()| file));
        let file = file.map_err(|error| unwritable(&self.folder, &error))?;
        Ok(self.kept.push_mut(file).path().to_string_lossy().into_owned())
    }
}

pub(crate) fn unwritable(folder: &Path, error: &std::io::Error) -> Fault {
    Fault::new(
        format!("cannot write in {}: {error}", folder.display()),
        "Check that the folder exists and that its disk has room.",
    )
}

/// `text` as one shell word.
pub(crate) fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// `guard` as a hook that fails closed. The CLIs run a tool anyway unless the hook exits with
/// exactly 2, and Codex wants a reason too.
pub(crate) fn fail_closed(guard: &str) -> String {
    let script = r#"/bin/sh -c "$0" || { echo "omh did not allow this command." >&2; exit 2; }"#;
    format!("/bin/sh -c {} {}", quoted(script), quoted(guard))
}

/// The start of an agent's `text`, as one line that is safe to show.
pub(crate) fn label(text: &str) -> String {
    let start = &text[..text.floor_char_boundary(4096)];
    shorten(&one_line(&start.replace(char::is_control, " ")), 400)
}

pub(crate) fn unstarted(error: &LaunchError) -> Failure {
    Fault::new(format!("cannot start the agent: {error}"), "Mend that, then run omh again.").into()
}

/// The failure of an agent that ended without saying why.
pub(crate) fn unexplained(who: &str, exit: &Exit) -> Failure {
    let how = match exit.ending {
        Ending::TimedOut => return Failure::TimedOut { idle: false },
        Ending::Idle => return Failure::TimedOut { idle: true },
        Ending::Exited(code) => format!("exited with code {code}"),
        Ending::Signalled(signal) => format!("was ended by signal {signal}"),
        Ending::Lingered | Ending::Aborted => "was ended".to_owned(),
    };
    Failure::Crashed { message: format!("{who} {how} and gave no result{}", last_words(exit)) }
}

/// The last lines of output that are not JSON events, after a colon; empty if there are none.
pub(crate) fn last_words(exit: &Exit) -> String {
    let is_prose = |line: &&str| !line.trim().is_empty() && !line.starts_with("{\"");
    let mut lines: Vec<_> =
        exit.output.lines().rev().filter(is_prose).take(20).map(label).collect();
    lines.reverse();
    if lines.is_empty() {
        return String::new();
    }
    format!(":\n{}", head_and_tail(&lines.join("\n"), 3000))
}
