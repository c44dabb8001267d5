//! How a helper is started, and what it and its caller tell each other.

use std::ffi::OsString;
use std::io::{self, Read};
use std::net::SocketAddr;
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::logins::Login;
use crate::confine::Right;
use crate::environment::Environment;
use crate::{Excess, Quota, home};

/// Makes this program a helper: the keeper, or with a descriptor's number the other one.
pub(super) const MARK: &str = "OMH_PROCESS_HELPER";
pub(super) const KEEPER: &str = "keeper";
/// The most descriptors that one message can carry.
pub(super) const MAX_LISTENERS: usize = 253;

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
pub(super) enum Report {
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

pub(super) fn encode(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let body = postcard::to_stdvec(message).map_err(io::Error::other)?;
    Ok([&body.len().to_ne_bytes()[..], &body].concat())
}

/// Reads one message, and not a byte more.
pub(super) fn decode<T: DeserializeOwned>(from: &mut impl Read) -> io::Result<T> {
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
