//! Reaching the person through the webhook and the `notify` command.

use std::time::Duration;

use async_trait::async_trait;
use omh_core::Fault;
use omh_core::text::{one_line, shorten};
use omh_engine::{Notification, Notifier};
use omh_process::{Job, Launcher};
use omh_workspace::{Tools, Workspace, at};

const TIMEOUT: Duration = Duration::from_secs(30);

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
        self.run_command(notification).await.and(posted)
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

    async fn run_command(&self, notification: &Notification) -> Result<(), Fault> {
        let (Tools { settings, sandbox, access, .. }, checkout) =
            (self.workspace.tools(), &self.workspace.checkout);
        let Some(command) = settings.notify.as_ref().filter(|it| !it.trim().is_empty()) else {
            return Ok(());
        };
        let (top, mut event) = (checkout.repo.top(), serde_json::json!(notification));
        event["project"] = top.to_string_lossy().into();
        let empty = tempfile::tempdir_in(&checkout.state).map_err(at(&checkout.state))?;
        let mut job = Job::shell(command, empty.path());
        (job.stdin, job.limits.total) = (format!("{event}\n").into_bytes(), Some(TIMEOUT));
        // The person's own command has their rights. An agent could have written the project's.
        let names_file = |word: &str| {
            let file = top.join(word.trim_matches(['"', '\'', ';']));
            file.is_file() && file.canonicalize().is_ok_and(|it| it.starts_with(top))
        };
        if command.split_whitespace().any(names_file) {
            let access = job.access.insert(access.clone());
            access.protected.push(top.into());
            job.dir = top.into();
        }
        let why = match sandbox.run(job, &mut ()).await {
            Ok(exit) if exit.success() => return Ok(()),
            Ok(exit) if exit.elapsed >= TIMEOUT => {
                format!("it took more than {}s", TIMEOUT.as_secs())
            }
            Ok(exit) => shorten(&one_line(&exit.output), 300),
            Err(error) => error.to_string(),
        };
        Err(Fault::new(format!("The `notify` command failed: {why}."), "Mend it in the manifest."))
    }
}
