//! Finds a project's checks and set-up command, and prepares a working tree for them.
//!
//! A [`Toolchain`] knows the user's checkout and environment. [`Toolchain::detect`] reads a tree
//! and says how it is tested and installed. [`Toolchain::prepare`] takes a copy of the checkout
//! (a *slot*, described by a [`Preparation`]), installs its dependencies when they have changed,
//! and returns the environment in which commands there see the slot's code and no other.
//!
//! ```
//! use std::sync::Arc;
//! use omh_process::{LocalLauncher, Options};
//! use omh_toolchain::Toolchain;
//!
//! let project = tempfile::tempdir()?;
//! std::fs::write(project.path().join("package.json"), r#"{"scripts": {"test": "vitest run"}}"#)?;
//! std::fs::write(project.path().join("pnpm-lock.yaml"), "")?;
//!
//! let env: Vec<_> = std::env::vars_os().collect();
//! let launcher = Arc::new(LocalLauncher::new(Options::new(env.clone())));
//! let found = Toolchain::new(project.path().into(), env, launcher).detect(project.path());
//! assert_eq!(found.checks["test"], "pnpm test");
//! assert_eq!(found.setup.as_deref(), Some("pnpm install --frozen-lockfile"));
//! # Ok::<(), std::io::Error>(())
//! ```

mod detect;
mod files;
mod host;
mod prepare;

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use omh_process::{Env, Launcher};

pub use detect::{CiCheck, Detected, clues, package_at};
pub use prepare::{Preparation, PrepareError, Progress, outputs};

/// Gitignore patterns for what tools write and people do not. A slot excludes them always, so that
/// they stay out of commits and survive resets in a project with no `.gitignore`.
pub const BUILD_OUTPUT: &[&str] = &[
    "/target/",
    "__pycache__/",
    ".venv/",
    "*.egg-info/",
    ".pytest_cache/",
    ".mypy_cache/",
    ".ruff_cache/",
    ".hypothesis/",
    ".tox/",
    ".nox/",
    ".coverage",
    "node_modules/",
    "*.tsbuildinfo",
    ".eslintcache",
    ".nyc_output/",
    ".turbo/",
    ".gradle/",
    detect::CMAKE_BUILD_DIR,
];

/// The tools that the user's environment offers to a project.
#[derive(Clone)]
pub struct Toolchain {
    host: host::Host,
    launcher: Arc<dyn Launcher>,
}

impl Toolchain {
    /// A toolchain for the user's `checkout`. `env` is the environment that `launcher` gives its jobs.
    pub fn new(
        checkout: PathBuf,
        env: Vec<(OsString, OsString)>,
        launcher: Arc<dyn Launcher>,
    ) -> Self {
        Self { host: host::Host::new(checkout, env), launcher }
    }

    /// The same for a user who works in the `package` at this folder, which is then checked and
    /// installed even if the project at the top does not take it in.
    #[must_use]
    pub fn in_package(mut self, package: Option<String>) -> Self {
        self.host.package = package;
        self
    }

    /// That folder, if there is one.
    pub fn package(&self) -> Option<&str> {
        self.host.package.as_deref()
    }

    /// Each check of the CI, tox and nox in `tree`, and whether one of `checks` runs it.
    pub fn ci(&self, tree: &Path, checks: &[String]) -> Vec<CiCheck> {
        detect::survey(&self.host, tree).ci(tree, checks)
    }

    /// The checks and the set-up command of the project in `tree`. This reads files and runs nothing.
    pub fn detect(&self, tree: &Path) -> Detected {
        detect::survey(&self.host, tree).into()
    }

    /// The same as if every tool were installed: the checks that the project itself calls for.
    pub fn detect_for_any_machine(&self, tree: &Path) -> Detected {
        detect::survey(&host::Host::with_every_tool(tree), tree).into()
    }

    /// What a slot's commands read of the user's beside the programs on `PATH`: the virtual
    /// environment in which they work on this project, and the Python that it was made from.
    pub fn borrowed(&self) -> Vec<PathBuf> {
        let Some(venv) = self.host.venv() else { return Vec::new() };
        let python = venv.join("bin/python");
        let base = files::real(&python).ancestors().nth(2).map(Path::to_owned);
        // A link in a stranger's repository must not open some other folder.
        let is_python = |it: &PathBuf| {
            files::children(it.join("lib")).iter().any(|it| it.join("os.py").is_file())
        };
        [venv]
            .into_iter()
            .chain(base.filter(is_python).into_iter().flat_map(|it| [it, python.clone()]))
            .collect()
    }

    /// Makes a freshly reset slot ready, and returns the changes to the environment under which
    /// checks, hooks and agents must run there. Nothing else may be running in the slot.
    pub async fn prepare(&self, slot: &Preparation) -> Result<Env, PrepareError> {
        prepare::prepare(&self.host, self.launcher.as_ref(), slot).await
    }
}

impl fmt::Debug for Toolchain {
    // The environment is left out, since it holds secrets.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Toolchain").field("checkout", &self.host.checkout).finish_non_exhaustive()
    }
}
