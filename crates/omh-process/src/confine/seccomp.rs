//! Filters on a job's system calls.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{FromRawFd, OwnedFd};
use std::path::PathBuf;

use libc::{
    BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W, c_long, c_ulong, sock_filter,
};
use serde::{Deserialize, Serialize};

/// The kernel's name for this processor, as in `AUDIT_ARCH_X86_64`.
const ARCH: u32 = 0xC000_0000
    | cfg_select! {
        target_arch = "x86_64" => 62,
        target_arch = "aarch64" => 183,
        target_arch = "riscv64" => 243,
    };
/// From here on, the numbers are those of another ABI.
const FOREIGN_CALLS: u32 = 0x4000_0000;

// Offsets in `seccomp_data`.
const NUMBER: u32 = 0;
const ARCHITECTURE: u32 = 4;
const fn argument(index: u32) -> u32 {
    16 + 8 * index
}

/// What a job may connect to where it has no network of its own.
#[derive(Serialize, Deserialize)]
pub(crate) struct Reach {
    /// The ports of other programs on the loopback; with none, any address.
    pub(crate) ports: Option<Vec<u16>>,
    /// The paths under which it may use sockets.
    pub(crate) folders: Vec<PathBuf>,
}

/// Refuses the ways around both namespaces and [`watch`]: the kernel's key store, `io_uring`,
/// sockets such as those to a virtual machine's host, and the calls of another architecture.
pub(crate) fn refuse_bypasses() -> io::Result<()> {
    let (missing, allow) =
        (give(libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32), give(libc::SECCOMP_RET_ALLOW));
    let mut filter = vec![load(ARCHITECTURE), jump(BPF_JEQ, ARCH, 1, 0), missing];
    filter.extend([load(NUMBER), jump(BPF_JGE, FOREIGN_CALLS, 0, 1), missing]);
    for call in
        [libc::SYS_io_uring_setup, libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key]
    {
        filter.extend([jump(BPF_JEQ, call as u32, 0, 1), missing]);
    }
    filter.extend([jump(BPF_JEQ, libc::SYS_socket as u32, 1, 0), allow, load(argument(0))]);
    for family in [libc::AF_UNIX, libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK] {
        filter.extend([jump(BPF_JEQ, family as u32, 0, 1), allow]);
    }
    filter.push(give(libc::SECCOMP_RET_ERRNO | libc::EAFNOSUPPORT as u32));
    install(&mut filter, 0).map(drop)
}

/// Makes this thread and its children wait at each call that may name an address, until whoever
/// holds the result has answered.
pub(crate) fn watch() -> io::Result<OwnedFd> {
    let (ask, allow) = (give(libc::SECCOMP_RET_USER_NOTIF), give(libc::SECCOMP_RET_ALLOW));
    let mut filter = vec![load(NUMBER)];
    for call in [libc::SYS_connect, libc::SYS_sendmsg, libc::SYS_sendmmsg] {
        filter.extend([jump(BPF_JEQ, call as u32, 0, 1), ask]);
    }
    // `send` is `sendto` with an address of no length.
    filter.extend([jump(BPF_JEQ, libc::SYS_sendto as u32, 1, 0), allow]);
    filter.extend([load(argument(5)), jump(BPF_JEQ, 0, 0, 1), allow, ask]);
    let flags =
        libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    // SAFETY: with that flag, the result is a new descriptor.
    install(&mut filter, flags).map(|fd| unsafe { OwnedFd::from_raw_fd(fd as _) })
}

/// Whether [`watch`] works here. It does not where something outside is watching already.
pub(super) fn can_watch() -> bool {
    std::thread::spawn(|| watch().is_ok()).join().unwrap_or(false)
}

fn install(filter: &mut [sock_filter], flags: c_ulong) -> io::Result<c_long> {
    rustix::thread::set_no_new_privs(true)?;
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    // SAFETY: the program and its instructions outlive the call.
    match unsafe {
        libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program)
    } {
        -1 => Err(io::Error::last_os_error()),
        result => Ok(result),
    }
}

fn load(offset: u32) -> sock_filter {
    sock_filter { code: (BPF_LD | BPF_W | BPF_ABS) as u16, jt: 0, jf: 0, k: offset }
}

/// Skips `jt` instructions if the loaded value passes the `test` against `k`, and otherwise `jf`.
fn jump(test: u32, k: u32, jt: u8, jf: u8) -> sock_filter {
    sock_filter { code: (BPF_JMP | test | BPF_K) as u16, jt, jf, k }
}

fn give(action: u32) -> sock_filter {
    sock_filter { code: (BPF_RET | BPF_K) as u16, jt: 0, jf: 0, k: action }
}
