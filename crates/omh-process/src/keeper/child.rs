//! Starting a process that runs a function of this program.
//!
//! On Linux it shares this program's memory. A fork would copy the page tables, make the caller
//! fault on every page that it writes next, and keep the old pages for as long as a job runs.
#![allow(unsafe_code)]

use std::io;

use libc::{c_int, pid_t};

/// What such a process runs. It must not allocate, lock or panic, and is ended on return.
pub(super) type Life<'a> = &'a dyn Fn();

/// Memory for the stack of one such process.
pub(super) struct Stack(Vec<u128>);

impl Stack {
    pub(super) fn new() -> Self {
        Self(Vec::with_capacity((256 << 10) / size_of::<u128>()))
    }

    /// Just past its highest address.
    pub(super) fn top(&mut self) -> *mut u128 {
        self.0.spare_capacity_mut().as_mut_ptr_range().end.cast()
    }
}

/// Starts a child. With `until_exec`, this may wait until it runs another program or ends.
///
/// # Safety
///
/// `life` and the stack must last until then. The child has this thread's thread-local storage,
/// so meanwhile the thread may only make system calls that do not fail.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub(super) unsafe fn start(
    life: &Life<'_>,
    stack: *mut u128,
    until_exec: bool,
) -> io::Result<pid_t> {
    extern "C" fn live(life: *mut libc::c_void) -> c_int {
        // SAFETY: the pointer is `start`'s argument, which its caller keeps alive.
        unsafe {
            (*life.cast::<Life<'_>>())();
            libc::_exit(0)
        }
    }
    let life = std::ptr::from_ref(life).cast_mut().cast();
    // SAFETY: the caller's promises.
    unsafe {
        #[cfg(target_os = "linux")]
        {
            let wait = if until_exec { libc::CLONE_VFORK } else { 0 };
            let flags = libc::CLONE_VM | wait | libc::SIGCHLD;
            // Emulators refuse this, and fork.
            if let child @ 1.. = libc::clone(live, stack.cast(), flags, life) {
                return Ok(child);
            }
        }
        match check(libc::fork())? {
            0 => Ok(live(life)),
            child => Ok(child),
        }
    }
}

pub(super) fn check(result: c_int) -> io::Result<c_int> {
    if result == -1 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
