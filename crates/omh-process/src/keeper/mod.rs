//! A job's process tree, held by a keeper.
//!
//! Between the caller and each job stands a keeper: a child of the caller that adopts the job's
//! orphans, and ends them all once the job exits or a socket to the caller closes. The system
//! closes that socket however the caller dies, so no path leaves a job running.

mod child;
mod descendants;
mod image;
mod life;

use std::io::{self, Read};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;

use child::{Life, Stack};
pub(crate) use image::Command;
use image::Image;
use life::Brief;

/// How long a dropped tree is waited for. Its keeper carries on alone after that.
const DROP_WAIT: Duration = Duration::from_secs(1);

/// What happens to a job before its program starts.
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
    keeper: libc::pid_t,
    job: libc::pid_t,
    /// The keeper writes those two ids here, and the job's wait status once all is over.
    control: tokio::net::UnixStream,
    is_over: bool,
    /// The keeper is not reaped while this lasts, so its id cannot come to mean another process.
    _hold: mpsc::Sender<()>,
}

/// The caller's ends of a job's standard streams.
pub(crate) struct Pipes {
    pub(crate) stdin: pipe::Sender,
    pub(crate) stdout: pipe::Receiver,
    pub(crate) stderr: pipe::Receiver,
}

impl Tree {
    pub(crate) fn spawn(command: &Command, setup: Setup) -> io::Result<(Self, Pipes)> {
        let (image, (mut control, keepers_end)) = (Image::of(command)?, UnixStream::pair()?);
        let ((input, stdin), (stdout, output)) = (io::pipe()?, io::pipe()?);
        let ((stderr, errors), (mut failures, failure)) = (io::pipe()?, io::pipe()?);
        let pipes = Pipes {
            stdin: pipe::Sender::from_owned_fd(stdin.into())?,
            stdout: pipe::Receiver::from_owned_fd(stdout.into())?,
            stderr: pipe::Receiver::from_owned_fd(stderr.into())?,
        };
        let given =
            [input.into(), output.into(), errors.into(), keepers_end.into(), failure.into()];
        let (hold, held) = mpsc::channel();
        std::thread::Builder::new().spawn(move || host(&image, &setup, given, &held))?;
        if let Ok(code) = read_number(&mut failures) {
            return Err(io::Error::from_raw_os_error(code));
        }
        let (keeper, job) = (read_number(&mut control)?, read_number(&mut control)?);
        control.set_nonblocking(true)?;
        Ok((Self { keeper, job, control: control.try_into()?, is_over: false, _hold: hold }, pipes))
    }

    /// Asks the keeper to end everything.
    #[allow(unsafe_code)]
    pub(crate) fn end(&self) {
        // SAFETY: the calls take no pointer.
        unsafe {
            libc::shutdown(self.control.as_raw_fd(), libc::SHUT_WR);
            // A suspended keeper would never notice.
            libc::kill(self.keeper, libc::SIGCONT);
        }
    }

    /// Waits until the whole tree is gone, and returns the job's own status. Safe to cancel.
    #[allow(unsafe_code)]
    pub(crate) async fn wait(&mut self) -> io::Result<ExitStatus> {
        let mut status = [0; 4];
        let length = self.control.read(&mut status).await?;
        self.is_over = true;
        if length == status.len() {
            return Ok(ExitStatus::from_raw(i32::from_ne_bytes(status)));
        }
        // Something killed the keeper. The job's process group is what can still be reached.
        // SAFETY: the call takes no pointer.
        unsafe { libc::killpg(self.job, libc::SIGKILL) };
        Ok(ExitStatus::from_raw(libc::SIGKILL))
    }
}

/// Starts a keeper from this thread, which then lends it memory, and reaps it once `held` closes.
#[allow(unsafe_code)]
fn host(image: &Image, setup: &Setup, given: [OwnedFd; 5], held: &mpsc::Receiver<()>) {
    let [input, output, errors, control, failure] = given.each_ref().map(AsRawFd::as_raw_fd);
    let (mut own, mut jobs, streams) = (Stack::new(), Stack::new(), [input, output, errors]);
    let brief = Brief { image, setup, streams, control, failure, jobs_stack: jobs.top() };
    let keep: Life<'_> = &|| life::keep(&brief);
    // SAFETY: until the keeper has ended, this frame lasts, and only closes files and waits, which
    // no signal interrupts.
    unsafe {
        let (mut all, mut ended) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, std::ptr::null_mut());
        let keeper = match child::start(&keep, own.top(), false) {
            Ok(keeper) => keeper,
            Err(error) => return life::fail(failure, &error),
        };
        drop(given);
        let mut wait = |how| libc::waitid(libc::P_PID, keeper.cast_unsigned(), &mut ended, how);
        while wait(libc::WEXITED | libc::WNOWAIT) != 0
            && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
        {}
        let _ = held.recv();
        wait(libc::WEXITED);
    }
}

fn read_number(from: &mut impl Read) -> io::Result<i32> {
    let mut bytes = [0; 4];
    from.read_exact(&mut bytes).map(|()| i32::from_ne_bytes(bytes))
}

impl Drop for Tree {
    /// Blocks, so that a caller who has cancelled a job knows that it writes no more.
    fn drop(&mut self) {
        if self.is_over {
            return;
        }
        self.end();
        let start = Instant::now();
        while rustix::io::read(&self.control, &mut [0; 4]).is_err() && start.elapsed() < DROP_WAIT {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}
