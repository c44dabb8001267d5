//! Where each task stands, and what comes next for it.

use omh_core::{Id, Task, TaskState, add_spending};
use omh_engine::{JobId, Position, how_to_answer};
use omh_project::{Ledger, Standing};
use omh_workspace::{Result, is_gated};
use serde::Serialize;

use crate::account::{Account, only};

/// A task and where it stands.
#[derive(Clone, Debug, Serialize)]
pub struct TaskView {
    /// The task.
    #[serde(flatten)]
    pub task: Task,
    /// Where it stands.
    pub state: TaskState,
    /// Why it cannot start.
    pub reason: Option<String>,
    /// Its latest finished round.
    pub last_round: Option<Id>,
    /// Whether it is active in a round on which no run is at work.
    pub interrupted: bool,
    /// Whether it is done, and its work has since been reverted.
    pub reverted: bool,
    /// What its round has cost so far, if it is active.
    pub cost: Option<String>,
    /// What happens next, or what a person can do.
    pub next: String,
}

impl Account {
    /// The open tasks in queue order, or with `all` the finished ones too.
    pub fn tasks(&self, all: bool) -> Result<Vec<TaskView>> {
        let (ledger, state) = (self.checkout.project.shared_ledger()?, &self.checkout.state);
        let (jobs, interactive) =
            (Position::read_all(state)?, Position::read_job(state, JobId::Interactive)?);
        let is_running = self.checkout.is_locked();
        let wanted = ledger.tasks.iter().filter(|it| all || it.state.is_open());
        let view = |standing: &Standing| {
            let mut view = self.view(standing, &ledger, &jobs);
            let is_persons = interactive.round().is_some_and(|it| it.1.task.id == view.task.id);
            view.interrupted = view.state == TaskState::Active && !is_running && !is_persons;
            view.next = match is_persons && view.state == TaskState::Active {
                true => "Your own agent has it. `omh submit` has the work checked.".into(),
                false => next(&view, &ledger, is_running),
            };
            view
        };
        Ok(wanted.map(view).collect())
    }

    /// The task whose id a person means by `id`.
    pub fn task(&self, id: &str) -> Result<TaskView> {
        only(&self.tasks(true)?, |it| &it.task.id, id, "task", "omh task list --all").cloned()
    }

    fn view(&self, standing: &Standing, ledger: &Ledger, jobs: &[Position]) -> TaskView {
        let Standing { task, mut state, mut reason, last_round, .. } = standing.clone();
        let is_of = |goal: &Id| task.goal.as_ref() == Some(goal);
        let gated = ledger.gated_goal().filter(|_| self.branch.as_deref().is_some_and(is_gated));
        let mut in_flight = jobs.iter().filter_map(|job| Some((job, job.round()?)));
        let mut cost = None;
        if let Some((job, (round, _))) =
            in_flight.find(|(_, it)| it.1.task.id == task.id && state.is_open())
        {
            let mut spending = ledger.unfinished_spending.get(round).cloned().unwrap_or_default();
            add_spending(&mut spending, &job.spending);
            (state, reason, cost) =
                (TaskState::Active, None, Some(omh_core::total(&spending).cost_text()));
        } else if let Some((branch, _)) = ledger.elsewhere.iter().find(|it| is_of(&it.1.id)) {
            reason = reason.or(Some(format!("its goal is on the branch {branch}")));
        } else if state == TaskState::Ready && gated.is_some_and(|it| !is_of(&it.id)) {
            let why =
                "waits until the gated goal is shipped, since only the approved plan is worked on";
            (state, reason) = (TaskState::Inbox, Some(why.into()));
        }
        let reverted = state == TaskState::Done
            && last_round.as_ref().is_some_and(|it| self.reverted.contains_key(it));
        let reason = if reverted { Some("its work was reverted".into()) } else { reason };
        TaskView {
            task,
            state,
            reason,
            last_round,
            interrupted: false,
            reverted,
            cost,
            next: String::new(),
        }
    }
}

fn next(view: &TaskView, ledger: &Ledger, is_running: bool) -> String {
    let id = &view.task.id;
    let mut requests = ledger.pending.iter().chain(&ledger.pending_elsewhere);
    let branch = ledger.elsewhere.iter().find(|it| view.task.goal.as_ref() == Some(&it.1.id));
    match view.state {
        TaskState::Done if view.reverted => format!("`omh task retry {id}` has it done anew."),
        TaskState::Done => "Nothing; it is done.".into(),
        TaskState::Obsolete => format!("Nothing, unless `omh task retry {id}` opens it again."),
        _ if let Some(request) = requests.find(|it| it.task.as_ref() == Some(id)) => {
            how_to_answer(request)
        }
        TaskState::Active if view.interrupted => "`omh run` goes on with its round.".into(),
        TaskState::Active => "Nothing; the run is at work on it.".into(),
        TaskState::Blocked => {
            format!("`omh task retry {id}` or `omh task drop {id}`, then `omh run`.")
        }
        TaskState::Inbox if ledger.task(id).is_some_and(|it| it.state == TaskState::Ready) => {
            "`omh run` takes it up after `omh ship`. To have it done sooner, add it to the plan."
                .into()
        }
        TaskState::Inbox => "It becomes ready when the tasks before it are done.".into(),
        _ if let Some((branch, _)) = branch => format!("`omh run --branch {branch}` takes it up."),
        _ if is_running => "The run takes it up in its turn.".into(),
        _ => "`omh run` takes it up.".into(),
    }
}
