//! Running one check on one commit.

mod asks;
mod cache;
mod coverage;
mod excerpt;
pub(crate) mod lacks;
mod observe;
mod reports;
mod startup;
mod strict;
mod traces;
mod void;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use omh_core::{CheckResult, CheckStatus, Fault, Sha};
use serde::{Deserialize, Serialize};

pub(crate) use cache::Cache;
pub(crate) use excerpt::bounded;
use observe::Observation;
pub(crate) use void::Void;

use crate::bar::Reach;
use crate::diff::Snapshot;
use crate::inventory::Inventory;
use crate::pattern::quoted;
use crate::vetting::refuse_another_tree;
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
    /// Why it shows nothing about the work.
    pub(crate) void: Option<Void>,
    /// The tracked files that it wrote, each with how many of its lines it changed.
    pub(crate) rewrote: BTreeMap<String, usize>,
    /// The lines that no test ran, for each file of which that is known.
    pub(crate) unreached: BTreeMap<String, BTreeSet<usize>>,
}

impl Run {
    pub(crate) fn passed(&self) -> bool {
        self.status == CheckStatus::Passed
    }

    /// How many tests it is known to have passed.
    pub(crate) fn passes(&self) -> u64 {
        self.tests.as_ref().map_or(0, |tests| tests.counts.passed)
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
        result.no_evidence = self.void.as_ref().map(Void::to_string);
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
    /// What the bench said of the world outside the tree, when it was first asked.
    conditions: Option<String>,
}

impl<'a> Session<'a> {
    pub(crate) async fn begin(gate: &'a Gate) -> Self {
        Self {
            gate,
            _turn: gate.turn.lock().await,
            site: None,
            fingerprints: Vec::new(),
            conditions: None,
        }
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
            None => self.execute(commit, check, usual, false).await,
        }
    }

    /// Like [`run`](Self::run), and asks the toolchain which lines the tests reach. That could
    /// upset a test, so no failure may be blamed without a [`rerun`](Self::rerun).
    pub(crate) async fn measure(
        &mut self,
        commit: &Sha,
        check: &Reach,
        usual: Duration,
    ) -> Result<Run, BenchError> {
        match self.recall(commit, check).await? {
            Some(run) => Ok(run),
            None => self.execute(commit, check, usual, true).await,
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
        self.execute(commit, check, usual, false).await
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

    async fn fingerprint(&mut self, commit: &Sha) -> Result<String, Fault> {
        if let Some((_, tree)) = self.fingerprints.iter().find(|(known, _)| known == commit) {
            return Ok(tree.clone());
        }
        let tree = self.gate.trees.fingerprint(commit).await?;
        self.fingerprints.push((commit.clone(), tree.clone()));
        Ok(tree)
    }

    async fn key(&mut self, commit: &Sha, check: &Reach) -> Result<String, Fault> {
        let tree = self.fingerprint(commit).await?;
        let conditions = match &self.conditions {
            Some(known) => known,
            None => self.conditions.insert(self.gate.bench.conditions().await?),
        };
        let salt = &self.gate.options.salt;
        Ok(cache::key([&check.command, &tree, salt, conditions, &outside_files(check)]))
    }

    async fn execute(
        &mut self,
        commit: &Sha,
        check: &Reach,
        usual: Duration,
        measures: bool,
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
        let files = Arc::new(Snapshot::list(gate.trees.as_ref(), commit).await?);
        refuse_another_tree(check, &gate.options.other_trees, &files)?;
        let (tree, log) = (self.fingerprint(commit).await?, self.log(&key));
        let run = Observation { gate, site: &site, check, files, tree, limit, log, measures }
            .make()
            .await?;
        // Neither of these says anything about the tree.
        if run.status != CheckStatus::TimedOut && run.obstacle.is_none() {
            gate.cache.put(&key, &run);
        }
        // The next check must see the commit's own files.
        self.site = run.rewrote.values().all(|lines| *lines == 0).then(|| (commit.clone(), site));
        Ok(run)
    }

    fn log(&self, key: &str) -> Option<PathBuf> {
        let dir = self.gate.options.logs.as_ref()?;
        cache::make_room(dir, "check", KEPT_LOGS).ok()?;
        Some(dir.join(format!("{key}.check")))
    }
}

/// How the files stand that `check` names outside the tree.
fn outside_files(check: &Reach) -> String {
    let words = check.commands.iter().flat_map(|(_, command)| command.words());
    let stamp = |word: String| {
        let path = word.rsplit('=').next().filter(|it| it.starts_with('/'))?;
        let facts = std::fs::metadata(path).ok().filter(|it| it.is_file())?;
        Some(format!("{path} {} {:?}", facts.len(), facts.modified().ok()))
    };
    words.filter_map(stamp).collect()
}
