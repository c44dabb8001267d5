//! What omh knows of an agent's program.

use std::ffi::OsString;
use std::time::Duration;

use omh_core::Fault;
use omh_process::{Exit, Job, Watcher};

use crate::launch::{label, unexplained};
use crate::prepare::prepare;
use crate::{Call, Capability, Host, Presence, Support};

const PROBE_LIMIT: Duration = Duration::from_secs(60);

/// An agent's program, and how a person mends it.
pub(crate) struct Cli {
    pub(crate) program: &'static str,
    pub(crate) title: &'static str,
    /// What a person runs to install it.
    pub(crate) install: &'static str,
    /// What a person runs to log in.
    pub(crate) login: &'static str,
    /// The version that the tests drive, if they can install it.
    pub(crate) tested: Option<&'static str>,
    /// The capabilities that it lacks, or has only sometimes.
    pub(crate) gaps: &'static [(Capability, Support)],
}

impl Cli {
    /// What the user calls it: `cursor` for `cursor-agent`.
    pub(crate) fn name(&self) -> &'static str {
        self.program.trim_end_matches("-agent")
    }

    pub(crate) fn supports(&self, capability: Capability) -> Support {
        self.gaps.iter().find(|it| it.0 == capability).map_or(Support::Yes, |it| it.1)
    }

    /// The program's version, with nothing yet known of who pays.
    pub(crate) async fn presence(&self, host: &Host) -> Result<Presence, Fault> {
        let reports_cost = match self.supports(Capability::Cost) {
            Support::Depends => None,
            known => Some(known == Support::Yes),
        };
        Ok(Presence { version: self.version(host).await?, reports_cost, ..Presence::default() })
    }

    /// A job for `call`, with no arguments yet.
    pub(crate) fn job(&self, host: &Host, call: &Call) -> Result<Job, Fault> {
        // A call's own PATH may lead into the working tree, which must not supply the agent.
        let pinned = call.env.iter().any(|(name, _)| name == "PATH");
        let program = host.find(self.program).filter(|_| pinned);
        prepare(Job::new(program.unwrap_or_else(|| self.program.into()), &call.dir), call)
    }

    /// Runs a subcommand that calls no model, away from any project's settings.
    pub(crate) async fn probe(&self, host: &Host, args: &[&str]) -> Result<Exit, Fault> {
        self.watch_probe(host, args, &mut ()).await
    }

    pub(crate) async fn watch_probe(
        &self,
        host: &Host,
        args: &[&str],
        watcher: &mut dyn Watcher,
    ) -> Result<Exit, Fault> {
        let mut job = Job::new(host.find(self.program).ok_or_else(|| self.missing())?, "/");
        job.args = args.iter().map(OsString::from).collect();
        job.limits.total = Some(PROBE_LIMIT);
        host.launcher.run(job, watcher).await.map_err(|error| self.broken(&error.to_string()))
    }

    async fn version(&self, host: &Host) -> Result<Option<String>, Fault> {
        let exit = self.probe(host, &["--version"]).await?;
        if !exit.success() {
            let probe = format!("`{} --version`", self.program);
            return Err(self.broken(&unexplained(&probe, &exit).to_string()));
        }
        let words = exit.output.split_whitespace();
        let mut words = words.map(|word| word.trim_start_matches('v').trim_end_matches('.'));
        Ok(words.find(|word| word.starts_with(|c: char| c.is_ascii_digit())).map(label))
    }

    /// Whether `version` is known, and at least `least`.
    pub(crate) fn is_at_least(version: Option<&str>, least: [u32; 3]) -> bool {
        let parts = version.unwrap_or_default().split(['.', '-']).map_while(|it| it.parse().ok());
        parts.collect::<Vec<u32>>()[..] >= least[..]
    }

    pub(crate) fn missing(&self) -> Fault {
        Fault::new(
            format!("{} is not installed: `{}` is not on PATH", self.title, self.program),
            format!("Run {}, or choose another agent with --agent.", self.install),
        )
    }

    pub(crate) fn broken(&self, why: &str) -> Fault {
        Fault::new(
            format!("{} does not run: {why}", self.title),
            format!("Install its current version with {}.", self.install),
        )
    }

    pub(crate) fn logged_out(&self, why: &str) -> Fault {
        Fault::new(
            format!("{} is not logged in, or its login was refused: {why}", self.title),
            format!("Run {}, or give it a valid API key.", self.login),
        )
    }

    pub(crate) fn out_of_credit(&self, why: &str) -> Fault {
        Fault::new(
            format!("{}'s account cannot pay: {why}", self.title),
            "Add credit or raise the account's limit, or choose another agent with --agent.",
        )
    }

    pub(crate) fn bad_model(&self, why: &str) -> Fault {
        Fault::new(
            format!("{} cannot use the model: {why}", self.title),
            "Name a model that your account offers with --model.",
        )
    }
}
