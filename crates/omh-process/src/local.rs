//! The launcher for this machine.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::confine::{Enclosure, Machine, Mechanism};
use crate::environment::Environment;
use crate::helper::protocol::Plan;
use crate::helper::{Keeper, Unstarted};
use crate::record::{Log, Record};
use crate::supervise::supervise;
use crate::{
    Access, Confinement, Exit, Job, LaunchError, Launcher, Options, Sandbox, Watcher, program,
    secrets,
};

/// Runs jobs on this machine.
#[derive(Clone)]
pub struct LocalLauncher {
    options: Options,
    base: Environment,
    mechanism: OnceLock<Mechanism>,
    machine: Arc<OnceLock<Machine>>,
}

impl LocalLauncher {
    /// A launcher with these settings. It tries out the system's confinement and looks for the
    /// user's tools once, when first needed, so making one costs nothing.
    pub fn new(options: Options) -> Self {
        let (mechanism, machine) = Default::default();
        Self { base: Environment::inherit(&options.env), options, mechanism, machine }
    }

    fn mechanism(&self) -> &Mechanism {
        self.mechanism.get_or_init(|| Mechanism::probe(&self.options, &self.base))
    }

    /// The job's program and arguments, behind the prefix if that applies.
    fn words(&self, job: &Job, dir: &Path) -> (OsString, Vec<OsString>) {
        let prefix = if job.access.is_some() { &self.options.prefix[..] } else { &[] };
        let mut words = prefix
            .iter()
            .map(|word| fill_in_dir(word, dir))
            .chain([job.program.clone()])
            .chain(job.args.iter().cloned());
        (words.next().unwrap_or_default(), words.collect())
    }

    fn secrets_in(&self, env: &Environment, access: &Access) -> Vec<String> {
        let kept = access.variables.iter().chain(&self.options.allowed.variables);
        secrets::withheld(env, kept, self.options.redact.as_ref())
    }

    /// How to start `job` in `dir`, all but its program, and the sandbox that must outlive it.
    fn plan(&self, job: &Job, dir: &Path) -> io::Result<(Plan, Option<Enclosure>)> {
        let (mut plan, allowed) = (Plan::default(), &self.options.allowed);
        (plan.job.dir, plan.job.env, plan.stdin) =
            (dir.into(), self.base.clone(), job.stdin.clone());
        plan.job.env.set("PWD", dir);
        if let Some(access) = &job.access {
            plan.quota = Some(self.options.quota);
            let writable = access.writable.iter().map(|it| dir.join(it));
            (plan.disposable, plan.counted) =
                writable.partition(|it| access.disposable.contains(it));
            plan.counted.extend(allowed.write.iter().filter(|it| it.parent().is_some()).cloned());
        }
        let Some(access) = job.access.as_ref().filter(|_| self.options.sandbox != Sandbox::Off)
        else {
            plan.job.env.change(&job.env);
            return Ok((plan, None));
        };
        let machine = self.machine.get_or_init(|| Machine::survey(&self.base));
        let mut enclosure = Enclosure::new(machine, access, dir)?;
        machine.move_in(&mut plan.job.env, &enclosure, allowed);
        plan.job.env.change(&job.env);
        let withheld = self.secrets_in(&plan.job.env, access);
        secrets::withhold(&mut plan.job.env, &withheld);
        enclosure.enclose(&mut plan, (self.mechanism(), machine), access, allowed)?;
        Ok((plan, Some(enclosure)))
    }
}

#[async_trait::async_trait]
impl Launcher for LocalLauncher {
    async fn run(&self, job: Job, watcher: &mut dyn Watcher) -> Result<Exit, LaunchError> {
        let dir = working_dir(&job.dir)
            .map_err(|source| LaunchError::Dir { dir: job.dir.clone(), source })?;
        let needs_sandbox = job.access.is_some() && self.options.sandbox != Sandbox::Off;
        if needs_sandbox && self.confinement() == Confinement::None {
            return Err(LaunchError::Unconfined);
        }
        let (name, args) = self.words(&job, &dir);
        let failed = |source: io::Error| {
            let program = name.to_string_lossy().into_owned();
            match source.kind() {
                io::ErrorKind::NotFound => LaunchError::NotFound { program },
                _ => LaunchError::Io { program, source },
            }
        };
        let unconfinable =
            |reason| LaunchError::Confine { confinement: self.confinement(), reason };
        let (mut plan, mut enclosure) =
            self.plan(&job, &dir).map_err(|it| unconfinable(it.to_string()))?;
        let program = program::resolve(&name, plan.job.env.search_path(), &dir)
            .ok_or_else(|| failed(io::ErrorKind::NotFound.into()))?;
        (plan.job.program, plan.job.args) = (program.into(), args);
        let log = job.log.as_ref().map(|path| {
            Log::open(path).map_err(|source| LaunchError::Log { path: path.clone(), source })
        });
        let record = Record::new(log.transpose()?, self.options.redact.clone());

        let (mut keeper, pipes) = Keeper::spawn(&plan, &self.base).await.map_err(failed)?;
        drop(plan);
        let listeners = std::mem::take(&mut keeper.listeners);
        enclosure.as_mut().map(|it| it.connect(listeners)).transpose().map_err(failed)?;
        let mut exit =
            supervise(&mut keeper, pipes, &job, record, watcher).await.map_err(failed)?;
        exit.refused.extend(enclosure.iter().flat_map(|it| &it.proxy).flat_map(|it| it.refused()));
        match keeper.unstarted.take() {
            None => Ok(exit),
            Some(Unstarted::Program(source)) => Err(failed(source)),
            Some(Unstarted::Sandbox(reason)) => {
                Err(unconfinable(reason.unwrap_or_else(|| exit.output.trim().to_owned())))
            }
        }
    }

    fn confinement(&self) -> Confinement {
        self.mechanism().confinement()
    }

    fn gaps(&self) -> Vec<&'static str> {
        self.mechanism().gaps()
    }

    fn withheld(&self, access: &Access) -> Vec<String> {
        match self.options.sandbox {
            Sandbox::Off => Vec::new(),
            Sandbox::Default => self.secrets_in(&self.base, access),
        }
    }
}

impl fmt::Debug for LocalLauncher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LocalLauncher").field("options", &self.options).finish_non_exhaustive()
    }
}

fn working_dir(dir: &Path) -> io::Result<PathBuf> {
    if !dir.metadata()?.is_dir() {
        return Err(io::ErrorKind::NotADirectory.into());
    }
    std::path::absolute(dir)
}

fn fill_in_dir(word: &str, dir: &Path) -> OsString {
    word.split("{dir}").map(OsStr::new).collect::<Vec<_>>().join(dir.as_os_str())
}
