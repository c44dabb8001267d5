//! The keeper's life.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread::spawn;
use std::time::{Duration, Instant};

use rustix::io::{Errno, FdFlags, fcntl_setfd};
use rustix::process::{Pid, Signal, WaitOptions, kill_process_group};

use super::enter;
use super::family::Family;
use super::meter::Meter;
use super::protocol::{MARK, Plan, Report, decode, encode, own_program};
use crate::Excess;
use crate::folders::remove_all;

/// How often the job is looked at.
const TICK: Duration = Duration::from_millis(if cfg!(target_os = "linux") { 50 } else { 500 });
/// How long what a job leaves behind has to finish alone, as a `tee` does.
const SETTLE: Duration = Duration::from_millis(50);
/// The time between SIGTERM and SIGKILL, in which git can remove its lock files.
const GRACE: Duration = Duration::from_millis(200);
/// The time between one round of SIGKILL and the next.
const KILL_ROUND: Duration = Duration::from_millis(20);
/// The rounds after which a process that cannot be killed, such as another user's, is left.
const KILL_ROUNDS: u32 = 250;
/// Signals that are meant for the caller, who ends the job by closing its socket.
const IGNORED: [i32; 5] = [libc::SIGHUP, libc::SIGINT, libc::SIGPIPE, libc::SIGQUIT, libc::SIGTERM];

enum Event {
    Exited(i32),
    NoChildLeft,
    CallerIsDone,
}

pub(super) fn run() -> io::Result<()> {
    // SAFETY: no handler is installed.
    IGNORED.into_iter().for_each(|signal| _ = unsafe { libc::signal(signal, libc::SIG_IGN) });
    let _ = rustix::process::setsid();
    #[cfg(target_os = "linux")]
    {
        rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
        // Under its own name, it outlives a `killall` of the caller.
        rustix::thread::set_name(c"job-keeper")?;
    }
    let mut control = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut plan: Plan = decode(&mut control)?;
    let meter = plan.quota.map(|quota| Meter::start(quota, &plan.disposable, &plan.counted));
    let over = match start(&mut plan, meter.as_ref(), &control) {
        Ok(job) => {
            // A caller that is gone is noticed below.
            let _ = control.write_all(&encode(&Report::Spawned(job.as_raw_pid()))?);
            let events = listen(job, control.try_clone()?);
            Keeping { job, events, status: None, is_alone: false, family: Family::default() }
                .keep(&mut plan, meter)
        }
        Err(error) => {
            let report = match error.raw_os_error() {
                Some(code) if !plan.is_confined => Report::Unstarted(code),
                _ => Report::Broken(error.to_string()),
            };
            let _ = control.write_all(&encode(&report)?);
            Report::Over(0, None)
        }
    };
    plan.logins.iter_mut().for_each(|it| it.close(&plan.job.home));
    let _ = plan.temporary.as_deref().map(remove_all);
    control.write_all(&encode(&over)?)
}

fn start(plan: &mut Plan, meter: Option<&Meter>, control: &UnixStream) -> io::Result<Pid> {
    let (mut command, mut input, mut _inherited) = (enter::command(&plan.job), Vec::new(), None);
    if plan.is_confined {
        // The sandbox need not hold this program, which is reached through its descriptor.
        let (program, reports) = (File::open(own_program())?, control.try_clone()?);
        [program.as_fd(), reports.as_fd()]
            .into_iter()
            .try_for_each(|it| fcntl_setfd(it, FdFlags::empty()))?;
        let helper = match cfg!(target_os = "linux") {
            true => format!("/proc/self/fd/{}", program.as_raw_fd()).into(),
            false => own_program().into_os_string(),
        };
        let mut words = plan.wrapper.iter().chain([&helper]);
        command = Command::new(words.next().unwrap_or(&helper));
        command.args(words).env(MARK, reports.as_raw_fd().to_string()).current_dir("/");
        (input, _inherited) = (encode(&plan.job)?, Some((program, reports)));
    }
    #[cfg(target_os = "linux")]
    plan.watched.take().into_iter().for_each(super::addresses::watch);
    let backstop = meter.map(Meter::backstop);
    // SAFETY: the closure makes system calls, and neither allocates nor locks.
    unsafe {
        command.pre_exec(move || {
            // A session of its own has no terminal, and the job's `kill 0` misses the keeper.
            rustix::process::setsid()?;
            #[cfg(target_os = "linux")]
            rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
            IGNORED.into_iter().for_each(|signal| _ = libc::signal(signal, libc::SIG_DFL));
            backstop.iter().for_each(|apply| apply());
            Ok(())
        });
    }
    let mut child = command.stdin(Stdio::piped()).spawn()?;
    // Where that is allowed, so that a job with thousands of processes cannot starve its keeper.
    let _ = rustix::process::setpriority_process(None, -20);
    input.append(&mut plan.stdin);
    let stdin = child.stdin.take();
    // A job is free not to read its input.
    spawn(move || stdin.map(|mut it| it.write_all(&input)));
    Ok(Pid::from_child(&child))
}

fn listen(job: Pid, mut control: UnixStream) -> Receiver<Event> {
    let (of_children, events) = channel();
    let of_caller = of_children.clone();
    spawn(move || (control.read(&mut [0]), of_caller.send(Event::CallerIsDone)));
    spawn(move || {
        loop {
            match rustix::process::wait(WaitOptions::empty()) {
                Ok(Some((pid, status))) if pid == job => {
                    of_children.send(Event::Exited(status.as_raw()))?
                }
                Ok(_) | Err(Errno::INTR) => {}
                Err(_) => return of_children.send(Event::NoChildLeft),
            }
        }
    });
    events
}

struct Keeping {
    job: Pid,
    events: Receiver<Event>,
    /// The job's wait status, once it has been reaped.
    status: Option<i32>,
    is_alone: bool,
    family: Family,
}

impl Keeping {
    fn keep(mut self, plan: &mut Plan, mut meter: Option<Meter>) -> Report {
        let excess = self.follow(plan, meter.as_mut());
        if !(self.status.is_some() && self.all_end_within(SETTLE)) {
            if excess.is_none() {
                self.ask_all(!plan.wrapper.is_empty());
            }
            if excess.is_some() || !self.all_end_within(GRACE) {
                self.kill_all();
            }
        }
        // Where orphans are not adopted, having no children does not prove the group empty.
        #[cfg(not(target_os = "linux"))]
        let _ = kill_process_group(self.job, Signal::KILL);
        let excess = excess.or_else(|| meter.as_mut()?.excess(&[]));
        if let (Some(Excess::Disk(_)), Some(meter)) = (excess, &meter) {
            meter.free_disk();
        }
        Report::Over(self.status.unwrap_or(libc::SIGKILL), excess)
    }

    /// Returns once the job exits, the caller is done with it, or it has passed its quota.
    fn follow(&mut self, plan: &mut Plan, mut meter: Option<&mut Meter>) -> Option<Excess> {
        let mut is_suspended = false;
        loop {
            match self.events.recv_timeout(TICK) {
                Ok(Event::Exited(status)) => self.status = Some(status),
                Err(RecvTimeoutError::Timeout) => {
                    let (members, is_caller_stopped) = self.family.look();
                    if is_caller_stopped || is_suspended {
                        let signal = if is_caller_stopped { Signal::STOP } else { Signal::CONT };
                        members.iter().for_each(|it| it.signal(signal));
                    }
                    is_suspended = is_caller_stopped;
                    plan.logins.iter_mut().for_each(|it| it.keep_in_step(&plan.job.home));
                    match meter.as_mut().and_then(|it| it.excess(&members)) {
                        None => continue,
                        excess => return excess,
                    }
                }
                _ => {}
            }
            return None;
        }
    }

    /// Sends SIGTERM to each process once, since many take a second for an order to skip their
    /// clean-up. A wrapper is spared, whose death would kill the rest.
    fn ask_all(&mut self, spares_job: bool) {
        for member in self.family.look().0 {
            if !(spares_job && member.pid == self.job) {
                member.signal(Signal::TERM);
            }
            member.signal(Signal::CONT);
        }
    }

    /// Kills in rounds, since a process can fork between being found and being killed.
    fn kill_all(&mut self) {
        // Where orphans are not adopted, their parents must still lead to them.
        let mut members = if cfg!(target_os = "linux") { Vec::new() } else { self.family.look().0 };
        // A group dies as one, so no script in it goes on to its next command.
        let _ = kill_process_group(self.job, Signal::KILL);
        for _ in 0..KILL_ROUNDS {
            members.extend(self.family.look().0);
            members.drain(..).for_each(|it| it.signal(Signal::KILL));
            if self.all_end_within(KILL_ROUND) {
                return;
            }
        }
    }

    fn all_end_within(&mut self, limit: Duration) -> bool {
        let start = Instant::now();
        while !self.is_alone {
            match self.events.recv_timeout(limit.saturating_sub(start.elapsed())) {
                Ok(Event::Exited(status)) => self.status = self.status.or(Some(status)),
                Ok(Event::CallerIsDone) => {}
                Ok(Event::NoChildLeft) | Err(RecvTimeoutError::Disconnected) => {
                    self.is_alone = true
                }
                Err(RecvTimeoutError::Timeout) => break,
            }
        }
        self.is_alone
    }
}
