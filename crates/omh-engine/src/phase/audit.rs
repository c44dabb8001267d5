//! Deciding whether the goal, or a milestone on the way to it, is met.

use std::path::Path;

use omh_core::text::code_span;
use omh_core::{
    Ask, Audit, CheckResult, CheckStatus, Event, Fact, Fault, Finding, Goal, JudgeReply, Judgment,
    Objection, Provenance, Role, Sha, Verdict,
};
use omh_project::{Ledger, Milestone};

use super::plan::occasion;
use super::verdict::complete;
use crate::halt::Halt;
use crate::proposal::from_findings;
use crate::question::Question;
use crate::run::Run;
use crate::step::digest;
use crate::{View, agenda, brief};

const MILESTONE: &str = "This time the goal above is one milestone of a larger goal. Your verdict \
settles only that milestone, and the run goes on.";

impl Run<'_> {
    /// With no goal to audit, the run's own checks must still pass before it counts as done.
    pub(crate) async fn check_queue(&self, tip: &Sha) -> Result<(), Halt> {
        let required = &self.engine.policy.closing_checks;
        if required.is_empty() {
            return Ok(());
        }
        let failed =
            failures(&self.interruptibly(self.parts.verifier.audit(tip, required)).await??);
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
        let audit = self.run_checks(goal, &goal.checks, tip).await?;
        self.finish_audit(ledger, goal, audit, None).await
    }

    pub(crate) async fn audit_milestone(
        &mut self,
        ledger: &Ledger,
        goal: &Goal,
        milestone: &Milestone,
        tip: &Sha,
    ) -> Result<(), Halt> {
        let mut audit = self.run_checks(goal, &[], tip).await?;
        audit.milestone = Some(milestone.title.clone());
        self.finish_audit(ledger, &Goal::new(goal.id.clone(), &milestone.title), audit, None).await
    }

    /// An audit of `goal` that has got as far as the `required` checks and the project's.
    pub(crate) async fn run_checks(
        &self,
        goal: &Goal,
        required: &[String],
        tip: &Sha,
    ) -> Result<Audit, Halt> {
        let checks = self.interruptibly(self.parts.verifier.audit(tip, required)).await??;
        let findings = failures(&checks);
        Ok(Audit::new(goal.id.clone(), tip.clone(), checks, findings))
    }

    /// Finishes the `audit` of what `bar` asks for, and records it. With a `known` verdict, no
    /// auditor is asked.
    pub(super) async fn finish_audit(
        &mut self,
        ledger: &Ledger,
        bar: &Goal,
        mut audit: Audit,
        known: Option<Judgment>,
    ) -> Result<(), Halt> {
        let (tip, mut facts) = (audit.commit.clone(), Vec::new());
        // A failed check needs no model to tell that the goal is not met.
        if audit.findings.is_empty() {
            let judgment = match known {
                Some(judgment) => judgment,
                None => self.hear_auditor(ledger, bar, &audit).await?,
            };
            audit.findings = judgment.objections(&bar.acceptance());
            if judgment.verdict == Verdict::Escalate {
                facts.push(self.request(None, Ask::Question { text: digest(&audit.findings) }));
            }
            audit.judgment = Some(judgment);
        }
        let is_proven = audit.proven();
        self.tally().audit_failed = !is_proven;
        if is_proven && audit.milestone.is_none() {
            audit.reached = agenda::reached(ledger);
            self.record(Event::GoalProven { goal: bar.clone(), commit: tip.clone() })?;
        }
        facts.insert(0, Fact::Audit(Box::new(audit)));
        self.conclude(facts)?;
        if is_proven {
            let view = View::Review { base: &tip, candidate: &tip };
            let tree = self.parts.workshop.open(view).await?.dir;
            self.engine.memory.consolidate(self.engine.clock.now(), &tree)?;
        }
        Ok(())
    }

    async fn hear_auditor(
        &mut self,
        ledger: &Ledger,
        bar: &Goal,
        audit: &Audit,
    ) -> Result<Judgment, Halt> {
        let tip = &audit.commit;
        let is_recorded = ledger.goal.as_ref().is_some_and(|it| it.id == bar.id);
        let base = ledger.base.as_ref().filter(|_| is_recorded).unwrap_or(tip);
        // History may have been rewritten since the goal's first work.
        let (base, diff) = match self.engine.checkpoints.diff(base, tip).await {
            Ok(diff) => (base, diff),
            Err(_) => (tip, String::new()),
        };
        let view = View::Review { base, candidate: tip };
        let occasion = format!("{}-{}", occasion(ledger, bar), tip.short());
        let mut checks = brief::section("The checks", brief::ran(&audit.checks));
        checks += if self.engine.policy.in_place { brief::IN_PLACE } else { "" };
        let milestone = audit.milestone.as_ref().map_or("", |_| MILESTONE);
        let mut question = Question::new(Role::Auditor, view, occasion)
            .on_goal(bar)
            .with("milestone", Provenance::Instruction, milestone.into())
            .with("landed", Provenance::Workspace, brief::landed(ledger, bar))
            .with("checks", Provenance::Evidence, checks);
        question.offers.push(brief::change(
            "All that has changed since work on the goal began, which git here shows as one commit",
            &diff,
        ));
        (question.subject, question.has_code) = (Some(bar.into()), !diff.is_empty());
        let changed: Vec<_> = brief::paths_in(&diff).map(String::from).collect();
        let accept = |it: JudgeReply, tree: &Path| {
            Ok((complete(it.judgment, &bar.acceptance(), tree, &changed)?, it.proposals))
        };
        let (judgment, proposals) = self.ask_for(question, accept).await?.map_err(|miss| {
            let cause =
                format!("The goal is not proven: the auditor gave no usable verdict ({miss}).");
            Fault::new(cause, "`omh run` asks again.")
        })?;
        self.learn_from_audit(bar, view, &proposals).await?;
        Ok(judgment)
    }

    /// Queues what the last audit found missing, if nothing has landed since. Each finding is
    /// tried once.
    pub(crate) async fn queue_findings(
        &mut self,
        ledger: &Ledger,
        goal: &Goal,
        tip: &Sha,
    ) -> Result<bool, Halt> {
        let Some(audit) = ledger.audit.as_ref().filter(|it| it.goal == goal.id) else {
            return Ok(false);
        };
        let tasks = from_findings(audit, ledger, self.engine.clock.now());
        if tasks.is_empty() || self.has_changed(&audit.commit, tip).await {
            return Ok(false);
        }
        self.tally().barren_plans += 1;
        self.conclude(vec![Fact::Plan(tasks.into())]).map(|()| true)
    }
}

/// A finding for each of the required `checks` that did not pass.
pub(super) fn failures(checks: &[CheckResult]) -> Vec<Finding> {
    let failed = checks.iter().filter(|it| it.required && it.status != CheckStatus::Passed);
    let findings = failed.map(|it| {
        let why = it.no_evidence.as_ref().map(|why| format!(", since {why}")).unwrap_or_default();
        let message =
            format!("The check {} {}{why}:\n{}", code_span(&it.command), it.status, it.output);
        Finding::new(Objection::TaskCheck, &it.command, message)
    });
    findings.collect()
}
