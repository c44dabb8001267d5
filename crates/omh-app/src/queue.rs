//! A person's say over tasks.

use jiff::Timestamp;
use omh_core::text::one_line;
use omh_core::{Fact, Id, Task, TaskState};
use omh_engine::{Position, stamp};
use omh_project::{Ledger, Standing};
use serde::Serialize;

use crate::App;
use crate::error::{Error, Result};
use crate::site::Site;
use crate::typed::{only, typed_text};

/// A task and where it stands.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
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

impl App {
    /// Queues `task`, to be done after the tasks whose ids, or ends of ids, are in `after`.
    pub async fn add_task(&self, mut task: Task, after: &[String]) -> Result<TaskView> {
        self.only_for_people("task add")?;
        let site = self.site().await?;
        let ledger = site.project.ledger()?;
        task.title = one_line(&typed_text("The title", &task.title)?);
        for text in task.criteria.iter_mut().chain(&mut task.checks) {
            *text = typed_text("A criterion or check", text)?;
        }
        for glob in task.owns.iter_mut().chain(&mut task.reads).chain(&mut task.changes_tests) {
            if let Ok(inside) = std::path::Path::new(glob).strip_prefix(site.repo.top()) {
                *glob = inside.to_string_lossy().into();
            }
            globset::Glob::new(glob).map_err(|error| {
                Error::usage(format!("{error}."), "Give a path or a glob, such as src/**.")
            })?;
        }
        for name in after {
            task.after.push(find_task(&ledger, name)?.task.id.clone());
        }
        // The next run may be on the checked-out branch, and then reads only the checkout's queue.
        let checkout = site.checkout();
        if site.has_private_desk() && checkout.is_set_up() && task.after.is_empty() {
            checkout.add_task(&task)?;
        }
        site.project.add_task(&task)?;
        site.task(task.id.as_str())
    }

    /// The open tasks in queue order, or with `all` the finished ones too.
    pub async fn tasks(&self, all: bool) -> Result<Vec<TaskView>> {
        let site = self.site().await?;
        let mut tasks = views(site.project.ledger()?.tasks, &Position::read_all(&site.state)?);
        tasks.retain(|it| all || it.state.is_open());
        Ok(tasks)
    }

    /// One task.
    pub async fn task(&self, id: &str) -> Result<TaskView> {
        self.site().await?.task(id)
    }

    /// Makes a blocked, dropped or finished task ready again, with fresh attempts.
    pub async fn retry_task(&self, id: &str) -> Result<TaskView> {
        self.only_for_people("task retry")?;
        let site = self.site().await?;
        let TaskView { task, state, .. } = site.task(id)?;
        if matches!(state, TaskState::Blocked | TaskState::Obsolete | TaskState::Done) {
            site.record(Fact::Retry(task.id.clone()))?;
        }
        site.task(task.id.as_str())
    }

    /// Gives a task up.
    pub async fn drop_task(&self, id: &str) -> Result<TaskView> {
        self.only_for_people("task drop")?;
        let site = self.site().await?;
        let TaskView { task, state, .. } = site.task(id)?;
        match state {
            TaskState::Done => {
                return Err(Error::usage(
                    format!("{} is done.", task.id),
                    "To undo it, revert its checkpoint.",
                ));
            }
            TaskState::Obsolete => {}
            _ => site.record(Fact::Drop(Box::new(task.clone())))?,
        }
        site.task(task.id.as_str())
    }
}

impl Site {
    fn task(&self, id: &str) -> Result<TaskView> {
        let standing = find_task(&self.project.ledger()?, id)?.clone();
        Ok(view(standing, &Position::read_all(&self.state)?))
    }

    pub(crate) fn record(&self, fact: Fact) -> Result<(), omh_project::Error> {
        self.project.store(&stamp(vec![fact], self.project.ledger()?.latest, Timestamp::now()))
    }
}

pub(crate) fn views(tasks: Vec<Standing>, lanes: &[Position]) -> Vec<TaskView> {
    tasks.into_iter().map(|it| view(it, lanes)).collect()
}

fn view(standing: Standing, lanes: &[Position]) -> TaskView {
    let Standing { task, mut state, mut reason, last_round, .. } = standing;
    let in_flight =
        lanes.iter().filter_map(Position::round).any(|(_, round)| round.task.id == task.id);
    if in_flight && state.is_open() {
        (state, reason) = (TaskState::Active, None);
    }
    TaskView { task, state, reason, last_round }
}

fn find_task<'a>(ledger: &'a Ledger, id: &str) -> Result<&'a Standing> {
    only(&ledger.tasks, |it| &it.task.id, id, "task", "omh task list --all")
}
