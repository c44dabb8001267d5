//! A round in flight: the fold of its events.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use omh_core::memory::{DocumentEdit, LearnerReply};
use omh_core::text::shorten;
use omh_core::{
    Attempt, Event, ExecutorReply, Finding, GateReport, Id, Objection, Returned, Role, Round, Sha,
    Try, add_spending,
};
use serde::{Deserialize, Serialize};

const LONGEST_SUMMARY: usize = 3000;

/// A round in flight.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ActiveRound {
    pub(crate) id: Id,
    pub(crate) round: Round,
    /// Files that the executor's slot must be given before it works again.
    pub(crate) seed: Option<Sha>,
    /// The refiner's words, and how many attempts it knew of.
    pub(crate) guidance: Option<(usize, String)>,
    pub(crate) handoffs: Vec<String>,
    /// What executors were refused the permission to do.
    pub(crate) denied: BTreeSet<String>,
    /// The hosts for want of which this attempt may fail, and on which a person has yet to decide.
    #[serde(default)]
    pub(crate) awaited: BTreeSet<String>,
    /// Whether an executor has been called since the attempt began or was handed off.
    pub(crate) executing: bool,
    /// The memory that its roles were shown.
    pub(crate) shown: BTreeSet<String>,
    /// How many questions this attempt has put to the advisor.
    pub(crate) asked: u32,
    pub(crate) learned: bool,
    /// Whether its work is still just what an earlier round had verified.
    pub(crate) inherited: bool,
    /// The files that an executor was given with conflict markers.
    pub(crate) conflicts: BTreeSet<String>,
    /// What its judges proposed to remember.
    #[serde(default)]
    pub(crate) proposals: LearnerReply,
    /// The edits of documents that go with the work.
    pub(crate) documents: Vec<DocumentEdit>,
    pub(crate) reply: ExecutorReply,
    pub(crate) message: String,
    /// The last two for each of the round's tries.
    #[serde(default)]
    pub(crate) of_tries: Vec<(ExecutorReply, String)>,
    /// The agent and the cost of the try in flight.
    #[serde(default)]
    pub(crate) this_try: Try,
    /// Whether the latest attempt is made by a worker, or in a slot of its own.
    #[serde(default)]
    pub(crate) is_detached: bool,
    /// Such attempts by their serial, until the round has taken their work.
    #[serde(default)]
    pub(crate) detached: BTreeMap<usize, Detached>,
}

/// An attempt that is made away from its job, perhaps in several stretches.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Detached {
    /// How often it has come back.
    pub(crate) returns: u32,
    pub(crate) is_out: bool,
    /// What it last came back with, the latest files, and the spending of all stretches.
    pub(crate) so_far: Returned,
}

impl ActiveRound {
    pub(crate) fn new(id: Id, round: Round, seed: Option<Sha>) -> Self {
        Self {
            id,
            shown: BTreeSet::new(),
            learned: round.attempts.iter().any(|it| it.judgment.is_some()),
            inherited: !round.attempts.is_empty(),
            round,
            seed,
            guidance: None,
            handoffs: Vec::new(),
            denied: BTreeSet::new(),
            awaited: BTreeSet::new(),
            asked: 0,
            conflicts: BTreeSet::new(),
            proposals: LearnerReply::default(),
            documents: Vec::new(),
            executing: false,
            reply: ExecutorReply::default(),
            message: String::new(),
            of_tries: Vec::new(),
            this_try: Try::default(),
            is_detached: false,
            detached: BTreeMap::new(),
        }
    }

    pub(super) fn apply(&mut self, event: &Event) {
        self.follow_detached(event);
        let attempts = &mut self.round.attempts;
        match (event, attempts.last_mut()) {
            (Event::Refined { guidance }, _) => {
                self.guidance = Some((attempts.len(), guidance.clone()));
            }
            (Event::AttemptStarted { detached, .. }, _) => {
                self.is_detached = *detached;
                attempts.push(Attempt::default());
                (self.seed, self.executing, self.inherited) = (None, false, false);
                (self.handoffs, self.asked, self.awaited) = Default::default();
                self.documents.retain(|it| !it.path.starts_with(".omh/"));
            }
            (Event::CallStarted { role: Role::Executor, agent, model }, _) => {
                self.this_try.agent = format!("{agent} ({model})")
            }
            (Event::CallEnded { role: Role::Executor | Role::Advisor, usage, .. }, _) => {
                self.this_try.cost_usd = [self.this_try.cost_usd, usage.cost_usd]
                    .into_iter()
                    .flatten()
                    .reduce(|a, b| a + b);
            }
            (Event::TryEnded { .. }, _) => {
                self.this_try.attempt = attempts.pop().unwrap_or_default();
                self.round.tries.push(take(&mut self.this_try));
                self.of_tries.push((take(&mut self.reply), take(&mut self.message)));
            }
            (Event::Chose { number, why }, _) => {
                let mut all = self.round.tries.iter_mut().zip(take(&mut self.of_tries));
                if let Some((chosen, its)) = all.nth(number.saturating_sub(1)) {
                    (chosen.chosen, self.seed) =
                        (Some(why.clone()), chosen.attempt.candidate.clone());
                    (self.reply, self.message) = its;
                    attempts.push(chosen.attempt.clone());
                }
            }
            (Event::Asked { .. }, _) => self.asked += 1,
            (Event::Denied { role: Role::Executor, action }, _) => {
                self.denied.insert(action.clone());
            }
            (Event::HostRefused { host, by_check, awaited }, attempt) => {
                attempt.into_iter().for_each(|it| it.check_lacked_host |= *by_check && *awaited);
                self.awaited.extend(awaited.then(|| host.clone()));
                let hosts = &mut self.round.refused_hosts;
                hosts.extend((!hosts.contains(host)).then(|| host.clone()));
            }
            (Event::Attended { manifest, shown }, _) if manifest.role != Role::Learner => {
                self.shown.extend(shown.iter().cloned());
            }
            (Event::Learned { .. }, _) => self.learned = true,
            (Event::HandedOff { note }, _) => {
                self.handoffs.push(note.clone());
                self.executing = false;
            }
            (Event::Executed { reply, candidate, cut_short }, Some(attempt)) => {
                self.reply = reply.clone();
                attempt.summary = shorten(reply.summary.trim(), LONGEST_SUMMARY);
                attempt.candidate = Some(candidate.clone());
                attempt.gate = cut_short.as_ref().map(|why| {
                    let mut report = GateReport::default();
                    report.findings.push(Finding::new(Objection::Unfinished, "executor", why));
                    report
                });
            }
            (Event::Gated { candidate, message, report }, Some(attempt)) => {
                self.message.clone_from(message);
                attempt.candidate = Some(candidate.clone());
                attempt.gate = Some(report.clone());
            }
            (Event::Amended { amendment }, Some(attempt)) => {
                attempt.amendment = Some(amendment.clone());
                if !amendment.is_empty() {
                    self.round.task.amend(amendment);
                    attempt.gate = None;
                }
            }
            (Event::Challenged { findings }, Some(attempt)) => {
                attempt.challenge = Some(findings.clone());
            }
            (Event::Judged { judgment, on_goal, proposals }, Some(attempt)) => {
                (attempt.judgment, attempt.on_goal) =
                    (Some(judgment.clone()), on_goal.as_deref().cloned());
                self.proposals.facts.extend(proposals.facts.iter().cloned());
                self.proposals.lessons.extend(proposals.lessons.iter().cloned());
                self.proposals.documents.clone_from(&proposals.documents);
            }
            (Event::Rebased { base, candidate, conflicts }, Some(attempt)) => {
                (self.round.base, self.seed) = (base.clone(), Some(candidate.clone()));
                attempt.on_goal = None;
                attempt.candidate = Some(candidate.clone());
                attempt.gate = (!conflicts.is_empty()).then(|| {
                    let mut report = GateReport::default();
                    report.findings.extend(conflicts.iter().map(|it| conflict(it)));
                    report
                });
                self.conflicts.extend(conflicts.iter().cloned());
            }
            (Event::Refused { findings }, Some(attempt)) => {
                attempt.gate.get_or_insert_default().findings.extend(findings.iter().cloned());
            }
            (Event::Documented { edits }, _) => self.documents.clone_from(edits),
            _ => {}
        }
    }

    fn follow_detached(&mut self, event: &Event) {
        let current = self.serial();
        match event {
            Event::Sent { serial } => self.detached.entry(*serial).or_default().is_out = true,
            Event::Returned { serial, returned } => {
                let it = self.detached.entry(*serial).or_default();
                let earlier = std::mem::replace(&mut it.so_far, (**returned).clone());
                add_spending(&mut it.so_far.spending, &earlier.spending);
                let finished = returned.output.as_ref().map(|it| it.candidate.clone());
                it.so_far.files = finished.or(returned.files.clone()).or(earlier.files);
                (it.returns, it.is_out) = (it.returns + 1, false);
                self.executing |= returned.files.is_some();
            }
            Event::HandedOff { .. } => {
                self.detached.entry(current).and_modify(|it| it.so_far.output = None);
            }
            Event::Executed { .. } if let Some(it) = self.detached.remove(&current) => {
                self.this_try.agent = it.so_far.agent;
                self.this_try.cost_usd = omh_core::cost(&it.so_far.spending);
            }
            _ => {}
        }
    }

    /// The latest work, or the base where there is none.
    pub(crate) fn work(&self) -> &Sha {
        self.round.candidate().or(self.seed.as_ref()).unwrap_or(&self.round.base)
    }

    pub(crate) fn chosen(&self) -> Option<usize> {
        self.round.tries.iter().position(|it| it.chosen.is_some())
    }

    /// Tells the attempt in flight from every other of the round, in any try.
    pub(crate) fn serial(&self) -> usize {
        self.round.tries.len() + self.round.attempts.len()
    }

    pub(crate) fn attempt(&self) -> u32 {
        self.round.attempts.len() as u32
    }
}

pub(crate) fn conflict(file: &str) -> Finding {
    let message = format!(
        "{file} conflicts with work that has landed meanwhile, and holds conflict markers. \
         Resolve them so that both changes stand."
    );
    Finding::new(Objection::Conflict, file, message)
}
