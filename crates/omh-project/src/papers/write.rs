//! Writing the pages from what roles replied.

use omh_core::text::{one_line, shorten};
use omh_core::{Audit, Criterion, Goal, Plan};
use omh_store::normalized;

use super::{ADDRESSED_MARK, Draft, GOAL_MARK, Paper, notes};
use crate::markdown::{Page, bullets, code, harmless, prose, prose_list};
use crate::queue::write_plainly;
use crate::{Error, Project};

impl Project {
    /// Writes `research.md`. The notes of the `earlier` page are listed in it with their `answers`.
    #[doc(hidden)]
    pub fn write_research(
        &self,
        goal: &Goal,
        text: &str,
        earlier: Option<&Draft>,
        answers: &[String],
    ) -> Result<(), Error> {
        let mut page = start("Research", goal, "Run `omh research` to have them addressed.");
        page.block(inert(text));
        self.root.write(Paper::Research.path(), finish(page, goal, earlier, answers))
    }

    /// Writes `plan.md`. The notes of the `earlier` page are listed in it with their `answers`.
    #[doc(hidden)]
    pub fn write_plan(
        &self,
        goal: &Goal,
        plan: &Plan,
        earlier: Option<&Draft>,
        answers: &[String],
    ) -> Result<(), Error> {
        let hint = "Run `omh plan` to have them addressed, or edit the tasks yourself.";
        let mut page = start("Plan", goal, hint);
        let approach = plan.strategy.as_deref().unwrap_or_default().split("\n\n").map(prose);
        page.section("Approach", approach.collect::<Vec<_>>().join("\n\n"));
        let tasks: Vec<_> = plan.tasks.iter().map(crate::store::cleaned).collect();
        page.section("Tasks", tasks.iter().map(|it| write_plainly(it, &tasks)).collect::<String>());
        self.root.write(Paper::Plan.path(), finish(page, goal, earlier, answers))
    }

    /// Writes `eval_report.md` from an `audit` of `goal` by `criteria`.
    #[doc(hidden)]
    pub fn write_evaluation(
        &self,
        goal: &Goal,
        audit: &Audit,
        criteria: &[Criterion],
    ) -> Result<(), Error> {
        let mut page =
            Page::titled(if audit.proven() { "Evaluation: pass" } else { "Evaluation: fail" });
        page.block(format!("Of commit {}: {}", audit.commit.short(), prose(&goal.text)));
        let answers: Vec<_> = audit.judgment.iter().flat_map(|it| &it.criteria).collect();
        let judged = criteria.iter().map(|criterion| {
            let asked = prose(&shorten(&criterion.text, 300));
            match answers.iter().find(|it| it.id.trim().eq_ignore_ascii_case(&criterion.id)) {
                Some(it) => format!("{asked}: **{}**. {}", it.status, prose(&it.evidence)),
                None => format!("{asked}: not assessed."),
            }
        });
        page.section("Criteria", bullets(judged));
        let marks = audit.marks.map(|marks| {
            let each = marks.named().map(|(name, mark)| format!("{name}: {mark} of 5"));
            bullets(each.into_iter().chain([format!("Mean: {:.2}", marks.mean())]))
        });
        page.section("Marks", marks.as_deref().unwrap_or("The auditor gave none."));
        let checks = audit
            .checks
            .iter()
            .map(|it| format!("{}: {}", code(&it.command), harmless(&it.summary())));
        page.section("Checks that omh ran", bullets(checks));
        let findings = audit.findings.iter().map(|it| shorten(&harmless(&it.message), 1000));
        page.section("To put right", prose_list(&findings.collect::<Vec<_>>()));
        self.root.write(Paper::Evaluation.path(), page.text())
    }
}

fn start(title: &str, goal: &Goal, hint: &str) -> Page {
    let mut page = Page::titled(title);
    page.block(format!("{GOAL_MARK}{} -->", goal.id))
        .block(format!(
            "<!-- Write notes anywhere, on lines that start with \"> NOTE\" and a colon. {hint} -->"
        ))
        .block(format!("Goal: {}", prose(&shorten(&one_line(&goal.text), 2000))));
    page
}

/// The page with every note that was ever written for this goal, so that none is lost.
fn finish(mut page: Page, goal: &Goal, earlier: Option<&Draft>, answers: &[String]) -> String {
    let own = earlier.filter(|it| it.is_for(&goal.id));
    let listed = own.and_then(|it| it.text.split_once(ADDRESSED_MARK)).map_or("", |it| it.1);
    let listed = notes::blanked(listed);
    let listed = listed.lines().filter(|it| !it.trim().is_empty()).map(|it| format!("{it}\n"));
    let new = earlier.iter().flat_map(|it| &it.notes).enumerate().map(|(place, note)| {
        let answer = answers.get(place).map(|it| prose(it)).filter(|it| !it.is_empty());
        let answer = answer.unwrap_or_else(|| "None was given; see the page above.".into());
        format!("- Note: {}\n  - Answer: {answer}\n", prose(note))
    });
    let all: String = listed.chain(new).collect();
    if !all.is_empty() {
        page.section("Notes addressed", ADDRESSED_MARK).block(all);
    }
    page.text()
}

/// A model's Markdown, in which nothing passes for a person's note, omh's mark or a conflict.
fn inert(text: &str) -> String {
    let text = normalized(&harmless(text)).replace("<!-- omh:", "<!-- omh ");
    let line = |line: &str| {
        let is_special = notes::opening(line).is_some()
            || ["<<<<<<<", ">>>>>>>"].iter().any(|it| line.starts_with(it));
        if is_special { format!("\\{}\n", line.trim()) } else { format!("{line}\n") }
    };
    text.lines().map(line).collect()
}
