//! omh from inside an agent: the person's own, or an executor with a question.

use std::path::Path;

use omh_core::text::{code_span, count, one_line, shorten};
use omh_core::{Fact, Finding, Objection, Role, TaskState};
use omh_engine::{Assignment, JobId, Position, Submission};
use omh_status::{Account, RunState};
use omh_workspace::{Checkout, Error, Result, is_gated};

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
        reopen_ticked(&launch.workspace.checkout)?;
        let main = Position::read(&launch.workspace.checkout.state)?;
        let given = main.goal.filter(|_| main.branch.as_deref() == Some(launch.workspace.name()));
        let ledger = launch.workspace.checkout.project.ledger()?;
        let known = ledger.goal.as_ref().or(ledger.proven.as_ref().map(|it| &it.0));
        let unrecorded = given.filter(|goal| known.is_none_or(|it| it.id < goal.id));
        launch.engine.next(unrecorded).await.map_err(Error::refusal)
    }

    /// Gates and judges what has changed in the checkout since [`next`](Self::next), and commits it
    /// if it passes. Of the paths in `include`, earlier changes are taken too.
    pub async fn submit(&self, include: &[String]) -> Result<Submission> {
        self.account_for_person("submit").await?;
        let Launch { engine, workspace, options: _with_lock, .. } =
            self.start_interactive().await?;
        let position = Position::read_job(&workspace.checkout.state, JobId::Interactive)?;
        let Some(((id, round), edits)) = position.round().zip(workspace.edits.as_ref()) else {
            return Err(Error::usage("No task is being worked on.", "`omh next` gives one."));
        };
        let top = workspace.checkout.repo.top();
        let from_top = |path: &String| {
            let path = std::path::absolute(self.dir.canonicalize().ok()?.join(path)).ok()?;
            Some(path.strip_prefix(top).ok()?.to_str()?.to_owned())
        };
        let include: Option<Vec<_>> = include.iter().map(from_top).collect();
        edits
            .include(
                &include
                    .ok_or_else(|| Error::usage("A path is outside the project.", "Check it."))?,
            )
            .await?;

        let mut findings = edits.moved_rules().await?;
        findings.extend(edits.capture(&round.base).await?.err().unwrap_or_default());
        if !findings.is_empty() {
            return Ok(Submission::refused(id.clone(), round.task.id.clone(), findings));
        }
        let was_ticked = reopen_ticked(&workspace.checkout)?;
        let mut submission = engine.submit().await?;
        if was_ticked && !submission.findings.is_empty() {
            let message = "The task's tick is undone: only work that passes is done.";
            submission.findings.push(Finding::new(
                Objection::HarnessFile,
                ".omh/goals/todo.md",
                message,
            ));
        }
        Ok(submission)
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
        let quoted = |text: &str| code_span(&shorten(&one_line(text), 200));
        let goal = status.goal.as_ref().map_or("none is open".into(), |it| quoted(&it.text));
        let active = status.tasks.iter().find(|it| it.state == TaskState::Active);
        let active = active.map(|it| format!(" In progress: {}.", quoted(&it.task.title)));
        let how = match status.state {
            RunState::Running | RunState::Paused => "omh is running now, so leave its tasks to it.",
            _ => {
                "If the person asks you to continue, run `omh next`, do that task, then run `omh submit`."
            }
        };
        Some(format!(
            "omh keeps this project's work. Goal: {goal}. {} open, {} waiting for the person.{}\n{how}",
            count(status.tasks.len(), "task"),
            count(status.pending.len(), "request"),
            active.unwrap_or_default(),
        ))
    }

    /// Whether omh has started this process, in one of its roles.
    pub fn is_in_role(&self) -> bool {
        self.var("OMH_ROLE").is_some()
    }
}

/// Undoes a tick that the task of `next` has been given, and says whether there was one.
fn reopen_ticked(checkout: &Checkout) -> Result<bool> {
    let (position, ledger) =
        (Position::read_job(&checkout.state, JobId::Interactive)?, checkout.project.ledger()?);
    let standing = position.round().and_then(|(_, round)| ledger.task(&round.task.id));
    let Some(standing) = standing.filter(|it| it.state == TaskState::Done) else {
        return Ok(false);
    };
    let has_landed =
        standing.last_round.iter().filter_map(|id| checkout.project.record(id).ok()).any(
            |it| matches!(it.fact, Fact::Round(round) if round.verdict == omh_core::Verdict::Pass),
        );
    if has_landed || position.is_concluding() {
        return Ok(false);
    }
    checkout.record(Fact::Retry(standing.task.id.clone()), None)?;
    Ok(true)
}
