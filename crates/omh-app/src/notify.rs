//! Reaching the person through the webhook and the `notify` command.

use async_trait::async_trait;
use omh_core::Fault;
use omh_engine::{Notification, Notifier};
use omh_workspace::Workspace;

pub(crate) struct Notify {
    pub(crate) workspace: Workspace,
    /// False where the run goes on after its loop has ended.
    pub(crate) tells_of_end: bool,
}

#[async_trait]
impl Notifier for Notify {
    async fn notify(&self, notification: &Notification) -> Result<(), Fault> {
        if notification.outcome.is_some() && !self.tells_of_end {
            return Ok(());
        }
        let posted = self.post(notification).await;
        self.workspace.run_notify_command(serde_json::json!(notification)).await.and(posted)
    }
}

impl Notify {
    async fn post(&self, notification: &Notification) -> Result<(), Fault> {
        let settings = &self.workspace.tools().settings;
        let Some(url) = settings.webhook.as_ref().filter(|it| !it.trim().is_empty()) else {
            return Ok(());
        };
        let Notification { event, branch, text, next, outcome, .. } = notification;
        let state = outcome.map_or("needs a decision".into(), |it| format!("ended {it}"));
        let title = format!("omh {state}: {}", settings.name.as_ref().unwrap_or(branch));
        let fields = serde_json::json!({"event": event, "outcome": outcome, "branch": branch});
        let ledger = self.workspace.checkout.project.shared_ledger()?;
        let issue = ledger
            .latest_goal()
            .and_then(|it| it.issue.as_ref())
            .map(|it| format!("The issue is {it}\n\n"));
        let message = format!("{}{text}\n\n{next}", issue.unwrap_or_default());
        omh_forge::post_to_webhook(url.trim(), fields, &title, &message).await
    }
}
