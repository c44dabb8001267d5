//! What a person should do next.

use omh_core::{Ask, GoalMode, Pending, Task, TaskState};
use omh_engine::how_to_answer;
use omh_workspace::Result;

use crate::account::Account;
use crate::plan::PlanState;
use crate::status::{RunState, Status};

impl Account {
    /// Where the project stands. The requests in `own` are those that only this machine knows.
    pub async fn status(&self, own: Vec<Pending>) -> Result<Status> {
        let status = self.standing(own).await?;
        Ok(if status.next.is_empty() { Status { next: next(&status), ..status } } else { status })
    }
}

fn next(status: &Status) -> String {
    let first = |state| status.tasks.iter().find(|it| it.state == state).map(|it| &it.task);
    let ready = status
        .tasks
        .iter()
        .filter(|it| it.state == TaskState::Ready)
        .min_by_key(|it| it.task.priority);
    let plan = status
        .plan
        .as_ref()
        .filter(|_| status.goal.as_ref().is_some_and(|it| it.mode == GoalMode::Gated));
    let answer = |pending: &Pending| match (&pending.ask, plan) {
        (Ask::Plan { .. }, Some(plan)) => plan.next.clone(),
        _ => how_to_answer(pending),
    };
    match (status.state, status.pending.first()) {
        (RunState::Paused, _) => "`omh resume` goes on, and `omh stop` ends the run.".into(),
        (RunState::Running, Some(pending)) => {
            answer(pending).replace(", then `omh run`.", "; the run takes it up.")
        }
        (_, Some(pending)) => answer(pending),
        (RunState::Running, _) if status.run.as_ref().is_some_and(|it| it.paused.is_some()) => {
            "The run waits for work: `omh task add \"…\"` gives it some.".into()
        }
        (RunState::Running, _) => {
            "Nothing; `omh pause` holds the run, and `omh stop` ends it.".into()
        }
        _ if status.awaits_shipping && status.plan_approved => {
            let ship = "`omh ship` merges the work, which has passed its evaluation.";
            status.obstacle.as_ref().map_or(ship.into(), |it| it.cure.clone())
        }
        _ if status.awaits_shipping => {
            "The plan has changed since it was approved; `omh run --gated` goes on.".into()
        }
        _ if let Some(plan) = plan.filter(|it| it.state != PlanState::InProgress) => plan.next.clone(),
_ if let Some(task) = first(TaskState::Active).or(ready.map(|it| &it.task)) => {
            format!("`omh run` goes on with {}: {}", task.id, task.title)
        }
        _ if let Some(Task { id, .. }) = first(TaskState::Blocked) => {
            format!("`omh task retry {id}` or `omh task drop {id}`, then `omh run`.")
        }
        _ if status.goal.is_some() || status.state == RunState::Interrupted => {
            "`omh run` goes on.".into()
        }
        _ if status.reverted.is_some() => "The goal no longer holds, since work on it was reverted. Give it again with `omh run \"…\"`, or give another.".into(),
_ => "Give a goal with `omh run \"…\"`, or a task with `omh task add \"…\"`.".into(),
    }
}
