//! One invocation of the git program.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use omh_core::{Sha, text};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

use crate::error::At;
use crate::turn::Turn;
use crate::{Error, Git, Result, disk};

/// Long enough for a filter to download large files.
pub(crate) const DEADLINE: Duration = Duration::from_secs(30 * 60);

/// Settings under which git starts no hook and no daemon, never stops at a line ending,
/// holds no large file in memory, and sees the same objects as the [store](crate::store).
const QUIET: [(&str, &str); 7] = [
    ("core.bigFileThreshold", "16m"),
    ("core.useReplaceRefs", "false"),
    ("core.hooksPath", "/dev/null"),
    ("core.fsmonitor", "false"),
    ("core.safecrlf", "false"),
    ("submodule.recurse", "false"),
    ("log.showSignature", "false"),
];

/// Where and how git runs. A call with no arguments yet serves as a template for many.
#[derive(Clone)]
pub(crate) struct Call {
    git: Git,
    dir: PathBuf,
    settings: Vec<(OsString, OsString)>,
    env: Vec<(OsString, OsString)>,
    args: Vec<OsString>,
    stdin: Vec<u8>,
    limit: u64,
    removes_pipes: bool,
}

/// What git answered.
pub(crate) struct Answer {
    /// `None` if it was ended, as it is when its output passes the call's limit.
    pub(crate) code: Option<i32>,
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: String,
    command: String,
}

impl Answer {
    pub(crate) fn error(self) -> Error {
        Error::Command { command: self.command, output: self.stderr }
    }

    pub(crate) fn bytes(self) -> Result<Vec<u8>> {
        if self.code == Some(0) { Ok(self.stdout) } else { Err(self.error()) }
    }
}

impl Call {
    pub(crate) fn new(git: &Git, dir: &Path) -> Self {
        Self {
            git: git.clone(),
            dir: dir.into(),
            settings: QUIET.map(|(key, value)| (key.into(), value.into())).into(),
            env: Vec::new(),
            args: Vec::new(),
            stdin: Vec::new(),
            limit: u64::MAX,
            removes_pipes: false,
        }
    }

    /// A copy of this call with more arguments.
    pub(crate) fn git(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.clone().args(args)
    }

    pub(crate) fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    pub(crate) fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name.into(), value.as_ref().into()));
        self
    }

    pub(crate) fn set(mut self, key: &str, value: impl AsRef<OsStr>) -> Self {
        self.settings.push((key.into(), value.as_ref().into()));
        self
    }

    /// Leaves the user's settings as they are, in order to read them.
    pub(crate) fn unchanged(mut self) -> Self {
        self.settings.clear();
        self
    }

    pub(crate) fn stdin(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.stdin = bytes.into();
        self
    }

    /// Ends git once it has printed this many bytes.
    pub(crate) fn limit(mut self, bytes: u64) -> Self {
        self.limit = bytes;
        self
    }

    /// For a tree that an agent has written, where a `.gitignore` may be a pipe that never ends.
    pub(crate) fn removing_pipes(mut self) -> Self {
        self.removes_pipes = true;
        self
    }

    /// Git's whole environment. Settings travel in it, so that they reach a script's git too.
    pub(crate) fn environment(&self) -> Vec<(OsString, OsString)> {
        let inherited = self.git.var("GIT_CONFIG_COUNT").and_then(|n| n.to_str()?.parse().ok());
        let mut count: usize = inherited.unwrap_or(0);
        let mut env = [self.git.env(), &self.env].concat();
        for (key, value) in &self.settings {
            env.push((format!("GIT_CONFIG_KEY_{count}").into(), key.clone()));
            env.push((format!("GIT_CONFIG_VALUE_{count}").into(), value.clone()));
            count += 1;
        }
        env.push(("GIT_CONFIG_COUNT".into(), count.to_string().into()));
        env
    }

    /// `program` with this call's arguments and environment, out of reach of the terminal's Ctrl-C.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.args(&self.args).current_dir(&self.dir).process_group(0);
        command.env_clear().envs(self.environment());
        command
    }

    /// Runs git, whatever its exit code.
    pub(crate) async fn answer(self) -> Result<Answer> {
        self.answer_with(Stdio::piped()).await
    }

    /// Runs a git that reads no input, and that keeps `turn` even if this process dies.
    pub(crate) async fn during(self, turn: &Turn) -> Result<Answer> {
        self.answer_with(turn.share()?.into()).await
    }

    async fn answer_with(self, stdin: Stdio) -> Result<Answer> {
        let name = self.args.first().map(|arg| arg.to_string_lossy().into()).unwrap_or_default();
        tracing::trace!(args = ?self.args, dir = ?self.dir, "git");
        let mut command = self.command(self.git.program()?);
        command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
        // A git that writes to the user's refs must get to remove its lock files.
        command.kill_on_drop(name != "update-ref");
        let mut child = command.spawn().at(&self.dir)?;
        let (stdin, stdout, stderr) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let feed = async {
            if let Some(mut stdin) = stdin {
                // If git stops reading, its exit code says why.
                let _ = stdin.write_all(&self.stdin).await;
            }
        };
        let finish = async {
            tokio::join!(feed, drain(stdout, self.limit), drain(stderr, u64::MAX), child.wait())
        };
        let mut finish = std::pin::pin!(finish);
        let finish = async {
            if self.removes_pipes {
                match tokio::time::timeout(Duration::from_secs(1), &mut finish).await {
                    Ok(done) => return done,
                    Err(_) => disk::remove_pipes(&self.dir),
                }
            }
            finish.await
        };
        let Ok(((), stdout, stderr, status)) = tokio::time::timeout(DEADLINE, finish).await else {
            return Err(Error::Command { command: name, output: "it ran for 30 minutes".into() });
        };
        Ok(Answer {
            code: status.at(&self.dir)?.code(),
            stdout: stdout.at(&self.dir)?,
            stderr: said(&stderr.at(&self.dir)?),
            command: name,
        })
    }

    pub(crate) async fn run(self) -> Result<Vec<u8>> {
        self.answer().await?.bytes()
    }

    pub(crate) async fn text(self) -> Result<String> {
        Ok(line(&self.run().await?))
    }

    pub(crate) async fn sha(self) -> Result<Sha> {
        self.text().await.map(Sha::new)
    }

    /// For commands whose exit code 1 means "there is none".
    pub(crate) async fn optional(self) -> Result<Option<String>> {
        let answer = self.answer().await?;
        if answer.code == Some(1) { Ok(None) } else { Ok(Some(line(&answer.bytes()?))) }
    }
}

async fn drain(pipe: Option<impl AsyncRead + Unpin>, limit: u64) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe {
        pipe.take(limit).read_to_end(&mut bytes).await?;
    }
    Ok(bytes)
}

fn line(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\n').to_owned()
}

/// Git's complaints, short enough to show.
pub(crate) fn said(stderr: &[u8]) -> String {
    text::head_and_tail(String::from_utf8_lossy(stderr).trim(), 4000)
}
