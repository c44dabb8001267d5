//! The milestones: the list in `task_roadmap.md`, which people and the planner both keep.

use std::ops::Range;

use omh_core::text::gist;
use omh_core::{Fact, Id, Record};
use omh_store::Root;
use serde::Serialize;

use crate::layout::MILESTONES;
use crate::log::History;
use crate::markdown::harmless;
use crate::queue::{lines, read_prose, split_box, write_prose};
use crate::text::line_ending;
use crate::{Error, Standing};

/// An outcome on the way to the goal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Milestone {
    /// The outcome.
    pub title: String,
    /// Whether the auditor has confirmed it, or a person has ticked it.
    pub done: bool,
    /// How many tasks name it, without the dropped ones.
    pub tasks: usize,
    /// How many of those have landed.
    pub tasks_done: usize,
    /// Whether work on it has landed since it was last audited.
    pub unaudited: bool,
    /// The goal whose plan last named it.
    pub goal: Option<Id>,
}

struct Line {
    title: String,
    is_ticked: bool,
    /// Where its box is, or would be.
    tick: Range<usize>,
}

fn read(text: &str) -> Vec<Line> {
    let items = lines::items(text).unwrap_or_default();
    let margin = items.iter().map(|it| it.indent).min().unwrap_or(0);
    let outermost = items.into_iter().filter(|it| it.indent <= margin + 1);
    let lines = outermost.map(|item| {
        let source = &text[item.text.clone()];
        let (is_ticked, rest) = split_box(source).ok().flatten().unwrap_or((false, source));
        let tick = item.text.start..item.text.end - rest.len();
        Line { title: read_prose(rest), is_ticked, tick }
    });
    lines.filter(|it| !it.title.trim().is_empty()).collect()
}

pub(crate) fn milestones(text: &str, history: &History, tasks: &[Standing]) -> Vec<Milestone> {
    let mut found: Vec<Milestone> = Vec::new();
    for line in read(text) {
        let name = gist(&line.title);
        // A merge can double a line.
        if let Some(twin) = found.iter_mut().find(|it| gist(&it.title) == name) {
            twin.done |= line.is_ticked;
            continue;
        }
        let progress = history.milestones.get(&name).cloned().unwrap_or_default();
        let open = tasks.iter().filter(|it| {
            it.state.is_open() && it.task.milestone.as_deref().is_some_and(|it| gist(it) == name)
        });
        found.push(Milestone {
            title: line.title,
            done: line.is_ticked || progress.is_proven,
            tasks: progress.landed + open.count(),
            tasks_done: progress.landed,
            unaudited: progress.landed > progress.audited,
            goal: progress.goal,
        });
    }
    found
}

pub(crate) fn keep_in_step(root: &Root, records: &[Record]) -> Result<(), Error> {
    for record in records {
        let change = |edit: &dyn Fn(String) -> String| {
            let old = root.text(MILESTONES)?.unwrap_or_else(|| "# Milestones\n".into());
            let new = edit(old.clone());
            if new == old { Ok(()) } else { root.write(MILESTONES, new) }
        };
        match &record.fact {
            Fact::Plan(plan) if !plan.milestones.is_empty() => {
                change(&|text| plan.milestones.iter().fold(text, |text, it| with(text, it)))?
            }
            Fact::Audit(audit) if audit.proven() => {
                for title in audit.milestone.iter().chain(&audit.reached) {
                    change(&|text| ticked(text, title))?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn with(text: String, title: &str) -> String {
    let (title, lines) = (harmless(title), read(&text));
    if lines.iter().any(|it| gist(&it.title) == gist(&title)) {
        return text;
    }
    let (body, ending) = (text.trim_end(), line_ending(&text));
    let last = body.rsplit(['\r', '\n']).next().unwrap_or_default();
    let gap = if last.starts_with("- ") { "" } else { ending };
    format!("{body}{ending}{gap}- [ ] {}{ending}", write_prose(&title))
}

fn ticked(mut text: String, title: &str) -> String {
    for line in read(&text).into_iter().rev().filter(|it| gist(&it.title) == gist(title)) {
        text.replace_range(line.tick, "[x] ");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_roadmap_as_people_type_it_is_read_and_changed_in_place() {
        let typed = "\u{feff}# Plan\r\n\r\n1. Parse input.\r\n   - a detail\r\n* [X] Print\r\n";
        let text = ticked(with(with(typed.into(), "print"), "Ship"), "parse input");
        let expected = typed.replace("1. ", "1. [x] ") + "\r\n- [ ] Ship\r\n";
        assert_eq!(text, expected);
        let found = milestones(&text, &History::default(), &[]);
        let found: Vec<_> = found.iter().map(|it| (it.title.as_str(), it.done)).collect();
        assert_eq!(found, [("Parse input.", true), ("Print", true), ("Ship", false)]);
    }
}
