//! How a [`LocalLauncher`](crate::LocalLauncher) is set up.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

/// Takes the secrets out of one line.
pub type Redact = Arc<dyn Fn(&str) -> Cow<'_, str> + Send + Sync>;

/// The settings that all of a launcher's jobs share.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// The base environment, usually `std::env::vars_os()`.
    pub env: Vec<(OsString, OsString)>,
    /// How much confined jobs may write.
    pub sandbox: Sandbox,
    /// The mechanism to try first. If it does not work here, the usual order applies.
    pub prefer: Option<Confinement>,
    /// More places to allow under [`Sandbox::Strict`], where `~` stands for `HOME`. They never
    /// open up a protected path.
    pub writable: Vec<PathBuf>,
    /// Words put before every job that has an [`Access`](crate::Access), such as a container
    /// command. `{dir}` stands for the job's directory.
    pub prefix: Vec<String>,
    /// Applied to each line of the log and of [`Exit::output`](crate::Exit::output).
    pub redact: Option<Redact>,
    /// Whether bubblewrap's sandbox for a shell command that recurs is made ahead, and waits until
    /// the launcher is dropped. All jobs must then run on one Tokio runtime.
    pub spares: bool,
}

impl Options {
    /// The default settings, on this base environment.
    pub fn new(env: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        Self { env: env.into_iter().collect(), ..Self::default() }
    }
}

impl fmt::Debug for Options {
    /// Leaves out the environment, which holds keys.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("sandbox", &self.sandbox)
            .field("prefer", &self.prefer)
            .field("writable", &self.writable)
            .field("prefix", &self.prefix)
            .field("spares", &self.spares)
            .finish_non_exhaustive()
    }
}

/// How much a confined job may write. Reading and the network are always open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sandbox {
    /// Anywhere but the protected paths.
    #[default]
    Default,
    /// Only the writable paths, temporary folders, devices, agents' settings and package caches.
    Strict,
    /// Anywhere.
    Off,
}

/// The mechanism that enforces a job's [`Access`](crate::Access).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Confinement {
    /// Read-only mounts in a Linux namespace, made by `bwrap`.
    Bubblewrap,
    /// The Linux kernel's own access rules.
    Landlock,
    /// `sandbox-exec` on macOS.
    Seatbelt,
    /// Nothing is enforced.
    None,
}

impl Confinement {
    /// Best first.
    pub(crate) const ALL: [Self; 4] =
        [Self::Bubblewrap, Self::Landlock, Self::Seatbelt, Self::None];
}

impl fmt::Display for Confinement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Bubblewrap => "bubblewrap",
            Self::Landlock => "landlock",
            Self::Seatbelt => "seatbelt",
            Self::None => "none",
        })
    }
}

/// A name that is no [`Confinement`].
#[derive(Clone, Debug, thiserror::Error)]
#[error("unknown confinement {0:?}; use bubblewrap, landlock, seatbelt or none")]
pub struct UnknownConfinement(String);

impl FromStr for Confinement {
    type Err = UnknownConfinement;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::ALL
            .into_iter()
            .find(|known| known.to_string().eq_ignore_ascii_case(name.trim()))
            .ok_or_else(|| UnknownConfinement(name.to_owned()))
    }
}
