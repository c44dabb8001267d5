//! The launcher that confines a project's jobs as the settings say, and notes what it refuses them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use omh_core::{Manifest, SandboxPolicy, Size};
use omh_engine::Refusal;
use omh_git::Repository;
use omh_process::{
    Access, Confinement, Exit, Job, LaunchError, Launcher, LocalLauncher, Options, Watcher,
    named_programs,
};
use omh_toolchain::Toolchain;
use omh_validator::Redactor;

use crate::error::{Error, Result};
use crate::permits::Permits;
use crate::settings::Settings;
use crate::{App, claims};

const NO_CONFINEMENT: &str = "This system offers no way to confine roles and checks.";
const HOW_TO_CONFINE: &str = "Install bubblewrap, or use Linux 5.19 or later with \
    Landlock on. `--sandbox off` or OMH_SANDBOX=off runs them with all your rights, which is safe \
    only in a machine or container that you can throw away.";

pub(crate) struct Sandbox {
    launcher: LocalLauncher,
    is_off: bool,
    /// Read for each job, so that an approval counts in a run that is under way.
    permits: Option<Permits>,
    refused: Mutex<Refused>,
}

#[derive(Default)]
struct Refused {
    /// By the folder in which the job ran, each host with whether that job may have needed it.
    untold: BTreeMap<PathBuf, BTreeMap<String, bool>>,
    /// The hosts without which a check has passed.
    needless: BTreeSet<String>,
}

impl App {
    pub(crate) fn sandbox(&self, settings: &Settings) -> Result<Arc<Sandbox>> {
        let (given, mut options) = (&settings.merged, Options::new(self.env.clone()));
        let is_off = given.sandbox == Some(SandboxPolicy::Off);
        if is_off {
            options.sandbox = omh_process::Sandbox::Off;
        }
        let preferred = self.var("OMH_CONFINEMENT").map(|it| it.to_string_lossy().parse());
        options.prefer = preferred.transpose().map_err(|error| {
            Error::usage(format!("OMH_CONFINEMENT: {error}."), "Mend or unset it.")
        })?;
        let list = |of: fn(&Manifest) -> &Option<Vec<String>>| of(given).iter().flatten();
        options.allowed.write =
            list(|it| &it.allow_write).map(|it| self.expand(it, &self.dir)).collect();
        options.allowed.read =
            list(|it| &it.allow_read).map(|it| self.expand(it, &self.dir)).collect();
        options.allowed.read.extend(self.programs(settings));
        options.allowed.variables = variables(given)?;
        options.allowed.hosts = hosts(given)?;
        options.quota.memory = given.max_memory.map(Size::bytes);
        options.quota.disk = given.max_disk.map(Size::bytes);
        options.quota.processes = given.max_processes;
        options.prefix =
            shlex::split(given.launcher.as_deref().unwrap_or_default()).ok_or_else(|| {
                Error::usage("`launcher` has an unclosed quote.", "Mend it in the manifest.")
            })?;
        // One redactor for all lines, since a private key spans many.
        let redactor = Mutex::new(Redactor::new());
        options.redact = Some(Arc::new(move |line| {
            redactor.lock().unwrap_or_else(PoisonError::into_inner).line(line)
        }));
        let (launcher, permits) = (LocalLauncher::new(options), settings.permits.clone());
        Ok(Arc::new(Sandbox { launcher, is_off, permits, refused: Mutex::default() }))
    }

    /// What a job in a slot of `repo` has, before it is given that slot.
    pub(crate) fn access(&self, repo: &Repository, toolchain: &Toolchain) -> Result<Access> {
        let mut access = Access::default();
        access.hidden = [repo.git_dirs(), vec![repo.top().into(), self.home()?]].concat();
        access.hidden.extend(self.user_config()?.parent().map(PathBuf::from));
        access.readable = [repo.lent_folders(), toolchain.borrowed()].concat();
        access.readable.extend(self.program.clone());
        Ok(access)
    }

    /// `path` as people type it, with `~` for the home folder, and otherwise starting at `from`.
    pub(crate) fn expand(&self, path: &str, from: &Path) -> PathBuf {
        match (Path::new(path.trim()).strip_prefix("~"), self.var("HOME")) {
            (Ok(rest), Some(home)) => Path::new(home).join(rest),
            _ => from.join(path.trim()),
        }
    }

    /// The programs and scripts that the commands of agents and plugins name.
    ///
    /// One that a person has named outside the home folder brings its folder along, where its
    /// modules are, unless that holds more than a tool's files. A clone can name only what is
    /// outside the home folder, and gets that file alone.
    fn programs(&self, settings: &Settings) -> Vec<PathBuf> {
        let home = self.expand("~", &self.dir);
        let temp = self.var("TMPDIR").map(PathBuf::from);
        let others = [Some(&home), Some(&self.dir), temp.as_ref(), settings.top.as_ref()];
        let is_a_tools = |folder: &&Path| {
            let is_shared = ["/tmp", "/var/tmp", "/run"].iter().any(|it| *folder == Path::new(it));
            let holds_more = others.iter().flatten().any(|it| it.starts_with(folder));
            !is_shared && !holds_more && !folder.starts_with(&home) && !folder.starts_with("/etc")
        };
        let named = |commands: &[String]| -> Vec<_> {
            commands.iter().flat_map(|it| named_programs(it, &home)).collect()
        };
        let with_folder =
            |file: PathBuf| file.parent().filter(is_a_tools).map_or(file.clone(), Into::into);
        let real_home = home.canonicalize().unwrap_or_default();
        let is_outside =
            |file: &PathBuf| file.canonicalize().is_ok_and(|it| !it.starts_with(&real_home));
        let others = named(&claims::commands(&settings.merged)).into_iter().filter(is_outside);
        named(&settings.commands).into_iter().map(with_folder).chain(others).collect()
    }
}

fn variables(settings: &Manifest) -> Result<Vec<String>> {
    let names = settings.allow_env.clone().unwrap_or_default();
    let is_name = |it: &&String| !it.strip_suffix('*').unwrap_or(it).contains(['*', '=', ' ']);
    match names.iter().find(|it| !is_name(it)) {
        None => Ok(names),
        Some(wrong) => Err(Error::usage(
            // What follows a `=` is likely a secret.
            format!("allow_env: {} is no name.", wrong.split_inclusive('=').next().unwrap_or("")),
            "Give a variable's name alone, or the start of some names and then `*`.",
        )),
    }
}

pub(crate) fn hosts(settings: &Manifest) -> Result<Vec<omh_process::HostPattern>> {
    let hosts = settings.allow_host.iter().flatten().map(|it| it.parse());
    hosts
        .collect::<Result<_, _>>()
        .map_err(|error| Error::usage(format!("allow_host: {error}."), "Mend it."))
}

impl Sandbox {
    /// Fails if jobs would be refused, for want of a confinement.
    pub(crate) fn require(&self) -> Result<()> {
        match self.confinement() {
            Confinement::None if !self.is_off => Err(Error::usage(NO_CONFINEMENT, HOW_TO_CONFINE)),
            _ => Ok(()),
        }
    }

    /// The hosts that a person has approved since omh was told of them.
    pub(crate) fn approved_hosts(&self) -> Vec<String> {
        self.permits.iter().flat_map(|it| it.read().hosts().cloned().collect::<Vec<_>>()).collect()
    }

    /// Takes what the jobs in `dirs` have been refused.
    pub(crate) fn refusals(&self, dirs: impl IntoIterator<Item = PathBuf>) -> Vec<Refusal> {
        let Refused { untold, needless } = &mut *self.refused();
        let hosts = dirs.into_iter().filter_map(|dir| untold.remove(&dir)).flatten();
        hosts
            .map(|(host, failed)| Refusal::new(host.clone(), failed && !needless.contains(&host)))
            .collect()
    }

    fn refused(&self) -> MutexGuard<'_, Refused> {
        self.refused.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait::async_trait]
impl Launcher for Sandbox {
    async fn run(&self, mut job: Job, watcher: &mut dyn Watcher) -> Result<Exit, LaunchError> {
        if let Some(access) = &mut job.access {
            access.hosts.extend(self.approved_hosts().iter().filter_map(|it| it.parse().ok()));
        }
        // An agent exits with 0 whatever became of its work.
        let (dir, is_role) = (job.dir.clone(), job.env.iter().any(|it| it.0 == "OMH_ROLE"));
        let exit = self.launcher.run(job, watcher).await?;
        let (mut refused, passed) = (self.refused(), exit.success() && !is_role);
        for host in &exit.refused {
            refused.needless.extend(passed.then(|| host.clone()));
            *refused.untold.entry(dir.clone()).or_default().entry(host.clone()).or_default() |=
                !passed;
        }
        Ok(exit)
    }

    fn confinement(&self) -> Confinement {
        self.launcher.confinement()
    }

    fn gaps(&self) -> Vec<&'static str> {
        self.launcher.gaps()
    }

    fn withheld(&self, access: &Access) -> Vec<String> {
        self.launcher.withheld(access)
    }
}
