//! The person's `notify` command.

use std::time::Duration;

use omh_core::Fault;
use omh_core::text::{one_line, shorten};
use omh_process::{Ending, Exit, Job, Launcher};
use serde_json::Value;

use crate::error::at;
use crate::pool::Tools;
use crate::workspace::Workspace;

const TIMEOUT: Duration = Duration::from_secs(30);

impl Workspace {
    /// Gives `event` to that command, if there is one.
    pub async fn run_notify_command(&self, mut event: Value) -> Result<(), Fault> {
        let (Tools { settings, sandbox, access, .. }, checkout) = (self.tools(), &self.checkout);
        let Some(command) = settings.notify.as_ref().filter(|it| !it.trim().is_empty()) else {
            return Ok(());
        };
        let top = checkout.repo.top();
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
            Ok(Exit { ending: Ending::Exited(code), output, .. }) if output.trim().is_empty() => {
                format!("it exited with {code}")
            }
            Ok(exit) => shorten(&one_line(&exit.output), 300),
            Err(error) => error.to_string(),
        };
        Err(Fault::new(format!("The `notify` command failed: {why}."), "Mend it in your settings."))
    }
}
