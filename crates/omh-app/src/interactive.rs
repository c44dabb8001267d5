//! omh from inside an agent: the person's own, or an executor with a question.

use std::path::Path;

use omh_core::Role;
use omh_engine::{Assignment, Submission};
use omh_status::Account;
use omh_workspace::{Error, Result, is_gated};

use crate::app::App;
use crate::launch::Launch;
use crate::options::RunOptions;

impl App {
    /// The task for a person's own agent to do in the checkout, with all that it needs to know.
    /// Until that task is settled, it gives the same one again.
    pub async fn next(&self) -> Result<Assignment> {
        let checkout = self.account_for_person("next").await?;
        if checkout.branch.is_some_and(|it| is_gated(&it)) {
            return Err(Error::usage(
                "The open goal is a gated one, which omh carries out itself.",
                "`omh status` says what comes next, or give `omh run` another goal.",
            ));
        }
        let launch = self.start_interactive().await?;
        omh_control::next(&launch.engine, &launch.workspace).await
    }

    /// Gates and judges what has changed in the checkout since [`next`](Self::next), and commits it
    /// if it passes. Of the paths in `include`, earlier changes are taken too.
    pub async fn submit(&self, include: &[String]) -> Result<Submission> {
        self.account_for_person("submit").await?;
        let launch = self.start_interactive().await?;
        omh_control::submit(&launch.engine, &launch.workspace, &self.dir, include).await
    }

    async fn account_for_person(&self, command: &str) -> Result<Account> {
        self.only_for_people(command)?;
        self.account().await
    }

    async fn start_interactive(&self) -> Result<Launch> {
        self.start(RunOptions { interactive: true, ..RunOptions::default() }).await
    }

    /// Puts an executor's question to the advisor, and gives the answer.
    pub async fn ask(&self, question: &str) -> Result<String> {
        let is_executor = self.var("OMH_ROLE").is_some_and(|it| it == Role::Executor.as_str());
        let scratch = self.var("OMH_REQUEST").and_then(|it| Path::new(it).parent());
        let scratch = scratch.filter(|_| is_executor).ok_or_else(|| {
            Error::usage("`omh ask` is for an executor that omh has started.", "Go on without it.")
        })?;
        if question.trim().is_empty() {
            return Err(Error::usage("The question is empty.", "Give some text."));
        }
        Ok(omh_engine::ask_advisor(scratch, question).await?)
    }

    /// A few lines on where the work stands. There are none for omh's own roles, or where it is not set up.
    pub async fn orientation(&self) -> Option<String> {
        let status = self.status().await.ok().filter(|_| !self.is_in_role())?;
        Some(status.orientation())
    }

    /// Whether omh has started this process, in one of its roles.
    pub fn is_in_role(&self) -> bool {
        self.var("OMH_ROLE").is_some()
    }
}
