//! The launcher that confines a project's jobs, and notes what it refuses them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use omh_process::{
    Access, Confinement, Exit, Job, LaunchError, Launcher, LocalLauncher, Options, Watcher,
};

use crate::error::{Error, Result};
use crate::ports::Refusal;

const NO_CONFINEMENT: &str = "This system offers no way to confine roles and checks.";
const HOW_TO_CONFINE: &str = "Install bubblewrap, or use Linux 5.19 or later with \
    Landlock on. `--sandbox off` or OMH_SANDBOX=off runs them with all your rights, which is safe \
    only in a machine or container that you can throw away.";

/// The launcher that confines a project's jobs, and notes what it refuses them.
pub struct Sandbox {
    launcher: LocalLauncher,
    is_off: bool,
    /// Asked for each job, so that an approval counts in a run that is under way.
    approved: Box<dyn Fn() -> Vec<String> + Send + Sync>,
    refused: Mutex<Refused>,
}

#[derive(Default)]
struct Refused {
    /// By the folder in which the job ran, each host with whether that job may have needed it.
    untold: BTreeMap<PathBuf, BTreeMap<String, bool>>,
    /// The hosts without which a check has passed.
    needless: BTreeSet<String>,
}

impl Sandbox {
    /// A sandbox whose jobs can also reach the hosts that are `approved` when they start.
    pub fn new(
        options: Options,
        approved: impl Fn() -> Vec<String> + Send + Sync + 'static,
    ) -> Self {
        let (is_off, approved) = (options.sandbox == omh_process::Sandbox::Off, Box::new(approved));
        Self { launcher: LocalLauncher::new(options), is_off, approved, refused: Mutex::default() }
    }

    /// Fails if jobs would be refused, for want of a confinement.
    pub fn require(&self) -> Result<()> {
        match self.confinement() {
            Confinement::None if !self.is_off => Err(Error::usage(NO_CONFINEMENT, HOW_TO_CONFINE)),
            _ => Ok(()),
        }
    }

    /// The hosts that a person has approved since omh was told of them.
    pub(crate) fn approved_hosts(&self) -> Vec<String> {
        (self.approved)()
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
