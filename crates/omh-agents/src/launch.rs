//! What every adapter does to start its program, and to explain how it ended.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use omh_core::Fault;
use omh_core::text::{head_and_tail, one_line, shorten};
use omh_process::{Ending, Exit, Job, LaunchError};

use crate::{Call, Failure};

pub(crate) const SHELL: &str = "/bin/sh";

pub(crate) fn set(job: &mut Job, name: &str, value: impl Into<OsString>) {
    job.env.push((name.into(), Some(value.into())));
}

pub(crate) fn push(job: &mut Job, args: impl IntoIterator<Item = impl Into<OsString>>) {
    job.args.extend(args.into_iter().map(Into::into));
}

pub(crate) fn request_path(call: &Call) -> PathBuf {
    absolute(&call.scratch).join("request.json")
}

pub(crate) fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

/// Starts `job` through the shell `script`, to which its words are `"$@"` and `path` is `"$0"`.
pub(crate) fn wrap(job: &mut Job, script: &str, path: &str) {
    let program = std::mem::replace(&mut job.program, SHELL.into());
    job.args.splice(..0, ["-c".into(), script.into(), path.into(), program]);
}

/// `text` as one shell word.
pub(crate) fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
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
        Ending::Exceeded(excess) => return Failure::Exceeded(excess),
        Ending::Exited(code) => format!("exited with code {code}"),
        Ending::Signalled(signal) => format!("was ended by signal {signal}"),
        _ => "was ended".to_owned(),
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
