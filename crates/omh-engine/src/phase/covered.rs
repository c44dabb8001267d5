//! A goal that its tasks cover needs no further plan, and with one task no auditor either.

use omh_core::{CheckResult, Goal, Judgment, Sha};
use omh_project::Ledger;

use crate::agenda;
use crate::halt::Halt;
use crate::position::ActiveRound;
use crate::run::Run;

impl Run<'_> {
    /// Whether the tasks that cover `goal` are done, and the planner has nothing new to hear.
    pub(crate) fn is_ready_for_audit(
        &mut self,
        ledger: &Ledger,
        goal: &Goal,
    ) -> Result<bool, Halt> {
        let tasks = agenda::covering(ledger, goal);
        Ok(tasks.is_some_and(|it| it.iter().all(|it| !it.state.is_open())) && !self.is_steered()?)
    }

    /// Audits such a goal, by the last judge's word if that was on the files at `tip`.
    pub(crate) async fn audit_covered(
        &mut self,
        ledger: &Ledger,
        goal: &Goal,
        tip: &Sha,
    ) -> Result<(), Halt> {
        let (audit, known) = (
            self.run_checks(goal, &goal.checks, tip).await?,
            self.judged_at(ledger, goal, tip).await?,
        );
        self.finish_audit(ledger, goal, audit, known).await
    }

    /// The goal with its checks' results, if this round's work may be all of it and passes them.
    pub(super) async fn goal_in_reach(
        &mut self,
        active: &ActiveRound,
    ) -> Result<Option<(Goal, Vec<CheckResult>)>, Halt> {
        let ledger = self.engine.project.shared_ledger()?;
        let is_only = |goal: &Goal| matches!(agenda::covering(&ledger, goal).as_deref(), Some([only]) if only.task.id == active.round.task.id);
        let Some(goal) = self.goal(&ledger).filter(is_only) else { return Ok(None) };
        let audit = self.run_checks(&goal, &goal.checks, active.work()).await?;
        Ok(audit.proven().then_some((goal, audit.checks)))
    }

    fn is_steered(&mut self) -> Result<bool, Halt> {
        self.listen()?;
        Ok(self.team.messages.get().len() > self.tally().planner_heard)
    }

    async fn judged_at(
        &self,
        ledger: &Ledger,
        goal: &Goal,
        tip: &Sha,
    ) -> Result<Option<Judgment>, Halt> {
        let tasks = agenda::covering(ledger, goal).unwrap_or_default();
        let [only] = tasks[..] else { return Ok(None) };
        let Some(last) = self.last_round(only)?.and_then(|mut it| it.attempts.pop()) else {
            return Ok(None);
        };
        Ok(match last.candidate {
            Some(work) if last.on_goal.is_some() && !self.has_changed(&work, tip).await => {
                last.on_goal
            }
            _ => None,
        })
    }
}
