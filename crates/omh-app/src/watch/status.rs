//! Where the project stands, and what its rounds did. Nothing here runs a command of the project's.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use omh_core::{
    Attempt, ContextManifest, Fact, Goal, Id, Outcome, Pending, Role, Sha, Spending, Task,
    TaskState, Verdict,
};
use omh_engine::{Position, Signal, how_to_answer};
use omh_project::RoundLine;
use serde::Serialize;

use crate::App;
use crate::error::{Error, Result};
use crate::queue::{TaskView, only, views};
use crate::site::Site;

/// Whether a loop is at work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RunState {
    /// None is.
    Idle,
    /// One is.
    Running,
    /// One is held by a person.
    Paused,
    /// The last one was killed. `omh run` goes on.
    Interrupted,
}

/// Where the project stands.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// Whether a loop is at work.
    pub state: RunState,
    /// The branch.
    pub branch: Option<String>,
    /// The open goal.
    pub goal: Option<Goal>,
    /// How many rounds the project has finished.
    pub rounds: usize,
    /// The role that is being called.
    pub role: Option<Role>,
    /// The open tasks.
    pub tasks: Vec<TaskView>,
    /// What waits for a person.
    pub pending: Vec<Pending>,
    /// The latest checkpoint.
    pub checkpoint: Option<Sha>,
    /// How the last run on this machine ended.
    pub outcome: Option<Outcome>,
    /// What each role has consumed over the project's life.
    pub spending: Spending,
    /// What that cost, as far as the agents report it.
    pub cost_usd: f64,
    /// What a person should do next.
    pub next: String,
}

/// One round in brief.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RoundSummary {
    /// Its id.
    pub id: Id,
    /// Its task's id.
    pub task: Id,
    /// Its task's title.
    pub title: String,
    /// How it ended.
    pub verdict: Verdict,
    /// Why it did not pass.
    pub reason: Option<String>,
    /// How many attempts it took.
    pub attempts: usize,
    /// Its checkpoint.
    pub checkpoint: Option<Sha>,
    /// When it ended.
    pub at: Timestamp,
    /// What it cost, where the agents report it.
    pub cost_usd: Option<f64>,
}

/// One round whole.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RoundDetail {
    /// The round in brief.
    #[serde(flatten)]
    pub summary: RoundSummary,
    /// The task as it was verified.
    pub spec: Task,
    /// The commit that it started from.
    pub base: Sha,
    /// Each attempt, with its evidence.
    pub history: Vec<Attempt>,
    /// What each role consumed.
    pub spending: Spending,
    /// What each role was given, and why.
    pub contexts: Vec<ContextManifest>,
    /// The folder of its prompts and transcripts, if this machine has them.
    pub transcripts: Option<PathBuf>,
}

impl App {
    /// Where the project stands.
    pub async fn status(&self) -> Result<Status> {
        let site = self.site().await?;
        let (live, position, ledger) =
            (site.is_locked(), Position::read(&site.state)?, site.project.ledger()?);
        let state = match (live, position.running) {
            (true, _) if site.signal() == Signal::Pause => RunState::Paused,
            (true, _) => RunState::Running,
            (false, true) => RunState::Interrupted,
            (false, false) => RunState::Idle,
        };
        let mut spending = ledger.spending;
        position
            .spending
            .iter()
            .for_each(|(role, usage)| *spending.entry(*role).or_default() += *usage);
        let mut tasks = views(ledger.tasks, &position);
        tasks.retain(|it| !matches!(it.state, TaskState::Done | TaskState::Obsolete));
        let branch = site.branch().await?;
        let unrecorded = position.goal.filter(|_| position.branch == branch);
        let mut status = Status {
            state,
            branch,
            goal: unrecorded.or(ledger.goal),
            rounds: ledger.rounds.len(),
            role: position.role.filter(|_| live),
            tasks,
            pending: ledger.pending,
            checkpoint: site.checkpoints(1).await?.into_values().next(),
            outcome: position.outcome,
            cost_usd: spending.values().filter_map(|it| it.cost_usd).fold(0.0, |sum, it| sum + it),
            spending,
            next: String::new(),
        };
        status.next = next(&status);
        Ok(status)
    }

    /// The finished rounds, newest first: all, or the latest `limit`.
    pub async fn log(&self, limit: Option<usize>) -> Result<Vec<RoundSummary>> {
        let site = self.site().await?;
        let (rounds, limit) = (site.project.ledger()?.rounds, limit.unwrap_or(usize::MAX));
        let checkpoints = site.checkpoints(limit).await?;
        Ok(rounds.into_iter().rev().take(limit).map(|it| summary(it, &checkpoints)).collect())
    }

    /// One round whole.
    pub async fn show(&self, id: &str) -> Result<RoundDetail> {
        let site = self.site().await?;
        let rounds = site.project.ledger()?.rounds;
        let line = only(&rounds, |it| &it.id, id, "finished round", "omh log")?;
        let record = site.project.record(&line.id)?;
        let Fact::Round(round) = record.fact else {
            return Err(Error::failure(
                format!("{} is not a round's record.", line.id),
                "Run `omh validate`.",
            ));
        };
        Ok(RoundDetail {
            summary: summary(line.clone(), &site.checkpoints(usize::MAX).await?),
            spec: round.task,
            base: round.base,
            history: round.attempts,
            spending: record.spending,
            contexts: record.contexts,
            transcripts: Some(site.state.join("transcripts").join(line.id.as_str()))
                .filter(|it| it.is_dir()),
        })
    }
}

impl Site {
    /// The branch whose records these are.
    pub(crate) async fn branch(&self) -> Result<Option<String>> {
        Ok(if self.has_private_desk() {
            Position::read(&self.state)?.branch
        } else {
            self.repo.branch().await?
        })
    }

    /// The latest checkpoints by round. Trailers name them, since a rebase changes every commit's id.
    async fn checkpoints(&self, limit: usize) -> Result<BTreeMap<String, Sha>> {
        let Some(branch) = self.branch().await? else { return Ok(BTreeMap::new()) };
        let found = self.repo.checkpoints(&branch, limit).await?;
        Ok(found.into_iter().map(|it| (it.round, it.commit)).collect())
    }
}

fn summary(line: RoundLine, checkpoints: &BTreeMap<String, Sha>) -> RoundSummary {
    let RoundLine { id, task, title, verdict, attempts, at, cost_usd, reason, .. } = line;
    let checkpoint = checkpoints.get(id.as_str()).cloned();
    RoundSummary { id, task, title, verdict, reason, attempts, checkpoint, at, cost_usd }
}

fn next(status: &Status) -> String {
    let first = |state| status.tasks.iter().find(|it| it.state == state).map(|it| &it.task);
    let ready = status
        .tasks
        .iter()
        .filter(|it| it.state == TaskState::Ready)
        .min_by_key(|it| it.task.priority);
    match (status.state, status.pending.first()) {
        (RunState::Paused, _) => "`omh resume` goes on, and `omh stop` ends the run.".into(),
        (_, Some(pending)) => how_to_answer(pending),
        (RunState::Running, _) => {
            "Nothing; `omh pause` holds the run, and `omh stop` ends it.".into()
        }
        _ if let Some(task) = first(TaskState::Active).or(ready.map(|it| &it.task)) => {
            format!("`omh run` goes on with {}: {}", task.id, task.title)
        }
        _ if let Some(Task { id, .. }) = first(TaskState::Blocked) => {
            format!("`omh task retry {id}` or `omh task drop {id}`, then `omh run`.")
        }
        _ if status.goal.is_some() || status.state == RunState::Interrupted => {
            "`omh run` goes on.".into()
        }
        _ => "Give a goal with `omh run \"…\"`, or a task with `omh task add \"…\"`.".into(),
    }
}
