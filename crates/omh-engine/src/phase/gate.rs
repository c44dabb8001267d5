//! Mechanical verification, and the planner's say when only the task's bounds object.

use omh_core::globs::Declared;
use omh_core::{
    AmendReply, Event, ExecutorStatus, GateReport, Objection, Provenance, Role, Round, TestPolicy,
};

use super::audit::failures;
use crate::halt::Halt;
use crate::message::subjects;
use crate::position::{ActiveRound, conflict};
use crate::run::Run;
use crate::{Examined, brief};

/// How many tests the planner is given by name.
const NAMES_SHOWN: usize = 100;
const UNCHANGED: &str = "No file was changed. Pass this only if the project meets every criterion \
                         as it stands.";

impl Run<'_> {
    pub(crate) async fn gate(&mut self, active: &ActiveRound) -> Result<(), Halt> {
        let Examined { candidate, message, report, .. } =
            match self.is_left_as_it_is(active).await? {
                true => self.examine_base(active).await?,
                false => self.examine_work(active).await?,
            };
        let has_failed = !report.passed() && !report.amendable();
        self.note_refusals(self.parts.verifier.refusals(), true, has_failed)?;
        Ok(self.record(Event::Gated { candidate, message, report })?)
    }

    /// Whether the executor says that nothing needs changing, and has changed nothing.
    async fn is_left_as_it_is(&self, active: &ActiveRound) -> Result<bool, Halt> {
        Ok(active.reply.status == ExecutorStatus::AlreadyDone
            && self.engine.checkpoints.diff(&active.round.base, active.work()).await?.is_empty())
    }

    async fn examine_base(&self, active: &ActiveRound) -> Result<Examined, Halt> {
        let Round { base, task, .. } = &active.round;
        let mut report = GateReport::default();
        report.checks = self.interruptibly(self.parts.verifier.audit(base, &task.checks)).await??;
        (report.findings, report.notes) = (failures(&report.checks), vec![UNCHANGED.into()]);
        Ok(Examined::new(active.work().clone(), subjects(active).swap_remove(0), report))
    }

    pub(super) async fn examine_work(&self, active: &ActiveRound) -> Result<Examined, Halt> {
        let (base, messages) = (&active.round.base, subjects(active));
        let goal = self.goal(&*self.engine.project.shared_ledger()?);
        let task = super::batch::task_of(active);
        let start = std::time::Instant::now();
        let examined =
            self.parts.verifier.examine(base, active.work(), &task, goal.as_ref(), &messages);
        let mut examined = self.interruptibly(examined).await??;
        if !active.conflicts.is_empty() {
            let diff = self.engine.checkpoints.diff(base, &examined.candidate).await?;
            let unresolved = active.conflicts.iter().filter(|file| adds_markers(&diff, file));
            examined.report.findings.extend(unresolved.map(|it| conflict(it)));
        }
        if examined.report.passed() {
            self.tally().note_suite(start.elapsed());
        }
        Ok(examined)
    }

    pub(crate) async fn amend(&mut self, active: &ActiveRound) -> Result<(), Halt> {
        let objections = active.round.attempts.last().map(|it| it.objections(&active.round.task));
        let findings = objections.unwrap_or_default();
        let names = findings.iter().filter(|it| it.is_declarable()).take(NAMES_SHOWN);
        let names = brief::data(&brief::bullets(names.map(|it| &it.subject)));
        let objections =
            brief::findings(&findings) + &brief::section("Their names, for `changes_tests`", names);
        let mut question = self.on_the_change(active, Role::Planner).await?.with(
            "objections",
            Provenance::Evidence,
            brief::section("What the gate objects to", objections),
        );
        question.template = "amend";
        // Silence is a refusal.
        let mut amendment = self.ask::<AmendReply>(question).await?.unwrap_or_default().amend;
        // However wide the planner's words, they grant only what it was shown.
        let granted = Declared::new(&amendment.changes_tests);
        let strays = findings
            .iter()
            .filter(|it| it.rule == Objection::Scope && granted.touches(&it.subject));
        let is_open = self.engine.policy.tests != TestPolicy::Locked;
        amendment.owns.extend(strays.filter(|_| is_open).map(|it| it.subject.clone()));
        let named = findings
            .iter()
            .filter(|it| is_open && it.is_declarable() && granted.covers(&it.subject));
        amendment.changes_tests = named.map(|it| it.subject.clone()).collect();
        Ok(self.record(Event::Amended { amendment })?)
    }
}

/// Whether the part of `diff` that may be `file`'s adds a conflict marker. Git quotes odd names.
fn adds_markers(diff: &str, file: &str) -> bool {
    diff.split("\ndiff --git ").any(|part| {
        let header = part.lines().next().unwrap_or_default();
        (header.contains(file) || header.ends_with('"'))
            && ["\n+<<<<<<< ", "\n+>>>>>>> "].iter().any(|marker| part.contains(marker))
    })
}
