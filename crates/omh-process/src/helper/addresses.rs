//! Deciding each address that a job names, where it has no network of its own.
//!
//! A job reaches its own servers and sockets, the proxy and the ports that it is shown.
#![allow(unsafe_code)]

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, mpsc};

use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use super::family::Family;
use crate::confine::seccomp::{self, Reach};
use crate::network::sockets;

/// The most messages of one `sendmmsg` that the kernel sends.
const MAX_MESSAGES: u64 = 1024;

/// Has every address checked that this thread or a child of it names from now on. Where the system
/// does not offer that, [`gaps`](crate::Launcher::gaps) has said so.
pub(super) fn watch(reach: Reach) {
    let (give, take) = mpsc::channel();
    // Started first, so that it is not watched itself.
    std::thread::spawn(move || {
        let Ok(listener) = take.recv() else { return };
        let guard = Arc::new(Guard { listener, reach, family: Mutex::default() });
        while let Some(call) = guard.next() {
            let guard = guard.clone();
            match call.data.nr.into() {
                // It can block.
                libc::SYS_connect => {
                    drop(std::thread::Builder::new().spawn(move || guard.answer(&call)))
                }
                _ => guard.answer(&call),
            }
        }
    });
    let _ = seccomp::watch().map(|listener| give.send(listener));
}

struct Guard {
    listener: OwnedFd,
    reach: Reach,
    family: Mutex<Family>,
}

impl Guard {
    fn next(&self) -> Option<libc::seccomp_notif> {
        loop {
            // SAFETY: the structure is plain data, and the kernel wants it zeroed.
            let mut call = unsafe { std::mem::zeroed() };
            // SAFETY: the request writes that structure.
            if unsafe {
                libc::ioctl(self.listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call)
            } == 0
            {
                return Some(call);
            }
            // The caller was killed meanwhile, or a signal came.
            if ![Some(libc::ENOENT), Some(libc::EINTR)]
                .contains(&io::Error::last_os_error().raw_os_error())
            {
                return None;
            }
        }
    }

    fn answer(&self, call: &libc::seccomp_notif) {
        let (error, flags) = match self.decide(call) {
            Ok(true) => (0, 0),
            Ok(false) => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Err(error) => (-error.raw_os_error().unwrap_or(libc::EACCES), 0),
        };
        let answer = libc::seccomp_notif_resp { id: call.id, val: 0, error, flags };
        // SAFETY: the request reads that structure.
        unsafe { libc::ioctl(self.listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &answer) };
    }

    /// Fails if the call is refused, and otherwise says whether it has been made here.
    fn decide(&self, call: &libc::seccomp_notif) -> io::Result<bool> {
        let (memory, args) = (File::open(format!("/proc/{}/mem", call.pid))?, call.data.args);
        let read = |at: u64, length: usize| {
            let mut bytes = vec![0; length.min(size_of::<libc::sockaddr_storage>())];
            memory.read_exact_at(&mut bytes, at).map(|()| bytes)
        };
        // A message's header starts with its address and that one's length.
        let of_message = |header: u64| match read(header, 12)?.split_first_chunk() {
            Some((at, &[a, b, c, d])) if *at != [0; 8] => {
                read(u64::from_ne_bytes(*at), u32::from_ne_bytes([a, b, c, d]) as usize)
            }
            _ => Ok(Vec::new()),
        };
        let check = |address: &[u8]| self.check(address, call.pid);
        match call.data.nr.into() {
            libc::SYS_connect => {
                let address = read(args[1], args[2] as u32 as usize)?;
                let is_internet = check(&address)?;
                // Made here, a connection cannot be to another address than the one that was read.
                match socket_of(call.pid, args[0] as i32).filter(|_| is_internet) {
                    Some(socket) => connect(&socket, &address).map(|()| true),
                    None => Ok(false),
                }
            }
            libc::SYS_sendto => check(&read(args[4], args[5] as u32 as usize)?).map(|_| false),
            libc::SYS_sendmsg => check(&of_message(args[1])?).map(|_| false),
            _ => {
                let headers = (0..args[2].min(MAX_MESSAGES))
                    .map(|it| args[1].wrapping_add(it * size_of::<libc::mmsghdr>() as u64));
                headers.into_iter().try_fold(false, |_, it| check(&of_message(it)?).map(|_| false))
            }
        }
    }

    /// Fails if `address` is out of the job's reach, and otherwise says whether it is an IP address.
    fn check(&self, address: &[u8], thread: u32) -> io::Result<bool> {
        let refused = |code| Err(io::Error::from_raw_os_error(code));
        let Some((family, rest)) = address.split_first_chunk() else { return Ok(false) };
        let bytes = |at: usize| rest.get(at..).unwrap_or_default();
        let ip: Option<IpAddr> = match u16::from_ne_bytes(*family).into() {
            libc::AF_UNIX if self.may_use(rest, thread)? => return Ok(false),
            libc::AF_UNIX => return refused(libc::ECONNREFUSED),
            libc::AF_INET6 => bytes(6).first_chunk().map(|it| Ipv6Addr::from(*it).to_canonical()),
            // UDP takes an address of no family for an IPv4 one.
            libc::AF_INET | libc::AF_UNSPEC => {
                bytes(2).first_chunk().map(|it| Ipv4Addr::from(*it).into())
            }
            _ => None,
        };
        let (Some(ip), Some(port), Some(shown)) = (ip, rest.first_chunk(), &self.reach.ports)
        else {
            return Ok(false);
        };
        let port = u16::from_be_bytes(*port);
        if !ip.is_loopback() && !ip.is_unspecified() {
            return refused(libc::ENETUNREACH);
        }
        if shown.contains(&port) {
            return Ok(true);
        }
        let bound = ["tcp", "udp"].into_iter().flat_map(sockets::bound).filter(|it| it.0 == port);
        if self.holds_all(bound.map(|it| it.1).collect()) {
            Ok(true)
        } else {
            refused(libc::ECONNREFUSED)
        }
    }

    /// Whether the job may use the Unix socket called `name`.
    fn may_use(&self, name: &[u8], thread: u32) -> io::Result<bool> {
        if name.first() == Some(&0) {
            let listed: Vec<_> =
                name.iter().map(|byte| if *byte == 0 { b'@' } else { *byte }).collect();
            let table = fs::read("/proc/self/net/unix")?;
            let rows =
                table.split(|byte| *byte == b'\n').filter_map(|it| it.strip_suffix(&listed[..]));
            let inodes = rows
                .filter_map(|it| str::from_utf8(it).ok()?.split_whitespace().nth(6)?.parse().ok());
            return Ok(self.holds_all(inodes.filter(|it| *it != 0).collect()));
        }
        let name = OsStr::from_bytes(name.split(|byte| *byte == 0).next().unwrap_or_default());
        let own = Path::new("/proc").join(thread.to_string());
        let path = Path::new(name)
            .strip_prefix("/proc/self")
            .map_or(own.join("cwd").join(name), |it| own.join(it));
        let path = path.canonicalize()?;
        Ok(self.reach.folders.iter().any(|it| path.starts_with(it)))
    }

    /// Whether each of the sockets with these `inodes` is open in one of the job's processes.
    fn holds_all(&self, inodes: Vec<u64>) -> bool {
        let mut missing: Vec<_> = inodes.iter().map(|it| format!("socket:[{it}]")).collect();
        if missing.is_empty() {
            return true;
        }
        let members = self.family.lock().unwrap_or_else(PoisonError::into_inner).look().0;
        let open = members
            .iter()
            .flat_map(|it| fs::read_dir(format!("/proc/{}/fd", it.pid)))
            .flatten()
            .flatten();
        open.filter_map(|it| it.path().read_link().ok()).any(|socket| {
            missing.retain(|it| *socket != **it);
            missing.is_empty()
        })
    }
}

/// A copy of a thread's descriptor, unless a container's own filter refuses that.
fn socket_of(thread: u32, socket: i32) -> Option<OwnedFd> {
    let status = fs::read_to_string(format!("/proc/{thread}/status")).ok()?;
    let process = status.lines().find_map(|it| it.strip_prefix("Tgid:"))?.trim().parse().ok()?;
    let process = pidfd_open(Pid::from_raw(process)?, PidfdFlags::empty()).ok()?;
    pidfd_getfd(process, socket, PidfdGetfdFlags::empty()).ok()
}

fn connect(socket: &OwnedFd, address: &[u8]) -> io::Result<()> {
    // SAFETY: the length is the buffer's.
    match unsafe { libc::connect(socket.as_raw_fd(), address.as_ptr().cast(), address.len() as _) }
    {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
