//! Holding a job to its quota, by looking. That needs no cgroup, which few users can make.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::family::Process;
use crate::{Excess, Quota};

/// A file's times come from a clock that lags by up to this much.
const CLOCK_LAG: Duration = Duration::from_millis(10);

pub(super) struct Meter {
    memory: u64,
    /// The machine's shared memory as the job began.
    shared: u64,
    processes: u64,
    disks: Vec<Disk>,
    started: SystemTime,
}

struct Disk {
    device: u64,
    /// The job's folders there, each with whether its files can be deleted.
    folders: Vec<(PathBuf, bool)>,
    limit: u64,
    /// While this much is free, the job cannot have passed the limit, and nothing is counted.
    mark: u64,
    /// What was left of the limit at the last count.
    left: u64,
}

impl Meter {
    pub(super) fn start(quota: Quota, disposable: &[PathBuf], counted: &[PathBuf]) -> Self {
        let mut disks: Vec<Disk> = Vec::new();
        let folders =
            disposable.iter().map(|it| (it, true)).chain(counted.iter().map(|it| (it, false)));
        let mut folders: Vec<_> =
            folders.filter_map(|it| Some((it.0.canonicalize().ok()?, it.1))).collect();
        folders.sort();
        folders.dedup_by(|inner, outer| inner.0.starts_with(&outer.0) && inner.1 == outer.1);
        for (folder, is_disposable) in folders {
            let (Ok(facts), Some(free)) = (folder.metadata(), free_space(&folder)) else {
                continue;
            };
            let limit =
                quota.disk.map_or(Quota::MOST_DISK.min(free / 2), |it| it.min(free - free / 8));
            let new = Disk {
                device: facts.dev(),
                folders: Vec::new(),
                limit,
                mark: free.saturating_sub(limit),
                left: limit,
            };
            let place = disks.iter().position(|it| it.device == new.device).unwrap_or(disks.len());
            disks.extend((place == disks.len()).then_some(new));
            disks[place].folders.push((folder, is_disposable));
        }
        Self {
            memory: quota.memory.unwrap_or_else(Quota::usual_memory),
            shared: shared_memory(),
            processes: quota.processes.unwrap_or_else(Quota::usual_processes),
            disks,
            started: SystemTime::now() - CLOCK_LAG,
        }
    }

    /// What the job's first process does to itself, for whatever outruns the looks: the kernel then
    /// kills it first when memory runs out, and refuses an ordinary user's further processes.
    pub(super) fn backstop(&self) -> impl Fn() + Send + Sync + use<> {
        let load = fs::read_to_string("/proc/loadavg").unwrap_or_default();
        let running: Option<u64> = load.split(['/', ' ']).nth(4).and_then(|it| it.parse().ok());
        let now = getrlimit(Resource::Nproc);
        let most = running.map(|it| it.saturating_add(self.processes.max(2048).saturating_mul(2)));
        let most = most.filter(|most| now.current.is_none_or(|it| *most < it));
        move || {
            let _ =
                most.map(|_| setrlimit(Resource::Nproc, Rlimit { current: most, maximum: most }));
            let flags = rustix::fs::OFlags::WRONLY | rustix::fs::OFlags::CLOEXEC;
            let score =
                rustix::fs::open(c"/proc/self/oom_score_adj", flags, rustix::fs::Mode::empty());
            let _ = score.and_then(|it| rustix::io::write(it, b"1000"));
        }
    }

    pub(super) fn excess(&mut self, members: &[Process]) -> Option<Excess> {
        let total = |of: fn(&Process) -> u64| members.iter().map(of).sum::<u64>();
        if total(|it| it.threads) > self.processes {
            return Some(Excess::Processes(self.processes));
        }
        // The first sum is quick, and too large.
        if total(|it| it.resident) + shared_memory().saturating_sub(self.shared) > self.memory {
            let unmapped = nameless(members, |it| self.disks.iter().all(|disk| disk.device != it));
            if total(own_memory).max(unmapped) > self.memory {
                return Some(Excess::Memory(self.memory));
            }
        }
        for disk in &mut self.disks {
            let free = disk.folders.first().and_then(|it| free_space(&it.0));
            let Some(free) = free else { continue };
            // Space that others free is not the job's.
            disk.mark = disk.mark.max(free.saturating_sub(disk.left));
            if free >= disk.mark {
                continue;
            }
            let files = disk.written(self.started).into_iter().map(|it| it.0);
            let used = files.sum::<u64>() + nameless(members, |it| it == disk.device);
            // Others write to the disk too.
            match disk.limit.checked_sub(used) {
                Some(left) => (disk.mark, disk.left) = (free.saturating_sub(left), left),
                None => return Some(Excess::Disk(disk.limit)),
            }
        }
        None
    }

    /// Deletes the largest files that the job wrote, until it is well within its limit.
    pub(super) fn free_disk(&self) {
        for disk in &self.disks {
            let mut files = disk.written(self.started);
            files.sort();
            let mut used: u64 = files.iter().map(|it| it.0).sum();
            // Smaller ones are the work, such as sources.
            while let Some((size @ 0x10_0000.., path, is_disposable)) =
                files.pop().filter(|_| used > disk.limit / 8)
            {
                if is_disposable && fs::remove_file(path).is_ok() {
                    used -= size;
                }
            }
        }
    }
}

impl Disk {
    /// The size and path of each file that has changed `since`, and whether it can be deleted.
    fn written(&self, since: SystemTime) -> Vec<(u64, PathBuf, bool)> {
        let (mut files, mut open) = (Vec::new(), self.folders.clone());
        while let Some((path, is_disposable)) = open.pop() {
            let Some(facts) = path.symlink_metadata().ok().filter(|it| it.dev() == self.device)
            else {
                continue;
            };
            let changed = SystemTime::UNIX_EPOCH
                + Duration::new(facts.ctime().unsigned_abs(), facts.ctime_nsec() as u32);
            if facts.is_dir() {
                let inside = path.read_dir().into_iter().flatten().flatten().map(|it| it.path());
                let inside = inside.filter(|it| self.folders.iter().all(|own| own.0 != *it));
                open.extend(inside.map(|it| (it, is_disposable)));
            }
            if changed >= since {
                files.push((size(&facts), path, is_disposable));
            }
        }
        files
    }
}

/// The bytes in files that `members` have open and no folder holds, on the devices that count.
fn nameless(members: &[Process], counts: impl Fn(u64) -> bool) -> u64 {
    let open = members.iter().flat_map(|it| fs::read_dir(format!("/proc/{}/fd", it.pid)));
    let files = open.flatten().flatten().filter_map(|it| it.path().metadata().ok());
    let files = files.filter(|it| it.nlink() == 0 && counts(it.dev()));
    files.map(|it| (it.ino(), size(&it))).collect::<BTreeMap<_, _>>().values().sum()
}

/// The bytes that the whole machine holds in files that live in memory.
fn shared_memory() -> u64 {
    sum_of(&fs::read_to_string("/proc/meminfo").unwrap_or_default(), &["Shmem"])
}

fn size(facts: &Metadata) -> u64 {
    facts.blocks() * 512
}

fn free_space(folder: &Path) -> Option<u64> {
    let facts = rustix::fs::statvfs(folder).ok().filter(|it| it.f_blocks > 0)?;
    Some(facts.f_bavail.saturating_mul(facts.f_frsize))
}

/// The process's share of the pages that no file backs.
fn own_memory(process: &Process) -> u64 {
    let Ok(text) = fs::read_to_string(format!("/proc/{}/smaps_rollup", process.pid)) else {
        return if cfg!(target_os = "linux") { 0 } else { process.resident };
    };
    sum_of(&text, &["Pss_Anon", "Pss_Shmem", "SwapPss"])
}

/// The bytes under `keys` in one of the kernel's lists.
fn sum_of(text: &str, keys: &[&str]) -> u64 {
    let kilobytes = |line: &str| {
        let (key, value) = line.split_once(':')?;
        value.split_whitespace().next()?.parse::<u64>().ok().filter(|_| keys.contains(&key))
    };
    text.lines().filter_map(kilobytes).sum::<u64>() << 10
}
