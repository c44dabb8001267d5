//! The final evaluation, by the rubric of long-running-harness.

use std::path::Path;

use omh_core::text::fenced;
use omh_core::{Audit, Evaluation, Fact, Finding, Goal, Objection, Outcome, Provenance, Role, Sha};
use omh_project::{Draft, Ledger, Paper};

use super::Gated;
use crate::halt::Halt;
use crate::phase::{complete, occasion};
use crate::question::Question;
use crate::run::Run;
use crate::step::digest;
use crate::{View, brief};

const RUBRIC: [&str; 5] = [
    "O1: the work matches the plan",
    "O2: it follows the project's existing patterns",
    "O3: it is tested, where it can be",
    "O4: nothing that worked before is broken",
    "O5: nothing outside the plan is added",
];
/// The lowest mean of the marks that passes.
const PASS_MARK: f64 = 3.5;

impl Run<'_> {
    pub(super) async fn evaluate(
        &mut self,
        gated: &Gated,
        ledger: &Ledger,
        goal: &Goal,
        plan: &Draft,
        tip: &Sha,
    ) -> Result<(), Halt> {
        if let Some(audit) = ledger.audit.as_ref().filter(|_| self.tally().audit_failed) {
            let reason = format!("The work fails its evaluation: {}", digest(&audit.findings));
            let next = format!(
                "{} has the details. `omh implement` takes up new findings; or change the plan.",
                Paper::Evaluation.path()
            );
            return Err(Halt::end(Outcome::Blocked, reason, next));
        }
        let mut bar = goal.clone();
        bar.criteria.extend(RUBRIC.map(String::from));
        let (mut audit, criteria) =
            (self.run_checks(goal, &goal.checks, tip).await?, bar.acceptance());
        if audit.findings.is_empty() {
            let view = View::Review { base: &gated.base, candidate: tip };
            let occasion = format!("{}-{}", occasion(ledger, goal), tip.short());
            let mut question = Question::new(Role::Auditor, view, occasion)
                .on_goal(&bar)
                .with(
                    "plan",
                    Provenance::Instruction,
                    brief::section("The approved plan", fenced("markdown", &plan.text)),
                )
                .with(
                    "checks",
                    Provenance::Evidence,
                    brief::section("The checks", brief::checks(&audit.checks, true)),
                );
            (question.template, question.subject) = ("evaluator", Some((&bar).into()));
            let accept = |it: Evaluation, tree: &Path| {
                Ok((complete(it.judgment, &criteria, tree, &[])?, it.marks))
            };
            let (judgment, marks) =
                self.ask_for(question, accept).await?.map_err(|miss| miss.fault(Role::Auditor))?;
            (audit.findings, audit.marks) = (judgment.objections(&criteria), marks);
            audit.judgment = Some(judgment);
            hold_to_marks(&mut audit);
        }
        self.engine.project.write_evaluation(
            goal,
            &self.engine.paths.hide(audit.clone(), &[]),
            &criteria,
        )?;
        self.tally().audit_failed = !audit.proven();
        self.conclude(vec![Fact::Audit(Box::new(audit))])
    }
}

fn hold_to_marks(audit: &mut Audit) {
    let Some(marks) = audit.marks.filter(|it| it.mean() < PASS_MARK) else { return };
    let lowest = marks.named().into_iter().min_by_key(|it| it.1).map_or("", |it| it.0);
    let remarks =
        audit.judgment.iter().flat_map(|it| &it.findings).filter(|_| audit.findings.is_empty());
    let mut message =
        format!("Raise the marks, which average under {PASS_MARK}, starting with {lowest}.");
    message.extend(remarks.map(|it| format!(" {it}")));
    audit.findings.push(Finding::new(Objection::Review, "marks", message));
}
