//! What to run, and how it ended.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use crate::{Access, Excess};

/// Changes to the launcher's base environment, applied in order. `None` removes a variable.
pub type Env = Vec<(OsString, Option<OsString>)>;

/// One program to run to its end.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Job {
    /// A name to look for on the job's `PATH`, or a path, which may be relative to `dir`.
    pub program: OsString,
    /// The program's arguments.
    pub args: Vec<OsString>,
    /// The working directory.
    pub dir: PathBuf,
    /// Changes to the base environment.
    pub env: Env,
    /// Everything that the program reads from standard input.
    pub stdin: Vec<u8>,
    /// A file to which both output streams are appended as they come.
    pub log: Option<PathBuf>,
    /// When to give up on the job.
    pub limits: Limits,
    /// What the job may reach. `None` runs it unconfined and without the launcher's prefix,
    /// which is for the caller's own trusted commands.
    pub access: Option<Access>,
}

impl Job {
    /// A job with no arguments, no limits and no confinement.
    pub fn new(program: impl Into<OsString>, dir: impl Into<PathBuf>) -> Self {
        Self { program: program.into(), dir: dir.into(), ..Self::default() }
    }

    /// A job that hands `command` to `/bin/sh -c`.
    pub fn shell(command: &str, dir: impl Into<PathBuf>) -> Self {
        Self { args: vec!["-c".into(), command.into()], ..Self::new("/bin/sh", dir) }
    }
}

/// A job's watchdogs. Time that the machine spends asleep counts for neither.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The longest that the job may run.
    pub total: Option<Duration>,
    /// The longest that it may print nothing.
    pub idle: Option<Duration>,
}

impl Limits {
    /// Limits on total time and on silence.
    pub fn new(total: Option<Duration>, idle: Option<Duration>) -> Self {
        Self { total, idle }
    }
}

/// Why a job is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// It exited with this code. Bubblewrap, like a shell, reports a death by signal as 128 plus
    /// the signal's number.
    Exited(i32),
    /// This signal ended it.
    Signalled(i32),
    /// It ran past [`Limits::total`].
    TimedOut,
    /// It was silent past [`Limits::idle`].
    Idle,
    /// It kept running after the watcher had its result.
    Lingered,
    /// The watcher ended it.
    Aborted,
    /// It used more than its [`Quota`](crate::Quota), which the last line of its output says too.
    Exceeded(Excess),
}

/// A job that is over, with all its descendants.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Exit {
    /// Why it is over.
    pub ending: Ending,
    /// Both streams, redacted: the first 16 KiB and the last 48 KiB, with any cut marked.
    pub output: String,
    /// How long it ran.
    pub elapsed: Duration,
    /// The hosts that the proxy refused it, up to 20.
    pub refused: Vec<String>,
}

impl Exit {
    /// An exit, for other implementations of [`Launcher`](crate::Launcher).
    pub fn new(ending: Ending, output: impl Into<String>, elapsed: Duration) -> Self {
        Self { ending, output: output.into(), elapsed, refused: Vec::new() }
    }

    /// Whether the job exited by itself with code 0.
    pub fn success(&self) -> bool {
        self.ending == Ending::Exited(0)
    }
}
