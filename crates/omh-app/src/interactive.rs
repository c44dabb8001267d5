//! omh from inside an agent: the person's own, or an executor with a question.

use std::path::Path;

use omh_core::text::{code_span, count, one_line, shorten};
use omh_core::{Fact, Finding, GoalMode, Objection, Role, TaskState};
use omh_engine::{Assignment, Lane, Position, Submission};

use crate::error::{Error, Result};
use crate::gated::is_gated;
use crate::site::Site;
use crate::{App, Launch, RunOptions, RunState};

impl App {
    /// The task for a person's own agent to do in the checkout, with all that it needs to know.
    /// Until that task is settled, it gives the same one again.
    pub async fn next(&self) -> Result<Assignment> {
        let site = self.site_for_person("next").await?;
        // With `init --local`, every branch has the checkout's records.
        if site.branch().await?.is_some_and(|it| is_gated(&it))
            || site.project.ledger()?.goal.is_some_and(|it| it.mode == GoalMode::Gated)
        {
            return Err(Error::usage(
                "The open goal is a gated one, which omh carries out itself.",
                "`omh status` says what comes next, or give `omh run` another goal.",
            ));
        }
        let launch = self.start_interactive().await?;
        launch.place.site.reopen_ticked()?;
        let main = Position::read(&launch.place.site.state)?;
        let given = main.goal.filter(|_| main.branch.as_ref() == Some(&launch.place.branch));
        let ledger = launch.place.site.project.ledger()?;
        let known = ledger.goal.as_ref().or(ledger.proven.as_ref().map(|it| &it.0));
        let unrecorded = given.filter(|goal| known.is_none_or(|it| it.id < goal.id));
        launch.engine.next(unrecorded).await.map_err(Error::refusal)
    }

    /// Gates and judges what has changed in the checkout since [`next`](Self::next), and commits it
    /// if it passes. Of the paths in `include`, earlier changes are taken too.
    pub async fn submit(&self, include: &[String]) -> Result<Submission> {
        self.site_for_person("submit").await?;
        let Launch { engine, place, _lock, .. } = self.start_interactive().await?;
        let position = Position::read_lane(&place.site.state, Lane::Interactive)?;
        let Some((id, round)) = position.round() else {
            return Err(Error::usage("No task is being worked on.", "`omh next` gives one."));
        };
        let top = place.site.repo.top();
        let from_top = |path: &String| {
            let path = std::path::absolute(self.dir.canonicalize().ok()?.join(path)).ok()?;
            Some(path.strip_prefix(top).ok()?.to_str()?.to_owned())
        };
        let include: Option<Vec<_>> = include.iter().map(from_top).collect();
        place
            .include(
                &include
                    .ok_or_else(|| Error::usage("A path is outside the project.", "Check it."))?,
            )
            .await?;

        let mut findings = place.moved_rules().await?;
        findings.extend(place.capture_checkout(&round.base).await?.err().unwrap_or_default());
        if !findings.is_empty() {
            return Ok(Submission::refused(id.clone(), round.task.id.clone(), findings));
        }
        let was_ticked = place.site.reopen_ticked()?;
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

    async fn site_for_person(&self, command: &str) -> Result<Site> {
        self.only_for_people(command)?;
        self.site().await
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

impl Site {
    /// Undoes a tick that the task of `next` has been given, and says whether there was one.
    fn reopen_ticked(&self) -> Result<bool> {
        let (position, ledger) =
            (Position::read_lane(&self.state, Lane::Interactive)?, self.project.ledger()?);
        let standing = position.round().and_then(|(_, round)| ledger.task(&round.task.id));
        let Some(standing) = standing.filter(|it| it.state == TaskState::Done) else {
            return Ok(false);
        };
        let has_landed = standing.last_round.iter().filter_map(|id| self.project.record(id).ok()).any(|it| {
            matches!(it.fact, Fact::Round(round) if round.verdict == omh_core::Verdict::Pass)
        });
        if has_landed || position.is_concluding() {
            return Ok(false);
        }
        self.record(Fact::Retry(standing.task.id.clone()))?;
        Ok(true)
    }
}
