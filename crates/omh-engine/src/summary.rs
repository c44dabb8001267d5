//! What a run has stored, in brief.

use omh_core::text::{count, one_line, shorten};
use omh_core::{CheckResult, Fact, Pending, Proof, Record, Sha, Verdict};

use crate::{brief, how_to_answer};

/// How many rounds of each kind a report names.
const NAMED: usize = 100;

/// What a run has stored, in brief, so that a long run's memory stays small.
#[derive(Default)]
pub(crate) struct Summary {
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

impl Summary {
    /// The run's own account of what it has stored, after its `reason` for ending.
    pub(crate) fn text(&self, reason: &str, branch: &str, pending: &[Pending]) -> String {
        let asked = pending
            .iter()
            .map(|it| format!("{}\n{}", one_line(&it.ask.to_string()), how_to_answer(it)));
        let list = |title: String, items: String| {
            if items.is_empty() { items } else { format!("\n\n{title}:\n{}", items.trim_end()) }
        };
        let landed = format!("{} on {branch}", count(self.landed.count, "checkpoint"));
        reason.to_owned()
            + &list(landed, self.landed.bullets())
            + &self.checked()
            + &list("Not landed".into(), self.stuck.bullets())
            + &list("Waiting for you".into(), brief::bullets(asked))
    }

    /// The evidence for the stored work, if there is some and none is stuck.
    pub(crate) fn proofs(&self) -> Option<String> {
        (self.has_records && self.stuck.count == 0).then(|| self.proofs.bullets())
    }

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
