//! Finding the keeper's descendants, and no other process.

use std::collections::{HashMap, HashSet};

use rustix::process::{Pid, Signal, getpid, getppid, kill_process};

#[derive(Clone, Copy)]
pub(super) struct Process {
    pub(super) pid: Pid,
    parent: i32,
    is_stopped: bool,
    pub(super) threads: u64,
    /// Bytes, with shared pages in full.
    pub(super) resident: u64,
}

impl Process {
    pub(super) fn signal(&self, signal: Signal) {
        // It may have ended meanwhile.
        let _ = kill_process(self.pid, signal);
    }
}

#[derive(Default)]
pub(super) struct Family {
    /// Processes that were seen to be someone else's, and need not be read again.
    strangers: HashSet<i32>,
}

impl Family {
    /// The descendants, and whether the keeper's parent is suspended.
    pub(super) fn look(&mut self) -> (Vec<Process>, bool) {
        let (me, caller) = (getpid().as_raw_pid(), Pid::as_raw(getppid()));
        self.strangers.remove(&caller);
        let all: HashMap<_, _> =
            list(&mut self.strangers).into_iter().map(|it| (it.pid.as_raw_pid(), it)).collect();
        let mut known = HashMap::from([(me, Some(true)), (0, Some(false))]);
        let mut members = Vec::new();
        for (pid, process) in all.iter().filter(|it| *it.0 != me) {
            let mut line = vec![*pid];
            // With a parent that has just ended, it cannot be told until the next look.
            let is_own = loop {
                let last = line[line.len() - 1];
                match (known.get(&last), all.get(&last)) {
                    (Some(is_own), _) => break *is_own,
                    (None, Some(it)) if line.len() <= all.len() => line.push(it.parent),
                    _ => break self.strangers.contains(&last).then_some(false),
                }
            };
            known.extend(line.into_iter().map(|pid| (pid, is_own)));
            match is_own {
                Some(true) => members.push(*process),
                Some(false) => drop(self.strangers.insert(*pid)),
                None => {}
            }
        }
        (members, all.get(&caller).is_some_and(|it| it.is_stopped))
    }
}

/// The processes that are not among `strangers`, from which those that have ended are dropped.
#[cfg(target_os = "linux")]
fn list(strangers: &mut HashSet<i32>) -> Vec<Process> {
    // The /proc of another PID namespace gives numbers that mean other processes here.
    if std::fs::read_link("/proc/self").is_ok_and(|it| *it != *getpid().to_string()) {
        return Vec::new();
    }
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids: HashSet<i32> =
        entries.filter_map(|it| it.file_name().to_str()?.parse().ok()).collect();
    strangers.retain(|it| pids.contains(it));
    let read = |pid: &i32| {
        let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
        // The line reads `pid (name) state parent ...`, and a name may hold any byte.
        let fields = str::from_utf8(stat.rsplit(|byte| *byte == b')').next()?).ok()?;
        let fields: Vec<_> = fields.split_whitespace().collect();
        Some(Process {
            pid: Pid::from_raw(*pid)?,
            is_stopped: *fields.first()? == "T",
            parent: fields.get(1)?.parse().ok()?,
            threads: fields.get(17)?.parse().ok()?,
            resident: fields.get(21)?.parse::<u64>().ok()? * rustix::param::page_size() as u64,
        })
    };
    pids.difference(strangers).filter_map(read).collect()
}

#[cfg(not(target_os = "linux"))]
fn list(strangers: &mut HashSet<i32>) -> Vec<Process> {
    strangers.clear();
    let mut ps = std::process::Command::new("/bin/ps");
    let mut text = String::new();
    // The keeper's own waiting reaps it.
    let child =
        ps.args(["-axo", "pid=,ppid=,rss=,state="]).stdout(std::process::Stdio::piped()).spawn();
    let _ = child
        .ok()
        .and_then(|it| it.stdout)
        .map(|mut it| std::io::Read::read_to_string(&mut it, &mut text));
    let read = |line: &str| {
        let mut fields = line.split_whitespace();
        Some(Process {
            pid: Pid::from_raw(fields.next()?.parse().ok()?)?,
            parent: fields.next()?.parse().ok()?,
            resident: fields.next()?.parse::<u64>().ok()? << 10,
            is_stopped: fields.next()?.starts_with('T'),
            threads: 1,
        })
    };
    text.lines().filter_map(read).collect()
}
