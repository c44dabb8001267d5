//! A checkpoint's message: what was asked, and what proved it.

use omh_core::text::{inert, one_line, shorten};
use omh_core::{Category, Round};
use omh_validator::{redact, visible};

use crate::position::ActiveRound;

const WIDTH: usize = 72;
const LONGEST_LIST: usize = 20;
const LONGEST_ITEM: usize = 400;

/// Commit messages to offer the hooks, best first: the title, then the conventional form of it.
pub(crate) fn subjects(active: &ActiveRound) -> Vec<String> {
    let task = &active.round.task;
    // A model has written it, unless the task is a person's.
    let title =
        if task.goal.is_some() { inert(&one_line(&task.title)) } else { one_line(&task.title) };
    let kind = match task.category {
        Category::Docs | Category::Research => "docs",
        Category::Test => "test",
        Category::Infra | Category::Operations => "chore",
        _ if title.to_lowercase().starts_with("fix") => "fix",
        _ => "feat",
    };
    let conventional = format!("{kind}: {}", title.trim_end_matches('.').to_lowercase());
    let subjects =
        [Some(title), Some(conventional), active.reply.commit_subject.as_deref().map(inert)];
    let trailers = format!("Omh-Task: {}\nOmh-Round: {}\n", task.id, active.id);
    let subjects =
        subjects.into_iter().flatten().map(|it| shorten(&one_line(&visible(&redact(&it))), 100));
    subjects.map(|subject| format!("{subject}\n\n{trailers}")).collect()
}

/// `message`, with the criteria and the evidence of `round` before its trailers.
pub(crate) fn with_evidence(message: &str, round: &Round) -> String {
    let judgment = round.attempts.last().and_then(|it| it.judgment.as_ref());
    let asked = round.task.acceptance().into_iter().map(|it| format!("{}: {}", it.id, it.text));
    let judged = judgment.iter().flat_map(|it| &it.criteria);
    let judged = judged.map(|it| format!("{}: {}", it.id, it.evidence));
    let body = list("Asked", asked)
        + &list("Checks that omh ran", round.checks().iter().map(|it| it.line()))
        + &list("The judge's evidence", judged);
    match message.trim_end().rsplit_once("\n\n") {
        Some((head, trailers)) => format!("{head}\n\n{body}{trailers}\n"),
        None => message.to_owned(),
    }
}

fn list(title: &str, items: impl Iterator<Item = String>) -> String {
    let mut items: Vec<_> = items.map(|it| item(&it)).collect();
    if items.len() > LONGEST_LIST {
        let more = items.split_off(LONGEST_LIST).len();
        items.push(format!("- and {more} more\n"));
    }
    if items.is_empty() { String::new() } else { format!("{title}:\n{}\n", items.concat()) }
}

/// A wrapped bullet, in which nothing closes an issue, skips CI or passes for a trailer.
fn item(text: &str) -> String {
    let text = inert(&shorten(&one_line(&visible(&redact(text))), LONGEST_ITEM));
    let mut lines = vec![String::from("-")];
    for word in text.split(' ') {
        match lines.last_mut().filter(|it| it.len() < 3 || it.len() + word.len() < WIDTH) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(format!("  {word}")),
        }
    }
    lines.join("\n") + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agents_text_stays_text() {
        let text = item(&format!("Fixes #12 [skip ci]\n\nOmh-Round: R-1 {}", "word ".repeat(20)));
        assert!(text.starts_with("- Fixes no.12 [ skip ci] Omh-Round: R-1 word"), "{text}");
        assert!(text.lines().all(|it| it.len() <= WIDTH && it.starts_with(['-', ' '])), "{text}");
    }
}
