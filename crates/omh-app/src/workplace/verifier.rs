//! The user's commit hooks, and then the gate, in the slot that no agent writes.

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use omh_core::text::head_and_tail;
use omh_core::{Check, CheckResult, Fault, Finding, Goal, Objection, Sha, Task, When};
use omh_engine::{Examined, Refusal, Verifier};
use omh_git::{HookRun, Hooked};
use omh_process::{Job, Launcher, find_program};
use omh_toolchain::Detected;
use omh_verify::{Bench, BenchError, Gate, Options};
use tokio::sync::{Mutex, OnceCell};

use super::slots::Kind;
use super::{Hand, Workplace};

pub(crate) struct Inspector {
    place: Arc<Workplace>,
    gate: Gate,
    set_up: OnceCell<()>,
    /// Held while its slot is in use, since jobs may share it.
    turn: Mutex<()>,
}

impl Workplace {
    /// A verifier whose results last as long as it does. Too much can change between two runs.
    pub(crate) fn verifier(self: &Arc<Self>) -> Inspector {
        let mut options = self.gate_options();
        options.other_trees = self.other_trees();
        let gate = Gate::new(self.clone(), self.clone(), self.launcher.clone(), options);
        Inspector { place: self.clone(), gate, set_up: OnceCell::new(), turn: Mutex::new(()) }
    }

    /// The working trees that people and roles see, and that a check therefore might name.
    fn other_trees(&self) -> Vec<PathBuf> {
        let slots = [Kind::Work, Kind::Read, Kind::Review].map(|it| self.slot_dir(it).join("tree"));
        // Work that is done in place is checked in the checkout.
        let checkout = (self.hand != Some(Hand::Executor)).then(|| self.site.repo.top().to_owned());
        checkout.into_iter().chain(slots).collect()
    }

    pub(super) fn gate_options(self: &Arc<Self>) -> Options {
        let (mut options, place) = (Options::default(), self.clone());
        options.logs = Some(self.store.join("transcripts/checks"));
        options.timeout = self.check_timeout();
        options.timeout_is_explicit = self.settings.timeouts.check.is_some();
        options.allow = self.settings.allow.clone().unwrap_or_default();
        options.progress =
            Some(Arc::new(move |command| place.announce(format!("running {command}"))));
        options
    }

    /// What the committed files at `commit` say of the project's checks and set-up.
    pub(crate) async fn detect(&self, commit: &Sha) -> Result<Detected, Fault> {
        self.reset_for_checks(commit).await?;
        Ok(self.toolchain.detect(self.slot(Kind::Check).tree()))
    }

    /// The manifest's checks. Where it names none they are detected, since a project may gain some.
    pub(crate) async fn checks(&self, commit: &Sha) -> Result<Vec<Check>, Fault> {
        if let Some(checks) = &self.settings.checks {
            return Ok(checks.iter().map(|it| it.0.clone()).collect());
        }
        let known = self.detected.lock().ok().and_then(|it| it.clone());
        if let Some((_, checks)) = known.filter(|(at, _)| at == commit) {
            return Ok(checks);
        }
        let checks: Vec<_> =
            self.detect(commit).await?.checks.into_values().map(Check::new).collect();
        self.detected
            .lock()
            .into_iter()
            .for_each(|mut it| *it = Some((commit.clone(), checks.clone())));
        Ok(checks)
    }

    /// The candidate and the message as the hooks leave them, or their refusal.
    pub(super) async fn hooks(
        &self,
        base: &Sha,
        candidate: &Sha,
        messages: &[String],
    ) -> Result<Result<(Sha, String), Finding>, Fault> {
        if !self.site.repo.has_hooks().await? {
            return Ok(Ok((candidate.clone(), messages.first().cloned().unwrap_or_default())));
        }
        self.announce("running the commit hooks");
        let refused = |rule, subject: &str, what: String, output: &str| {
            let output = head_and_tail(&omh_validator::redact(output.trim_end()), 6000);
            Ok(Err(Finding::new(rule, subject, format!("{what}\n{output}"))))
        };
        let site = match self.check_out(candidate).await {
            Ok(site) => site,
            Err(BenchError::Setup { command, output }) => {
                return refused(
                    Objection::Setup,
                    &command,
                    format!("The set-up command `{command}` fails:"),
                    &output,
                );
            }
            Err(other) => return Err(other.into()),
        };
        let run = HookRun::new(site.env, site.access, self.check_timeout());
        match self.slot(Kind::Check).run_hooks(base, candidate, messages, run).await? {
            Hooked::Accepted { commit, message } => Ok(Ok((commit, message))),
            Hooked::Refused { hook, output } => {
                let hint = if hook.ends_with("msg") {
                    " (suggest another as `commit_subject` in your reply)"
                } else {
                    ""
                };
                let what = if hint.is_empty() { "the change" } else { "the commit message" };
                refused(
                    Objection::Hook,
                    &hook,
                    format!("The {hook} hook refused {what}{hint}:"),
                    &output,
                )
            }
        }
    }
}

#[async_trait]
impl Verifier for Inspector {
    async fn baseline(&self, commit: &Sha) -> Result<Vec<CheckResult>, Fault> {
        let _turn = self.turn.lock().await;
        // Even with no check to run, a set-up that fails must be found before a model is paid.
        self.set_up.get_or_try_init(|| self.place.try_set_up(commit)).await?;
        self.gate.baseline(commit, &self.place.checks(commit).await?).await
    }

    async fn examine(
        &self,
        base: &Sha,
        candidate: &Sha,
        task: &Task,
        goal: Option<&Goal>,
        messages: &[String],
    ) -> Result<Examined, Fault> {
        let _turn = self.turn.lock().await;
        let mut checks = self.place.checks(base).await?;
        for command in goal.iter().flat_map(|it| &it.checks) {
            checks.push_mut(Check::new(command)).when = When::Milestone;
        }
        let hooked = match self.place.hooks(base, candidate, messages).await? {
            // Hooks that find nothing to commit have refused nothing.
            Err(_) if self.place.site.repo.changes(base, candidate).await?.is_empty() => {
                Ok((candidate.clone(), String::new()))
            }
            hooked => hooked,
        };
        match hooked {
            Ok((candidate, message)) => {
                let mut report = self.gate.examine(base, &candidate, task, &checks).await?;
                if report.passed() {
                    self.place.tidy_after_checks(&candidate);
                }
                let misnamed = |it: &&mut Finding| {
                    it.rule == Objection::Escape && it.subject.contains('\u{fffd}')
                };
                for finding in report.findings.iter_mut().filter(misnamed) {
                    finding.message = format!(
                        "The name of {} is not UTF-8. Rename or remove it.",
                        finding.subject
                    );
                }
                Ok(Examined::new(candidate, message, report))
            }
            Err(refusal) => {
                let mut report = self.gate.inspect(base, candidate, task).await?;
                report.findings.insert(0, refusal);
                Ok(Examined::new(candidate.clone(), String::new(), report))
            }
        }
    }

    async fn find_programs(&self, commit: &Sha, commands: &[String]) -> Result<(), Fault> {
        let _turn = self.turn.lock().await;
        for command in commands {
            let is_name =
                |word: &&str| word.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
            let Some(program) = command.split_whitespace().next().filter(is_name) else { continue };
            let site = self.place.check_out(commit).await?;
            let mut job = Job::shell(&format!("command -v {program}"), site.dir);
            (job.env, job.access) = (site.env, site.access);
            if self.place.launcher.run(job, &mut ()).await.is_ok_and(|it| !it.success()) {
                let cause =
                    format!("The check `{command}` cannot start: `{program}` is not on PATH.");
                return Err(Fault::new(
                    cause,
                    "Install it, or give another with `omh run --check CMD`.",
                ));
            }
        }
        Ok(())
    }

    fn flaw_in_check(&self, command: &str) -> Option<String> {
        let is_installed = |name: &str| find_program(name, &self.place.path).is_some();
        omh_verify::flaw_in_check(command, &self.place.other_trees(), is_installed)
    }

    async fn vet(&self, commit: &Sha, commands: &[String]) -> Result<(), Fault> {
        if commands.is_empty() { Ok(()) } else { self.gate.vet(commit, commands).await }
    }

    async fn holds_secret(&self, base: &Sha, candidate: &Sha, task: &Task) -> Result<bool, Fault> {
        let report = self.gate.inspect(base, candidate, task).await?;
        Ok(report.findings.iter().any(|it| it.rule == Objection::Secret))
    }

    async fn audit(&self, commit: &Sha, required: &[String]) -> Result<Vec<CheckResult>, Fault> {
        let _turn = self.turn.lock().await;
        self.gate.audit(commit, required, &self.place.checks(commit).await?).await
    }

    fn refusals(&self) -> Vec<Refusal> {
        self.place.refusals_in(&[Kind::Check])
    }
}
