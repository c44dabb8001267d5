//! Deciding whether the goal is met.

use omh_core::text::code_span;
use omh_core::{
    Ask, Audit, CheckResult, CheckStatus, Event, Fact, Fault, Finding, Goal, Objection, Provenance,
    Role, Sha, Verdict,
};
use omh_project::Ledger;

use super::plan::occasion;
use super::review::complete;
use crate::ask::Question;
use crate::halt::Halt;
use crate::run::Run;
use crate::step::digest;
use crate::{View, brief};

impl Run<'_> {
    /// With no goal to audit, the run's own checks must still pass before it counts as done.
    pub(crate) async fn check_queue(&self, tip: &Sha) -> Result<(), Halt> {
        let required = &self.engine.policy.closing_checks;
        if required.is_empty() {
            return Ok(());
        }
        let failed =
            failures(&self.interruptibly(self.engine.verifier.audit(tip, required)).await??);
        if failed.is_empty() {
            return Ok(());
        }
        let cure = "Add a task that mends it, or give a goal, then `omh run`.";
        Err(Fault::new(format!("The queue is empty. {}", digest(&failed)), cure).into())
    }

    pub(crate) async fn audit(
        &mut self,
        ledger: &Ledger,
        goal: &Goal,
        tip: &Sha,
    ) -> Result<(), Halt> {
        let checks = self.interruptibly(self.engine.verifier.audit(tip, &goal.checks)).await??;
        let mut audit = Audit::new(goal.id.clone(), tip.clone(), checks.clone(), failures(&checks));
        let mut facts = Vec::new();
        // A failed check needs no model to tell that the goal is not met.
        if audit.findings.is_empty() {
            let view = View::Review { base: tip, candidate: tip };
            let occasion = format!("{}-{}", occasion(ledger, goal), tip.short());
            let mut question = Question::new(Role::Auditor, view, occasion)
                .on_goal(goal)
                .with("landed", Provenance::Workspace, brief::landed(ledger, goal))
                .with(
                    "checks",
                    Provenance::Evidence,
                    brief::section("The checks", brief::checks(&checks, true)),
                );
            question.subject = Some(goal.into());
            let criteria = goal.acceptance();
            let judgment = self
                .ask_for(question, |it, tree| complete(it, &criteria, tree, &[]))
                .await?
                .map_err(|miss| {
                    let cause = format!(
                        "The goal is not proven: the auditor gave no usable verdict ({miss})."
                    );
                    Fault::new(cause, "`omh run` asks again.")
                })?;
            audit.findings = judgment.objections(&criteria);
            if judgment.verdict == Verdict::Escalate {
                facts.push(self.request(None, Ask::Question { text: digest(&audit.findings) }));
            }
            audit.judgment = Some(judgment);
        }
        self.tally.audit_failed = !audit.proven();
        if audit.proven() {
            self.record(Event::GoalProven { goal: goal.clone(), commit: tip.clone() })?;
        }
        facts.insert(0, Fact::Audit(Box::new(audit)));
        self.conclude(facts)?;
        if !self.tally.audit_failed {
            let tree =
                self.engine.workshop.open(View::Review { base: tip, candidate: tip }).await?.dir;
            self.engine.memory.consolidate(self.engine.clock.now(), &tree)?;
        }
        Ok(())
    }
}

fn failures(checks: &[CheckResult]) -> Vec<Finding> {
    let failed = checks.iter().filter(|it| it.required && it.status != CheckStatus::Passed);
    let findings = failed.map(|it| {
        let message = format!("The check {} {}:\n{}", code_span(&it.command), it.status, it.output);
        Finding::new(Objection::TaskCheck, &it.command, message)
    });
    findings.collect()
}
