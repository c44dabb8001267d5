//! The manifest's `notify` command.

use std::time::Duration;

use async_trait::async_trait;
use omh_core::Fault;
use omh_core::text::{one_line, shorten};
use omh_engine::{Herald, News};
use omh_process::{Access, Job};

use super::Workplace;

const TIMEOUT: Duration = Duration::from_secs(30);

#[async_trait]
impl Herald for Workplace {
    async fn tell(&self, news: &News) -> Result<(), Fault> {
        let Some(command) = self.settings.notify.as_ref().filter(|it| !it.trim().is_empty()) else {
            return Ok(());
        };
        let (top, mut event) = (self.site.repo.top(), serde_json::json!(news));
        event["project"] = top.to_string_lossy().into();
        let mut job = Job::shell(command, top);
        (job.stdin, job.limits.total) = (format!("{event}\n").into_bytes(), Some(TIMEOUT));
        // It may start a script of the project's, which an agent could have written.
        job.access = Some(Access::new(self.protected.clone(), Vec::new()));
        let why = match self.launcher.run(job, &mut ()).await {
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
