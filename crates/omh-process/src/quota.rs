//! How much of the machine a job may use.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The most that a job and its descendants may use together. `None` stands for the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Quota {
    /// Bytes of memory; by default half of the machine's.
    pub memory: Option<u64>,
    /// Processes and threads; by default 4,096, or 128 for each core if that is more.
    pub processes: Option<u64>,
    /// Bytes written to one disk; by default half of what is free there, and at most 50 GiB. An
    /// eighth of what is free is always left.
    pub disk: Option<u64>,
}

impl Quota {
    /// The default for the disk, where twice as much is free.
    pub const MOST_DISK: u64 = 50 << 30;

    /// The default for memory on this machine, or in this container.
    #[allow(unsafe_code)]
    pub fn usual_memory() -> u64 {
        // SAFETY: the call takes no pointer.
        let pages = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) }.unsigned_abs();
        let files = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
        let limits = files
            .into_iter()
            .filter_map(|it| std::fs::read_to_string(it).ok()?.trim().parse().ok());
        limits.fold(pages * rustix::param::page_size() as u64, u64::min) / 2
    }

    /// The default for processes on this machine.
    pub fn usual_processes() -> u64 {
        4096.max(128 * std::thread::available_parallelism().map_or(1, |it| it.get() as u64))
    }
}

/// The limit that a job has passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Excess {
    /// That of this many bytes of memory.
    Memory(u64),
    /// That of this many processes and threads.
    Processes(u64),
    /// That of this many bytes on a disk.
    Disk(u64),
}

impl fmt::Display for Excess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = |bytes: u64| match bytes >> 20 {
            megabytes @ ..10_240 => format!("{megabytes}M"),
            megabytes => format!("{}G", megabytes >> 10),
        };
        let (limit, flag) = match *self {
            Self::Memory(bytes) => (format!("{} of memory", size(bytes)), "memory"),
            Self::Processes(count) => (format!("{count} processes and threads"), "processes"),
            Self::Disk(bytes) => (format!("{} of disk space", size(bytes)), "disk"),
        };
        write!(f, "passed its limit of {limit} (--max-{flag})")
    }
}
