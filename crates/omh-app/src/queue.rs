//! A person's say over tasks.

use omh_core::text::one_line;
use omh_core::{Fact, Task, TaskState};
use omh_status::TaskView;
use omh_workspace::{Error, Result};

use crate::app::App;
use crate::typed::{typed_checks, typed_text};

impl App {
    /// Queues `task`, to be done after the tasks whose ids, or ends of ids, are in `after`.
    pub async fn add_task(&self, mut task: Task, after: &[String]) -> Result<TaskView> {
        let account = self.account_to_change("task add").await?;
        task.title = one_line(&typed_text("The title", &task.title)?);
        for text in &mut task.criteria {
            *text = typed_text("A criterion", text)?;
        }
        task.checks = typed_checks(&task.checks)?;
        for glob in task.owns.iter_mut().chain(&mut task.reads).chain(&mut task.changes_tests) {
            if let Ok(inside) = std::path::Path::new(glob).strip_prefix(account.checkout.repo.top())
            {
                *glob = inside.to_string_lossy().into();
            }
            globset::Glob::new(&glob.replace('[', "[[]")).map_err(|error| {
                Error::usage(format!("{error}."), "Give a path or a glob, such as src/**.")
            })?;
        }
        for name in after {
            task.after.push(account.task(name)?.task.id);
        }
        account.checkout.project.add_task(&task)?;
        self.save(&account.checkout).await;
        account.task(task.id.as_str())
    }

    /// Makes a blocked, dropped or finished task ready again, with fresh attempts.
    pub async fn retry_task(&self, id: &str) -> Result<TaskView> {
        let (account, _turn) = self.account_to_decide("task retry").await?;
        let TaskView { task, state, .. } = account.task(id)?;
        if let Some(request) =
            account.pending(Vec::new())?.iter().find(|it| it.task.as_ref() == Some(&task.id))
        {
            let cause = format!("The task waits for your decision: {}", request.ask);
            return Err(Error::usage(cause, omh_engine::how_to_answer(request)));
        }
        if matches!(state, TaskState::Blocked | TaskState::Obsolete | TaskState::Done) {
            account.checkout.record(Fact::Retry(task.id.clone()), None)?;
        }
        self.save(&account.checkout).await;
        account.task(task.id.as_str())
    }

    /// Gives a task up.
    pub async fn drop_task(&self, id: &str) -> Result<TaskView> {
        let (account, _turn) = self.account_to_decide("task drop").await?;
        let TaskView { task, state, .. } = account.task(id)?;
        match state {
            TaskState::Done => {
                return Err(Error::usage(
                    format!("{} is done.", task.id),
                    "To undo it, revert its checkpoint.",
                ));
            }
            TaskState::Obsolete => {}
            _ => account.checkout.record(Fact::Drop(Box::new(task.clone())), None)?,
        }
        self.save(&account.checkout).await;
        account.task(task.id.as_str())
    }
}
