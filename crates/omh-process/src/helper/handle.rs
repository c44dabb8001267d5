//! The caller's side of a keeper.

use std::io::{self, ErrorKind, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, Shutdown};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tokio::io::{AsyncWriteExt, Interest};
use tokio::net::UnixStream;
use tokio::process::{Child, ChildStderr, ChildStdout, Command};

use super::protocol::{KEEPER, MARK, MAX_LISTENERS, Plan, Report, decode, encode, own_program};
use crate::Excess;
use crate::environment::Environment;

/// How long a dropped keeper is waited for. It carries on alone after that.
const DROP_WAIT: Duration = Duration::from_secs(1);

/// A running job and its descendants. Dropping it ends them.
pub(crate) struct Keeper {
    child: Child,
    control: UnixStream,
    unread: Vec<u8>,
    job: Option<Pid>,
    over: Option<(i32, Option<Excess>)>,
    pub(crate) listeners: Vec<OwnedFd>,
    pub(crate) unstarted: Option<Unstarted>,
    has_entered: bool,
}

/// Why a job's program never ran.
pub(crate) enum Unstarted {
    Program(io::Error),
    /// The sandbox could not be made. With no reason here, the job's output has it.
    Sandbox(Option<String>),
}

/// The caller's ends of a job's output.
pub(crate) struct Pipes {
    pub(crate) stdout: ChildStdout,
    pub(crate) stderr: ChildStderr,
}

impl Keeper {
    /// Starts the job, and waits until its sandbox is made or has failed.
    pub(crate) async fn spawn(plan: &Plan, base: &Environment) -> io::Result<(Self, Pipes)> {
        let (control, theirs) = std::os::unix::net::UnixStream::pair()?;
        control.set_nonblocking(true)?;
        let libraries = base.texts().filter(|it| it.0.ends_with("LD_LIBRARY_PATH"));
        let mut child = Command::new(own_program())
            .arg0("job-keeper")
            .env_clear()
            .envs(libraries.chain([(MARK, KEEPER)]))
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|error| io::Error::other(format!("its keeper does not start: {error}")))?;
        let (stdout, stderr) =
            child.stdout.take().zip(child.stderr.take()).ok_or(ErrorKind::BrokenPipe)?;
        let mut keeper = Self {
            child,
            control: control.try_into()?,
            unread: Vec::new(),
            job: None,
            over: None,
            listeners: Vec::new(),
            unstarted: None,
            has_entered: !plan.is_confined,
        };
        keeper.control.write_all(&encode(plan)?).await?;
        while !keeper.has_entered && keeper.over.is_none() {
            keeper.hear().await?;
        }
        Ok((keeper, Pipes { stdout, stderr }))
    }

    /// Asks the keeper to end everything.
    pub(crate) fn end(&self) {
        let _ = rustix::net::shutdown(&self.control, Shutdown::Write);
        // A suspended keeper would never notice. It is not reaped yet, so the id is still its own.
        if let Some(keeper) = self.child.id().and_then(|id| Pid::from_raw(id.cast_signed())) {
            let _ = kill_process(keeper, Signal::CONT);
        }
    }

    /// Waits until the whole job is gone, and returns its own status. Safe to cancel.
    pub(crate) async fn wait(&mut self) -> io::Result<(ExitStatus, Option<Excess>)> {
        loop {
            if let Some((status, excess)) = self.over {
                self.child.wait().await?;
                if !self.has_entered {
                    self.unstarted.get_or_insert(Unstarted::Sandbox(None));
                }
                return Ok((ExitStatus::from_raw(status), excess));
            }
            self.hear().await?;
        }
    }

    async fn hear(&mut self) -> io::Result<()> {
        let mut bytes = [0; 4096];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_LISTENERS))];
        let receive = || {
            let mut extra = RecvAncillaryBuffer::new(&mut space);
            let flags = cfg_select! { target_os = "linux" => RecvFlags::CMSG_CLOEXEC, _ => RecvFlags::empty() };
            let got = rustix::net::recvmsg(
                &self.control,
                &mut [IoSliceMut::new(&mut bytes)],
                &mut extra,
                flags,
            )?;
            for message in extra.drain() {
                if let RecvAncillaryMessage::ScmRights(listeners) = message {
                    self.listeners.extend(listeners);
                }
            }
            Ok(got.bytes)
        };
        let count = self.control.async_io(Interest::READABLE, receive).await.unwrap_or(0);
        if count == 0 {
            // Something killed the keeper. The job's process group is what can still be reached.
            let _ = self.job.map(|job| kill_process_group(job, Signal::KILL));
            self.over = Some((libc::SIGKILL, None));
        }
        self.unread.extend(&bytes[..count]);
        let mut rest = &self.unread[..];
        while let (left, Ok(report)) = {
            let mut left = rest;
            let report = decode(&mut left);
            (left, report)
        } {
            rest = left;
            match report {
                Report::Spawned(job) => self.job = Pid::from_raw(job),
                Report::Entered => self.has_entered = true,
                Report::Broken(why) => self.unstarted = Some(Unstarted::Sandbox(Some(why))),
                Report::Unstarted(code) => {
                    self.unstarted = Some(Unstarted::Program(io::Error::from_raw_os_error(code)));
                }
                Report::Over(status, excess) => self.over = Some((status, excess)),
            }
        }
        self.unread = rest.into();
        Ok(())
    }
}

impl Drop for Keeper {
    /// Blocks, so that a caller who has cancelled a job knows that it writes no more.
    fn drop(&mut self) {
        self.end();
        let start = Instant::now();
        while matches!(self.child.try_wait(), Ok(None)) && start.elapsed() < DROP_WAIT {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}
