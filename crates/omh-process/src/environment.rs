//! The variables that a job sees.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Env;

/// Variables that an agent sets for the commands that it runs.
const SESSION_MARKS: &[&str] = &[
    "CLAUDECODE",
    "CODEX_CI",
    "CODEX_SANDBOX",
    "CODEX_SANDBOX_NETWORK_DISABLED",
    "CODEX_THREAD_ID",
    "CURSOR_AGENT",
    "GEMINI_CLI",
    "OPENCODE",
    "OPENCODE_PID",
];

/// Further variables about the caller's own situation, which would mislead a job.
const NOT_INHERITED: &[&str] = &[
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_EXECPATH",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_ENV_FILE",
    "CLAUDE_PROJECT_DIR",
    "GEMINI_CLI_IDE_SERVER_PORT",
    "GEMINI_CLI_IDE_WORKSPACE_PATH",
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

/// The variable in `env`, if any, which shows that an agent is running this program.
pub fn agent_session(env: &[(OsString, OsString)]) -> Option<&'static str> {
    let is_set = |mark: &&str| env.iter().any(|(name, value)| name == mark && !value.is_empty());
    SESSION_MARKS.iter().copied().find(is_set)
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Environment(pub(crate) BTreeMap<OsString, OsString>);

impl Environment {
    pub(crate) fn inherit(base: &[(OsString, OsString)]) -> Self {
        let mut env = Self(base.iter().cloned().collect());
        SESSION_MARKS.iter().chain(NOT_INHERITED).for_each(|name| env.unset(name));
        env
    }

    pub(crate) fn change(&mut self, changes: &Env) {
        for (name, value) in changes {
            match value {
                Some(value) => self.0.insert(name.clone(), value.clone()),
                None => self.0.remove(name),
            };
        }
    }

    pub(crate) fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.0.insert(name.into(), value.into());
    }

    pub(crate) fn unset(&mut self, name: &str) {
        self.0.remove(OsStr::new(name));
    }

    /// Adds `words` to a variable that holds options.
    pub(crate) fn append(&mut self, name: &str, words: &str) {
        self.set(name, format!("{} {words}", self.text(name).unwrap_or_default()).trim());
    }

    /// The variable's value, unless that is empty.
    pub(crate) fn text(&self, name: &str) -> Option<&str> {
        self.0.get(OsStr::new(name))?.to_str().filter(|it| !it.is_empty())
    }

    /// The variable's value, if that is an absolute path.
    pub(crate) fn path(&self, name: &str) -> Option<PathBuf> {
        self.text(name).map(PathBuf::from).filter(|path| path.is_absolute())
    }

    /// `PATH`, or what the system takes in its absence.
    pub(crate) fn search_path(&self) -> &OsStr {
        self.0.get(OsStr::new("PATH")).map_or("/usr/bin:/bin".as_ref(), OsString::as_os_str)
    }

    /// The variables that are text.
    pub(crate) fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().filter_map(|(name, value)| name.to_str().zip(value.to_str()))
    }
}
