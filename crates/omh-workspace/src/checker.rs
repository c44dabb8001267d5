//! The user's hooks, and then the gate, in the slot that no agent writes.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use async_trait::async_trait;
use omh_core::globs::Globs;
use omh_core::text::head_and_tail;
use omh_core::{Check, CheckResult, Fault, Finding, Goal, Objection, Sha, Task, When};
use omh_git::{HookRun, Hooked, Remote};
use omh_process::{Job, Launcher, find_program};
use omh_toolchain::{CiCheck, Detected, PrepareError};
use omh_verify::{Bench, BenchError, Gate, Options, Origin, Site};
use tokio::sync::OnceCell;

use crate::edits::Editor;
use crate::pool::{Kind, Lease, Pool, to_fault};
use crate::ports::{Examined, Refusal, Verifier, WorkDir};
use crate::trees::Commits;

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
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether the checks that are `set` are omh's own choice, going by those that it has `found`.
pub(crate) fn is_detected(set: &[Check], found: &[Check]) -> bool {
    !set.is_empty() && set.iter().all(|it| found.iter().any(|own| own.run == it.run))
}

/// The slot as the gate sees it, which can be used only during a lease.
struct CheckSlot {
    pool: Arc<Pool>,
    job: usize,
    editor: Option<Editor>,
    lease: Mutex<Weak<Lease>>,
}

impl CheckSlot {
    async fn take(&self) -> Result<Arc<Lease>, Fault> {
        let lease = Arc::new(self.pool.lease(Kind::Check, self.job).await?);
        *locked(&self.lease) = Arc::downgrade(&lease);
        Ok(lease)
    }

    fn lease(&self) -> Result<Arc<Lease>, Fault> {
        let lease = locked(&self.lease).upgrade();
        lease.ok_or_else(|| Fault::new("The slot for checks is not leased.", "Report this fault."))
    }

    async fn set_up(&self, commit: &Sha) -> Result<WorkDir, PrepareError> {
        let lease = self.lease().map_err(PrepareError::Fault)?;
        lease.slot().reset(commit).await.map_err(|it| PrepareError::Fault(it.into()))?;
        lease.prepare(false).await
    }

    /// The working trees that people and roles see, and that a check therefore might name.
    fn other_trees(&self) -> Vec<PathBuf> {
        let slots = [Kind::Work, Kind::Read, Kind::Review]
            .map(|it| self.pool.dir(it, self.job).join("tree"));
        // Work that is done in place is checked in the checkout.
        let top =
            (self.editor != Some(Editor::Executor)).then(|| self.pool.checkout.repo.top().into());
        top.into_iter().chain(slots).collect()
    }
}

#[async_trait]
impl Bench for CheckSlot {
    async fn check_out(&self, commit: &Sha) -> Result<Site, BenchError> {
        let place = self.set_up(commit).await.map_err(|error| match error {
            PrepareError::Setup { command, output } => BenchError::Setup { command, output },
            other => BenchError::Fault(to_fault(other)),
        })?;
        let mut site = Site::new(place.dir, place.scratch);
        (site.env, site.access, site.is_disposable) = (place.env, place.access, true);
        Ok(site)
    }

    async fn conditions(&self) -> Result<String, Fault> {
        self.pool.surroundings().await
    }

    async fn ignored(&self, origin: Origin) -> Result<Vec<String>, Fault> {
        self.pool.ignored_elsewhere(origin, self.job, self.editor.is_none()).await
    }
}

impl Pool {
    pub(crate) fn gate_options(&self) -> Options {
        let (mut options, settings) = (Options::default(), &self.tools.settings);
        let checkout = self.checkout.clone();
        options.logs = Some(self.store.join("transcripts/checks"));
        options.timeout = self.tools.check_timeout();
        options.timeout_is_explicit = settings.timeouts.check.is_some();
        options.allow = settings.allow.clone().unwrap_or_default();
        options.progress =
            Some(Arc::new(move |command| checkout.announce(format!("running {command}"))));
        options
    }

    pub(crate) fn gate(&self, bench: Arc<dyn Bench>, options: Options) -> Gate {
        let commits = Arc::new(Commits(self.checkout.repo.clone()));
        Gate::new(commits, bench, self.tools.sandbox.clone(), options)
    }
}

impl Checker {
    pub(crate) fn new(pool: Arc<Pool>, job: usize, editor: Option<Editor>) -> Self {
        let slot = Arc::new(CheckSlot { pool: pool.clone(), job, editor, lease: Mutex::default() });
        let mut options = pool.gate_options();
        options.other_trees = slot.other_trees();
        let gate = pool.gate(slot.clone(), options);
        let (set_up, detected, first, faced) = Default::default();
        Self { pool, slot, gate, set_up, detected, first, faced }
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
        let site = self.slot.check_out(commits.1).await?;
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
        let site = match self.slot.check_out(candidate).await {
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
        let _lease = self.slot.take().await?;
        // Even with no check to run, a set-up that fails must be found before a model is paid.
        self.set_up.get_or_try_init(|| self.slot.set_up(commit)).await.map_err(to_fault)?;
        // Later on, the gate runs a package's checks at the base when a change affects it.
        let (mut checks, is_first) =
            (self.listed(commit).await?, self.first.get_or_init(|| commit.clone()) == commit);
        checks.retain(|it| it.when != When::Affected || is_first && !self.is_aside(it));
        self.gate.baseline(commit, &checks).await
    }

    fn refuse_differences(&self, results: &[CheckResult]) -> Result<(), Fault> {
        results.iter().find_map(|it| self.pool.difference(it, self.slot.job)).map_or(Ok(()), Err)
    }

    async fn examine(
        &self,
        base: &Sha,
        candidate: &Sha,
        task: &Task,
        goal: Option<&Goal>,
        messages: &[String],
    ) -> Result<Examined, Fault> {
        let _lease = self.slot.take().await?;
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
                let mut report = self.gate.examine(base, &candidate, task, &checks).await?;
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
        for command in commands {
            let is_name =
                |word: &&str| word.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
            let Some(program) = command.split_whitespace().next().filter(is_name) else { continue };
            let site = self.slot.check_out(commit).await?;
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
        let is_installed = |name: &str| find_program(name, &self.pool.tools.path).is_some();
        omh_verify::flaw_in_check(command, &self.slot.other_trees(), is_installed)
    }

    async fn vet(&self, commit: &Sha, commands: &[String]) -> Result<(), Fault> {
        if commands.is_empty() { Ok(()) } else { self.gate.vet(commit, commands).await }
    }

    async fn holds_secret(&self, base: &Sha, candidate: &Sha, task: &Task) -> Result<bool, Fault> {
        let report = self.gate.inspect(base, candidate, task).await?;
        Ok(report.findings.iter().any(|it| it.rule == Objection::Secret))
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
        let edits: Vec<_> =
            changed.filter_map(|it| Some((it.path, omh_core::Edit::Set(it.new?)))).collect();
        let mixed = repo.overlay(code, &edits).await?;
        if repo.changes(code, &mixed).await?.is_empty() {
            Ok(Vec::new())
        } else {
            self.audit(&mixed, &[]).await
        }
    }

    async fn audit(&self, commit: &Sha, required: &[String]) -> Result<Vec<CheckResult>, Fault> {
        let _lease = self.slot.take().await?;
        let mut checks = self.listed(commit).await?;
        checks.retain(|it| !self.is_aside(it) || locked(&self.faced).contains(&it.run));
        self.gate.audit(commit, required, &checks).await
    }

    fn refusals(&self) -> Vec<Refusal> {
        self.pool.refusals(&[Kind::Check], self.slot.job)
    }
}
