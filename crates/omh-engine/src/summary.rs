//! What a run has stored, in brief.

use omh_core::text::{count, one_line, shorten};
use omh_core::{CheckResult, Fact, Pending, Record, Sha, Verdict};

use crate::{brief, how_to_answer};

/// How many rounds of each kind a report names.
const NAMED: usize = 100;

/// What a run has stored, in brief, so that a long run's memory stays small.
#[derive(Default)]
pub(crate) struct Summary {
    pub(crate) checkpoints: Vec<Sha>,
    landed: Listing,
    stuck: Listing,
    /// The tasks that are done with no commit of omh's.
    unchanged: Listing,
    remarks: Listing,
    changed_tests: Listing,
    /// The words of the verdict that proved the goal, if nothing has landed since.
    pub(crate) closing_reply: Option<String>,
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
        let asked = pending.iter().map(|it| {
            let why =
                it.reason.as_deref().map(|it| format!("\nWhy: {}", shorten(&one_line(it), 600)));
            format!(
                "{}{}\n{}",
                one_line(&it.ask.to_string()),
                why.unwrap_or_default(),
                how_to_answer(it)
            )
        });
        let list = |title: String, items: String| {
            if items.is_empty() { items } else { format!("\n\n{title}:\n{}", items.trim_end()) }
        };
        let landed = format!("{} on {branch}", count(self.landed.count, "checkpoint"));
        reason.to_owned()
            + &list(landed, self.landed.bullets())
            + &list("Done, with nothing to commit".into(), self.unchanged.bullets())
            + &self.checked()
            + &list("The judges remark".into(), self.remarks.bullets())
            + &list("Existing tests that were changed".into(), self.changed_tests.bullets())
            + &list("Not landed".into(), self.stuck.bullets())
            + &list("Waiting for you".into(), brief::bullets(asked))
    }

    fn checked(&self) -> String {
        self.ran.as_ref().map(|ran| format!("\n\nChecks: {ran}.")).unwrap_or_default()
    }

    pub(crate) fn add(&mut self, record: &Record, checkpoint: Option<&Sha>) {
        match &record.fact {
            Fact::Audit(audit) if audit.proven() => {
                self.ran = Some(CheckResult::lines(&audit.checks));
                let text = audit.judgment.as_ref().and_then(|it| it.text.clone());
                self.closing_reply =
                    text.filter(|it| audit.milestone.is_none() && !it.trim().is_empty());
                audit.judgment.iter().for_each(|it| self.remark(&it.remarks));
            }
            Fact::Round(round) if round.verdict == Verdict::Pass => {
                (self.ran, self.closing_reply) = (Some(CheckResult::lines(round.checks())), None);
                self.checkpoints.extend(checkpoint.cloned());
                self.stuck.withdraw(&format!("({}):", round.task.id));
                match checkpoint {
                    Some(commit) => {
                        self.landed.push(format!("{} {}", commit.short(), round.task.title))
                    }
                    None => self.unchanged.push(round.task.title.clone()),
                }
                self.remark(round.remarks());
                for (test, why) in round.changed_tests() {
                    self.changed_tests
                        .push(shorten(&one_line(&format!("{}: {why}", test.subject)), 400));
                }
            }
            Fact::Round(round) => {
                let why = round.reason.as_deref().unwrap_or_default();
                self.stuck.push(format!("{} ({}): {why}", round.task.title, round.task.id));
            }
            _ => {}
        }
    }

    fn remark(&mut self, remarks: &[String]) {
        for remark in remarks.iter().map(|it| shorten(&one_line(it), 600)) {
            if !remark.is_empty() && !self.remarks.latest.contains(&remark) {
                self.remarks.push(remark);
            }
        }
    }
}
