//! The user's checkout and environment.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::files;

#[derive(Clone)]
pub(crate) struct Host {
    /// The user's checkout, with links resolved.
    pub(crate) checkout: PathBuf,
    vars: BTreeMap<OsString, OsString>,
    pub(crate) has_every_tool: bool,
    /// The folder of the package in which the user works, in a repository of several.
    pub(crate) package: Option<String>,
}

impl Host {
    pub(crate) fn new(checkout: PathBuf, env: Vec<(OsString, OsString)>) -> Self {
        Self {
            checkout: files::real(&checkout),
            vars: env.into_iter().collect(),
            has_every_tool: false,
            package: None,
        }
    }

    pub(crate) fn with_every_tool(checkout: &Path) -> Self {
        Self { has_every_tool: true, ..Self::new(checkout.into(), Vec::new()) }
    }

    /// A variable that is set and not empty.
    pub(crate) fn var(&self, name: &str) -> Option<&OsStr> {
        self.vars.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    /// The entries of a variable like `PATH`.
    pub(crate) fn list(&self, name: &str) -> Vec<PathBuf> {
        self.var(name).into_iter().flat_map(std::env::split_paths).collect()
    }

    /// The folder that `variable` names, or else `default` in the home folder.
    pub(crate) fn dir(&self, variable: &str, default: &str) -> Option<PathBuf> {
        let in_home = || self.var("HOME").map(|home| Path::new(home).join(default));
        self.var(variable).map(PathBuf::from).or_else(in_home)
    }

    pub(crate) fn program(&self, name: &str) -> Option<PathBuf> {
        omh_process::find_program(name, self.var("PATH")?)
    }

    /// Whether a program is on `PATH` or in the user's virtual environment.
    pub(crate) fn has(&self, name: &str) -> bool {
        self.has_every_tool
            || self.program(name).is_some()
            || self.venv().is_some_and(|venv| venv.join("bin").join(name).is_file())
    }

    /// The virtual environment that is activated, or whose Python is first on `PATH`.
    pub(crate) fn active_venv(&self) -> Option<PathBuf> {
        let named = self.var("VIRTUAL_ENV").map(PathBuf::from).filter(|dir| usable(dir));
        let on_path = || Some(self.program("python3")?.parent()?.parent()?.to_owned());
        named.or_else(|| on_path().filter(|dir| usable(dir))).map(|dir| files::real(&dir))
    }

    /// The virtual environment in which the user works on this project: the activated one, the
    /// checkout's own, or the one that `PATH` leads to.
    pub(crate) fn venv(&self) -> Option<PathBuf> {
        let own = [".venv", "venv", "env"].map(|name| self.checkout.join(name));
        let own = own.into_iter().find(|dir| usable(dir)).map(|dir| files::real(&dir));
        if self.var("VIRTUAL_ENV").is_some() {
            self.active_venv().or(own)
        } else {
            own.or_else(|| self.active_venv())
        }
    }

    /// Where in the checkout `path` lies, if it does.
    pub(crate) fn in_checkout(&self, path: &Path) -> Option<PathBuf> {
        let real = path.is_absolute().then(|| files::real(path))?;
        let inside = real.strip_prefix(&self.checkout).or(path.strip_prefix(&self.checkout));
        inside.ok().map(Path::to_owned)
    }
}

fn usable(venv: &Path) -> bool {
    venv.is_absolute() && files::is_venv(venv) && venv.join("bin/python").is_file()
}
