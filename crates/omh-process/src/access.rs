//! What a confined job may reach.

use std::path::PathBuf;

use crate::HostPattern;

/// What a confined job has beyond what every job has: the system and the user's tools to read, a
/// home and a temporary folder of its own, the variables that hold no secret, and the package
/// registries.
///
/// The deepest matching path decides, so a writable folder can lie inside a protected one and the
/// reverse. Relative paths start at the job's directory, which it can always read. A path that
/// does not exist is created as a folder where that is needed to enforce the rule.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Access {
    /// Paths that the job can read but not change, even if they are among the writable ones.
    pub protected: Vec<PathBuf>,
    /// Paths that it can change.
    pub writable: Vec<PathBuf>,
    /// Paths that it can at least read, if they exist.
    pub readable: Vec<PathBuf>,
    /// Paths that it can read only if they are [`Allowed`], and change in no case.
    pub hidden: Vec<PathBuf>,
    /// The writable paths from which the job's largest files are deleted if it passes its quota of
    /// disk space. Those in its home, cache and temporary folder always are.
    pub disposable: Vec<PathBuf>,
    /// The folder that is emptied and made its home. By default that is a temporary one. Tools
    /// rebuild less if the same folder is used each time.
    pub home: Option<PathBuf>,
    /// A folder in which package managers keep their downloads from job to job.
    pub cache: Option<PathBuf>,
    /// Files of the user's that its home holds, each with its path there.
    pub provisions: Vec<(PathBuf, Provision)>,
    /// Variables that it gets though they look like secrets. A name may end in `*`.
    pub variables: Vec<String>,
    /// The hosts that it can reach.
    pub hosts: Vec<HostPattern>,
    /// Hosts that it is refused without a mention, such as those of an agent's telemetry.
    pub unreported: Vec<HostPattern>,
}

impl Access {
    /// Access with the given protected and writable paths.
    pub fn new(protected: Vec<PathBuf>, writable: Vec<PathBuf>) -> Self {
        Self { protected, writable, ..Self::default() }
    }
}

/// How a job is given a file. One that the user lacks is left out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Provision {
    /// It can read this file or folder, and write it only if it could anyway.
    Link(PathBuf),
    /// It has a file with this text, such as the user's settings without what it must not see.
    Text(String),
    /// It has a copy that is kept in step with the user's, so that a renewed token serves both.
    /// A change that empties the file, breaks its JSON or adds an address or a command is not
    /// taken.
    Login(PathBuf),
}

/// What a person has allowed every job. None of it opens a protected or hidden path to writing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Allowed {
    /// Absolute paths to read.
    pub read: Vec<PathBuf>,
    /// Absolute paths to read and write.
    pub write: Vec<PathBuf>,
    /// Variables, as in [`Access::variables`].
    pub variables: Vec<String>,
    /// Hosts.
    pub hosts: Vec<HostPattern>,
}
