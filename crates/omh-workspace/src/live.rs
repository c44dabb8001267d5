//! Verifying work that was done in place. Its checks run in the checkout, and since they may look at
//! a live system, an earlier result on the same files says nothing.

use std::sync::Arc;

use async_trait::async_trait;
use omh_core::text::code_span;
use omh_core::{
    Check, CheckResult, CheckStatus, Fault, Finding, GateReport, Goal, Objection, Sha, Task,
};
use omh_verify::{Bench, BenchError, Gate, Options, Site};

use crate::check_slot::Scope;
use crate::checker::Checker;
use crate::edits::Editor;
use crate::pool::{Kind, Pool};
use crate::ports::{Examined, Refusal, Verifier};

const UNMEASURED: &str = "The task's checks ran on the live system, and only after the work. They \
                          may have passed before it too.";
const UNCHECKED: &str = "No file changed and the task has no check, so only an inspection can \
                         prove the work.";

pub(crate) struct Live(Arc<Pool>);

struct InCheckout(Arc<Pool>);

#[async_trait]
impl Bench for InCheckout {
    async fn check_out(&self, _: &Sha) -> Result<Site, BenchError> {
        let place = self.0.lease(Kind::Check, 0).await?.place_in_checkout()?;
        let mut site = Site::new(place.dir, place.scratch);
        site.access = place.access;
        Ok(site)
    }
}

impl Live {
    pub(crate) fn new(pool: Arc<Pool>) -> Self {
        Self(pool)
    }

    /// Examines whatever changed in files, in a slot, as for any other work.
    fn files(&self) -> Checker {
        Checker::new(self.0.clone(), 0, Some(Editor::Executor), Scope::Alone)
    }

    /// A gate on the checkout that knows no earlier result.
    fn gate(&self) -> Gate {
        self.gate_with(self.0.gate_options())
    }

    fn gate_with(&self, options: Options) -> Gate {
        self.0.gate(Arc::new(InCheckout(self.0.clone())), options)
    }

    /// The scripts of `task`'s checks that are among `changed`. One that differs for another reason,
    /// such as refused work that was left behind, is a fault.
    async fn changed_scripts(
        &self,
        commit: &Sha,
        task: &Task,
        changed: &[String],
    ) -> Result<Vec<String>, Fault> {
        let scripts = self.gate().scripts(commit, task).await?;
        let (ours, others): (Vec<_>, _) = scripts.into_iter().partition(|it| changed.contains(it));
        let uncommitted = self.0.checkout.repo.uncommitted().await?;
        match others.iter().find(|it| uncommitted.contains(it)) {
            None => Ok(ours),
            Some(script) => Err(Fault::new(
                format!(
                    "A check runs {script}, which has uncommitted changes from before this work."
                ),
                "Undo or commit them, then run omh again.",
            )),
        }
    }

    /// Runs the task's checks and the project's on the live system.
    async fn probe(&self, base: &Sha, task: &Task, report: &mut GateReport) -> Result<(), Fault> {
        let before = self.baseline(base).await?;
        let usual: Vec<_> = before.iter().map(|it| Check::new(&it.command)).collect();
        for mut check in self.gate().audit(base, &task.checks, &usual).await? {
            check.at_base =
                before.iter().find(|it| it.command == check.command).map(|it| it.status);
            let is_due = check.required || check.at_base == Some(CheckStatus::Passed);
            if is_due && check.status != CheckStatus::Passed {
                let rule =
                    if check.required { Objection::TaskCheck } else { Objection::Regression };
                let (name, output) = (code_span(&check.command), check.output.trim_end());
                let message = format!("The check {name} {}:\n{output}", check.status);
                report.findings.push(Finding::new(rule, &check.command, message));
            }
            report.checks.retain(|it| it.command != check.command);
            report.checks.push(check);
        }
        report.notes.extend((!task.checks.is_empty()).then(|| UNMEASURED.to_owned()));
        Ok(())
    }
}

#[async_trait]
impl Verifier for Live {
    /// How things stood before this round, which is kept for as long as the round lasts.
    async fn baseline(&self, commit: &Sha) -> Result<Vec<CheckResult>, Fault> {
        let round = self.0.checkout.project.shared_ledger()?.round_count;
        let mut options = self.0.gate_options();
        options.salt = format!("live {round} {}", self.0.surroundings().await?);
        options.cache = Some(self.0.store.join("checks"));
        self.gate_with(options).baseline(commit, &self.files().checks(commit).await?).await
    }

    async fn examine(
        &self,
        base: &Sha,
        candidate: &Sha,
        task: &Task,
        goal: Option<&Goal>,
        messages: &[String],
    ) -> Result<Examined, Fault> {
        let mut examined = if self.0.checkout.repo.changes(base, candidate).await?.is_empty() {
            let (message, mut report) = (messages.first().cloned(), GateReport::default());
            report.high_stakes.extend(task.checks.is_empty().then(|| UNCHECKED.to_owned()));
            Examined::new(candidate.clone(), message.unwrap_or_default(), report)
        } else {
            // The task's checks are not run in a slot, but their tests are still part of the bar.
            let (mut rest, mut bar) = (task.clone(), Goal::new(task.id.clone(), ""));
            bar.checks = std::mem::take(&mut rest.checks);
            bar.checks.extend(goal.iter().flat_map(|it| it.checks.clone()));
            self.files().examine(base, candidate, &rest, Some(&bar), messages).await?
        };
        let report = &mut examined.report;
        // The old scripts cannot be tried beside the new ones, so even an addition needs consent.
        for script in self.changed_scripts(base, task, &report.files).await? {
            if !report.findings.iter().any(|it| it.subject == script) {
                let message = format!(
                    "{script} is part of the task's checks. Put it back. If the task cannot be \
                     done without this change, keep it: the planner is asked."
                );
                report.findings.push(Finding::new(Objection::BarMoved, script, message));
            }
        }
        if report.passed() {
            self.probe(base, task, report).await?;
        }
        Ok(examined)
    }

    async fn find_programs(&self, commit: &Sha, commands: &[String]) -> Result<(), Fault> {
        self.files().find_programs(commit, commands).await
    }

    fn flaw_in_check(&self, command: &str) -> Option<String> {
        self.files().flaw_in_check(command)
    }

    async fn holds_secret(&self, base: &Sha, candidate: &Sha, task: &Task) -> Result<bool, Fault> {
        self.files().holds_secret(base, candidate, task).await
    }

    fn refusals(&self) -> Vec<Refusal> {
        self.0.refusals(&[Kind::Check], 0)
    }

    async fn audit(&self, commit: &Sha, required: &[String]) -> Result<Vec<CheckResult>, Fault> {
        let mut bar = Task::new(omh_core::Id::derived('T', 0), "");
        bar.checks = required.to_vec();
        self.changed_scripts(commit, &bar, &[]).await?;
        self.gate().audit(commit, required, &self.files().checks(commit).await?).await
    }
}
