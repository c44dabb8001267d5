//! The gated workflow: research, a plan that a person approves, the work, and its evaluation.

mod evaluate;
mod papers;
mod stage;

use omh_core::{Ask, Event, Goal, Outcome, Sha};
use omh_project::{Draft, Ledger, Paper};

pub use self::stage::{Gated, Stage};
use crate::agenda::{self, Next};
use crate::halt::Halt;
use crate::how_to_answer;
use crate::run::Run;

/// A person's last word on the plan as it stands: approved, denied, or none yet.
#[doc(hidden)]
pub fn verdict_on(plan: &Draft, ledger: &Ledger) -> Option<bool> {
    let ask = Ask::Plan { digest: plan.digest.clone() };
    ledger.answers.iter().rfind(|it| it.request.ask == ask).map(|it| it.granted)
}

fn done(reason: impl Into<String>, next: &str) -> Halt {
    Halt::end(Outcome::StepDone, reason, next)
}

impl Run<'_> {
    fn paper(&self, paper: Paper, goal: &Goal) -> Result<Option<Draft>, omh_project::Error> {
        Ok(self.engine.project.paper(paper)?.filter(|it| it.is_for(&goal.id)))
    }

    /// Takes the next step of the workflow.
    pub(crate) async fn walk(
        &mut self,
        gated: &Gated,
        ledger: &Ledger,
        tip: &Sha,
    ) -> Result<(), Halt> {
        let Some(goal) = self.goal(ledger) else {
            return self.await_shipping(gated, ledger, tip).await;
        };
        if ledger.goal.as_ref() != Some(&goal) {
            self.try_checks(&goal, tip).await?;
            return self.conclude(Vec::new());
        }
        let (research, plan) =
            (self.paper(Paper::Research, &goal)?, self.paper(Paper::Plan, &goal)?);
        let verdict = plan.as_ref().and_then(|it| verdict_on(it, ledger));
        let has_notes =
            |draft: &Option<Draft>| draft.as_ref().is_some_and(|it| !it.notes.is_empty());
        let is_asked = ledger.pending.iter().any(|it| matches!(it.ask, Ask::Plan { .. }));
        let needs_planner =
            plan.is_none() || has_notes(&plan) || verdict == Some(false) && !is_asked;
        match (gated.stage, &plan) {
            (Some(Stage::Research), _) if research.is_some() && !has_notes(&research) => Err(done(
                format!("The research is in {}.", Paper::Research.path()),
                "Write `> NOTE:` lines into it and run `omh research` again, or go on with `omh plan`.",
            )),
            (Some(Stage::Research), _) => self.research(&goal, tip).await,
            (Some(Stage::Plan), _) if needs_planner => self.draft_plan(ledger, &goal, tip).await,
            (Some(Stage::Plan), _) if verdict == Some(true) => {
                Err(done("The plan is approved.", "`omh implement` carries it out."))
            }
            (_, Some(plan)) if verdict == Some(true) => {
                self.carry_out(gated, ledger, &goal, plan, tip).await
            }
            (None, _) if has_notes(&research) || research.is_none() && plan.is_none() => {
                self.research(&goal, tip).await
            }
            (None, _) if needs_planner => self.draft_plan(ledger, &goal, tip).await,
            (_, Some(plan)) => self.await_approval(gated, ledger, plan),
            (_, None) => {
                Err(Halt::end(Outcome::Blocked, "There is no plan yet.", "`omh plan` writes one."))
            }
        }
    }

    fn await_approval(&mut self, gated: &Gated, ledger: &Ledger, plan: &Draft) -> Result<(), Halt> {
        plan.tasks()?;
        let ask = Ask::Plan { digest: plan.digest.clone() };
        let Some(request) = ledger.pending.iter().find(|it| it.ask == ask) else {
            return self.conclude(vec![self.request(None, ask)]);
        };
        let was_approved = ledger
            .answers
            .iter()
            .any(|it| it.granted && matches!(it.request.ask, Ask::Plan { .. }));
        let state = if was_approved {
            "has changed since you approved it"
        } else {
            "waits for your approval"
        };
        let outcome = if gated.stage == Some(Stage::Plan) {
            Outcome::StepDone
        } else {
            Outcome::AuthorityRequired
        };
        let reason = format!("The plan in {} {state}.", Paper::Plan.path());
        Err(Halt::end(outcome, reason, how_to_answer(request)))
    }

    async fn carry_out(
        &mut self,
        gated: &Gated,
        ledger: &Ledger,
        goal: &Goal,
        plan: &Draft,
        tip: &Sha,
    ) -> Result<(), Halt> {
        let is_queued = ledger.queued_plan.as_ref() == Some(&plan.digest);
        let is_unfinished = agenda::wanted(ledger, Some(goal)).any(|it| it.state.is_open());
        if gated.stage == Some(Stage::Evaluate) {
            return if is_queued && !is_unfinished {
                self.evaluate(gated, ledger, goal, plan, tip).await
            } else {
                let next = "`omh implement` goes on with it.";
                Err(Halt::end(Outcome::Blocked, "The plan is not carried out yet.", next))
            };
        }
        if !is_queued {
            return self.queue_plan(ledger, goal, plan);
        }
        if self.reclaim_parked(ledger, tip).await? {
            return Ok(());
        }
        let next = agenda::next(ledger, Some(goal), false, &self.tally())?;
        match next {
            Next::Plan(_) if is_unfinished => Err(agenda::standstill(ledger, Some(goal))),
            Next::Plan(_) if self.queue_findings(ledger, goal, tip).await? => Ok(()),
            Next::Plan(_) if gated.stage == Some(Stage::Implement) => Err(done(
                "Every task of the plan has landed.",
                "`omh evaluate` examines the result.",
            )),
            Next::Plan(_) => self.evaluate(gated, ledger, goal, plan, tip).await,
            next => self.take_up(next, ledger, tip).await,
        }
    }

    /// After an evaluation that passed. It holds only for the same code and the same plan.
    async fn await_shipping(
        &mut self,
        gated: &Gated,
        ledger: &Ledger,
        tip: &Sha,
    ) -> Result<(), Halt> {
        let Some((goal, commit)) = ledger.proven.clone() else {
            return Err(Halt::end(
                Outcome::Blocked,
                "No gated goal is open.",
                "Give one with `omh research \"…\"`.",
            ));
        };
        let is_approved = self.paper(Paper::Plan, &goal)?.and_then(|it| verdict_on(&it, ledger));
        let has_notes = self.paper(Paper::Research, &goal)?.is_some_and(|it| !it.notes.is_empty());
        let researches = has_notes && gated.stage == Some(Stage::Research);
        if researches || is_approved != Some(true) || self.has_changed(&commit, tip).await {
            return Ok(self.record(Event::GoalGiven { goal })?);
        }
        let outcome =
            if gated.stage.is_some() { Outcome::StepDone } else { Outcome::AuthorityRequired };
        let (report, branch) = (Paper::Evaluation.path(), self.engine.checkpoints.branch());
        let reason = format!("The work on {branch} has passed its evaluation; see {report}.");
        Err(Halt::end(outcome, reason, "`omh ship` merges it."))
    }

    /// False while a gated goal's plan, as it stands now, is not approved and queued.
    pub(crate) fn may_write_code(&self, ledger: &Ledger) -> Result<bool, Halt> {
        if self.engine.gated.is_none() {
            return Ok(true);
        }
        Ok(self.engine.project.paper(Paper::Plan)?.is_some_and(|plan| {
            verdict_on(&plan, ledger) == Some(true) && ledger.queued_plan == Some(plan.digest)
        }))
    }

    /// Keeps a step that writes no code from going on with a round that `implement` left.
    pub(crate) fn allow_round_in_stage(&self) -> Result<(), Halt> {
        let stage = self.engine.gated.as_ref().and_then(|it| it.stage);
        if stage.is_none_or(|it| it == Stage::Implement)
            || !self.may_write_code(&self.engine.project.ledger()?)?
        {
            return Ok(());
        }
        let next = "`omh implement` finishes it. To change course, edit the plan first.";
        Err(Halt::end(Outcome::Blocked, "A task of the approved plan is half done.", next))
    }
}
