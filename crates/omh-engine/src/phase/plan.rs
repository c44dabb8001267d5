//! Asking the planner for the next tasks.

use std::path::Path;

use omh_core::text::one_line;
use omh_core::{
    Ask, Audit, Charter, CharterReply, Event, Fact, Goal, Id, Outcome, PlannerReply, Provenance,
    Role, Sha, Task, TaskState,
};
use omh_project::{Ledger, Standing};

use crate::halt::Halt;
use crate::proposal::{admit, on_the_roadmap, refuse_flawed_checks, with_criteria, within_package};
use crate::question::Question;
use crate::run::Run;
use crate::{View, agenda, brief};

const REVIEW: &str = "## Look at the roadmap again

Memory has just been consolidated. Hold the roadmap and the tasks that are not done against what \
is now known: add what is missing, and list under `drop` what no longer serves the goal.";

impl Run<'_> {
    pub(crate) async fn plan(
        &mut self,
        ledger: &Ledger,
        goal: &Goal,
        tip: &Sha,
    ) -> Result<(), Halt> {
        self.meter().allow_round(0)?;
        let checks = self.baseline(tip).await?;
        if ledger.goal.as_ref() != Some(goal) {
            self.try_checks(goal, tip).await?;
        }
        let review = self.roadmap_is_due(ledger)?;
        let place = if self.engine.policy.in_place { brief::PLAN_IN_PLACE } else { "" };
        let question = Question::new(Role::Planner, View::Read(tip), occasion(ledger, goal))
            .on_goal(goal)
            .with("progress", Provenance::Workspace, brief::progress(ledger, goal))
            .with("checks", Provenance::Evidence, brief::baseline(&checks))
            .with("course", Provenance::Evidence, brief::course(ledger))
            .with("aims", Provenance::Instruction, brief::aims(&self.engine.project.briefing()?))
            .with("jobs", Provenance::Instruction, brief::jobs(self.engine.jobs()) + place)
            .with(
                "review",
                Provenance::Instruction,
                if review { REVIEW.into() } else { String::new() },
            );
        let (tests, now) = (self.engine.policy.tests, self.engine.clock.now());
        let verifier = self.parts.verifier.clone();
        let accept = |reply: PlannerReply, _: &Path| {
            refuse_flawed_checks(&reply.tasks, &*verifier)?;
            Ok((within_package(admit(&reply.tasks, &goal.id, ledger, tests, now)?, goal), reply))
        };
        let (tasks, reply) =
            self.ask_for(question, accept).await?.map_err(|miss| miss.fault(Role::Planner))?;
        self.tally().planner_heard = self.told;
        // Later on, a planner could fit them to what has been built.
        let is_first =
            ledger.planned.is_none() || ledger.goal.as_ref().is_none_or(|it| it.id != goal.id);
        let (given, criteria) = (goal, if is_first { &reply.criteria[..] } else { &[] });
        let goal = &with_criteria(given.clone(), criteria);
        if goal != given {
            self.record(Event::GoalGiven { goal: goal.clone() })?;
        }

        let is_open = |it: &&Standing| {
            matches!(it.state, TaskState::Blocked | TaskState::Ready | TaskState::Inbox)
        };
        let open = ledger
            .tasks
            .iter()
            .filter(is_open)
            .filter(|it| it.task.goal.as_ref() == Some(&goal.id));
        let mut blocked = open.clone().filter(|it| it.state == TaskState::Blocked);
        let dropped = open.filter(|it| reply.drop.iter().any(|name| it.task.id.answers_to(name)));
        let mut facts: Vec<_> = dropped.map(|it| Fact::Drop(Box::new(it.task.clone()))).collect();
        let asks = reply.questions.iter().map(|it| Ask::Question { text: one_line(it) });
        let unanswered = asks.filter(|ask| {
            !ask.to_string().is_empty() && !ledger.answers.iter().any(|it| it.request.ask == *ask)
        });
        facts.extend(unanswered.map(|ask| self.request(None, ask)));
        // With work still queued, no tasks means "no change", and the empty plan records that look.
        if !tasks.is_empty() || review && ledger.tasks.iter().any(|it| it.state == TaskState::Ready)
        {
            facts.push(Fact::Plan(on_the_roadmap(tasks, &reply, ledger, &goal.id)));
        }
        self.note_acted()?;
        if !facts.is_empty() {
            self.tally().barren_plans += 1;
            self.conclude(facts)
        } else if !reply.tasks.is_empty() {
            let next = "`omh task list` shows it. Retry or drop it, give it `changes-tests` in the queue if it must change a test, or steer with `omh say`. Then `omh run`.";
            Err(Halt::rest(
                Outcome::NoProgress,
                "The planner only proposes work that is already stuck.",
                next,
            ))
        } else if blocked.any(|it| !it.replanned) && !self.may_be_mended(ledger, goal, tip).await {
            Err(agenda::standstill(ledger, Some(goal)))
        } else {
            self.audit_or_mend(ledger, goal, tip).await
        }
    }

    /// Whether work has landed since the goal failed its audit, which may have done what is blocked.
    async fn may_be_mended(&self, ledger: &Ledger, goal: &Goal, tip: &Sha) -> bool {
        match ledger.audit.as_ref().filter(|it| it.goal == goal.id && !it.proven()) {
            Some(audit) => self.has_changed(&audit.commit, tip).await,
            None => false,
        }
    }

    /// With nothing from the planner, the goal is audited, or else the audit's findings are queued.
    async fn audit_or_mend(&mut self, ledger: &Ledger, goal: &Goal, tip: &Sha) -> Result<(), Halt> {
        // A new run audits the goal afresh, but nothing else would come back to a milestone.
        let stands = |it: &&Audit| self.tally().audit_failed || it.milestone.is_some();
        let failed = ledger.audit.as_ref().filter(stands);
        match failed {
            Some(_) if self.queue_findings(ledger, goal, tip).await? => Ok(()),
            Some(audit) if audit.milestone.is_none() => {
                let missing = crate::step::digest(&audit.findings);
                Err(Halt::rest(
                    Outcome::Blocked,
                    format!(
                        "The goal is not proven, and the planner has nothing to propose: {missing}"
                    ),
                    "Add a task with `omh task add`, or restate the goal, then `omh run`.",
                ))
            }
            _ => self.audit(ledger, goal, tip).await,
        }
    }

    /// Finds a check that cannot start before any model is paid for work on `goal`.
    pub(crate) async fn try_checks(&self, goal: &Goal, tip: &Sha) -> Result<(), Halt> {
        self.parts.verifier.vet(tip, &goal.checks).await?;
        self.baseline(tip).await?;
        Ok(self.interruptibly(self.parts.verifier.find_programs(tip, &goal.checks)).await??)
    }

    /// Whether memory was consolidated since the last plan of a goal that needs further ones.
    pub(crate) fn roadmap_is_due(&self, ledger: &Ledger) -> Result<bool, Halt> {
        let is_planned = ledger.planned.is_some()
            && !ledger.covered
            && self.engine.gated.is_none()
            && self.team.board.get().goal.is_none()
            && self.tally().barren_plans == 0;
        Ok(is_planned && self.engine.memory.consolidated()? > ledger.planned)
    }

    pub(crate) async fn charter(
        mut self,
        about: &str,
        goal: &Id,
    ) -> Result<(Charter, Vec<Task>), Halt> {
        let tip = self.engine.checkpoints.tip().await?;
        let mut question =
            Question::new(Role::Planner, View::Read(&tip), self.team.id.tail().to_owned()).with(
                "about",
                Provenance::Instruction,
                brief::section("The person's description", about),
            );
        question.template = "charter";
        let (tests, now) = (self.engine.policy.tests, self.engine.clock.now());
        let verifier = self.parts.verifier.clone();
        let accept = |reply: CharterReply, _: &Path| {
            refuse_flawed_checks(&reply.tasks, &*verifier)?;
            Ok((reply.charter, admit(&reply.tasks, goal, &Ledger::default(), tests, now)?))
        };
        Ok(self.ask_for(question, accept).await?.map_err(|miss| miss.fault(Role::Planner))?)
    }
}

/// Names the state that a question about the goal is asked in.
pub(crate) fn occasion(ledger: &Ledger, goal: &Goal) -> String {
    format!("{}-{}", goal.id.tail(), ledger.latest.map_or(0, |at| at.as_millisecond()))
}
