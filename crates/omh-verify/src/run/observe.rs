//! One run of a check, and all that can be learned from it.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use omh_core::{CheckStatus, Fault};
use omh_process::{Ending, Exit, Flow, Job, Stream, Watcher};

use super::coverage::Coverage;
use super::reports::{self, Reports};
use super::strict::{Strict, is_failed_step};
use super::traces::{self, Leftovers, Stamps};
use super::{Context, Run, Void, asks, excerpt, startup};
use crate::Site;
use crate::bar::{Checker, Reach, Runner};
use crate::diff::Snapshot;
use crate::inventory::{self, Inventory};
use crate::pattern::{capture, quoted, re};

/// The folder in a site's scratch space to which runners write their coverage.
const MEASURED: &str = "coverage";
/// The same for their reports.
const REPORTED: &str = "reports";
/// How many of Gradle's tasks are remembered as up to date.
const MAX_TASKS: usize = 5000;
/// How many rewritten files are compared with their commit, and the most bytes that one may have.
const MAX_REWRITTEN: usize = 2000;
const LARGEST_REWRITTEN: u64 = 8 << 20;

/// A check that is about to run on a commit.
pub(super) struct Observation<'a> {
    pub(super) context: &'a Context,
    pub(super) site: &'a Site,
    pub(super) check: &'a Reach,
    /// The commit's files, and their fingerprint.
    pub(super) files: Arc<Snapshot>,
    pub(super) tree: String,
    pub(super) limit: Duration,
    pub(super) log: Option<PathBuf>,
    /// Whether to ask which lines the tests reach.
    pub(super) measures: bool,
}

impl Observation<'_> {
    pub(super) async fn make(&self) -> Result<Run, Fault> {
        let (site, check, meter) = (self.site, self.check, self.meter());
        let strict = Strict::of(check, meter == Some(Runner::Go));
        let (earlier, mut before) = self.look().await;
        let leftovers = site
            .is_disposable
            .then(|| Leftovers::sweep(site, &self.tree, &self.files, &mut before));
        let (exit, mut follower) = self.launch(&strict).await?;
        let (reports, after) = self.look().await;
        leftovers.into_iter().for_each(|it| it.note(site, &self.tree, &before, &after));

        if exit.success() && check.uses(&["gradle", "gradlew"]) {
            // With `-q` it does not say which tasks were up to date.
            follower.up_to_date.push(String::new());
        }
        let mut printed = follower.tests.finish();
        let mut runners = check.stages.iter().map(|it| it.0).filter(|it| *it != Checker::Linter);
        if runners.all(|it| it == Checker::Runner(Runner::CTest)) {
            printed = printed.only_replaceable();
        }
        let found = reports.tests(&earlier, &follower.up_to_date);
        let tests = printed.with_reports(reports::asked_for(&site.scratch.join(REPORTED)), found);
        let mut output = follower.excerpt.finish();
        let status = match exit.ending {
            Ending::TimedOut | Ending::Idle => {
                output += &format!("[timed out after {:?}]\n", self.limit);
                CheckStatus::TimedOut
            }
            Ending::Exited(0) if follower.has_failed_step => {
                output += "[exit status 0, but a step failed, and every step counts]\n";
                CheckStatus::Failed
            }
            Ending::Exited(0) if tests.as_ref().is_some_and(Inventory::shows_failure) => {
                output += "[exit status 0, but the report shows a failure or stops short]\n";
                CheckStatus::Failed
            }
            Ending::Exited(0) => CheckStatus::Passed,
            _ => CheckStatus::Failed,
        };
        let obstacle = match (status, &tests) {
            (CheckStatus::Failed, None) => startup::obstacle(check, &output),
            (CheckStatus::Failed, Some(it)) => startup::compiler(&output, it.counts.passed > 0),
            _ => None,
        };
        let mut coverage = Coverage::default();
        reports.since(&earlier).for_each(|report| coverage.read(&report));
        if meter.is_some() {
            coverage.read_folder(&site.scratch.join(MEASURED), &site.dir, &self.files);
        }
        let mut run = Run {
            status,
            tests,
            output,
            elapsed: exit.elapsed,
            obstacle,
            void: None,
            rewrote: self.rewritten(&before, &after).await?,
            unreached: coverage.unreached(&self.files),
        };
        run.void = match Void::of(check, &run, &self.files, strict.can_fail) {
            None if run.passed() => self.mends(&run, &strict, &after).await?,
            void => void,
        };
        Ok(run)
    }

    async fn look(&self) -> (Reports, Stamps) {
        let (dir, command) = (self.site.dir.clone(), self.check.command.clone());
        let files = self.files.clone();
        let look =
            move || (Reports::find(&dir, &command), Stamps::take(&dir, &traces::folders(&files)));
        tokio::task::spawn_blocking(look).await.unwrap_or_default()
    }

    /// The runner that is asked which lines ran. Jest and Vitest run transformed code.
    fn meter(&self) -> Option<Runner> {
        let has_its_own = re!(r"cover|\b(c8|nyc)\b|NODE_V8").is_match(&self.check.text);
        let mut runners = self.check.stages.iter().filter(|it| it.0 != Checker::Linter);
        match runners.next()?.0 {
            // Another stage's tests would reach lines unseen.
            _ if !self.measures || has_its_own || runners.next().is_some() => None,
            Checker::Runner(it @ (Runner::Go | Runner::Node | Runner::Mocha)) => Some(it),
            _ => None,
        }
    }

    async fn launch(&self, strict: &Strict) -> Result<(Exit, Follower), Fault> {
        let (site, check) = (self.site, self.check);
        let script = format!("exec 2>&1; {}{}", asks::variables(check), strict.script);
        let mut job = Job::shell(&script, &site.dir);
        (job.env, job.access, job.log) = (site.env.clone(), site.access.clone(), self.log.clone());
        job.limits.total = Some(self.limit);
        let coverage = |it| if it == Runner::Go { asks::GO_COVERAGE } else { "NODE_V8_COVERAGE" };
        let measured = self.meter().map(|it| (coverage(it), MEASURED));
        for (name, folder) in measured.into_iter().chain([(asks::REPORTS, REPORTED)]) {
            let dir = site.scratch.join(folder);
            // Without the folder, a run fails or goes unmeasured, and is not blamed for that.
            let _ = (fs::remove_dir_all(&dir), fs::create_dir(&dir));
            job.env.push((name.into(), Some(dir.into())));
        }
        let mut follower =
            Follower { top: format!("{}/", site.dir.display()), ..Follower::default() };
        let exit = self.context.launcher.run(job, &mut follower).await.map_err(|error| {
            let cause = format!("The check {} cannot start: {error}", quoted(&check.command));
            Fault::new(cause, "Run `omh doctor` to see what this machine lacks.")
        })?;
        Ok((exit, follower))
    }

    /// The tracked files that the check wrote, each with how many of its lines now differ.
    async fn rewritten(
        &self,
        before: &Stamps,
        after: &Stamps,
    ) -> Result<BTreeMap<String, usize>, Fault> {
        let is_small = |path: &&String| {
            self.site.dir.join(path).metadata().is_ok_and(|it| it.len() <= LARGEST_REWRITTEN)
        };
        let written = after.written_since(before).filter(|it| self.files.has(it)).filter(is_small);
        let paths: Vec<_> = written.take(MAX_REWRITTEN).collect();
        let mut rewritten = BTreeMap::new();
        for batch in paths.chunks(64) {
            let objects: Vec<_> =
                batch.iter().map(|it| self.files.entries[*it].object.clone()).collect();
            for (path, old) in batch.iter().zip(self.context.trees.read(&objects).await?) {
                let new = fs::read(self.site.dir.join(path)).unwrap_or_default();
                let [old, new] = [&old, &new].map(|it| String::from_utf8_lossy(it));
                rewritten.insert((*path).clone(), traces::lines_changed(&old, &new));
            }
        }
        Ok(rewritten)
    }

    /// Whether the check passed by mending code. A generator writes its files on every run, and
    /// one that mends finds nothing to do the second time.
    async fn mends(
        &self,
        run: &Run,
        strict: &Strict,
        after: &Stamps,
    ) -> Result<Option<Void>, Fault> {
        let code = run
            .rewrote
            .iter()
            .filter(|(path, lines)| **lines > 0 && omh_syntax::Language::of(path).is_some());
        let mut mended: Vec<_> = code.map(|it| it.0.clone()).collect();

        if mended.is_empty() {
            return Ok(None);
        }
        self.launch(strict).await?;
        let (_, again) = self.look().await;
        again.written_since(after).for_each(|path| mended.retain(|it| it != path));
        Ok((!mended.is_empty()).then_some(Void::Mends(mended)))
    }
}

#[derive(Default)]
struct Follower {
    /// The slot's path, which is left out so that results compare between slots.
    top: String,
    tests: inventory::Reader,
    excerpt: excerpt::Excerpt,
    has_failed_step: bool,
    /// Gradle's tasks whose last reports still hold.
    up_to_date: Vec<String>,
}

impl Watcher for Follower {
    fn line(&mut self, _: Stream, line: &str) -> Flow {
        self.has_failed_step |= is_failed_step(line.trim_end());
        let line = inventory::plain(line);
        let task = capture(re!(r"^(?:> Task )?(:\S+) (?:UP-TO-DATE|FROM-CACHE)$"), &line);
        self.up_to_date.extend(task.filter(|_| self.up_to_date.len() < MAX_TASKS).map(Into::into));
        self.tests.line(&line.replace(&self.top, ""));
        self.excerpt.line(&line);
        Flow::Continue
    }
}
