//! The end of a run: an answer from verified facts alone.

use omh_core::text::{count, one_line, shorten};
use omh_core::{
    Ask, CheckResult, Fact, Outcome, Pending, Proof, Provenance, Record, Role, Round, Sha,
    TextReply, Usage, Verdict,
};
use serde::Serialize;

use crate::ask::Question;
use crate::halt::Ending;
use crate::run::Run;
use crate::{View, agenda, brief};

/// How a run ended.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RunReport {
    /// Why it ended.
    pub outcome: Outcome,
    /// The same in words.
    pub reason: String,
    /// How many rounds it finished.
    pub rounds: u32,
    /// The checkpoints that it made, oldest first.
    pub checkpoints: Vec<Sha>,
    /// What it cost. `usage` says whether that is an estimate.
    pub cost_usd: f64,
    /// What it consumed.
    pub usage: Usage,
    /// What waits for a person.
    pub pending: Vec<Pending>,
    /// What a person should do next.
    pub next: String,
    /// What happened, as omh itself tells it.
    pub summary: String,
    /// The final answer: the reporter's wording of finished work, and otherwise the summary.
    pub reply: String,
}

/// The commands with which a person settles `pending`.
#[doc(hidden)]
pub fn how_to_answer(pending: &Pending) -> String {
    let id = &pending.id;
    match pending.ask {
        Ask::Question { .. } => {
            format!("`omh answer {id} \"…\"` or `omh deny {id}`, then `omh run`.")
        }
        Ask::Plan { .. } => format!(
            "`omh approve {id}`, then `omh implement`; or write `> NOTE:` lines into it, then `omh plan`."
        ),
        _ => format!("`omh approve {id}` or `omh deny {id}`, then `omh run`."),
    }
}

/// How many rounds of each kind a report names.
const NAMED: usize = 100;

/// What a run has stored, in brief, so that a long run's memory stays small.
#[derive(Default)]
pub(crate) struct Harvest {
    pub(crate) checkpoints: Vec<Sha>,
    landed: Listing,
    stuck: Listing,
    proofs: Listing,
    has_records: bool,
    /// What the checks ran on the latest work that was accepted.
    ran: Option<String>,
}

#[derive(Default)]
struct Listing {
    latest: Vec<String>,
    count: usize,
}

impl Listing {
    fn push(&mut self, line: String) {
        self.count += 1;
        self.latest.push(line);
        self.latest.drain(..self.latest.len().saturating_sub(NAMED));
    }

    fn withdraw(&mut self, mark: &str) {
        self.count -= self.latest.extract_if(.., |it| it.contains(mark)).count();
    }

    fn bullets(&self) -> String {
        let earlier = Some(self.count - self.latest.len()).filter(|it| *it > 0);
        brief::bullets(earlier.map(|it| format!("({it} earlier)")).iter().chain(&self.latest))
    }
}

impl Harvest {
    fn checked(&self) -> String {
        self.ran.as_ref().map(|ran| format!("\n\nChecks: {ran}.")).unwrap_or_default()
    }

    pub(crate) fn add(&mut self, record: &Record, checkpoint: Option<&Sha>) {
        self.has_records = true;
        let judgment = match &record.fact {
            Fact::Audit(audit) if audit.proven() => {
                self.ran = Some(CheckResult::lines(&audit.checks));
                audit.judgment.as_ref()
            }
            Fact::Round(round) if round.verdict == Verdict::Pass => {
                self.ran = Some(CheckResult::lines(round.checks()));
                self.checkpoints.extend(checkpoint.cloned());
                self.stuck.withdraw(&format!("({}):", round.task.id));
                self.landed.push(format!(
                    "{} {}",
                    checkpoint.map_or("(merged)", Sha::short),
                    round.task.title
                ));
                round.attempts.last().and_then(|it| it.judgment.as_ref())
            }
            Fact::Round(round) => {
                let why = round.reason.as_deref().unwrap_or_default();
                return self.stuck.push(format!("{} ({}): {why}", round.task.title, round.task.id));
            }
            _ => None,
        };
        let proven =
            judgment.iter().flat_map(|it| &it.criteria).filter(|it| it.status == Proof::Pass);
        let proofs = proven.map(|it| shorten(&one_line(&it.evidence), 300));
        proofs.filter(|it| !it.is_empty()).for_each(|it| self.proofs.push(it));
    }
}

impl Run<'_> {
    pub(crate) async fn report(&mut self, ending: Ending) -> RunReport {
        let Ending { outcome, reason, next, .. } = ending;
        let ledger = self.engine.project.ledger().unwrap_or_default();
        let is_finished = outcome.is_done() && agenda::blocked(&ledger, None).is_none();
        let pending = self.pending(ledger.pending);
        self.save().await;
        let summary = self.with_warning(self.summary(&reason, &pending));
        // While work remains, no model gets the chance to make it sound finished.
        let worded = if is_finished { self.word(&summary).await } else { None };
        let meter = self.meter();
        RunReport {
            outcome,
            reason,
            rounds: meter.rounds,
            checkpoints: self.team.harvest.get().checkpoints.clone(),
            cost_usd: meter.usage.cost_usd.unwrap_or(0.0),
            usage: meter.usage,
            pending,
            next,
            reply: worded.unwrap_or_else(|| summary.clone()),
            summary,
        }
    }

    /// The records are on the disk, so a failure here holds nothing up.
    pub(crate) async fn save(&self) {
        if let Ok(Err(fault)) = self.patiently(self.engine.checkpoints.save()).await {
            self.notice(fault.to_string());
        }
    }

    pub(crate) fn with_warning(&self, text: String) -> String {
        text + &self.engine.checkpoints.warning().map(|it| format!("\n\n{it}")).unwrap_or_default()
    }

    fn summary(&self, reason: &str, pending: &[Pending]) -> String {
        let asked = pending
            .iter()
            .map(|it| format!("{}\n{}", one_line(&it.ask.to_string()), how_to_answer(it)));
        let list = |title: String, items: String| {
            if items.is_empty() { items } else { format!("\n\n{title}:\n{}", items.trim_end()) }
        };
        let (branch, harvest) = (self.engine.checkpoints.branch(), self.team.harvest.get());
        let landed = format!("{} on {branch}", count(harvest.landed.count, "checkpoint"));
        reason.to_owned()
            + &list(landed, harvest.landed.bullets())
            + &harvest.checked()
            + &list("Not landed".into(), harvest.stuck.bullets())
            + &list("Waiting for you".into(), brief::bullets(asked))
    }

    async fn word(&mut self, summary: &str) -> Option<String> {
        let proofs = {
            let harvest = self.team.harvest.get();
            (harvest.has_records && harvest.stuck.count == 0).then(|| harvest.proofs.bullets())?
        };
        let facts =
            brief::section("The goal", self.position().proven.as_ref().map_or("", |it| &it.0.text))
                + &brief::section("The outcome", brief::data(summary))
                + &brief::section("The evidence", brief::data(&proofs));
        let tip = self.engine.checkpoints.tip().await.ok()?;
        let view = View::Review { base: &tip, candidate: &tip };
        let question = Question::new(Role::Reporter, view, self.team.id.tail().to_owned()).with(
            "facts",
            Provenance::Evidence,
            facts,
        );
        let reply = self.ask::<TextReply>(question).await.ok()?.ok()?;
        Some(reply.text).filter(|text| !text.trim().is_empty())
    }
}

pub(crate) fn round_of(record: &Record) -> Option<&Round> {
    match &record.fact {
        Fact::Round(round) => Some(round),
        _ => None,
    }
}
