//! What the rounds did.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use jiff::Timestamp;
use omh_core::text::head_and_tail;
use omh_core::{
    Attempt, CheckResult, ContextManifest, Fact, Id, Record, Round, Sha, Spending, Task, Verdict,
};
use omh_engine::Position;
use omh_project::RoundLine;
use omh_validator::Redactor;
use omh_workspace::disk::entries;
use omh_workspace::{Error, Result, at};
use serde::Serialize;

use crate::account::{Account, only};

const PROMPT: &str = ".prompt.md";
/// The most of a diff or a prompt that is given to a reader.
const LONGEST_TEXT: usize = 512 * 1024;
/// How many more checkpoints than were wanted are looked at before all are.
const SPARE_CHECKPOINTS: usize = 64;

/// One round in brief.
#[derive(Clone, Debug, Serialize)]
pub struct RoundSummary {
    /// Its id.
    pub id: Id,
    /// Its task's id.
    pub task: Id,
    /// Its task's title.
    pub title: String,
    /// How it ended. In flight, it is `revise`.
    pub verdict: Verdict,
    /// Why it did not pass.
    pub reason: Option<String>,
    /// What its checks ran.
    pub ran: String,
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
pub struct RoundDetail {
    /// The round in brief.
    #[serde(flatten)]
    pub summary: RoundSummary,
    /// When it started.
    pub started: Timestamp,
    /// The task as it was verified.
    pub spec: Task,
    /// The commit that it started from.
    pub base: Sha,
    /// Each attempt, with its evidence.
    pub history: Vec<Attempt>,
    /// For each attempt, why it was not accepted.
    pub objections: Vec<Vec<omh_core::Finding>>,
    /// The hosts that its roles and checks were refused.
    pub refused_hosts: Vec<String>,
    /// What each role consumed.
    pub spending: Spending,
    /// What each role was given, and why.
    pub contexts: Vec<ContextManifest>,
    /// The folder of its prompts and transcripts, if this machine has them.
    pub transcripts: Option<PathBuf>,
    /// The names of those prompts, for [`Account::prompt_given`].
    pub prompts: Vec<String>,
}

impl Account {
    /// At most `limit` finished rounds, newest first: the latest, or those before the round `before`.
    pub async fn log(&self, before: Option<&Id>, limit: usize) -> Result<Vec<RoundSummary>> {
        self.summaries(self.round_lines(before, limit)?).await
    }

    /// One round whole, finished or in flight.
    pub async fn show(&self, id: &str) -> Result<RoundDetail> {
        let (record, round) = self.round(id)?;
        let landed = [&record.id].into_iter().filter(|_| round.verdict == Verdict::Pass);
        let checkpoint = self.checkpoints_of(landed.collect()).await?.into_values().next();
        let folder = self.transcripts(&record.id);
        let names = entries(&folder)
            .into_iter()
            .filter_map(|it| Some(it.file_name()?.to_str()?.strip_suffix(PROMPT)?.to_owned()));
        Ok(RoundDetail {
            summary: summary(&record, &round, checkpoint),
            objections: round.attempts.iter().map(|it| it.objections(&round.task)).collect(),
            started: round.started,
            spec: round.task,
            base: round.base,
            history: round.attempts,
            refused_hosts: round.refused_hosts,
            spending: record.spending,
            contexts: record.contexts,
            prompts: names.collect(),
            transcripts: Some(folder).filter(|it| it.is_dir()),
        })
    }

    /// The patch of a round's attempt, counted from 1, with secrets masked.
    ///
    /// There is none where the attempt's commit is not in this clone and did not land.
    pub async fn diff(&self, round: &str, attempt: usize) -> Result<Option<String>> {
        let (record, round) = self.round(round)?;
        let candidate = round.attempts.get(attempt.wrapping_sub(1)).map(|it| &it.candidate);
        let Some(Some(candidate)) = candidate else { return Ok(None) };
        let mut patch = self.patch(candidate).await;
        if patch.is_none() && round.verdict == Verdict::Pass && attempt == round.attempts.len() {
            for checkpoint in self.checkpoints_of(vec![&record.id]).await?.values() {
                patch = self.patch(checkpoint).await;
            }
        }
        Ok(patch)
    }

    /// One of a round's [`prompts`](RoundDetail::prompts), as the role got it.
    pub fn prompt_given(&self, round: &Id, name: &str) -> Result<String> {
        let files = entries(&self.transcripts(round));
        let wanted = format!("{name}{PROMPT}");
        let file = files.iter().find(|it| it.file_name().is_some_and(|it| *it == *wanted));
        let file = file.ok_or_else(|| {
            let cure = "Prompts stay on the machine that ran the round, until `omh clean`.";
            Error::usage(format!("There is no prompt `{name}` of {round} here."), cure)
        })?;
        Ok(head_and_tail(&fs::read_to_string(file).map_err(at(file))?, LONGEST_TEXT))
    }

    /// At most `limit` rounds that ended before the round `before`, newest first.
    pub(crate) fn round_lines(&self, before: Option<&Id>, limit: usize) -> Result<Vec<RoundLine>> {
        let ledger = self.checkout.project.ledger()?;
        let is_enough = before.is_none() && limit.min(ledger.round_count) <= ledger.rounds.len();
        let rounds = if is_enough { ledger.rounds } else { self.checkout.project.rounds()? };
        let rounds =
            rounds.into_iter().rev().skip_while(|it| before.is_some_and(|id| it.id != *id));
        Ok(rounds.skip(before.iter().count()).take(limit).collect())
    }

    pub(crate) async fn summaries(&self, lines: Vec<RoundLine>) -> Result<Vec<RoundSummary>> {
        let landed = lines.iter().filter(|it| it.verdict == Verdict::Pass).map(|it| &it.id);
        let mut checkpoints = self.checkpoints_of(landed.collect()).await?;
        let summary = |line| {
            let RoundLine { id, task, title, verdict, attempts, at, cost_usd, reason, ran, .. } =
                line;
            let checkpoint = checkpoints.remove(&id);
            RoundSummary {
                id,
                task,
                title,
                verdict,
                reason,
                ran,
                attempts,
                checkpoint,
                at,
                cost_usd,
            }
        };
        Ok(lines.into_iter().map(summary).collect())
    }

    /// The checkpoints of `rounds`. Trailers name them, since a rebase changes every commit's id.
    pub(crate) async fn checkpoints_of(&self, rounds: Vec<&Id>) -> Result<BTreeMap<Id, Sha>> {
        let mut found = BTreeMap::new();
        let Some(oldest) = rounds.iter().min() else { return Ok(found) };
        let Some(branch) = &self.branch else { return Ok(found) };
        let wanted: BTreeMap<_, _> = rounds.iter().map(|it| (it.as_str(), *it)).collect();
        for limit in [rounds.len(), rounds.len() + SPARE_CHECKPOINTS, usize::MAX] {
            let latest = self.checkout.repo.checkpoints(branch, limit).await?;
            let known = latest.iter().rev().filter_map(|it| {
                Some(((*wanted.get(it.round.as_str())?).clone(), it.commit.clone()))
            });
            found = known.collect();
            // A round that changed nothing has none, which must not send us through all history.
            let older = latest.iter().filter(|it| it.round.as_str() < oldest.as_str()).count();
            if found.len() == wanted.len() || latest.len() < limit || older >= SPARE_CHECKPOINTS {
                break;
            }
        }
        Ok(found)
    }

    fn round(&self, typed: &str) -> Result<(Record, Round)> {
        let stored = |id: &Id| self.checkout.project.record(id);
        let record = match typed.parse().ok().and_then(|id| stored(&id).ok()) {
            Some(record) => record,
            None => match self.in_flight(typed)? {
                Some(record) => record,
                None => {
                    let rounds = self.round_lines(None, usize::MAX)?;
                    stored(&only(&rounds, |it| &it.id, typed, "round", "omh log")?.id)?
                }
            },
        };
        let Fact::Round(round) = record.fact.clone() else {
            let cause = format!("{} is not a round.", record.id);
            return Err(Error::usage(cause, "`omh log` shows the ids."));
        };
        Ok((record, *round))
    }

    fn in_flight(&self, typed: &str) -> Result<Option<Record>> {
        Ok(Position::read_all(&self.checkout.state)?.iter().find_map(|position| {
            let (id, round) = position.round().filter(|(id, _)| id.answers_to(typed))?;
            let fact = Fact::Round(Box::new(round.clone()));
            let mut record = Record::new(id.clone(), round.started, fact);
            record.spending.clone_from(&position.spending);
            Some(record)
        }))
    }

    async fn patch(&self, commit: &Sha) -> Option<String> {
        // A record may be a stranger's, and its text must not become an option of git's.
        let commit =
            Some(commit).filter(|it| it.as_str().bytes().all(|it| it.is_ascii_hexdigit()))?;
        let patch = self
            .checkout
            .repo
            .diff(&self.checkout.repo.parent(commit).await.ok()?, commit)
            .await
            .ok()?;
        let mut redactor = Redactor::new();
        let lines = patch.lines().map(|line| {
            let (sign, rest) = line.split_at(usize::from(line.starts_with(['+', '-', ' '])));
            format!("{sign}{}\n", redactor.line(rest))
        });
        Some(head_and_tail(&lines.collect::<String>(), LONGEST_TEXT))
    }

    fn transcripts(&self, round: &Id) -> PathBuf {
        self.checkout.state.join("transcripts").join(round.as_str())
    }
}

pub(crate) fn summary(record: &Record, round: &Round, checkpoint: Option<Sha>) -> RoundSummary {
    RoundSummary {
        id: record.id.clone(),
        task: round.task.id.clone(),
        title: round.task.title.clone(),
        verdict: round.verdict,
        reason: round.reason.clone(),
        ran: CheckResult::lines(round.checks()),
        attempts: round.attempts.len(),
        checkpoint,
        at: record.at,
        cost_usd: omh_core::cost(&record.spending),
    }
}
