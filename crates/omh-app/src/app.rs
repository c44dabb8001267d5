//! The caller's directory and environment.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use omh_core::Event;
use omh_engine::Observer;
use omh_git::Git;
use omh_process::{LocalLauncher, Options, Sandbox};
use omh_workspace::{Error, Result};

/// omh, as seen from one directory with one environment.
#[derive(Clone)]
#[non_exhaustive]
pub struct App {
    /// Receives every event of a run, and every notice.
    pub observer: Observer,
    /// Set it to stop a run, as Ctrl-C does.
    pub interrupt: Arc<AtomicBool>,
    /// The `omh` binary, which agents call to have their commands screened.
    pub program: Option<PathBuf>,
    pub(crate) env: Vec<(OsString, OsString)>,
    pub(crate) dir: PathBuf,
}

impl App {
    /// omh in `dir`, which may be anywhere inside a project.
    pub fn new(dir: impl AsRef<Path>, env: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        let dir = dir.as_ref();
        Self {
            observer: Arc::new(|_, _| {}),
            interrupt: Arc::default(),
            program: None,
            env: env.into_iter().collect(),
            dir: std::path::absolute(dir).unwrap_or_else(|_| dir.to_owned()),
        }
    }

    pub(crate) fn var(&self, name: &str) -> Option<&OsString> {
        self.env.iter().rfind(|it| it.0 == name).map(|it| &it.1).filter(|it| !it.is_empty())
    }

    pub(crate) fn notice(&self, text: impl Into<String>) {
        (self.observer)(&Event::Notice { text: text.into() }, None);
    }

    /// Where omh keeps everything that is not in a repository.
    pub(crate) fn home(&self) -> Result<PathBuf> {
        self.own_folder("XDG_STATE_HOME", ".local/state")
    }

    pub(crate) fn user_config(&self) -> Result<PathBuf> {
        let usual = self.own_folder("XDG_CONFIG_HOME", ".config")?.join("config.yaml");
        match usual.with_extension("yml") {
            other if !other.exists() => Ok(usual),
            other if !usual.exists() => Ok(other),
            other => Err(Error::usage(
                format!("Both {} and {} exist.", usual.display(), other.display()),
                "Move the settings into one, and delete the other.",
            )),
        }
    }

    fn own_folder(&self, variable: &str, in_home: &str) -> Result<PathBuf> {
        let path = |name| self.var(name).map(PathBuf::from);
        let shared = || path(variable).or_else(|| Some(path("HOME")?.join(in_home)));
        let folder = path("OMH_HOME").or_else(|| Some(shared()?.join("omh")));
        folder.and_then(|it| std::path::absolute(it).ok()).ok_or_else(|| {
            Error::usage(
                "Neither HOME nor OMH_HOME is set.",
                "Set OMH_HOME to a folder for omh's state.",
            )
        })
    }

    /// Refuses `command` inside a role, since only a person may give it.
    pub fn only_for_people(&self, command: &str) -> Result<()> {
        match self.var("OMH_ROLE") {
            None => Ok(()),
            Some(role) => Err(Error::usage(
                format!(
                    "`omh {command}` is for people, and this is omh's {} role.",
                    role.display()
                ),
                "Reply `needs-authority` or `blocked`, and omh asks the person.",
            )),
        }
    }

    /// Refuses `command` also where a person's own agent gives it, since it grants something.
    pub(crate) fn only_in_person(&self, command: &str) -> Result<()> {
        self.only_for_people(command)?;
        omh_process::agent_session(&self.env).map_or(Ok(()), |mark| {
            Err(Error::usage(
                format!(
                    "`omh {command}` is a person's word, and {mark} shows that an agent runs this."
                ),
                "Ask the person to give that command in a terminal of their own.",
            ))
        })
    }

    /// A git that confines nothing, and so starts nothing to find out how: for reading.
    pub(crate) fn plain_git(&self) -> Git {
        Git::new(self.env.clone(), self.plain_launcher())
    }

    pub(crate) fn plain_launcher(&self) -> Arc<LocalLauncher> {
        let mut options = Options::new(self.env.clone());
        options.sandbox = Sandbox::Off;
        Arc::new(LocalLauncher::new(options))
    }
}
