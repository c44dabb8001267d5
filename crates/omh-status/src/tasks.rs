//! Where each task stands.

use omh_core::{Id, Task, TaskState};
use omh_engine::Position;
use omh_project::Standing;
use omh_workspace::Result;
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
}

impl Account {
    /// The open tasks in queue order, or with `all` the finished ones too.
    pub fn tasks(&self, all: bool) -> Result<Vec<TaskView>> {
        let (ledger, jobs) =
            (self.checkout.project.ledger()?, Position::read_all(&self.checkout.state)?);
        let wanted = ledger.tasks.iter().filter(|it| all || it.state.is_open());
        let with_branch = |standing: &Standing| {
            let mut view = view(standing.clone(), &jobs);
            let mut goals = ledger.elsewhere.iter();
            let branch = goals.find(|it| view.task.goal.as_ref() == Some(&it.1.id));
            view.reason =
                view.reason.or(branch.map(|it| format!("its goal is on the branch {}", it.0)));
            view
        };
        Ok(wanted.map(with_branch).collect())
    }

    /// The task whose id a person means by `id`.
    pub fn task(&self, id: &str) -> Result<TaskView> {
        only(&self.tasks(true)?, |it| &it.task.id, id, "task", "omh task list --all").cloned()
    }
}

fn view(standing: Standing, jobs: &[Position]) -> TaskView {
    let Standing { task, mut state, mut reason, last_round, .. } = standing;
    let in_flight =
        jobs.iter().filter_map(Position::round).any(|(_, round)| round.task.id == task.id);
    if in_flight && state.is_open() {
        (state, reason) = (TaskState::Active, None);
    }
    TaskView { task, state, reason, last_round }
}
