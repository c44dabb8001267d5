//! The morning summary as Markdown, in which nobody's words can become markup.

use jiff::tz::TimeZone;
use omh_core::text::{code_span, count, fenced, headline, one_line, shorten};
use omh_core::{Ask, CheckResult, Pending};
use omh_engine::how_to_answer;
use omh_project::prose;
use omh_validator::visible;

use crate::report::{Report, ReportedRound};
use crate::rounds::RoundSummary;
use crate::status::{RunState, Status};

const FILES_NAMED: usize = 8;
const OBJECTIONS_NAMED: usize = 4;

impl Report {
    /// The report for a person, with what they must act on first.
    pub fn markdown(&self) -> String {
        let status = &self.status;
        let since = self.since.to_zoned(TimeZone::system()).strftime("%Y-%m-%d %H:%M %Z");
        let mut parts =
            vec![format!("# {}: what happened since {since}", text(&status.name)), self.headline()];
        let obstacle = status
            .obstacle
            .iter()
            .map(|it| format!("{}\n\n{}", fenced("text", &it.cause), prose(&it.cure)));
        let requests = status.pending.iter().map(|it| self.request(it));
        let unpushed = status.unpushed.iter().map(|it| fenced("text", it));
        parts.extend(section("Needs a decision", requests.chain(obstacle).chain(unpushed)));
        parts.extend(section("The goal", self.goal()));
        parts.extend(section("Remarks of the judges", self.remarks().into_iter()));
        parts.extend(section("Tests that were changed", self.changed_tests().into_iter()));
        parts.extend(section("Did not land", self.not_landed.iter().map(not_landed)));
        parts.extend(section(
            "Reverted",
            self.reverted.iter().map(|it| entry(it, std::iter::empty())),
        ));
        parts.extend(section("Landed", self.landed.iter().map(landed)));
        let unlisted = (self.unlisted > 0).then(|| {
            let earlier = count(self.unlisted, "earlier round");
            format!("Only the cost includes the {earlier} of that time; see `omh log`.")
        });
        parts.extend(section("Cost", self.cost_table().into_iter().chain(unlisted)));
        parts.push(format!("Next: {}", prose(&status.next)));
        visible(&(parts.join("\n\n") + "\n")).into_owned()
    }

    fn headline(&self) -> String {
        let branches: Vec<_> = self.branches.iter().map(|it| code_span(it)).collect();
        let branch = match branches.len() {
            0 => self.status.branch.as_deref().map(|it| format!(" on {}", code_span(it))),
            1..=3 => Some(format!(" on {}", branches.join(" and "))),
            many => Some(format!(" on {many} branches")),
        };
        let reverted = match self.reverted.len() {
            0 => String::new(),
            1 => ", 1 was reverted".into(),
            many => format!(", {many} were reverted"),
        };
        format!(
            "{} landed{}{reverted}, {} did not, and {} for you. {} {}",
            count(self.landed.len(), "round"),
            branch.unwrap_or_default(),
            self.not_landed.len(),
            match self.status.pending.len() {
                1 => "1 decision waits".to_owned(),
                many => format!("{many} decisions wait"),
            },
            match omh_core::cost(&self.spending) {
                Some(_) => format!("It cost {}.", text(&self.cost)),
                None => "No cost was reported.".into(),
            },
            self.state(),
        )
    }

    fn goal(&self) -> impl Iterator<Item = String> {
        let Status { goal, proven, reverted, .. } = &self.status;
        let labelled = [("Open", goal), ("Proven", proven), ("Reverted", reverted)].into_iter();
        let goals = labelled.filter_map(|(label, goal)| {
            let (title, rest) = headline(&goal.as_ref()?.text);
            let rest = (!rest.is_empty())
                .then(|| format!("\n\n{}", fenced("markdown", &shorten(rest, 3000))));
            Some(format!("{label}: {}{}", text(title), rest.unwrap_or_default()))
        });
        let reply = self.reply.iter().map(|it| whole(it)).filter(|it| !it.is_empty());
        goals.chain(reply).chain(self.milestones())
    }

    fn remarks(&self) -> Option<String> {
        let on_rounds = self.landed.iter().flat_map(|round| {
            round.remarks.iter().map(|it| format!("{} ({})", whole(it), named(round)))
        });
        list(on_rounds.chain(self.remarks.iter().map(|it| whole(it))))
    }

    fn changed_tests(&self) -> Option<String> {
        list(self.landed.iter().flat_map(|round| {
            round.changed_tests.iter().map(|it| {
                let change = fenced("text", &shorten(&one_line(&it.test.change), 600));
                let (subject, why) = (code_span(&it.test.subject), text(&it.why));
                format!("{subject} ({})\n{why}\n{change}", named(round)).replace('\n', "\n  ")
            })
        }))
    }

    fn state(&self) -> String {
        match (self.status.state, self.status.outcome) {
            (RunState::Running, _) => "A run is in progress.".into(),
            (RunState::Paused, _) => "A run is paused.".into(),
            (RunState::Interrupted, _) => "The last run was interrupted.".into(),
            (_, Some(outcome)) if self.status.reverted.is_none() => {
                format!("The last run ended `{outcome}`.")
            }
            _ => "No run is in progress.".into(),
        }
    }

    fn milestones(&self) -> Option<String> {
        let lines = self.status.milestones.iter().map(|it| {
            let tick = if it.done { 'x' } else { ' ' };
            let tasks = format!(" ({} of {})", it.tasks_done, count(it.tasks, "task"));
            format!("- [{tick}] {}{}", text(&it.title), if it.tasks == 0 { "" } else { &tasks })
        });
        Some(lines.collect::<Vec<_>>().join("\n")).filter(|it| !it.is_empty())
    }

    fn request(&self, pending: &Pending) -> String {
        let task = self.status.tasks.iter().find(|it| Some(&it.task.id) == pending.task.as_ref());
        let task = task.map(|it| format!(" For: {}.", text(&it.task.title))).unwrap_or_default();
        // Whole, since a person approves exactly these words.
        let ask = code_span(&one_line(&pending.ask.to_string()));
        let why =
            pending.reason.as_deref().map(|it| format!(" Why: {}", whole(it))).unwrap_or_default();
        let plan = self.status.plan.as_ref().filter(|_| matches!(pending.ask, Ask::Plan { .. }));
        format!(
            "- {ask}{task}{why}\n  {}",
            plan.map_or_else(|| how_to_answer(pending), |it| it.next.clone())
        )
    }

    fn cost_table(&self) -> Option<String> {
        let used = self.spending.iter().filter(|(_, it)| **it != Default::default());
        let rows = used.map(|(role, it)| {
            let cost = text(&it.cost_text());
            [role.to_string(), cost, it.input_tokens.to_string(), it.output_tokens.to_string()]
        });
        let head = ["Role", "Cost", "Tokens in", "Tokens out"].map(String::from);
        let mut rows: Vec<_> = [head].into_iter().chain(rows).collect();
        let widths = [0, 1, 2, 3].map(|at| rows.iter().map(|it| it[at].len()).max().unwrap_or(0));
        let mut rule = widths.map(|it| "-".repeat(it - 1) + ":");
        rule[0] = "-".repeat(widths[0]);
        rows.insert(1, rule);
        let [a, b, c, d] = widths;
        let line = |[role, cost, read, written]: &[String; 4]| {
            format!("| {role:<a$} | {cost:>b$} | {read:>c$} | {written:>d$} |")
        };
        (rows.len() > 2).then(|| rows.iter().map(line).collect::<Vec<_>>().join("\n"))
    }
}

fn list(items: impl Iterator<Item = String>) -> Option<String> {
    let lines: Vec<_> = items.filter(|it| !it.is_empty()).map(|it| format!("- {it}")).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

/// A round's commit, or else its id.
fn named(round: &ReportedRound) -> String {
    let RoundSummary { checkpoint, id, .. } = &round.summary;
    checkpoint.as_ref().map_or_else(|| format!("round {id}"), |it| format!("commit {}", it.short()))
}

fn section(title: &str, items: impl Iterator<Item = String>) -> Option<String> {
    let items: Vec<_> = items.collect();
    (!items.is_empty()).then(|| format!("## {title}\n\n{}", items.join("\n\n")))
}

fn landed(round: &ReportedRound) -> String {
    let mut files: Vec<_> = round.files.iter().take(FILES_NAMED).map(|it| code_span(it)).collect();
    let more = round.files.len() - files.len();
    files.extend((more > 0).then(|| format!("and {more} more")));
    let changed = (!files.is_empty()).then(|| format!("Changed {}", files.join(", ")));
    let judged = round.criteria.iter().map(|criterion| {
        let about = |id: &str| id.trim().eq_ignore_ascii_case(&criterion.id);
        let said = match round.assessments.iter().find(|it| about(&it.id)) {
            Some(it) => format!("judged {}: {}", it.status, text(&it.evidence)),
            None => "not put to a judge".into(),
        };
        format!("{} ({}) {said}", criterion.id, text(&criterion.text))
    });
    let unchecked = round.checks.is_empty().then(|| "No check ran".to_owned());
    let checks = round.checks.iter().map(check).chain(unchecked);
    let evidence = changed.into_iter().chain(checks).chain(judged);
    let account = Some(&round.account).filter(|it| !it.is_empty());
    let account = account.map(|it| format!("The executor says, unverified: {}", whole(it)));
    entry(round, evidence.chain(objections(round, "Reworked")).chain(account))
}

fn not_landed(round: &ReportedRound) -> String {
    let why = round.summary.reason.iter().map(|it| format!("Why: {}", text(it)));
    entry(round, why.chain(objections(round, "Refused")))
}

fn objections(round: &ReportedRound, label: &str) -> impl Iterator<Item = String> {
    let named = round.objections.iter().take(OBJECTIONS_NAMED);
    named.map(move |it| format!("{label} ({}): {}", it.rule, text(&it.message)))
}

fn entry(round: &ReportedRound, lines: impl Iterator<Item = String>) -> String {
    let round = &round.summary;
    let commit = round.checkpoint.as_ref().map(|it| format!("Commit `{}`, ", it.short()));
    format!(
        "### {}\n\n{}{}, {}; `omh show {}`\n{}",
        text(&round.title),
        commit.unwrap_or_default(),
        count(round.attempts, "attempt"),
        text(&round.cost),
        round.id,
        lines.map(|it| format!("\n- {it}")).collect::<String>(),
    )
    .trim_end()
    .to_owned()
}

fn check(check: &CheckResult) -> String {
    let before = check.at_base.map(|it| format!(" ({it} before the change)"));
    format!(
        "{}: {}{}",
        code_span(&check.command),
        text(&check.summary()),
        before.unwrap_or_default()
    )
}

/// The start of anybody's words on one line, as text. Those between backticks stay code.
fn text(words: &str) -> String {
    prose(&shorten(&one_line(words), 400))
}

/// The same for words that were written for the person.
fn whole(words: &str) -> String {
    prose(&shorten(&one_line(words), 3000))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_becomes_code_and_no_backslash_is_added() {
        for (words, written) in [
            ("<img src=x>\n![a](b)", "`<img` src=x> `![a](b)`"),
            ("`a <b>` and snake_case, #12", "`a <b>` and snake_case, #12"),
            ("open ` <b>", "``open ` <b>``"),
            ("# *c*", "`#` `*c*`"),
        ] {
            assert_eq!(text(words), written);
        }
    }
}
