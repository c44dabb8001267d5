//! The git program.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use omh_process::{Env, Launcher, find_program};

use crate::call::Call;
use crate::error::At;
use crate::memo::Memo;
use crate::{Error, Repository, Result};

const OLDEST: [u32; 2] = [2, 39];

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

    /// Git's version, or an error if it is missing or older than 2.39.
    pub async fn version(&self) -> Result<String> {
        let text = Call::new(self, Path::new("/")).args(["version"]).text().await?;
        let version = text.split(' ').nth(2).unwrap_or(&text).to_owned();
        let numbers = version.split('.').map_while(|part| part.parse::<u32>().ok());
        if numbers.lt(OLDEST) { Err(Error::TooOld(version)) } else { Ok(version) }
    }

    /// The repository whose working tree holds `dir`, if there is one.
    pub async fn discover(&self, dir: impl AsRef<Path>) -> Result<Option<Repository>> {
        let dir = dir.as_ref();
        let call = Call::new(self, dir).args(["rev-parse", "--path-format=absolute"]);
        let call = call.args(["--show-toplevel", "--git-dir", "--git-common-dir"]);
        let answer = call.args(["--show-object-format"]).answer().await?;
        // A `.git` file that leads nowhere is worded differently, and is an error.
        if answer.stderr.contains("not a git repository (or any") {
            return Ok(None);
        }
        let found = answer.bytes()?;
        let lines: Vec<_> = found.split(|byte| *byte == b'\n').collect();
        let [top, git_dir, common_dir, format, b""] = lines[..] else {
            self.version().await?;
            return Err(Error::BadPath { path: dir.into(), problem: "has a line break in it" });
        };
        let [top, git_dir, common_dir] = [top, git_dir, common_dir].map(crate::wire::path);
        Ok(Some(Repository {
            git: self.clone(),
            top,
            git_dir,
            common_dir,
            aside: None,
            sha256: format == b"sha256",
            // Git may read files that are not watched, such as an include.
            config: Memo::new(Duration::from_secs(1)),
        }))
    }

    /// Makes `dir` a repository, and the folder too if it is missing.
    pub async fn create(&self, dir: impl AsRef<Path>) -> Result<Repository> {
        let dir = dir.as_ref();
        std::fs::create_dir_all(dir).at(dir)?;
        let call = Call::new(self, dir).unchanged();
        let branch = call.git(["config", "init.defaultBranch"]).optional().await?;
        call.args(["init", "-q", "-b", branch.as_deref().unwrap_or("main")]).run().await?;
        let missing = || Error::BadPath { path: dir.into(), problem: "cannot hold a repository" };
        self.discover(dir).await?.ok_or_else(missing)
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
