//! Steps 3 to 5, which run checks.

mod affected;
mod collection;
mod compare;
mod evidence;
mod ignored;
mod missing_tests;
mod new_tests;
mod old_bar;
mod reading;
mod selection;
mod unreached;

use std::time::Duration;

use omh_core::globs::Declared;
use omh_core::{Check, CheckStatus, Fault, Finding, GateReport, Objection, Sha, Task, When};

use crate::bar::{self, Reach, Reading, Touch};
use crate::diff::Snapshot;
use crate::globs::Globs;
use crate::guards::allowed;
use crate::pattern::{listed, quoted};
use crate::run::{Context, Run, Session, bounded, lacks};
use crate::{BenchError, Diff};

/// Finding the file of a test reads every test file, so only this many are looked up.
const MAX_LOOKUPS: usize = 200;
/// How many stages of a red check are run by themselves.
const MAX_STAGES: usize = 16;

/// One candidate's verification.
pub(crate) struct Verification<'a> {
    context: &'a Context,
    session: Session<'a>,
    base: &'a Sha,
    candidate: &'a Sha,
    diff: &'a Diff,
    /// The project's checks.
    checks: &'a [Check],
    /// The base's files.
    files: Snapshot,
    /// The tests and configuration that the task may change.
    declared: Declared,
    touches: Vec<Touch<'a>>,
    reading: Reading,
    report: &'a mut GateReport,
}

/// A check that the candidate got through.
struct Trial<'a> {
    check: &'a Reach,
    required: bool,
    before: Run,
    after: Run,
}

impl<'a> Verification<'a> {
    pub(crate) async fn perform(
        context: &'a Context,
        (base, candidate): (&'a Sha, &'a Sha),
        diff: &'a Diff,
        task: &Task,
        checks: &'a [Check],
        report: &'a mut GateReport,
        may_run: bool,
    ) -> Result<(), Fault> {
        let trees = context.trees.as_ref();
        let mut files = Snapshot::list(trees, base).await?;
        let mut reaches = Vec::<Reach>::new();
        for command in task.checks.iter().chain(checks.iter().map(|check| &check.run)) {
            if !reaches.iter().any(|known| known.command == *command) {
                reaches.push(Reach::follow(command, trees, &mut files, &task.owns).await?);
            }
        }
        let (touches, reading) = bar::read(diff, &reaches, trees, &mut files).await?;
        let (mut session, declared) =
            (Session::begin(context).await, Declared::new(&task.changes_tests));
        session.name(base, "the base");
        session.name(candidate, "the candidate");
        let mut verification = Self {
            context,
            session,
            base,
            candidate,
            diff,
            checks,
            files,
            declared,
            touches,
            reading,
            report,
        };
        verification.read_the_bar();
        if !may_run {
            verification.vet_new_tests(&[]).await?;
            return Ok(());
        }

        let (mut wanted, mut packages) =
            (Vec::new(), affected::Packages::of(&verification.files, diff));
        for check in checks {
            let paths = Globs::new(&check.paths);
            let is_touched = paths.is_empty() || diff.files.iter().any(|it| paths.covers(&it.path));
            let is_due = match check.when {
                When::Milestone => false,
                When::Affected if !is_touched => {
                    packages.reach_a_change(trees, &check.paths).await?
                }
                _ => is_touched,
            };
            wanted.extend(is_due.then_some(&check.run));
        }
        let due = reaches.iter().filter_map(|reach| {
            let required = task.checks.contains(&reach.command);
            (required || wanted.contains(&&reach.command)).then_some((reach, required))
        });
        match verification.run(due.collect()).await {
            Err(error @ BenchError::Setup { .. }) => {
                // The base's results may be older than whatever broke the set-up.
                verification.session.set_up(base).await?;
                let message = format!(
                    "{}\nIt worked before your change.",
                    bounded(&error.to_string()).trim_end()
                );
                verification.report.findings.push(Finding::new(Objection::Setup, "setup", message));
                Ok(())
            }
            other => Ok(other?),
        }
    }

    async fn run(&mut self, due: Vec<(&Reach, bool)>) -> Result<(), BenchError> {
        // The base first, so that the slot changes commit as seldom as can be.
        let (mut befores, mut stages) = (Vec::new(), Vec::new());
        for (check, required) in &due {
            let run =
                self.session.run(self.base, check, Duration::ZERO).await.map_err(Fault::from)?;
            if *required {
                befores.push(run);
                continue;
            }
            lacks::refuse_a_bare_slot(self.context, &check.command, &run, &mut self.files).await?;
            for (stage, run) in self.stages_at_the_base(check, &run).await? {
                let is_known = |it: &Reach| it.command == stage.command;
                if !due.iter().map(|it| it.0).chain(stages.iter().map(|(it, _)| it)).any(is_known) {
                    stages.push((stage, run));
                }
            }
            befores.push(run.usable(&check.command)?);
        }
        let mut trials = Vec::new();
        for ((check, required), before) in due.into_iter().zip(befores) {
            if !required && self.report.findings.iter().any(|it| it.rule == Objection::TaskCheck) {
                break;
            }
            trials.extend(self.try_check(check, required, before).await?);
        }
        // Once the whole passes, so does each stage.
        if self.can_land() && trials.iter().any(|it| !it.after.passed()) {
            for (stage, before) in &stages {
                trials.extend(self.try_check(stage, false, before.clone()).await?);
            }
        }
        self.look_for_ignored_files().await?;
        if self.can_land() {
            self.weigh_evidence(&trials);
        }
        if !self.can_land() {
            return Ok(());
        }
        self.note_unreached_lines(&trials);
        for trial in &trials {
            self.hear_complaints(&trial.check.command, &trial.before);
            self.object_to_missing_tests(trial, &trial.after).await?;
        }
        if self.can_land() {
            self.hold_to_the_old_bar(&trials).await?;
        }
        let proofs = self.vet_new_tests(&trials).await?;
        if self.report.passed() {
            self.try_new_tests(&trials, &proofs).await?;
        }
        Ok(())
    }

    /// The stages that the failure in `whole` may have kept from running, each with its own run at
    /// the base. One that passes nothing there may need the others, and is left out.
    async fn stages_at_the_base(
        &mut self,
        check: &Reach,
        whole: &Run,
    ) -> Result<Vec<(Reach, Run)>, Fault> {
        let stopped = whole.tests.as_ref().is_some_and(|it| it.stopped_early);
        let is_red = whole.status == CheckStatus::Failed && whole.obstacle.is_none();
        let mut stages = Vec::new();
        if is_red && (stopped || check.stages.len() > 1) {
            let commands = check.stages.iter().filter_map(|it| it.1.as_deref());
            for command in commands.filter(|it| *it != check.command).take(MAX_STAGES) {
                let stage =
                    Reach::follow(command, self.context.trees.as_ref(), &mut self.files, &[])
                        .await?;
                let run = self.session.run(self.base, &stage, whole.elapsed).await?;
                stages.extend((run.passed() || run.passes() > 0).then_some((stage, run)));
            }
        }
        Ok(stages)
    }

    /// Steps 3 and 4 for one check. A failure gets one more run before it is blamed on anybody.
    async fn try_check<'c>(
        &mut self,
        check: &'c Reach,
        required: bool,
        before: Run,
    ) -> Result<Option<Trial<'c>>, BenchError> {
        let mut after = self.session.measure(self.candidate, check, before.elapsed).await?;
        let mut flaky = Vec::new();
        let is_blamed = after.status == CheckStatus::Failed
            && self.objection(check, required, &before, &after).is_some();
        if is_blamed && !after.newly_lacks(&before).is_empty() {
            // A missing program is no matter of luck, so the second run asks who lost it.
            self.session.vouch_for_the_machine([self.base, self.candidate], check, &before).await?;
        } else if is_blamed && after.obstacle.is_none() {
            let again = self.session.rerun(self.candidate, check, before.elapsed).await?;
            if self.objection(check, required, &before, &again).is_none() {
                flaky = after.flaky(&again, &check.command);
            }
            after = again;
        }
        let mut result = after.result(&check.command, required);
        result.at_base = Some(before.status);
        result.failed_before = compare::failed_before(&before, &after).len() as u64;
        self.report.checks.push(result);
        if !flaky.is_empty() {
            self.record_flaky(&check.command, flaky);
        }
        if let Some(finding) = self.objection(check, required, &before, &after) {
            self.report.findings.push(finding);
            self.blame_ignored_files(&after).await?;
            return Ok(None);
        }
        Ok(Some(Trial { check, required, before, after }))
    }

    fn objection(
        &self,
        check: &Reach,
        required: bool,
        before: &Run,
        after: &Run,
    ) -> Option<Finding> {
        let name = quoted(&check.command);
        let (rule, problem) = if required && !after.passed() {
            let how = match &after.obstacle {
                Some(obstacle) => format!("cannot start: {obstacle}"),
                None if after.status == CheckStatus::TimedOut => "timed out".to_owned(),
                None if after.failures().next().is_some() => {
                    format!("fails on {}", listed(after.failures()))
                }
                None => "fails".to_owned(),
            };
            (Objection::TaskCheck, format!("The task's check {name} {how}. Make it pass."))
        } else {
            let how = compare::regression(before, after, &self.new_tests())?.describe();
            (
                Objection::Regression,
                format!("The project's check {name} {how}. Mend what the change broke."),
            )
        };
        let clone = "It ran in a fresh clone of your work, which has no file that git ignores.";
        Some(Finding::new(
            rule,
            &check.command,
            format!("{problem} {clone}\n{}", after.output.trim_end()),
        ))
    }

    /// Adds `finding`, unless it is there already or a person has allowed it.
    fn object(&mut self, finding: Finding) {
        let is_same = |it: &Finding| (it.rule, &it.subject) == (finding.rule, &finding.subject);
        if !allowed(&self.context.options.allow, &finding.subject, finding.rule.as_str())
            && !self.report.findings.iter().any(is_same)
        {
            self.report.findings.push(finding);
        }
    }

    fn can_land(&self) -> bool {
        self.report.passed() || self.report.amendable()
    }

    fn record_flaky(&mut self, command: &str, names: Vec<String>) {
        self.note(format!("Flaky: {} failed, then passed when run again.", listed(&names)));
        if let Some(result) = self.report.checks.iter_mut().find(|it| it.command == command) {
            result.flaky.extend(names);
        }
    }

    fn note(&mut self, note: String) {
        if !self.report.notes.contains(&note) {
            self.report.notes.push(note);
        }
    }
}
