//! Making a task of a commit, and grading work on it by the commit's tests.

use omh_core::text::{one_line, shorten};
use omh_core::{Change, CheckResult, CheckStatus, Edit, Entry, Fault, Sha, TestCounts};
use omh_git::{PastCommit, Repository};
use omh_verify::is_test_path;
use omh_workspace::check::Tester;
use serde::{Deserialize, Serialize};

/// A message says too little of a larger change.
const MOST_FILES: usize = 20;
const LONGEST_GOAL: usize = 8000;

/// A commit as a task.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PastTask {
    /// The commit, which no agent is shown.
    pub commit: Sha,
    /// Where the work starts.
    pub parent: Sha,
    /// The commit's message.
    pub goal: String,
    bars: Vec<Bar>,
}

/// What one check must show.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Bar {
    command: String,
    /// False where some of its tests fail at the commit too.
    must_pass: bool,
    least_passed: u64,
    most_failed: u64,
}

fn counts(result: &CheckResult) -> TestCounts {
    result.tests.unwrap_or_default()
}

impl Bar {
    fn between(before: Option<&CheckResult>, after: &CheckResult) -> Self {
        let (must_pass, passed) = (after.status == CheckStatus::Passed, counts(after).passed);
        // Tests inside the commit's other files are not held back, so work need not have as many.
        let one_more = before.map_or(0, |it| counts(it).passed) + 1;
        let least_passed = if must_pass { passed.min(one_more) } else { passed };
        Self {
            command: after.command.clone(),
            must_pass,
            least_passed,
            most_failed: counts(after).failed,
        }
    }

    fn is_met(&self, results: &[CheckResult]) -> bool {
        results.iter().find(|it| it.command == self.command).is_some_and(|it| {
            (it.status == CheckStatus::Passed
                || !self.must_pass && it.status == CheckStatus::Failed)
                && counts(it).passed >= self.least_passed
                && counts(it).failed <= self.most_failed
        })
    }
}

impl PastTask {
    /// The task, if the commit changes tests and code, and its tests fail without its code.
    pub async fn of(past: &PastCommit, tester: &Tester) -> Result<Option<Self>, Fault> {
        let PastCommit { commit, parent, message } = past;
        let changes = tester.repo.changes(parent, commit).await?;
        let tests = changes.iter().filter(|it| is_test_path(&it.path)).count();
        let is_usable = !message.is_empty() && message.len() <= LONGEST_GOAL;
        if tests == 0 || tests == changes.len() || changes.len() > MOST_FILES || !is_usable {
            return Ok(None);
        }
        let mut task = Self {
            commit: commit.clone(),
            parent: parent.clone(),
            goal: message.clone(),
            bars: Vec::new(),
        };
        let checks = tester.checks(commit).await?;
        let after = tester.run(commit, &checks).await?;
        // Where a check counts tests, the others are linters, of which the message says nothing.
        let has_counts = after.iter().any(|it| counts(it).passed > 0);
        let is_test =
            |it: &&CheckResult| if has_counts { counts(it).passed > 0 } else { it.is_pass() };
        if let Some(failed) = after.first().filter(|_| !after.iter().any(|it| is_test(&it))) {
            let output = shorten(&one_line(&failed.output), 400);
            let cause =
                format!("`{}` passes no test at {}: {output}", failed.command, commit.short());
            return Err(Fault::new(cause, "Mend `setup` or `checks`."));
        }
        let after: Vec<_> = after.iter().filter(is_test).collect();
        let checks: Vec<_> = after.iter().map(|it| it.command.clone()).collect();
        let before = tester.run(&task.with_tests(parent, tester).await?, &checks).await?;
        let bar = |it: &&CheckResult| {
            Bar::between(before.iter().find(|old| old.command == it.command), it)
        };
        task.bars = after.iter().map(bar).collect();
        Ok((!task.bars.iter().all(|it| it.is_met(&before))).then_some(task))
    }

    /// Whether what changed in `work` between its two commits passes the held-back tests.
    pub async fn is_solved_by(
        &self,
        work: &Repository,
        [start, end]: [&Sha; 2],
        tester: &Tester,
    ) -> Result<bool, Fault> {
        let changes = work.changes(start, end).await?;
        let files =
            changes.iter().filter_map(|it| it.new.as_ref()).filter(|it| it.mode != Entry::GITLINK);
        for file in files {
            for bytes in work.read(std::slice::from_ref(&file.object)).await? {
                tester.repo.write(&bytes).await?;
            }
        }
        let result = tester.repo.overlay(&self.parent, &edits(changes)).await?;
        let checks: Vec<_> = self.bars.iter().map(|it| it.command.clone()).collect();
        match tester.run(&self.with_tests(&result, tester).await?, &checks).await {
            Ok(results) => Ok(self.bars.iter().all(|it| it.is_met(&results))),
            // It is the work that broke the set-up only if the commit itself can still be tested.
            Err(_) => tester.run(&self.commit, &checks).await.map(|_| false),
        }
    }

    /// `code` with the commit's tests, and no others.
    async fn with_tests(&self, code: &Sha, tester: &Tester) -> Result<Sha, Fault> {
        let mut changes = tester.repo.changes(code, &self.commit).await?;
        changes.retain(|it| is_test_path(&it.path));
        Ok(tester.repo.overlay(code, &edits(changes)).await?)
    }
}

fn edits(changes: Vec<Change>) -> Vec<(String, Edit)> {
    changes.into_iter().map(|it| (it.path, it.new.map_or(Edit::Remove, Edit::Set))).collect()
}
