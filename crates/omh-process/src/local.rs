//! The launcher for this machine.
use crate::*;
use std::process::Stdio;
use tokio::io::AsyncWriteExt;

/// Runs jobs on this machine.
#[derive(Clone, Debug)]
pub struct LocalLauncher {
    options: Options,
}

impl LocalLauncher {
    /// A launcher with these settings.
    pub fn new(options: Options) -> Self {
        Self { options }
    }
}

#[async_trait::async_trait]
impl Launcher for LocalLauncher {
    async fn run(&self, job: Job, watcher: &mut dyn Watcher) -> Result<Exit, LaunchError> {
        let start = std::time::Instant::now();
        let program = job.program.to_string_lossy().into_owned();
        let fail = |source: std::io::Error| match source.kind() {
            std::io::ErrorKind::NotFound => LaunchError::NotFound { program: program.clone() },
            _ => LaunchError::Io { program: program.clone(), source },
        };
        let mut command = tokio::process::Command::new(&job.program);
        command
            .args(&job.args)
            .current_dir(&job.dir)
            .env_clear()
            .envs(self.options.env.clone())
            .env("PWD", &job.dir);
        for (name, value) in &job.env {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .map_err(fail)?;
        if let Some(mut stdin) = child.stdin.take() {
            tokio::spawn(async move { stdin.write_all(&job.stdin).await });
        }
        let limit = job.limits.total.unwrap_or(std::time::Duration::MAX);
        let Ok(done) = tokio::time::timeout(limit, child.wait_with_output()).await else {
            return Ok(Exit::new(Ending::TimedOut, "", start.elapsed()));
        };
        let done = done.map_err(fail)?;
        let mut output = String::new();
        for (stream, bytes) in [(Stream::Stdout, &done.stdout), (Stream::Stderr, &done.stderr)] {
            let text = String::from_utf8_lossy(bytes);
            for line in text.lines() {
                watcher.line(stream, line);
            }
            output += &text;
        }
        Ok(Exit::new(
            done.status.code().map_or(Ending::Signalled(9), Ending::Exited),
            output,
            start.elapsed(),
        ))
    }

    fn confinement(&self) -> Confinement {
        Confinement::None
    }
}
