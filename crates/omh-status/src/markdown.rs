//! The morning summary as Markdown, in which nobody's words can become markup.

use jiff::tz::TimeZone;
use omh_core::text::{code_span, count, fenced, one_line, shorten};
use omh_core::{CheckResult, Pending};
use omh_engine::how_to_answer;
use omh_validator::visible;

use crate::report::{Report, ReportedRound};
use crate::status::RunState;

const FILES_NAMED: usize = 8;
const OBJECTIONS_NAMED: usize = 4;

impl Report {
    /// The report for a person: what needs a decision, what landed, what did not, and the cost.
    pub fn markdown(&self) -> String {
        let status = &self.status;
        let since = self.since.to_zoned(TimeZone::system()).strftime("%Y-%m-%d %H:%M %Z");
        let branch = status.branch.as_deref().map(|it| format!(" on {}", code_span(it)));
        let mut parts = vec![
            format!("# {}: what happened since {since}", text(&status.name)),
            format!(
                "{} landed{}, {} did not, and {} for you. {} {}",
                count(self.landed.len(), "round"),
                branch.unwrap_or_default(),
                self.not_landed.len(),
                match status.pending.len() {
                    1 => "1 decision waits".to_owned(),
                    many => format!("{many} decisions wait"),
                },
                match omh_core::cost(&self.spending) {
                    Some(cost) => format!("It cost ${cost:.2}."),
                    None => "No cost was reported.".into(),
                },
                self.state(),
            ),
        ];
        parts.extend(status.obstacle.iter().flat_map(|it| {
            [fenced("text", &it.cause), format!("**Cure:** {}", around_commands(&it.cure))]
        }));
        parts.extend(status.unpushed.iter().map(|it| fenced("text", it)));
        if self.unlisted > 0 {
            let earlier = count(self.unlisted, "earlier round");
            parts
                .push(format!("Only the cost includes the {earlier} of that time; see `omh log`."));
        }
        parts.extend(status.goal.iter().map(|it| format!("**Goal:** {}", text(&it.text))));
        parts.extend(status.proven.iter().map(|it| format!("**Proven:** {}", text(&it.text))));
        parts.extend(self.milestones());
        parts.extend(section("Needs a decision", status.pending.iter().map(|it| self.request(it))));
        parts.extend(section("Landed", self.landed.iter().map(landed)));
        parts.extend(section("Did not land", self.not_landed.iter().map(not_landed)));
        parts.extend(section("Cost", self.cost_table().into_iter()));
        parts.push(format!("**Next:** {}", around_commands(&status.next)));
        visible(&(parts.join("\n\n") + "\n")).into_owned()
    }

    fn state(&self) -> String {
        match (self.status.state, self.status.outcome) {
            (RunState::Running, _) => "A run is in progress.".into(),
            (RunState::Paused, _) => "A run is paused.".into(),
            (RunState::Interrupted, _) => "The last run was interrupted.".into(),
            (_, Some(outcome)) => format!("The last run ended `{outcome}`."),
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
        format!("- {ask}{task}\n  {}", how_to_answer(pending))
    }

    fn cost_table(&self) -> Option<String> {
        let used = self.spending.iter().filter(|(_, it)| **it != Default::default());
        let rows: String = used
            .map(|(role, it)| {
                let mark = if it.estimated { " (an estimate)" } else { "" };
                let cost =
                    it.cost_usd.map_or("not reported".into(), |it| format!("${it:.2}{mark}"));
                format!("\n| {role} | {cost} | {} | {} |", it.input_tokens, it.output_tokens)
            })
            .collect();
        let head = "| Role | Cost | Tokens in | Tokens out |\n|---|--:|--:|--:|";
        (!rows.is_empty()).then(|| format!("{head}{rows}"))
    }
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
    entry(round, evidence.chain(objections(round, "Reworked")))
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
        dollars(round.cost_usd),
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

fn dollars(cost: Option<f64>) -> String {
    cost.map_or("cost not reported".into(), |it| format!("${it:.2}"))
}

/// Anybody's words on one line, as text. Those between backticks stay code.
fn text(words: &str) -> String {
    around_commands(&shorten(&one_line(words), 400))
}

fn around_commands(line: &str) -> String {
    let parts: Vec<_> = line.split('`').collect();
    let is_paired = parts.len() % 2 == 1 && !line.contains("``");
    if !is_paired {
        return escaped(line);
    }
    let part = |(at, it): (usize, &str)| if at % 2 == 1 { code_span(it) } else { escaped(it) };
    parts.into_iter().enumerate().map(part).collect()
}

fn escaped(text: &str) -> String {
    let escape = |it: char| "\\`*_[]<>&#|~!$".contains(it).then_some('\\').into_iter().chain([it]);
    text.chars().flat_map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_is_escaped_and_code_stays_code() {
        for (words, written) in [
            ("<img src=x>\n# ![a](b)", r"\<img src=x\> \# \!\[a\](b)"),
            ("`a <b>` and *c*", r"`a <b>` and \*c\*"),
            ("open ` <b>", r"open \` \<b\>"),
            ("`a``<b>`", r"\`a\`\`\<b\>\`"),
            (r"\`<b>`", r"\\`<b>`"),
        ] {
            assert_eq!(text(words), written);
        }
    }
}
