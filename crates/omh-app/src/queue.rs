//! The commands that change the queue.

use omh_control::Comment;
use omh_core::{Id, Task};
use omh_status::{Account, TaskView};
use omh_workspace::Result;

use crate::app::App;

impl App {
    /// Queues `task`, to be done after the tasks whose ids, or ends of ids, are in `after`.
    pub async fn add_task(&self, task: Task, after: &[String]) -> Result<TaskView> {
        let account = self.account_to_change("task add").await?;
        let task = self.persons_paths(&account.checkout).hide(task, &["authority", "checks"]);
        self.saved_task(&account, omh_control::add_task(&account, task, after)?).await
    }

    /// Makes a blocked, dropped or finished task ready again, with fresh attempts.
    pub async fn retry_task(&self, id: &str) -> Result<TaskView> {
        let (account, _turn) = self.account_to_decide("task retry").await?;
        self.saved_task(&account, omh_control::retry_task(&account, id)?).await
    }

    /// Gives a task up.
    pub async fn drop_task(&self, id: &str) -> Result<TaskView> {
        let (account, _turn) = self.account_to_decide("task drop").await?;
        self.saved_task(&account, omh_control::drop_task(&account, id)?).await
    }

    /// Has an executor act on `comments`: in the same task if the round's work waits for review,
    /// and in a new one if it has landed.
    pub async fn send_back(&self, round: &str, comments: &[Comment]) -> Result<TaskView> {
        self.only_in_person("deny")?;
        let (account, _turn) = self.account_to_decide("deny").await?;
        let task = omh_control::send_back(&account, account.show(round).await?, comments)?;
        self.saved_task(&account, task).await
    }

    async fn saved_task(&self, account: &Account, task: Id) -> Result<TaskView> {
        self.save(&account.checkout).await;
        account.task(task.as_str())
    }
}
