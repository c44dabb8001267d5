//! The git program.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use omh_process::{Env, Launcher, find_program};

use crate::{Error, Result};

/// Variables that point git at another repository, or change what its arguments mean. They are
/// set when omh is started from a hook or an alias.
const FOREIGN: [&str; 21] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_ATTR_SOURCE",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_CONFIG_PARAMETERS",
    "GIT_DIFF_OPTS",
    "GIT_DIR",
    "GIT_EXTERNAL_DIFF",
    "GIT_GLOB_PATHSPECS",
    "GIT_GRAFT_FILE",
    "GIT_ICASE_PATHSPECS",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NAMESPACE",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// The git program, and the environment in which it runs.
#[derive(Clone)]
pub struct Git {
    env: Arc<[(OsString, OsString)]>,
    program: Option<PathBuf>,
    pub(crate) launcher: Arc<dyn Launcher>,
    pub(crate) signing_deadline: Duration,
}

impl Git {
    /// The git on `env`'s `PATH`. Hooks and the signer run through `launcher`.
    pub fn new(mut env: Vec<(OsString, OsString)>, launcher: Arc<dyn Launcher>) -> Self {
        env.retain(|(name, _)| !FOREIGN.iter().any(|foreign| name == foreign));
        let fixed = [("LC_ALL", "C"), ("GIT_OPTIONAL_LOCKS", "0"), ("GIT_TERMINAL_PROMPT", "0")];
        env.extend(fixed.map(|(name, value)| (name.into(), value.into())));
        let signing_deadline = Duration::from_secs(30);
        let git = Self { env: env.into(), program: None, launcher, signing_deadline };
        Self { program: git.find("git"), ..git }
    }

    /// Sets how long a signer may take. The default is 30 seconds.
    #[must_use]
    #[doc(hidden)]
    pub fn with_signing_deadline(self, signing_deadline: Duration) -> Self {
        Self { signing_deadline, ..self }
    }

    pub(crate) fn env(&self) -> &[(OsString, OsString)] {
        &self.env
    }

    pub(crate) fn var(&self, name: &str) -> Option<&OsStr> {
        let found = self.env.iter().rfind(|(key, _)| key == name);
        found.map(|(_, value)| value.as_os_str()).filter(|value| !value.is_empty())
    }

    pub(crate) fn find(&self, program: &str) -> Option<PathBuf> {
        find_program(program, self.var("PATH")?)
    }

    pub(crate) fn program(&self) -> Result<&Path> {
        self.program.as_deref().ok_or(Error::Missing)
    }

    /// The changes that keep a launcher's job in the repository in which it is started.
    pub(crate) fn own_repository() -> Env {
        FOREIGN.map(|name| (name.into(), None)).into()
    }
}
