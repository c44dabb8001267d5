//! Signalling the keeper's descendants, and no other process. Nothing here allocates.
#![allow(unsafe_code)]

use libc::{c_int, pid_t};

/// How many generations one pass looks at. Later passes reach the rest, as their parents die.
const MAX_DEPTH: usize = 64;

pub(super) fn signal_group(leader: pid_t, signal: c_int) {
    // SAFETY: the call takes no pointer.
    unsafe { libc::killpg(leader, signal) };
}

/// Signals every descendant but `spare`. Returns false if some may have been out of sight.
#[cfg(target_os = "linux")]
pub(super) fn signal_all(signal: c_int, spare: Option<pid_t>) -> bool {
    use rustix::fs::{CWD, Mode, OFlags, RawDir, openat, readlinkat_raw};
    use std::mem::MaybeUninit;

    let me = std::process::id().cast_signed();
    let flags = OFlags::RDONLY | OFlags::DIRECTORY;
    let Ok(proc) = openat(CWD, c"/proc", flags, Mode::empty()) else { return false };
    // The /proc of another PID namespace gives numbers that mean other processes here.
    let mut link = [0; 16];
    let length = readlinkat_raw(&proc, c"self", &mut link[..]).unwrap_or(0);
    if link.get(..length).and_then(number) != Some(me) {
        return false;
    }
    let mut buffer = [MaybeUninit::uninit(); 8192];
    let mut entries = RawDir::new(&proc, &mut buffer);
    while let Some(Ok(entry)) = entries.next() {
        let Some(pid) = number(entry.file_name().to_bytes()) else { continue };
        let ancestors = std::iter::successors(parent(pid), |&pid| parent(pid));
        if Some(pid) != spare && ancestors.take(MAX_DEPTH).any(|ancestor| ancestor == me) {
            // SAFETY: the call takes no pointer.
            unsafe { libc::kill(pid, signal) };
        }
    }
    true
}

#[cfg(target_os = "linux")]
fn parent(pid: pid_t) -> Option<pid_t> {
    use rustix::fs::{Mode, OFlags, open};
    use std::io::Write;

    let mut path = [0; 32];
    write!(&mut path[..], "/proc/{pid}/stat").ok()?;
    let path = std::ffi::CStr::from_bytes_until_nul(&path).ok()?;
    let mut stat = [0; 256];
    let length =
        rustix::io::read(open(path, OFlags::RDONLY, Mode::empty()).ok()?, &mut stat).ok()?;
    // The line reads `pid (name) state parent ...`, and a name may hold spaces and brackets.
    let after_name = stat.get(..length)?.rsplit(|&byte| byte == b')').next()?;
    number(after_name.split(|&byte| byte == b' ').nth(2)?)
}

#[cfg(target_os = "linux")]
fn number(digits: &[u8]) -> Option<pid_t> {
    std::str::from_utf8(digits).ok()?.parse().ok().filter(|&pid| pid > 0)
}

/// Signals every descendant but `spare`. Returns false, since orphans are out of sight here.
#[cfg(target_os = "macos")]
pub(super) fn signal_all(signal: c_int, spare: Option<pid_t>) -> bool {
    fn below(parent: pid_t, depth: usize, signal: c_int, spare: Option<pid_t>) {
        let mut children: [pid_t; 512] = [0; 512];
        let size = size_of_val(&children) as c_int;
        // SAFETY: `size` is the buffer's.
        unsafe { libc::proc_listchildpids(parent, children.as_mut_ptr().cast(), size) };
        for &child in children.iter().take_while(|&&child| child > 0) {
            // Children go first: once their parent is dead, they cannot be found.
            if depth < MAX_DEPTH {
                below(child, depth + 1, signal, spare);
            }
            if Some(child) != spare {
                // SAFETY: the call takes no pointer.
                unsafe { libc::kill(child, signal) };
            }
        }
    }
    below(std::process::id().cast_signed(), 0, signal, spare);
    false
}
