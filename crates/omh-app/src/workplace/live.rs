//! Verifying work that was done in place: its checks run in the checkout, and are never cached.

use std::sync::Arc;

use async_trait::async_trait;
use omh_core::text::code_span;
use omh_core::{
    CheckResult, CheckStatus, Fault, Finding, GateReport, Goal, Objection, Sha, Task, When,
};
use omh_engine::{Examined, Verifier};
use omh_verify::{Bench, BenchError, Site};

use super::Workplace;
use super::slots::Kind;
use super::verifier::Inspector;

pub(super) struct Live {
    place: Arc<Workplace>,
    /// Examines whatever changed in files, as for any other work.
    files: Inspector,
}

struct Checkout(Arc<Workplace>);

#[async_trait]
impl Bench for Checkout {
    async fn check_out(&self, _: &Sha) -> Result<Site, BenchError> {
        let place = self.0.checkout_place(Kind::Check).map_err(BenchError::Fault)?;
        let mut site = Site::new(place.dir, place.scratch);
        site.access = place.access;
        Ok(site)
    }
}

impl Live {
    pub(super) fn new(place: &Arc<Workplace>) -> Self {
        Self { place: place.clone(), files: place.verifier() }
    }

    /// Runs the `required` commands, and the project's checks that `wanted` picks.
    async fn run(
        &self,
        commit: &Sha,
        required: &[String],
        wanted: impl Fn(When) -> bool,
    ) -> Result<Vec<CheckResult>, Fault> {
        let mut checks = self.place.checks(commit).await?;
        checks.retain(|it| wanted(it.when));
        let gate = self.place.gate(Arc::new(Checkout(self.place.clone())), None);
        gate.audit(commit, required, &checks).await
    }
}

#[async_trait]
impl Verifier for Live {
    async fn baseline(&self, commit: &Sha) -> Result<Vec<CheckResult>, Fault> {
        self.files.baseline(commit).await
    }

    async fn examine(
        &self,
        base: &Sha,
        candidate: &Sha,
        task: &Task,
        goal: Option<&Goal>,
        messages: &[String],
    ) -> Result<Examined, Fault> {
        let is_empty = self.place.site.repo.changes(base, candidate).await?.is_empty();
        let mut examined = if is_empty {
            let message = messages.first().cloned().unwrap_or_default();
            Examined::new(candidate.clone(), message, GateReport::default())
        } else {
            // The task's checks are not run in a slot, but their scripts are still part of the bar.
            let (mut rest, mut bar) = (task.clone(), Goal::new(task.id.clone(), ""));
            bar.checks = std::mem::take(&mut rest.checks);
            bar.checks.extend(goal.iter().flat_map(|it| it.checks.clone()));
            self.files.examine(base, candidate, &rest, Some(&bar), messages).await?
        };
        if !examined.report.passed() {
            return Ok(examined);
        }
        let before = self.baseline(base).await?;
        for check in
            self.run(candidate, &task.checks, |when| is_empty && when == When::Always).await?
        {
            let passed_before = before
                .iter()
                .any(|it| it.command == check.command && it.status == CheckStatus::Passed);
            if check.status != CheckStatus::Passed && (check.required || passed_before) {
                let rule =
                    if check.required { Objection::TaskCheck } else { Objection::Regression };
                let message = format!(
                    "The check {} {}:\n{}",
                    code_span(&check.command),
                    check.status,
                    check.output
                );
                examined.report.findings.push(Finding::new(rule, &check.command, message));
            }
            examined.report.checks.push(check);
        }
        Ok(examined)
    }

    async fn find_programs(&self, commit: &Sha, commands: &[String]) -> Result<(), Fault> {
        self.files.find_programs(commit, commands).await
    }

    async fn holds_secret(&self, base: &Sha, candidate: &Sha, task: &Task) -> Result<bool, Fault> {
        self.files.holds_secret(base, candidate, task).await
    }

    async fn audit(&self, commit: &Sha, required: &[String]) -> Result<Vec<CheckResult>, Fault> {
        self.run(commit, required, |_| true).await
    }
}
