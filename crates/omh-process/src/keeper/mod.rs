//! A job's process tree, held by a keeper.
//!
//! Between the caller and each job stands a keeper: a fork of the caller that adopts the job's
//! orphans, and ends them all once the job exits or a socket to the caller closes. The system
//! closes that socket however the caller dies, so no path leaves a job running.

mod descendants;
mod forked;

use std::io::{self, Read};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};
use std::time::{Duration, Instant};

use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};

/// How long a dropped tree is waited for. Its keeper carries on alone after that.
const DROP_WAIT: Duration = Duration::from_secs(1);

/// What happens to a job between the fork and its program.
#[derive(Debug, Default)]
pub(crate) struct Setup {
    /// A descriptor that the program inherits.
    pub(crate) inherit: Option<OwnedFd>,
    /// Landlock rules to put it under.
    #[cfg(target_os = "linux")]
    pub(crate) ruleset: Option<OwnedFd>,
    /// The program is a wrapper whose death kills the real job, so it is not asked to end.
    pub(crate) wrapped: bool,
}

/// A running job and its descendants. Dropping it ends them.
pub(crate) struct Tree {
    keeper: Child,
    /// The keeper writes the job's id here, and its wait status once all is over.
    control: UnixStream,
}

/// The caller's ends of a job's standard streams.
pub(crate) struct Pipes {
    pub(crate) stdin: ChildStdin,
    pub(crate) stdout: ChildStdout,
    pub(crate) stderr: ChildStderr,
}

impl Tree {
    #[allow(unsafe_code)]
    pub(crate) fn spawn(mut command: Command, setup: Setup) -> io::Result<(Self, Pipes)> {
        let (control, keepers_end) = UnixStream::pair()?;
        control.set_nonblocking(true)?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // SAFETY: `split` neither allocates nor locks, and the closure owns its descriptors.
        unsafe { command.pre_exec(move || forked::split(keepers_end.as_raw_fd(), &setup)) };
        let mut keeper = command.spawn()?;
        let pipes = (keeper.stdin.take(), keeper.stdout.take(), keeper.stderr.take());
        let tree = Self { keeper, control };
        match pipes {
            (Some(stdin), Some(stdout), Some(stderr)) => {
                Ok((tree, Pipes { stdin, stdout, stderr }))
            }
            _ => Err(io::ErrorKind::BrokenPipe.into()),
        }
    }

    /// Asks the keeper to end everything.
    #[allow(unsafe_code)]
    pub(crate) fn end(&self) {
        // This fails only when the keeper is gone already.
        let _ = self.control.shutdown(Shutdown::Write);
        if let Some(keeper) = self.keeper.id() {
            // A suspended keeper would never notice.
            // SAFETY: the call takes no pointer, and `id` is only given until the keeper is reaped.
            unsafe { libc::kill(keeper.cast_signed(), libc::SIGCONT) };
        }
    }

    /// Waits until the whole tree is gone, and returns the job's own status. Safe to cancel.
    #[allow(unsafe_code)]
    pub(crate) async fn wait(&mut self) -> io::Result<ExitStatus> {
        let keepers_status = self.keeper.wait().await?;
        let (job, status) = (self.read_number(), self.read_number());
        if let (Some(job @ 2..), None) = (job, status) {
            // Something killed the keeper. The job's process group is what can still be reached.
            // SAFETY: the call takes no pointer.
            unsafe { libc::killpg(job, libc::SIGKILL) };
        }
        Ok(status.map_or(keepers_status, ExitStatus::from_raw))
    }

    fn read_number(&mut self) -> Option<i32> {
        let mut bytes = [0; 4];
        self.control.read_exact(&mut bytes).ok()?;
        Some(i32::from_ne_bytes(bytes))
    }
}

impl Drop for Tree {
    /// Blocks, so that a caller who has cancelled a job knows that it writes no more.
    fn drop(&mut self) {
        self.end();
        let start = Instant::now();
        while matches!(self.keeper.try_wait(), Ok(None)) && start.elapsed() < DROP_WAIT {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}
