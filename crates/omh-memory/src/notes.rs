//! A note as a file: a few lines for people, then the JSON that omh reads.

use std::fmt::Write;

use omh_core::note::{Belief, Experience, Happening, Note, RuleNote};
use omh_core::text::count;
use omh_store::{Entries, id_of, normalized};

use crate::text::prose;
use crate::{Error, disk};

pub(crate) const NOTES: Entries<Note> =
    Entries { folder: ".omh/memory/notes", parse, order: |it| (it.at, it.id.clone()) };

pub(crate) fn path_of(note: &Note) -> String {
    format!("{}/{}/{}.md", NOTES.folder, note.at.strftime("%Y-%m-%d"), note.id)
}

pub(crate) fn render(note: &Note) -> String {
    let (title, lines) = summary(&note.event);
    page(&title, &lines, note)
}

/// A title, a list of clean texts and a block of JSON.
pub(crate) fn page(title: &str, lines: &[String], data: &impl serde::Serialize) -> String {
    let mut page = format!("# {title}\n\n");
    for line in lines {
        let (label, text) = line.split_once(": ").unwrap_or_default();
        page += &format!("- {label}: {}\n", prose(text));
    }
    page += "\n<!-- prettier-ignore -->\n```json\n";
    // In ASCII alone, no look-alike or unusual space can pass for something else.
    for unit in serde_json::to_string_pretty(data).unwrap_or_default().encode_utf16() {
        match char::from_u32(unit.into()).filter(|it| *it < '\x7f') {
            Some(character) => page.push(character),
            None => _ = write!(page, "\\u{unit:04x}"),
        }
    }
    page + "\n```\n"
}

fn parse(file: &str, text: &str) -> Result<Note, Error> {
    let damaged = |line: usize, why: &str| {
        let cure = "Delete it. If omh has saved it before, `omh end` then restores it.";
        Error::at(file, line, format!("this note is damaged: {why}"), cure)
    };
    let text = normalized(text);
    let block = text.rsplit_once("\n```json\n");
    let (body, block) = block.ok_or_else(|| damaged(1, "it has no JSON block"))?;
    let (fence, json) =
        (body.split('\n').count() + 1, block.split("\n```").next().unwrap_or(block));
    let note: Note = disk::versioned(file, json, |line, why| damaged(fence + line, why))?;
    if id_of(file).as_ref() == Some(&note.id) {
        Ok(note)
    } else {
        Err(damaged(fence, &format!("its name is not its id, {}", note.id)))
    }
}

fn summary(event: &Happening) -> (String, Vec<String>) {
    let (title, lines) = match event {
        Happening::Round(it) => return (format!("Learned from round {}", it.round), round(it)),
        Happening::Rule(it) => return (format!("Rule note {}", it.id), rule(it)),
        Happening::Added(it) => ("A person added an entry", vec![belief(it)]),
        Happening::Imported { lessons } => ("Imported", lessons.iter().map(belief).collect()),
        Happening::Forgotten { entry } => ("Forgotten", vec![format!("Entry: {entry}")]),
        Happening::Consolidated { decay, prune, stale, .. } => {
            let terms = format!("Idle entries: changed by {decay}, and removed at {prune} or less");
            let stale = stale.iter().map(|it| format!("Stale: {it}"));
            ("Consolidated", [terms].into_iter().chain(stale).collect())
        }
        Happening::Reverted { category, lesson, .. } => {
            ("Reverted", vec![format!("Now supervised: {category}"), belief(lesson)])
        }
        Happening::Approved { round, category } => {
            ("Approved", vec![format!("Round: {round}"), format!("Category: {category}")])
        }
    };
    (title.to_owned(), lines)
}

fn belief(it: &Belief) -> String {
    format!("{} ({} {}): {}", it.entry, it.status, it.about, it.text)
}

fn round(it: &Experience) -> Vec<String> {
    let outcome = if it.passed { "passed" } else { "did not pass" };
    let mut lines = vec![
        format!("Task: {}", it.setting.title),
        format!("Outcome: {outcome}, in {}", count(it.attempts, "attempt")),
    ];
    let predicted = it.forecast.zip(it.prediction.as_ref());
    lines.extend(predicted.map(|(how, what)| format!("Prediction ({how}): {what}")));
    lines.extend(it.failures.iter().map(|it| format!("Failure: {it}")));
    lines.extend(it.diagnosis.iter().map(|it| format!("Diagnosis: {it}")));
    lines.extend(it.admitted.iter().map(belief));
    lines.extend(it.documented.iter().map(|it| format!("Documented: {it}")));
    lines.extend(it.refused.iter().map(|it| format!("Not kept: {it}")));
    lines.extend(it.adaptation.iter().map(|change| {
        let tier = change.to.map_or("usual", |it| it.as_str());
        format!("Adaptation: {} work now starts on the {tier} tier", it.category)
    }));
    lines.retain(|it| !it.ends_with(": "));
    lines
}

pub(crate) fn rule(it: &RuleNote) -> Vec<String> {
    let mut lines = vec![format!("Kind: {}", it.operation)];
    lines.extend(it.related.iter().map(|it| format!("Refers to: {it}")));
    if let Some(rule) = &it.rule {
        lines.push(format!("Rule: {}", rule.harness_rule));
        lines.push(format!("When: {}", rule.trigger));
        lines.push(format!("Do: {}", rule.preferred_behavior));
        lines.push(format!("Verify: {}", rule.verification_cue));
    }
    lines
}
