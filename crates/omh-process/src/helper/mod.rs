//! The two helpers between the caller and a job, which are this same program started again.
//!
//! The keeper stays outside the sandbox. It holds the job to its quota, adopts its orphans, and ends
//! them all once the job exits or a socket to the caller closes. The system closes that socket
//! however the caller dies, so no path leaves a job running. The second helper starts inside the
//! sandbox, finishes making it, and becomes the job.

#[cfg(target_os = "linux")]
mod addresses;
mod enter;
mod family;
mod handle;
mod keep;
mod logins;
mod meter;
pub(crate) mod protocol;

pub(crate) use handle::{Keeper, Pipes, Unstarted};
pub(crate) use logins::Login;
use protocol::{KEEPER, MARK};

/// Runs before `main`, so that no program has to call it, and a test's binary works too.
#[used]
#[allow(unsafe_code)]
#[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(not(target_os = "macos"), unsafe(link_section = ".init_array"))]
static TAKE_OVER: extern "C" fn() = take_over;

#[expect(clippy::exit, reason = "a helper must never reach the program's `main`")]
extern "C" fn take_over() {
    let Ok(mark) = std::env::var(MARK) else { return };
    let done = if mark == KEEPER { keep::run() } else { enter::run(&mark) };
    std::process::exit(done.is_err().into());
}
