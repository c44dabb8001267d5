//! The keeper's own life.
//!
//! It runs beside a threaded program, in that program's memory or a copy of it, so it must not
//! allocate, lock or panic.
#![allow(unsafe_code)]

use std::io;
use std::mem::zeroed;
use std::os::fd::{AsRawFd, RawFd};
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use libc::{c_int, pid_t};

use super::child::{self, Life, check};
use super::image::Image;
use super::{Setup, descendants};

/// How long what a job leaves behind has to finish alone, as a `tee` does.
const SETTLE: Duration = Duration::from_millis(50);
/// The time between SIGTERM and SIGKILL, in which git can remove its lock files.
const GRACE: Duration = Duration::from_millis(200);
/// The time between one round of SIGKILL and the next.
const KILL_ROUND: Duration = Duration::from_millis(20);
/// The rounds after which a process that cannot be killed, such as another user's, is left.
const KILL_ROUNDS: u32 = 250;
/// Where the keeper holds its socket.
const CONTROL: RawFd = 0;

/// What a keeper is given.
pub(super) struct Brief<'a> {
    pub(super) image: &'a Image,
    pub(super) setup: &'a Setup,
    /// The job's standard input, output and error.
    pub(super) streams: [RawFd; 3],
    pub(super) control: RawFd,
    /// Gets the error's number if the job cannot start, and closes once it has.
    pub(super) failure: RawFd,
    pub(super) jobs_stack: *mut u128,
}

/// Starts the job, and keeps it. Every signal must be blocked, so that no handler of the caller's
/// runs here.
pub(super) fn keep(brief: &Brief<'_>) {
    let job: Life<'_> = &|| {
        let error = become_job(brief).map_or_else(|error| error, |()| brief.image.exec());
        fail(brief.failure, &error);
    };
    // SAFETY: these are system calls on values of this frame, in a process of one thread, which
    // does nothing while the job is on its stack.
    unsafe {
        libc::signal(libc::SIGCHLD, wake as *const () as libc::sighandler_t);
        // Ctrl-C is the caller's to act on.
        libc::setsid();
        #[cfg(target_os = "linux")]
        {
            libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1 as libc::c_ulong);
            // Under its own name, it outlives a `killall` of the caller.
            libc::prctl(libc::PR_SET_NAME, c"job-keeper".as_ptr());
        }
        match child::start(&job, brief.jobs_stack, true) {
            Err(error) => fail(brief.failure, &error),
            Ok(job) => {
                libc::dup2(brief.control, CONTROL);
                tell(CONTROL, libc::getpid());
                tell(CONTROL, job);
                close_all_but_control();
                Keeper { job, status: None }.keep(brief.setup.wrapped);
            }
        }
    }
}

pub(super) fn fail(failure: RawFd, error: &io::Error) {
    tell(failure, error.raw_os_error().unwrap_or(libc::EIO));
}

fn become_job(Brief { setup, streams, .. }: &Brief<'_>) -> io::Result<()> {
    // SAFETY: as in `keep`; the descriptors are this process's own copies.
    unsafe {
        // A session of its own has no terminal, and the job's `kill 0` misses the keeper.
        check(libc::setsid())?;
        for (number, stream) in (0..).zip(streams) {
            check(libc::dup2(*stream, number))?;
        }
        if let Some(fd) = &setup.inherit {
            check(libc::fcntl(fd.as_raw_fd(), libc::F_SETFD, 0))?;
        }
        #[cfg(target_os = "linux")]
        {
            let (on, unused): (libc::c_ulong, libc::c_ulong) = (1, 0);
            check(libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong))?;
            if let Some(ruleset) = &setup.ruleset {
                check(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, on, unused, unused, unused))?;
                let fd = libc::c_long::from(ruleset.as_raw_fd());
                check(libc::syscall(libc::SYS_landlock_restrict_self, fd, unused) as c_int)?;
            }
        }
        // A job behaves the same whether or not the caller runs under `nohup` or in the background.
        for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGPIPE, libc::SIGQUIT, libc::SIGTERM] {
            libc::signal(signal, libc::SIG_DFL);
        }
        let mut none = zeroed();
        libc::sigemptyset(&mut none);
        libc::sigprocmask(libc::SIG_SETMASK, &none, null_mut());
    }
    Ok(())
}

struct Keeper {
    job: pid_t,
    /// The job's wait status, once it has been reaped.
    status: Option<c_int>,
}

impl Keeper {
    fn keep(mut self, wrapped: bool) {
        while self.reap() && self.status.is_none() && !sleep(None) {}
        let settled = self.status.is_some() && self.all_end_within(SETTLE);
        if !settled {
            self.ask_all(wrapped);
            if !self.all_end_within(GRACE) {
                self.kill_all();
            }
        }
        // Where orphans are not adopted, having no children does not prove the group empty.
        #[cfg(not(target_os = "linux"))]
        descendants::signal_group(self.job, libc::SIGKILL);
        tell(CONTROL, self.status.unwrap_or(libc::SIGKILL));
    }

    /// Kills in rounds, since a process can fork between being found and being killed.
    fn kill_all(&mut self) {
        // A group dies as one, so no script in it goes on to its next command. Where orphans are
        // not adopted, the walk must come first, while their parents still lead to them.
        #[cfg(not(target_os = "linux"))]
        descendants::signal_all(libc::SIGKILL, None);
        descendants::signal_group(self.job, libc::SIGKILL);
        for _ in 0..KILL_ROUNDS {
            descendants::signal_all(libc::SIGKILL, None);
            if self.all_end_within(KILL_ROUND) {
                return;
            }
        }
    }

    /// Sends SIGTERM to each process once, since many take a second for an order to skip their
    /// clean-up.
    fn ask_all(&self, spare_job: bool) {
        if !descendants::signal_all(libc::SIGTERM, spare_job.then_some(self.job)) {
            descendants::signal_group(self.job, libc::SIGTERM);
        }
    }

    fn all_end_within(&mut self, limit: Duration) -> bool {
        let start = Instant::now();
        while self.reap() {
            let Some(left) = limit.checked_sub(start.elapsed()) else { return false };
            sleep(Some(left));
        }
        true
    }

    /// Collects the children that have ended, and says whether any is left.
    fn reap(&mut self) -> bool {
        loop {
            let mut status = 0;
            // SAFETY: `status` outlives the call.
            match unsafe { libc::waitpid(-1, &mut status, libc::WNOHANG) } {
                0 => return true,
                -1 => return false,
                pid if pid == self.job => self.status = self.status.or(Some(status)),
                _ => {}
            }
        }
    }
}

/// Sleeps until a child ends, or else for `limit`. With no limit it also wakes when the caller's
/// end of the socket closes, and then returns true.
fn sleep(limit: Option<Duration>) -> bool {
    // SAFETY: every pointer is null or to a value of this frame.
    unsafe {
        let mut blocked = zeroed();
        libc::sigfillset(&mut blocked);
        libc::sigdelset(&mut blocked, libc::SIGCHLD);
        let mut readable: libc::fd_set = zeroed();
        let mut time: libc::timespec = zeroed();
        let timeout = match limit {
            Some(limit) => {
                time.tv_sec = limit.as_secs() as _;
                time.tv_nsec = limit.subsec_nanos() as _;
                &raw const time
            }
            None => {
                libc::FD_SET(CONTROL, &mut readable);
                null()
            }
        };
        libc::pselect(CONTROL + 1, &mut readable, null_mut(), null_mut(), timeout, &blocked) > 0
    }
}

/// SIGCHLD interrupts `pselect` only if it has a handler.
extern "C" fn wake(_: c_int) {}

fn tell(to: RawFd, number: c_int) {
    // SAFETY: the buffer is `number` itself. If the caller is dead, nobody needs the report.
    unsafe { libc::write(to, (&raw const number).cast(), size_of::<c_int>()) };
}

/// The keeper must hold none of the caller's locks, pipes or sockets.
fn close_all_but_control() {
    // SAFETY: nothing in this process uses those descriptors again.
    unsafe {
        #[cfg(target_os = "linux")]
        if libc::syscall(libc::SYS_close_range, CONTROL + 1, libc::c_uint::MAX, 0) == 0 {
            return;
        }
        for fd in CONTROL + 1..libc::getdtablesize() {
            libc::close(fd);
        }
    }
}
