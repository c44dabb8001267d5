//! The user's hooks, and then the gate, in the slot that no agent writes.

use std::collections::{BTreeSet, VecDeque};
use std::sync::{Arc, Mutex, OnceLock};

use async_trait::async_trait;
use omh_core::globs::Globs;
use omh_core::text::head_and_tail;
use omh_core::{
    Check, CheckResult, CheckStatus, Edit, Fault, Finding, GateReport, Goal, Objection, Sha, Task,
    When,
};
use omh_git::{HookRun, Hooked, Remote};
use omh_process::{Job, Launcher, find_program};
use omh_toolchain::{CiCheck, Detected};
use omh_verify::{BenchError, Gate};
use tokio::sync::OnceCell;

use crate::check_slot::{CheckSlot, Scope, locked};
use crate::edits::Editor;
use crate::orders::{CheckOrder, Checked, GateCall, RemoteGate};
use crate::pool::{Kind, Lease, Pool, to_fault};
use crate::ports::{Examined, Refusal, Verifier, WorkDir};

/// For how many detached attempts the ignored files are remembered.
const ATTEMPTS_REMEMBERED: usize = 256;

/// Runs the user's hooks and the gate. Each call leases the slot, so jobs can share one checker.
pub struct Checker {
    pool: Arc<Pool>,
    slot: Arc<CheckSlot>,
    gate: Gate,
    set_up: OnceCell<WorkDir>,
    /// The checks that were last detected, and at which commit.
    detected: Mutex<Option<(Sha, Vec<Check>)>>,
    /// The commit of the first baseline.
    first: OnceLock<Sha>,
    /// The commands that candidates have faced.
    faced: Mutex<BTreeSet<String>>,
    /// The ignored files that the latest detached attempts left behind.
    left_behind: Mutex<VecDeque<(Sha, Vec<String>)>>,
    /// What runs the checks in its place.
    remote: Option<Arc<dyn RemoteGate>>,
}

/// Whether the checks that are `set` are omh's own choice, going by those that it has `found`.
pub(crate) fn is_detected(set: &[Check], found: &[Check]) -> bool {
    !set.is_empty() && set.iter().all(|it| found.iter().any(|own| own.run == it.run))
}

impl Checker {
    pub(crate) fn new(pool: Arc<Pool>, job: usize, editor: Option<Editor>, scope: Scope) -> Self {
        let slot = Arc::new(CheckSlot::new(pool.clone(), job, editor, scope));
        let mut options = pool.gate_options();
        options.other_trees = slot.other_trees();
        let gate = pool.gate(slot.clone(), options);
        let (set_up, detected, first, faced, left_behind, remote) = Default::default();
        Self { pool, slot, gate, set_up, detected, first, faced, left_behind, remote }
    }

    pub(crate) fn with_remote(pool: Arc<Pool>, remote: Arc<dyn RemoteGate>) -> Self {
        Self { remote: Some(remote), ..Self::new(pool, 0, None, Scope::Coordinator) }
    }

    /// Runs the checks that another machine has ordered.
    pub(crate) async fn carry_out(&self, order: CheckOrder) -> Result<Checked, Fault> {
        let CheckOrder { call, checks, ignored, known } = order;
        let _lease = self.slot.take().await?;
        *locked(&self.slot.left_behind) = Some(ignored);
        self.gate.learn(&known);
        if let GateCall::Baseline(commit) = &call {
            self.slot.set_up(commit).await.map_err(to_fault)?;
        }
        let mut report = call.make(&self.gate, &checks).await?;
        let refused = self.refusals().into_iter().find(|it| it.matters).map(|it| {
            let cure = format!("Start the worker with `--allow-host {}`.", it.host);
            Fault::new(format!("A check was refused the host {}.", it.host), cure)
        });
        if matches!(call, GateCall::Baseline(_)) {
            // A base that is red for want of a host would let through whatever breaks that check.
            let is_red = report.checks.iter().any(|it| it.status != CheckStatus::Passed);
            refused
                .filter(|_| is_red)
                .map_or_else(|| self.refuse_differences(&report.checks), Err)?;
        } else {
            report.notes.extend(refused.map(|it| format!("{} {}", it.cause, it.cure)));
        }
        Ok(Checked { report, known: self.gate.known(&call.commits()).await? })
    }

    /// Makes `call` in the slot, or gives the slot up and has another machine make it.
    async fn call_gate(
        &self,
        lease: Arc<Lease>,
        call: GateCall,
        checks: Vec<Check>,
        left_behind: Option<Vec<String>>,
    ) -> Result<GateReport, Fault> {
        let Some(remote) = &self.remote else {
            *locked(&self.slot.left_behind) = left_behind;
            return call.make(&self.gate, &checks).await;
        };
        drop(lease);
        match &call {
            // What must not land must not reach the remote either.
            GateCall::Examine { base, candidate, task } => {
                let report = self.gate.inspect(base, candidate, task).await?;
                if !report.passed() && !report.amendable() {
                    return Ok(report);
                }
            }
            // The tip is mostly a candidate that has just been checked.
            GateCall::Baseline(commit) if self.first.get() != Some(commit) => {
                if let Ok(report) = call.make(&self.gate, &checks).await {
                    return Ok(report);
                }
            }
            _ => {}
        }
        let (known, ignored) =
            (self.gate.known(&call.commits()).await?, left_behind.unwrap_or_default());
        let checked = remote.check(CheckOrder { call, checks, ignored, known }).await?;
        self.gate.learn(&checked.known);
        Ok(checked.report)
    }

    /// What the committed files at `commit` say of the project's checks and set-up.
    pub async fn detect(&self, commit: &Sha) -> Result<Detected, Fault> {
        let _lease = self.slot.take().await?;
        self.look_at(commit).await
    }

    /// The manifest's checks. Where it names none they are detected, since a project may gain some.
    pub async fn checks(&self, commit: &Sha) -> Result<Vec<Check>, Fault> {
        let _lease = self.slot.take().await?;
        self.listed(commit).await
    }

    /// Each check of the project's CI at `commit`, and whether omh runs it.
    pub async fn ci(&self, commit: &Sha) -> Result<Vec<CiCheck>, Fault> {
        let lease = self.slot.take().await?;
        let checks: Vec<_> = self.listed(commit).await?.into_iter().map(|it| it.run).collect();
        lease.slot().reset(commit).await?;
        Ok(self.pool.tools.toolchain.ci(lease.slot().tree(), &checks))
    }

    /// What the `pre-push` hook says, if it refuses to let `branch` go from one commit to the other.
    pub async fn run_push_hook(
        &self,
        remote: &Remote,
        branch: &str,
        commits: (Option<&Sha>, &Sha),
    ) -> Result<Option<String>, Fault> {
        let lease = self.slot.take().await?;
        let site = self.slot.site(commits.1).await?;
        let run = HookRun::new(site.env, site.access, self.pool.tools.check_timeout());
        Ok(lease.slot().run_push_hook(remote, branch, commits, run).await?)
    }

    pub(crate) async fn run_hooks(
        &self,
        base: &Sha,
        candidate: &Sha,
        message: &str,
    ) -> Result<Result<(Sha, String), Finding>, Fault> {
        let _lease = self.slot.take().await?;
        self.hooks(base, candidate, &[message.to_owned()]).await
    }

    async fn look_at(&self, commit: &Sha) -> Result<Detected, Fault> {
        let slot = self.slot.lease()?.slot();
        slot.reset(commit).await?;
        Ok(self.pool.tools.toolchain.detect(slot.tree()))
    }

    async fn listed(&self, commit: &Sha) -> Result<Vec<Check>, Fault> {
        let set = self.pool.build().checks.clone();
        if let Some(checks) = set.clone().filter(|_| self.package().is_none()) {
            return Ok(checks);
        }
        let known = locked(&self.detected).clone().filter(|(at, _)| at == commit);
        let found = match known {
            Some((_, checks)) => checks,
            None => self.look_at(commit).await?.to_checks(),
        };
        *locked(&self.detected) = Some((commit.clone(), found.clone()));
        // What set-up has chosen for the whole repository may lack this package.
        Ok(match set {
            Some(set) if !is_detected(&set, &found) => set,
            _ => found,
        })
    }

    fn package(&self) -> Option<&str> {
        self.pool.tools.toolchain.package()
    }

    /// Whether `check` is for another package than the one in which the user works.
    fn is_aside(&self, check: &Check) -> bool {
        check.when == When::Affected
            && self.package().is_some_and(|it| !Globs::new(&check.paths).covers(it))
    }

    /// The candidate and the message as the hooks leave them, or their refusal.
    async fn hooks(
        &self,
        base: &Sha,
        candidate: &Sha,
        messages: &[String],
    ) -> Result<Result<(Sha, String), Finding>, Fault> {
        if !self.pool.checkout.repo.has_hooks().await? {
            return Ok(Ok((candidate.clone(), messages.first().cloned().unwrap_or_default())));
        }
        self.pool.checkout.announce("running the commit hooks");
        let refused = |rule, subject: &str, what: String, output: &str| {
            let output = head_and_tail(&omh_validator::redact(output.trim_end()), 6000);
            Ok(Err(Finding::new(rule, subject, format!("{what}\n{output}"))))
        };
        let site = match self.slot.site(candidate).await {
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
        let run = HookRun::new(site.env, site.access, self.pool.tools.check_timeout());
        match self.slot.lease()?.slot().run_hooks(base, candidate, messages, run).await? {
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
impl Verifier for Checker {
    async fn baseline(&self, commit: &Sha) -> Result<Vec<CheckResult>, Fault> {
        let lease = self.slot.take().await?;
        // Even with no check to run, a set-up that fails must be found before a model is paid.
        if self.remote.is_none() {
            self.set_up.get_or_try_init(|| self.slot.set_up(commit)).await.map_err(to_fault)?;
        }
        // Later on, the gate runs a package's checks at the base when a change affects it.
        let (mut checks, is_first) =
            (self.listed(commit).await?, self.first.get_or_init(|| commit.clone()) == commit);
        checks.retain(|it| it.when != When::Affected || is_first && !self.is_aside(it));
        Ok(self.call_gate(lease, GateCall::Baseline(commit.clone()), checks, None).await?.checks)
    }

    fn refuse_differences(&self, results: &[CheckResult]) -> Result<(), Fault> {
        let mut own = results.iter().filter(|_| self.remote.is_none());
        own.find_map(|it| self.pool.difference(it, self.slot.job)).map_or(Ok(()), Err)
    }

    fn note_left_behind(&self, candidate: &Sha, ignored: Vec<String>) {
        let mut all = locked(&self.left_behind);
        all.push_front((candidate.clone(), ignored));
        all.truncate(ATTEMPTS_REMEMBERED);
    }

    async fn examine(
        &self,
        base: &Sha,
        candidate: &Sha,
        task: &Task,
        goal: Option<&Goal>,
        messages: &[String],
    ) -> Result<Examined, Fault> {
        let lease = self.slot.take().await?;
        let left_behind = locked(&self.left_behind).iter().find(|it| it.0 == *candidate).cloned();
        let mut checks = self.listed(base).await?;
        for command in goal.iter().flat_map(|it| &it.checks) {
            checks.push_mut(Check::new(command)).when = When::Milestone;
        }
        let hooked = match self.hooks(base, candidate, messages).await? {
            // Hooks that find nothing to commit have refused nothing.
            Err(_) if self.pool.checkout.repo.changes(base, candidate).await?.is_empty() => {
                Ok((candidate.clone(), String::new()))
            }
            hooked => hooked,
        };
        match hooked {
            Ok((candidate, message)) => {
                let (base, task) = (base.clone(), Box::new(task.clone()));
                let call = GateCall::Examine { base, candidate: candidate.clone(), task };
                let mut report =
                    self.call_gate(lease, call, checks, left_behind.map(|it| it.1)).await?;
                locked(&self.faced).extend(report.checks.iter().map(|it| it.command.clone()));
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
        let _lease = self.slot.take().await?;
        for command in commands.iter().filter(|_| self.remote.is_none()) {
            let is_name =
                |word: &&str| word.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
            let Some(program) = command.split_whitespace().next().filter(is_name) else { continue };
            let site = self.slot.site(commit).await?;
            let mut job = Job::shell(&format!("command -v {program}"), site.dir);
            (job.env, job.access) = (site.env, site.access);
            if self.pool.tools.sandbox.run(job, &mut ()).await.is_ok_and(|it| !it.success()) {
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
        let is_installed = |name: &str| {
            self.remote.is_some() || find_program(name, &self.pool.tools.path).is_some()
        };
        omh_verify::flaw_in_check(command, &self.slot.other_trees(), is_installed)
    }

    async fn vet(&self, commit: &Sha, commands: &[String]) -> Result<(), Fault> {
        if commands.is_empty() { Ok(()) } else { self.gate.vet(commit, commands).await }
    }

    async fn holds_secret(&self, base: &Sha, candidate: &Sha, task: &Task) -> Result<bool, Fault> {
        let report = self.gate.inspect(base, candidate, task).await?;
        Ok(report.findings.iter().any(|it| it.rule == Objection::Secret))
    }

    async fn without_secrets(
        &self,
        [base, earlier, work]: [&Sha; 3],
        task: &Task,
    ) -> Result<(Sha, Vec<Finding>), Fault> {
        let (repo, mut found) =
            (&self.pool.checkout.repo, self.gate.inspect(base, work, task).await?.findings);
        found.retain(|it| it.rule == Objection::Secret);
        if found.is_empty() {
            return Ok((work.clone(), found));
        }
        let mut edits = Vec::new();
        for change in repo.changes(earlier, work).await? {
            if found.iter().all(|it| it.path.as_ref().unwrap_or(&it.subject) != &change.path) {
                edits.push((change.path, change.new.map_or(Edit::Remove, Edit::Set)));
            }
        }
        // Made afresh, since the history of a child of `work` would hold the secret.
        Ok((repo.overlay(earlier, &edits).await?, found))
    }

    async fn with_tests_of(
        &self,
        base: &Sha,
        tests: &Sha,
        code: &Sha,
    ) -> Result<Vec<CheckResult>, Fault> {
        let repo = &self.pool.checkout.repo;
        let changed = repo
            .changes(base, tests)
            .await?
            .into_iter()
            .filter(|it| omh_verify::is_test_path(&it.path));
        let edits: Vec<_> = changed.filter_map(|it| Some((it.path, Edit::Set(it.new?)))).collect();
        let mixed = repo.overlay(code, &edits).await?;
        if repo.changes(code, &mixed).await?.is_empty() {
            Ok(Vec::new())
        } else {
            self.audit(&mixed, &[]).await
        }
    }

    async fn audit(&self, commit: &Sha, required: &[String]) -> Result<Vec<CheckResult>, Fault> {
        let lease = self.slot.take().await?;
        let mut checks = self.listed(commit).await?;
        checks.retain(|it| !self.is_aside(it) || locked(&self.faced).contains(&it.run));
        let call = GateCall::Audit { commit: commit.clone(), required: required.to_vec() };
        Ok(self.call_gate(lease, call, checks, None).await?.checks)
    }

    fn refusals(&self) -> Vec<Refusal> {
        self.pool.refusals(&[Kind::Check], self.slot.job)
    }
}
