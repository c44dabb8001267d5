//! How a [`LocalLauncher`](crate::LocalLauncher) is set up.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::{Allowed, Quota};

/// Takes the secrets out of one line.
pub type Redact = Arc<dyn Fn(&str) -> Cow<'_, str> + Send + Sync>;

/// The settings that all of a launcher's jobs share.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// The base environment, usually `std::env::vars_os()`.
    pub env: Vec<(OsString, OsString)>,
    /// Whether jobs that have an [`Access`](crate::Access) are confined.
    pub sandbox: Sandbox,
    /// The mechanism to try first. If it does not work here, the usual order applies.
    pub prefer: Option<Confinement>,
    /// What every confined job has, beyond its own access.
    pub allowed: Allowed,
    /// How much of the machine each job that has an access may use.
    pub quota: Quota,
    /// Words put before every job that has an [`Access`](crate::Access), such as a container
    /// command. `{dir}` stands for the job's directory.
    pub prefix: Vec<String>,
    /// Applied to each line of the log and of [`Exit::output`](crate::Exit::output). A variable
    /// in which it finds a secret is withheld from confined jobs.
    pub redact: Option<Redact>,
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
            .field("allowed", &self.allowed)
            .field("prefix", &self.prefix)
            .field("quota", &self.quota)
            .finish_non_exhaustive()
    }
}

/// Whether jobs are confined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sandbox {
    /// They are. Where the system offers no way, a job that has an access is refused.
    #[default]
    Default,
    /// They have all that the caller has.
    Off,
}

/// The mechanism that enforces a job's [`Access`](crate::Access).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Confinement {
    /// Linux namespaces, made by `bwrap`.
    Bubblewrap,
    /// The Linux kernel's own access rules, with seccomp for the network.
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
