//! The variables that a job sees.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::Env;

/// Variables about the caller's own situation, which would mislead a job.
const NOT_INHERITED: &[&str] = &[
    // These tell an agent that it is inside another's session.
    "CLAUDECODE",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_EXECPATH",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_ENV_FILE",
    "CLAUDE_PROJECT_DIR",
    "CODEX_CI",
    "CODEX_SANDBOX",
    "CODEX_SANDBOX_NETWORK_DISABLED",
    "CODEX_THREAD_ID",
    "CURSOR_AGENT",
    "GEMINI_CLI",
    "GEMINI_CLI_IDE_SERVER_PORT",
    "GEMINI_CLI_IDE_WORKSPACE_PATH",
    "OPENCODE",
    "OPENCODE_PID",
    // Git sets these for hooks and aliases, and they point at the caller's repository.
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
    // With this, gpg's agent would prompt on the caller's terminal.
    "GPG_TTY",
    "OLDPWD",
];

#[derive(Clone, PartialEq)]
pub(crate) struct Environment(BTreeMap<OsString, OsString>);

impl Environment {
    pub(crate) fn inherit(base: &[(OsString, OsString)]) -> Self {
        let inherited = |name: &OsStr| !NOT_INHERITED.iter().any(|known| name == *known);
        Self(base.iter().filter(|(name, _)| inherited(name)).cloned().collect())
    }

    /// This environment as a job in `dir` sees it.
    pub(crate) fn for_job(&self, dir: &Path, changes: &Env) -> Self {
        let mut variables = self.0.clone();
        variables.insert("PWD".into(), dir.into());
        for (name, value) in changes {
            match value {
                Some(value) => variables.insert(name.clone(), value.clone()),
                None => variables.remove(name),
            };
        }
        Self(variables)
    }

    /// `PATH`, or what the system takes in its absence.
    pub(crate) fn search_path(&self) -> &OsStr {
        self.0.get(OsStr::new("PATH")).map_or("/usr/bin:/bin".as_ref(), OsString::as_os_str)
    }

    /// The variable's value, if that is an absolute path.
    pub(crate) fn path(&self, name: &str) -> Option<PathBuf> {
        self.0.get(OsStr::new(name)).map(PathBuf::from).filter(|path| path.is_absolute())
    }

    pub(crate) fn variables(&self) -> &BTreeMap<OsString, OsString> {
        &self.0
    }
}
