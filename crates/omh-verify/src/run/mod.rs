//! Running one check on one commit.

mod cache;
mod excerpt;
mod startup;

use std::path::PathBuf;
use std::time::Duration;

use omh_core::{CheckResult, CheckStatus, Fault, Sha};
use omh_process::{Ending, Flow, Job, Stream, Watcher};
use serde::{Deserialize, Serialize};

pub(crate) use cache::Cache;
pub(crate) use excerpt::bounded;

use crate::bar::Reach;
use crate::inventory::{self, Inventory, Reports};
use crate::pattern::quoted;
use crate::{BenchError, Gate, Site};

const KEPT_LOGS: usize = 100;
/// How many times its length at the base a check may take, unless a person set the limit.
const SLOWDOWN: u32 = 3;

/// What one run of a check showed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Run {
    pub(crate) status: CheckStatus,
    pub(crate) tests: Option<Inventory>,
    pub(crate) output: String,
    pub(crate) elapsed: Duration,
    /// What kept the command from starting.
    pub(crate) obstacle: Option<String>,
}

impl Run {
    pub(crate) fn passed(&self) -> bool {
        self.status == CheckStatus::Passed
    }

    pub(crate) fn failures(&self) -> impl Iterator<Item = &String> {
        self.tests.iter().flat_map(Inventory::failures)
    }

    pub(crate) fn fails(&self, name: &str) -> bool {
        self.tests.as_ref().is_some_and(|tests| tests.fails(name))
    }

    /// What this run lacked that `earlier` did not.
    pub(crate) fn newly_lacks<'r>(&'r self, earlier: &Self) -> Vec<&'r str> {
        let obstacle = self.obstacle.as_deref().filter(|_| earlier.obstacle.is_none());
        let wants = startup::wants(&self.output).filter(|it| !earlier.output.contains(it));
        obstacle.into_iter().chain(wants).collect()
    }

    /// What failed in this run and not in `later`, which passed or got further.
    pub(crate) fn flaky(&self, later: &Self, command: &str) -> Vec<String> {
        let gone = self.failures().filter(|name| !later.fails(name));
        let names: Vec<_> = gone.cloned().collect();
        if names.is_empty() { vec![command.to_owned()] } else { names }
    }

    pub(crate) fn result(&self, command: &str, required: bool) -> CheckResult {
        let mut result = CheckResult::default();
        command.clone_into(&mut result.command);
        result.required = required;
        result.status = self.status;
        result.tests = self.tests.as_ref().map(|tests| tests.counts);
        result.output.clone_from(&self.output);
        result
    }

    /// This run, unless it shows that a project's check is of no use on this machine.
    pub(crate) fn usable(self, command: &str) -> Result<Self, Fault> {
        let (command, output) = (quoted(command), self.output.trim_end());
        match &self.obstacle {
            Some(obstacle) => Err(Fault::new(
                format!("The check {command} cannot start: {obstacle}.\n{output}"),
                "Checks run in a fresh clone of what is committed. Install or commit what is \
                 missing, or correct `checks`, `setup` or `copy` in .omh/harness_manifest.md.",
            )),
            None if self.status == CheckStatus::TimedOut => Err(Fault::new(
                format!("The check {command} timed out before any change was made.\n{output}"),
                "Raise --check-timeout, or make the command end by itself (no watch mode).",
            )),
            None => Ok(self),
        }
    }
}

/// One caller's use of the bench, which it has to itself.
pub(crate) struct Session<'a> {
    gate: &'a Gate,
    _turn: tokio::sync::MutexGuard<'a, ()>,
    site: Option<(Sha, Site)>,
    fingerprints: Vec<(Sha, String)>,
}

impl<'a> Session<'a> {
    pub(crate) async fn begin(gate: &'a Gate) -> Self {
        Self { gate, _turn: gate.turn.lock().await, site: None, fingerprints: Vec::new() }
    }

    /// The result of a check on `commit`, if it is known.
    pub(crate) async fn recall(
        &mut self,
        commit: &Sha,
        check: &Reach,
    ) -> Result<Option<Run>, Fault> {
        Ok(self.gate.cache.get(&self.key(commit, check).await?))
    }

    /// The result of a check on `commit`. `usual` is how long it took at the base.
    pub(crate) async fn run(
        &mut self,
        commit: &Sha,
        check: &Reach,
        usual: Duration,
    ) -> Result<Run, BenchError> {
        match self.recall(commit, check).await? {
            Some(run) => Ok(run),
            None => self.execute(commit, check, usual).await,
        }
    }

    /// Runs a check again, on a tree that holds nothing that its first run left.
    pub(crate) async fn rerun(
        &mut self,
        commit: &Sha,
        check: &Reach,
        usual: Duration,
    ) -> Result<Run, BenchError> {
        self.site = None;
        self.execute(commit, check, usual).await
    }

    /// Fails if the machine has lost something that `check` had when `before` was taken on `base`.
    pub(crate) async fn vouch_for_the_machine(
        &mut self,
        [base, candidate]: [&Sha; 2],
        check: &Reach,
        before: &Run,
    ) -> Result<(), Fault> {
        let now = self.rerun(base, check, before.elapsed).await?;
        let Some(&lack) = now.newly_lacks(before).first().filter(|_| !now.passed()) else {
            return Ok(());
        };
        for commit in [base, candidate] {
            self.gate.cache.remove(&self.key(commit, check).await?);
        }
        let (command, output) = (quoted(&check.command), now.output.trim_end());
        Err(Fault::new(
            format!(
                "The check {command} no longer works on code that has not changed: {lack}.\n{output}"
            ),
            "Something that it needs has gone from this machine. Install it again, or correct \
             `checks` or `setup` in .omh/harness_manifest.md.",
        ))
    }

    /// Fails if `commit` cannot be set up.
    pub(crate) async fn set_up(&mut self, commit: &Sha) -> Result<(), Fault> {
        self.site = None;
        self.site = Some((commit.clone(), self.gate.bench.check_out(commit).await?));
        Ok(())
    }

    async fn key(&mut self, commit: &Sha, check: &Reach) -> Result<String, Fault> {
        let tree = match self.fingerprints.iter().find(|(known, _)| known == commit) {
            Some((_, tree)) => tree.clone(),
            None => {
                let tree = self.gate.trees.fingerprint(commit).await?;
                self.fingerprints.push((commit.clone(), tree.clone()));
                tree
            }
        };
        Ok(cache::key([&check.command, &tree, &self.gate.options.salt]))
    }

    async fn execute(
        &mut self,
        commit: &Sha,
        check: &Reach,
        usual: Duration,
    ) -> Result<Run, BenchError> {
        let (gate, key) = (self.gate, self.key(commit, check).await?);
        let site = match self.site.take() {
            Some((current, site)) if current == *commit => site,
            _ => gate.bench.check_out(commit).await?,
        };
        if let Some(progress) = &gate.options.progress {
            progress(&check.command);
        }
        let slack = if gate.options.timeout_is_explicit { Duration::ZERO } else { usual };
        let limit = gate.options.timeout.max(slack.saturating_mul(SLOWDOWN));
        let run = observe(gate, &site, check, limit, self.log(&key)).await?;
        // Neither of these says anything about the tree.
        if run.status != CheckStatus::TimedOut && run.obstacle.is_none() {
            gate.cache.put(&key, &run);
        }
        self.site = Some((commit.clone(), site));
        Ok(run)
    }

    fn log(&self, key: &str) -> Option<PathBuf> {
        let dir = self.gate.options.logs.as_ref()?;
        cache::make_room(dir, "check", KEPT_LOGS).ok()?;
        Some(dir.join(format!("{key}.check")))
    }
}

async fn observe(
    gate: &Gate,
    site: &Site,
    check: &Reach,
    limit: Duration,
    log: Option<PathBuf>,
) -> Result<Run, Fault> {
    let mut job = Job::shell(&script(check), &site.dir);
    (job.env, job.access, job.log) = (site.env.clone(), site.access.clone(), log);
    job.limits.total = Some(limit);
    let find_reports = async || {
        let (dir, command) = (site.dir.clone(), check.command.clone());
        tokio::task::spawn_blocking(move || Reports::find(&dir, &command)).await.ok()
    };
    let mut follower = Follower { top: format!("{}/", site.dir.display()), ..Follower::default() };
    let earlier = find_reports().await;
    let exit = gate.launcher.run(job, &mut follower).await.map_err(|error| {
        let cause = format!("The check {} cannot start: {error}", quoted(&check.command));
        Fault::new(cause, "Run `omh doctor` to see what this machine lacks.")
    })?;
    let reported = find_reports().await.zip(earlier).and_then(|(now, then)| now.since(&then));
    let tests = match (follower.tests.finish(), reported) {
        (Some(printed), Some(filed)) if filed.shows_failure() && !printed.shows_failure() => {
            Some(filed)
        }
        (printed, filed) => printed.or(filed),
    };
    let mut output = follower.excerpt.finish();
    let status = match exit.ending {
        Ending::TimedOut | Ending::Idle => {
            output += &format!("[timed out after {limit:?}]\n");
            CheckStatus::TimedOut
        }
        Ending::Exited(0) if !tests.as_ref().is_some_and(Inventory::shows_failure) => {
            CheckStatus::Passed
        }
        Ending::Exited(0) => {
            output += "[exit status 0, but the report shows a failure or stops short]\n";
            CheckStatus::Failed
        }
        _ => CheckStatus::Failed,
    };
    let obstacle = (status == CheckStatus::Failed && tests.is_none())
        .then(|| startup::obstacle(check, &output))
        .flatten();
    Ok(Run { status, tests, output, elapsed: exit.elapsed, obstacle })
}

/// The command as the user wrote it, with its output in one stream and quiet runners asked to
/// name their tests.
fn script(check: &Reach) -> String {
    let mut script = String::from("exec 2>&1; ");
    if check.uses(&["pytest", "py.test"]) {
        script += r#"export PYTEST_ADDOPTS="-rpfE ${PYTEST_ADDOPTS-}"; "#;
    }
    if check.uses(&["go"]) && check.uses(&["test"]) {
        script += r#"export GOFLAGS="$(go env GOFLAGS 2>/dev/null) -v"; "#;
    }
    script + &check.command
}

#[derive(Default)]
struct Follower {
    /// The slot's path, which is left out so that results compare between slots.
    top: String,
    tests: inventory::Reader,
    excerpt: excerpt::Excerpt,
}

impl Watcher for Follower {
    fn line(&mut self, _: Stream, line: &str) -> Flow {
        let line = inventory::plain(line);
        self.tests.line(&line.replace(&self.top, ""));
        self.excerpt.line(&line);
        Flow::Continue
    }
}
