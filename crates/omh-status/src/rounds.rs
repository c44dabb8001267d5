//! What the rounds did.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use jiff::Timestamp;
use omh_core::text::head_and_tail;
use omh_core::{
    Attempt, ContextManifest, Fact, Id, Record, Round, Sha, Spending, Task, Verdict, add_spending,
};
use omh_engine::Position;
use omh_project::{Ledger, RoundLine};
use omh_workspace::disk::entries;
use omh_workspace::{Error, Result, at};
use serde::Serialize;

use crate::account::{Account, only};

const PROMPT: &str = ".prompt.md";
/// The most of a prompt that is given to a reader.
const LONGEST_TEXT: usize = 512 * 1024;
/// How many more checkpoints than were wanted are looked at before all are.
const SPARE_CHECKPOINTS: usize = 64;

/// What has become of a round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RoundState {
    /// A run is at work on it.
    InFlight,
    /// It has not ended, and no run is at work on it.
    Interrupted,
    /// It passed.
    Landed,
    /// It landed, and was then reverted.
    Reverted,
    /// Its work waits for a person.
    Held,
    /// It waited for a person, and a later round went on from it.
    Continued,
    /// Its task was dropped or changed, or it could not go on.
    GivenUp,
    /// It was refused, or its executor gave up.
    Blocked,
}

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
    /// What has become of it.
    pub state: RoundState,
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
    /// The same in words, which say if it is unknown, an estimate or only a part.
    pub cost: String,
    /// The rounds that waited for a person, and of which it is the rest. Their cost is part of its own.
    pub continues: Vec<Id>,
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
    /// The independent tries with which it began, if there were several.
    pub tries: Vec<omh_core::Try>,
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
        let (line, state) = self.line_of(&record, &round)?;
        let landed = [&record.id].into_iter().filter(|_| round.verdict == Verdict::Pass);
        let checkpoint = self.checkpoints_of(landed.collect()).await?.into_values().next();
        let folder = self.transcripts(&record.id);
        let names = entries(&folder)
            .into_iter()
            .filter_map(|it| Some(it.file_name()?.to_str()?.strip_suffix(PROMPT)?.to_owned()));
        Ok(RoundDetail {
            spending: line.spending.clone(),
            summary: summary(line, state, checkpoint),
            objections: round.attempts.iter().map(|it| it.objections(&round.task)).collect(),
            started: round.started,
            spec: round.task,
            base: round.base,
            history: round.attempts,
            refused_hosts: round.refused_hosts,
            tries: round.tries,

            contexts: record.contexts,
            prompts: names.collect(),
            transcripts: Some(folder).filter(|it| it.is_dir()),
        })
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
        let ledger = self.checkout.project.shared_ledger()?;
        let summary = |line: RoundLine| {
            let (state, checkpoint) = (self.state_of(&line, &ledger), checkpoints.remove(&line.id));
            summary(line, state, checkpoint)
        };
        Ok(lines.into_iter().map(summary).collect())
    }

    pub(crate) fn state_of(&self, line: &RoundLine, ledger: &Ledger) -> RoundState {
        let is_open = ledger.task(&line.task).is_some_and(|it| it.state.is_open());
        match line.verdict {
            Verdict::Pass if self.reverted.contains_key(&line.id) => RoundState::Reverted,
            Verdict::Pass => RoundState::Landed,
            _ if line.is_held && is_open => RoundState::Held,
            Verdict::Blocked if !line.is_held => RoundState::Blocked,
            _ => RoundState::GivenUp,
        }
    }

    /// The line that `log` has for `record`, or one of its own if it has none.
    fn line_of(&self, record: &Record, round: &Round) -> Result<(RoundLine, RoundState)> {
        let (project, mut own) = (&self.checkout.project, RoundLine::of(record, round));
        let ledger = project.shared_ledger()?;
        if project.record(&record.id).is_err() {
            add_spending(
                &mut own.spending,
                &ledger.unfinished_spending.get(&own.id).cloned().unwrap_or_default(),
            );
            let is_left = self
                .task(own.task.as_str())
                .map_or(!self.checkout.is_locked(), |it| it.interrupted);
            return Ok((own, if is_left { RoundState::Interrupted } else { RoundState::InFlight }));
        }
        let is_recent = ledger.rounds.first().is_some_and(|it| it.at <= record.at);
        let lines = if is_recent { ledger.rounds.clone() } else { project.rounds()? };
        let line = lines.into_iter().find(|it| it.id == record.id);
        let state = line.as_ref().map_or(RoundState::Continued, |it| self.state_of(it, &ledger));
        Ok((line.unwrap_or(own), state))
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

    pub(crate) fn round(&self, typed: &str) -> Result<(Record, Round)> {
        let stored = |id: &Id| self.checkout.project.record(id);
        let record = match typed.parse().ok().and_then(|id| stored(&id).ok()) {
            Some(record) => record,
            None => match self.in_flight(typed)? {
                Some(record) => record,
                None => {
                    let rounds = self.round_lines(None, usize::MAX)?.into_iter();
                    let ids: Vec<_> =
                        rounds.flat_map(|it| it.continues.into_iter().chain([it.id])).collect();
                    stored(only(&ids, |it| it, typed, "round", "omh log")?)?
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

    fn transcripts(&self, round: &Id) -> PathBuf {
        self.checkout.state.join("transcripts").join(round.as_str())
    }
}

fn summary(line: RoundLine, state: RoundState, checkpoint: Option<Sha>) -> RoundSummary {
    let RoundLine {
        id, task, title, verdict, attempts, at, reason, ran, continues, spending, ..
    } = line;
    let total = omh_core::total(&spending);
    let (cost_usd, cost) = (total.cost_usd, total.cost_text());
    RoundSummary {
        id,
        task,
        title,
        verdict,
        state,
        reason,
        ran,
        attempts,
        checkpoint,
        at,
        cost_usd,
        cost,
        continues,
    }
}
