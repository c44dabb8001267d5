//! The launcher for this machine.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::confine::{FalseStart, Held, Mechanism, Plan, Request, Rules};
use crate::environment::Environment;
use crate::keeper::{Pipes, Tree};
use crate::record::{Log, Record};
use crate::spares::Spares;
use crate::supervise::supervise;
use crate::{Confinement, Exit, Job, LaunchError, Launcher, Options, Watcher, program};

/// Runs jobs on this machine.
#[derive(Clone)]
pub struct LocalLauncher {
    options: Options,
    base: Environment,
    mechanism: OnceLock<Mechanism>,
    spares: Spares,
}

/// A job whose process is there.
pub(crate) struct Started {
    pub(crate) pipes: Pipes,
    tree: Tree,
    held: Held,
}

impl LocalLauncher {
    /// A launcher with these settings. It tries out the system's confinement once, when first
    /// needed, so making one costs nothing.
    pub fn new(options: Options) -> Self {
        let (mechanism, spares) = Default::default();
        Self { base: Environment::inherit(&options.env), options, mechanism, spares }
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
}

#[async_trait::async_trait]
impl Launcher for LocalLauncher {
    async fn run(&self, job: Job, watcher: &mut dyn Watcher) -> Result<Exit, LaunchError> {
        let dir = working_dir(&job.dir)
            .map_err(|source| LaunchError::Dir { dir: job.dir.clone(), source })?;
        let env = self.base.for_job(&dir, &job.env);
        let (name, args) = self.words(&job, &dir);
        let failed = |source: io::Error| {
            let program = name.to_string_lossy().into_owned();
            match source.kind() {
                io::ErrorKind::NotFound => LaunchError::NotFound { program },
                _ => LaunchError::Io { program, source },
            }
        };
        let program = program::resolve(&name, env.search_path(), &dir)
            .ok_or_else(|| failed(io::ErrorKind::NotFound.into()))?;
        let log = job.log.as_ref().map(|path| {
            Log::open(path).map_err(|source| LaunchError::Log { path: path.clone(), source })
        });
        let record = Record::new(log.transpose()?, self.options.redact.clone());

        let request = Request { program: &program, args: &args, dir: &dir, env: &env };
        let unconfinable =
            |reason| LaunchError::Confine { confinement: self.confinement(), reason };
        let start = |request: &Request<'_>, rules: Option<&Rules>| {
            let plan = rules.map(|rules| self.mechanism().plan(request, rules)).transpose();
            let plan = plan.map_err(|error| unconfinable(error.to_string()))?;
            let Plan { command, setup, held } = plan.unwrap_or_else(|| request.unconfined());
            let (tree, pipes) = Tree::spawn(&command, setup).map_err(failed)?;
            Ok(Started { pipes, tree, held })
        };
        let rules =
            job.access.as_ref().map(|it| self.mechanism().rules(&request, it, &self.options));
        let rules = rules.transpose().map_err(|error| unconfinable(error.to_string()))?.flatten();
        let Started { pipes, tree, held } = match &rules {
            Some(rules) if self.options.spares && self.confinement() == Confinement::Bubblewrap => {
                self.spares.start(&request, rules, |request| start(request, Some(rules)))?
            }
            rules => start(&request, rules.as_ref())?,
        };
        let exit = supervise(tree, pipes, &job, record, watcher).await.map_err(failed)?;
        match held.false_start(&exit) {
            None => Ok(exit),
            Some(FalseStart::Program(source)) => Err(failed(source)),
            Some(FalseStart::Sandbox(reason)) => Err(unconfinable(reason)),
        }
    }

    fn confinement(&self) -> Confinement {
        self.mechanism().confinement()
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
