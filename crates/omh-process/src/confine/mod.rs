//! Choosing a confinement, and putting a job under it.

mod bubblewrap;
#[cfg(target_os = "linux")]
mod landlock;
mod places;
mod rules;
mod seatbelt;

use std::ffi::OsString;
use std::io::{self, PipeReader};
use std::path::{Path, PathBuf};
use std::process::Stdio;

pub(crate) use self::rules::Rules;
use crate::environment::Environment;
use crate::keeper::{Command, Setup};
use crate::{Access, Confinement, Exit, Options, Sandbox};

/// A confinement that has been seen to work here.
#[derive(Clone, Debug)]
pub(crate) enum Mechanism {
    Bubblewrap(PathBuf),
    #[cfg(target_os = "linux")]
    Landlock,
    Seatbelt,
    None,
}

impl Mechanism {
    pub(crate) fn probe(options: &Options, env: &Environment) -> Self {
        if options.sandbox == Sandbox::Off {
            return Self::None;
        }
        let working = |confinement| match confinement {
            Confinement::Bubblewrap => bubblewrap::probe(env).map(Self::Bubblewrap),
            #[cfg(target_os = "linux")]
            Confinement::Landlock => landlock::probe().then_some(Self::Landlock),
            #[cfg(not(target_os = "linux"))]
            Confinement::Landlock => None,
            Confinement::Seatbelt => seatbelt::probe().then_some(Self::Seatbelt),
            Confinement::None => Some(Self::None),
        };
        options.prefer.into_iter().chain(Confinement::ALL).find_map(working).unwrap_or(Self::None)
    }

    pub(crate) fn confinement(&self) -> Confinement {
        match self {
            Self::Bubblewrap(_) => Confinement::Bubblewrap,
            #[cfg(target_os = "linux")]
            Self::Landlock => Confinement::Landlock,
            Self::Seatbelt => Confinement::Seatbelt,
            Self::None => Confinement::None,
        }
    }

    /// What this is to enforce for a job with `access`. `None` if it enforces nothing.
    pub(crate) fn rules(
        &self,
        request: &Request<'_>,
        access: &Access,
        options: &Options,
    ) -> io::Result<Option<Rules>> {
        if matches!(self, Self::None) {
            return Ok(None);
        }
        let mut rules = Rules::new(access, request.dir, options.sandbox == Sandbox::Default)?;
        if options.sandbox == Sandbox::Strict {
            places::allow_usual(&mut rules, request, &options.writable);
        }
        Ok(Some(rules))
    }

    pub(crate) fn plan(&self, request: &Request<'_>, rules: &Rules) -> io::Result<Plan> {
        match self {
            Self::Bubblewrap(bwrap) => bubblewrap::plan(bwrap, request, rules),
            #[cfg(target_os = "linux")]
            Self::Landlock => landlock::plan(request, rules.clone()),
            Self::Seatbelt => Ok(seatbelt::plan(request, rules)),
            Self::None => Ok(request.unconfined()),
        }
    }
}

/// A command line, and where it runs.
pub(crate) struct Request<'a> {
    pub(crate) program: &'a Path,
    pub(crate) args: &'a [OsString],
    pub(crate) dir: &'a Path,
    pub(crate) env: &'a Environment,
}

impl Request<'_> {
    pub(crate) fn unconfined(&self) -> Plan {
        self.behind(Vec::new())
    }

    /// The same, run by `wrapper` with `options`.
    fn wrapped(&self, wrapper: &Path, options: Vec<OsString>) -> Plan {
        self.behind([vec![wrapper.into()], options, vec!["--".into()]].concat())
    }

    fn behind(&self, mut words: Vec<OsString>) -> Plan {
        words.push(self.program.into());
        words.extend_from_slice(self.args);
        let command = Command { words, dir: self.dir.into(), env: self.env.variables().clone() };
        Plan { command, setup: Setup::default(), held: Held::default() }
    }
}

/// A job that is ready to start.
pub(crate) struct Plan {
    pub(crate) command: Command,
    pub(crate) setup: Setup,
    pub(crate) held: Held,
}

/// What a confinement needs until the job is over.
#[derive(Default)]
pub(crate) struct Held {
    /// Where bubblewrap reports.
    status: Option<PipeReader>,
    /// A temporary folder of the job's own.
    #[cfg(target_os = "linux")]
    scratch: Option<tempfile::TempDir>,
}

/// Why an exit was the wrapper's and not the job's.
pub(crate) enum FalseStart {
    Program(io::Error),
    Sandbox(String),
}

impl Held {
    pub(crate) fn false_start(self, exit: &Exit) -> Option<FalseStart> {
        bubblewrap::false_start(self.status?, exit)
    }
}

/// Whether `wrapper`, with `options`, can run a shell that does nothing.
fn runs_a_shell(wrapper: &Path, options: Vec<OsString>) -> bool {
    let trial = std::process::Command::new(wrapper)
        .args(options)
        .args(["--", "/bin/sh", "-c", ":"])
        .current_dir("/")
        .env_clear()
        .stdin(Stdio::null())
        .output();
    let works = trial.as_ref().is_ok_and(|output| output.status.success());
    if !works {
        tracing::debug!(?wrapper, ?trial, "this confinement does not work here");
    }
    works
}
