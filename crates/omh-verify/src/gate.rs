//! The gate itself.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use omh_core::globs::Declared;
use omh_core::{Check, CheckResult, CheckStatus, Fault, GateReport, Objection, Sha, Task, When};
use omh_process::Launcher;

use crate::bar::Reach;
use crate::diff::{Snapshot, TEXT_LIMIT};
use crate::pattern::listed;
use crate::run::{Cache, Context, Session, Void, lacks};
use crate::verification::Verification;
use crate::vetting::refuse_another_tree;
use crate::{Bench, Diff, Guard, KnownResult, Options, Trees, guards, stakes};

/// Decides, without a model, whether a candidate may go on to the judge.
///
/// Calls that run checks take turns, since they share the bench.
pub struct Gate {
    context: Context,
    guards: Vec<Box<dyn Guard>>,
}

impl Gate {
    /// A gate with the standard guards.
    pub fn new(
        trees: Arc<dyn Trees>,
        bench: Arc<dyn Bench>,
        launcher: Arc<dyn Launcher>,
        options: Options,
    ) -> Self {
        let (cache, guards) = (Cache::new(options.cache.clone()), guards::standard(&options.allow));
        let turn = tokio::sync::Mutex::default();
        Self { context: Context { trees, bench, launcher, options, cache, turn }, guards }
    }

    /// This gate with one more inspection.
    #[must_use]
    pub fn with_guard(mut self, guard: impl Guard + 'static) -> Self {
        self.guards.push(Box::new(guard));
        self
    }

    /// Runs the checks that candidates face on `commit`. One that fails is a red base. One that
    /// cannot start, times out, looks at another tree or lacks what only the slot lacks is a fault.
    pub async fn baseline(
        &self,
        commit: &Sha,
        checks: &[Check],
    ) -> Result<Vec<CheckResult>, Fault> {
        let mut files = Snapshot::list(self.context.trees.as_ref(), commit).await?;
        let (mut session, mut results) = (Session::begin(&self.context).await, Vec::new());
        session.name(commit, "the base");
        for check in checks.iter().filter(|check| check.when != When::Milestone) {
            let reach =
                Reach::follow(&check.run, self.context.trees.as_ref(), &mut files, &[]).await?;
            let run = session.run(commit, &reach, Duration::ZERO).await?;
            lacks::refuse_a_bare_slot(&self.context, &check.run, &run, &mut files).await?;
            results.push(run.usable(&check.run)?.result(&check.run, false));
        }
        Ok(results)
    }

    /// Fails if one of `commands`, or a script of `commit` that it runs, looks at one of
    /// [`Options::other_trees`]. It runs nothing.
    pub async fn vet(&self, commit: &Sha, commands: &[String]) -> Result<(), Fault> {
        let mut files = Snapshot::list(self.context.trees.as_ref(), commit).await?;
        for command in commands {
            let reach =
                Reach::follow(command, self.context.trees.as_ref(), &mut files, &[]).await?;
            refuse_another_tree(&reach, &self.context.options.other_trees, &files)?;
        }
        Ok(())
    }

    /// Steps 1 and 2, which read the change and run nothing.
    pub async fn inspect(
        &self,
        base: &Sha,
        candidate: &Sha,
        task: &Task,
    ) -> Result<GateReport, Fault> {
        Ok(self.read(&Diff::load(self.context.trees.as_ref(), base, candidate).await?, task))
    }

    /// All five steps. They stop at the first finding that widening the task would not answer.
    ///
    /// The scripts of every one of `checks` are part of the bar, even of one that is not due.
    pub async fn examine(
        &self,
        base: &Sha,
        candidate: &Sha,
        task: &Task,
        checks: &[Check],
    ) -> Result<GateReport, Fault> {
        let diff = Diff::load(self.context.trees.as_ref(), base, candidate).await?;
        let mut report = self.read(&diff, task);
        if report.passed() || report.amendable() {
            Verification::perform(
                &self.context,
                (base, candidate),
                &diff,
                task,
                checks,
                &mut report,
                true,
            )
            .await?;
        }
        Ok(report)
    }

    /// All that can be told by reading: steps 1 and 2, and most of step 5. It runs nothing, and
    /// never uses the bench.
    pub async fn review(
        &self,
        base: &Sha,
        candidate: &Sha,
        task: &Task,
        checks: &[Check],
    ) -> Result<GateReport, Fault> {
        let diff = Diff::load(self.context.trees.as_ref(), base, candidate).await?;
        let mut report = self.read(&diff, task);
        Verification::perform(
            &self.context,
            (base, candidate),
            &diff,
            task,
            checks,
            &mut report,
            false,
        )
        .await?;
        Ok(report)
    }

    /// Runs a goal's `required` commands and all the project's checks on `commit`.
    ///
    /// A required one that ran no test, or passed by mending files, has failed. Where nothing else
    /// shows that the code works, a project's check that runs none of its tests is required too.
    pub async fn audit(
        &self,
        commit: &Sha,
        required: &[String],
        checks: &[Check],
    ) -> Result<Vec<CheckResult>, Fault> {
        let mut files = Snapshot::list(self.context.trees.as_ref(), commit).await?;
        let (mut session, mut results) =
            (Session::begin(&self.context).await, Vec::<CheckResult>::new());
        session.name(commit, "the result");
        let (mut owed, mut left_out, mut is_shown) = (Vec::new(), Vec::new(), false);
        for command in required.iter().chain(checks.iter().map(|check| &check.run)) {
            if results.iter().any(|result| result.command == *command) {
                continue;
            }
            let is_required = required.contains(command);
            let reach =
                Reach::follow(command, self.context.trees.as_ref(), &mut files, &[]).await?;
            // What a goal's check lacked may have been supplied from outside the tree since.
            let known =
                session.recall(commit, &reach).await?.filter(|run| run.passed() || !is_required);
            let run = match known {
                Some(run) => run,
                None => session.rerun(commit, &reach, Duration::ZERO).await?,
            };
            is_shown |= run.passes() > 0 || (is_required && run.passed() && run.void.is_none());
            match &run.void {
                Some(Void::CannotFail) | None => {}
                Some(_) if is_required => owed.push(results.len()),
                Some(void) => left_out.extend(void.leaves_tests_out().then_some(results.len())),
            }
            let is_usable = is_required || run.status == CheckStatus::TimedOut;
            results.push(
                if is_usable { run } else { run.usable(command)? }.result(command, is_required),
            );
        }
        for at in owed.into_iter().chain(left_out.into_iter().filter(|_| !is_shown)) {
            (results[at].required, results[at].status) = (true, CheckStatus::Failed);
        }
        Ok(results)
    }

    /// The results that it has for the trees of `commits`.
    pub async fn known(&self, commits: &[&Sha]) -> Result<Vec<KnownResult>, Fault> {
        let mut trees = Vec::new();
        for commit in commits {
            trees.push(self.context.trees.fingerprint(commit).await?);
        }
        Ok(self.context.cache.export(&trees))
    }

    /// Takes in another gate's results. They are used only under the same salt and conditions.
    pub fn learn(&self, results: &[KnownResult]) {
        self.context.cache.import(results);
    }

    /// The files of `commit` that make up `task`'s checks, and that it may not change.
    #[doc(hidden)]
    pub async fn scripts(&self, commit: &Sha, task: &Task) -> Result<BTreeSet<String>, Fault> {
        let (trees, mut scripts) = (self.context.trees.as_ref(), BTreeSet::new());
        let mut files = Snapshot::list(trees, commit).await?;
        for command in &task.checks {
            scripts.extend(Reach::follow(command, trees, &mut files, &task.owns).await?.scripts());
        }
        let (declared, rule) = (Declared::new(&task.changes_tests), Objection::BarMoved.as_str());
        scripts.retain(|it| {
            !declared.covers(it) && !guards::allowed(&self.context.options.allow, it, rule)
        });
        Ok(scripts)
    }

    fn read(&self, diff: &Diff, task: &Task) -> GateReport {
        let mut report = GateReport::default();
        report.files = diff.files.iter().map(|file| file.path.clone()).collect();
        report.findings = self.guards.iter().flat_map(|guard| guard.inspect(diff, task)).collect();
        report.findings.retain(|it| {
            matches!(it.rule, Objection::HarnessFile | Objection::EmptyDiff)
                || !guards::allowed(&self.context.options.allow, &it.subject, it.rule.as_str())
        });
        report.findings.retain(|it| !self.context.options.waived.contains(&it.rule));
        report.high_stakes = stakes::reasons(diff);
        let is_cut = |file: &&crate::FileChange| {
            file.new.as_ref().is_some_and(|it| !it.whole && !it.text.is_empty())
        };
        let cut: Vec<_> = diff.files.iter().filter(is_cut).map(|file| &file.path).collect();
        if !cut.is_empty() {
            report.notes.push(format!(
                "Only the first {} MiB of {} were inspected.",
                TEXT_LIMIT >> 20,
                listed(cut)
            ));
        }
        report
    }
}
