//! Deciding when a pull request's checks have settled, and what they say.

use std::sync::PoisonError;
use std::time::{Duration, Instant};

use omh_core::Fault;
use omh_core::text::{code_span, one_line, shorten};

use crate::connection::Connection;
use crate::forge::{Check, CheckState, PullRequest};

/// What the checks of a commit come to.
pub(crate) enum Verdict {
    Passed,
    Failed(Vec<Check>),
    /// There is none yet, for this reason.
    Unsettled(String),
    /// There will be none until a person acts, for this reason.
    Stopped(String),
}

impl Connection {
    /// A workflow may be slow to show, and one check may start another, so a pass counts only
    /// once nothing has changed for `quiet`. What never starts is not waited for beyond that.
    pub(crate) async fn verdict(
        &self,
        pull: &PullRequest,
        quiet: Duration,
    ) -> Result<Verdict, Fault> {
        let mut checks = self.forge.checks(pull).await?;
        checks.sort();
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        let same = seen.remove(&pull.number).filter(|it| it.0 == pull.head && it.1 == checks);
        let since = same.as_ref().map_or_else(Instant::now, |it| it.2);
        seen.insert(pull.number, (pull.head.clone(), checks.clone(), since));
        let those = |state| checks.iter().filter(move |it| it.state == state);
        let names = |state| {
            those(state)
                .map(|it| code_span(&shorten(&one_line(&it.name), 100)))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let has = |state| those(state).next().is_some();
        Ok(if has(CheckState::Running) {
            Verdict::Unsettled(format!("{} still running", names(CheckState::Running)))
        } else if has(CheckState::Failed) {
            Verdict::Failed(those(CheckState::Failed).cloned().collect())
        } else if same.is_none() || since.elapsed() < quiet {
            Verdict::Unsettled("more checks may yet start".into())
        } else if has(CheckState::Stopped) {
            Verdict::Stopped(format!(
                "its CI did not run to its end: {}",
                names(CheckState::Stopped)
            ))
        } else {
            Verdict::Passed
        })
    }
}
