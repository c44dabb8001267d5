//! Runs checks on the bench, or recalls their results.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use omh_core::{CheckStatus, Fault, Sha};

use super::observe::Observation;
use super::{Context, Run, cache};
use crate::bar::Reach;
use crate::diff::Snapshot;
use crate::pattern::quoted;
use crate::vetting::refuse_another_tree;
use crate::{BenchError, Site};

const KEPT_LOGS: usize = 100;
/// How many times its length at the base a check may take, unless a person set the limit.
const SLOWDOWN: u32 = 3;

/// One caller's use of the bench, which it has to itself.
pub(crate) struct Session<'a> {
    context: &'a Context,
    _turn: tokio::sync::MutexGuard<'a, ()>,
    site: Option<(Sha, Site)>,
    fingerprints: Vec<(Sha, String)>,
    /// What the bench said of the world outside the tree, when it was first asked.
    conditions: Option<String>,
    /// What people call each commit.
    names: Vec<(Sha, &'static str)>,
}

impl<'a> Session<'a> {
    pub(crate) async fn begin(context: &'a Context) -> Self {
        Self {
            context,
            _turn: context.turn.lock().await,
            site: None,
            fingerprints: Vec::new(),
            conditions: None,
            names: Vec::new(),
        }
    }

    /// Has progress on `commit` say that it is `name`.
    pub(crate) fn name(&mut self, commit: &Sha, name: &'static str) {
        self.names.push((commit.clone(), name));
    }

    /// The result of a check on `commit`, if it is known.
    pub(crate) async fn recall(
        &mut self,
        commit: &Sha,
        check: &Reach,
    ) -> Result<Option<Run>, Fault> {
        let key = self.key(commit, check).await?;
        Ok(self.context.cache.get(&key, &self.fingerprint(commit).await?))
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
            self.context.cache.remove(&self.key(commit, check).await?);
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
        self.site = Some((commit.clone(), self.context.bench.check_out(commit).await?));
        Ok(())
    }

    async fn fingerprint(&mut self, commit: &Sha) -> Result<String, Fault> {
        if let Some((_, tree)) = self.fingerprints.iter().find(|(known, _)| known == commit) {
            return Ok(tree.clone());
        }
        let tree = self.context.trees.fingerprint(commit).await?;
        self.fingerprints.push((commit.clone(), tree.clone()));
        Ok(tree)
    }

    async fn key(&mut self, commit: &Sha, check: &Reach) -> Result<String, Fault> {
        let tree = self.fingerprint(commit).await?;
        let conditions = match &self.conditions {
            Some(known) => known,
            None => self.conditions.insert(self.context.bench.conditions().await?),
        };
        let salt = &self.context.options.salt;
        Ok(cache::key([&check.command, &tree, salt, conditions, &outside_files(check)]))
    }

    async fn execute(
        &mut self,
        commit: &Sha,
        check: &Reach,
        usual: Duration,
        measures: bool,
    ) -> Result<Run, BenchError> {
        let (context, key) = (self.context, self.key(commit, check).await?);
        let site = match self.site.take() {
            Some((current, site)) if current == *commit => site,
            _ => context.bench.check_out(commit).await?,
        };
        if let Some(progress) = &context.options.progress {
            let name = self.names.iter().rfind(|it| it.0 == *commit);
            let name = name.map_or("a variant of the candidate", |it| it.1);
            progress(&format!("on {name}: {}", check.command));
        }
        let slack = if context.options.timeout_is_explicit { Duration::ZERO } else { usual };
        let limit = context.options.timeout.max(slack.saturating_mul(SLOWDOWN));
        let files = Arc::new(Snapshot::list(context.trees.as_ref(), commit).await?);
        refuse_another_tree(check, &context.options.other_trees, &files)?;
        let (tree, log) = (self.fingerprint(commit).await?, self.log(&key));
        let run = Observation { context, site: &site, check, files, tree, limit, log, measures }
            .make()
            .await?;
        // Neither of these says anything about the tree.
        if run.status != CheckStatus::TimedOut && run.obstacle.is_none() {
            context.cache.put(&key, &self.fingerprint(commit).await?, &run);
        }
        // The next check must see the commit's own files.
        self.site = run.rewrote.values().all(|lines| *lines == 0).then(|| (commit.clone(), site));
        Ok(run)
    }

    fn log(&self, key: &str) -> Option<PathBuf> {
        let dir = self.context.options.logs.as_ref()?;
        cache::make_room(dir, "check", KEPT_LOGS).ok()?;
        Some(dir.join(format!("{key}.check")))
    }
}

/// How the files stand that `check` names outside the tree.
fn outside_files(check: &Reach) -> String {
    let stamp = |word: &String| {
        let path = word.rsplit('=').next().filter(|it| it.starts_with('/'))?;
        let facts = std::fs::metadata(path).ok().filter(|it| it.is_file())?;
        Some(format!("{path} {} {:?}", facts.len(), facts.modified().ok()))
    };
    check.commands.iter().flat_map(|it| &it.1.simple.words).filter_map(stamp).collect()
}
