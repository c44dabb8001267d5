//! The caller's directory and environment.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};

use omh_core::{Event, Manifest, SandboxPolicy};
use omh_engine::Observer;
use omh_git::Git;
use omh_process::{Launcher, LocalLauncher, Options, Sandbox};
use omh_validator::Redactor;

use crate::error::{Error, Result};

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
        Ok(self.own_folder("XDG_CONFIG_HOME", ".config")?.join("config.yaml"))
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

    pub(crate) fn launcher(&self, settings: &Manifest) -> Result<Arc<dyn Launcher>> {
        let mut options = Options::new(self.env.clone());
        options.sandbox = match settings.sandbox.unwrap_or_default() {
            SandboxPolicy::Strict => Sandbox::Strict,
            SandboxPolicy::Off => Sandbox::Off,
            _ => Sandbox::Default,
        };
        let preferred = self.var("OMH_CONFINEMENT").map(|it| it.to_string_lossy().parse());
        options.prefer = preferred.transpose().map_err(|error| {
            Error::usage(format!("OMH_CONFINEMENT: {error}."), "Mend or unset it.")
        })?;
        options.writable = settings.writable.iter().flatten().map(PathBuf::from).collect();
        options.prefix = shlex::split(settings.launcher.as_deref().unwrap_or_default())
            .ok_or_else(|| {
                Error::usage("`launcher` has an unclosed quote.", "Mend it in the manifest.")
            })?;
        options.spares = true;
        // One redactor for all lines, since a private key spans many.
        let redactor = Mutex::new(Redactor::new());
        options.redact = Some(Arc::new(move |line| {
            redactor.lock().unwrap_or_else(PoisonError::into_inner).line(line)
        }));
        Ok(Arc::new(LocalLauncher::new(options)))
    }

    /// A git that confines nothing, and so starts nothing to find out how: for reading.
    pub(crate) fn plain_git(&self) -> Git {
        let mut options = Options::new(self.env.clone());
        options.sandbox = Sandbox::Off;
        Git::new(self.env.clone(), Arc::new(LocalLauncher::new(options)))
    }
}
