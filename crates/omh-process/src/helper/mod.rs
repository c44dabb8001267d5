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

use std::ffi::OsString;
use std::io::{self, Read};
use std::net::SocketAddr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::confine::Right;
use crate::environment::Environment;
use crate::{Excess, Quota, home};
pub(crate) use handle::{Keeper, Pipes, Unstarted};
pub(crate) use logins::Login;

/// Makes this program a helper: the keeper, or with a descriptor's number the other one.
const MARK: &str = "OMH_PROCESS_HELPER";
const KEEPER: &str = "keeper";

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

/// What a keeper is told.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub(crate) job: Start,
    pub(crate) stdin: Vec<u8>,
    pub(crate) is_confined: bool,
    /// The program that makes the sandbox, with its arguments.
    pub(crate) wrapper: Vec<OsString>,
    #[cfg(target_os = "linux")]
    pub(crate) watched: Option<crate::confine::seccomp::Reach>,
    pub(crate) quota: Option<Quota>,
    /// The folders in which what the job wrote counts against its quota, and can be deleted.
    pub(crate) disposable: Vec<PathBuf>,
    /// Those in which it only counts.
    pub(crate) counted: Vec<PathBuf>,
    /// A folder to remove at the end.
    pub(crate) temporary: Option<PathBuf>,
    pub(crate) logins: Vec<Login>,
}

/// What is to be started, and what must be done first inside the sandbox.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Start {
    pub(crate) program: OsString,
    pub(crate) args: Vec<OsString>,
    pub(crate) dir: OsString,
    pub(crate) env: Environment,
    pub(crate) landlock: Option<Vec<(PathBuf, Right)>>,
    /// Addresses to listen at, for the caller to serve.
    pub(crate) listeners: Vec<SocketAddr>,
    pub(crate) home: PathBuf,
    pub(crate) entries: Vec<home::Entry>,
}

/// What a helper tells the caller.
#[derive(Serialize, Deserialize)]
enum Report {
    /// The id of the process that leads the job's group.
    Spawned(i32),
    /// The sandbox is made. Its listeners come along.
    Entered,
    /// It could not be made, for this reason.
    Broken(String),
    /// The program did not start, with this error's number.
    Unstarted(i32),
    /// All of the job has ended. It had this wait status.
    Over(i32, Option<Excess>),
}

fn encode(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let body = postcard::to_stdvec(message).map_err(io::Error::other)?;
    Ok([&body.len().to_ne_bytes()[..], &body].concat())
}

/// Reads one message, and not a byte more.
fn decode<T: DeserializeOwned>(from: &mut impl Read) -> io::Result<T> {
    let mut length = [0; size_of::<usize>()];
    from.read_exact(&mut length)?;
    let mut body = vec![0; usize::from_ne_bytes(length)];
    from.read_exact(&mut body)?;
    postcard::from_bytes(&body).map_err(io::Error::other)
}

/// This program. On Linux that holds even once an upgrade has replaced its file.
pub(crate) fn own_program() -> PathBuf {
    match cfg!(target_os = "linux") {
        true => "/proc/self/exe".into(),
        false => std::env::current_exe().unwrap_or_default(),
    }
}

/// Removes a folder that a job has had, whatever modes it has given to those inside.
///
/// # Errors
///
/// The system refuses all the same.
pub fn remove_all(folder: &Path) -> io::Result<()> {
    if std::fs::remove_dir_all(folder).is_ok() || folder.symlink_metadata().is_err() {
        return Ok(());
    }
    let mut closed = vec![folder.to_owned()];
    while let Some(path) = closed.pop() {
        if path.symlink_metadata().is_ok_and(|it| it.is_dir()) {
            std::fs::set_permissions(&path, PermissionsExt::from_mode(0o700))?;
            closed.extend(path.read_dir()?.flatten().map(|it| it.path()));
        }
    }
    std::fs::remove_dir_all(folder)
}
