//! Changes the queue's text, and no byte of it that need not change.

use std::ops::Range;

use omh_core::{Id, Task};

use super::{Entry, Mark, Queue, field};
use crate::Error;
use crate::text::line_ending;

/// Changes to a queue, gathered so that the offsets of its reading stay true.
pub(crate) struct Edit<'a> {
    queue: &'a Queue,
    marks: Vec<Replacement>,
    removals: Vec<Replacement>,
    appended: String,
    /// How many tasks the queue is to have.
    count: usize,
}

type Replacement = (Range<usize>, String);

impl<'a> Edit<'a> {
    pub(crate) fn of(queue: &'a Queue) -> Self {
        let (marks, removals, appended) = Default::default();
        Self { queue, marks, removals, appended, count: queue.entries.len() }
    }

    pub(crate) fn append(&mut self, task: &Task) {
        self.appended += &field::write(task);
        self.count += 1;
    }

    /// Gives `mark` to every copy of the task, and writes its id where the title stood for it.
    pub(crate) fn mark(&mut self, id: &Id, mark: Mark) {
        let heads = self.queue.entry(id).into_iter().flat_map(|it| &it.heads);
        for head in heads.filter(|it| it.mark != mark) {
            let written = &self.queue.text[head.title.clone()];
            let title =
                if head.mark == Mark::Struck { &written[2..written.len() - 2] } else { written };
            let (tick, strike) = match mark {
                Mark::Open => ("[ ]", ""),
                Mark::Ticked => ("[x]", ""),
                Mark::Struck => ("[x]", "~~"),
            };
            let pin = if head.is_pinned { String::new() } else { format!(" ({id})") };
            // Right before a bracket, a box would read as a link.
            let gap = if head.tick.end == head.title.start { " " } else { "" };
            self.marks.push((head.tick.clone(), format!("{tick}{gap}")));
            self.marks.push((head.title.clone(), format!("{strike}{title}{strike}{pin}")));
        }
    }

    /// Writes the id of a twin, which would otherwise take over the other's once that is deleted.
    pub(crate) fn pin_twin(&mut self, entry: &Entry) {
        for head in entry.heads.iter().filter(|it| entry.is_twin && !it.is_pinned) {
            self.marks.push((head.title.end..head.title.end, format!(" ({})", entry.task.id)));
        }
    }

    pub(crate) fn remove(&mut self, id: &Id) {
        if let Some(entry) = self.queue.entry(id) {
            let lines = entry.heads.iter().map(|it| &it.lines).chain(&entry.fields);
            self.removals.extend(lines.map(|it| (it.clone(), String::new())));
            self.count -= 1;
        }
    }

    /// The new text. omh never writes a queue that it could not read.
    pub(crate) fn finish(self) -> Result<String, Error> {
        match Queue::read(self.text(&self.marks)) {
            Ok(marked) if marked.entries.len() == self.count => Ok(marked.text),
            // In tangled Markdown a mark can hide or uncover a task. The records hold the states.
            _ => Queue::read(self.text(&[])).map(|it| it.text),
        }
    }

    fn text(&self, marks: &[Replacement]) -> String {
        let (old, mut text, mut copied) = (&self.queue.text, String::new(), 0);
        let mut replacements: Vec<_> = marks.iter().chain(&self.removals).collect();
        replacements.sort_by_key(|(place, _)| place.start);
        for (place, new) in replacements {
            text.extend([&old[copied..place.start], new]);
            copied = place.end;
        }
        text += &old[copied..];
        if self.appended.is_empty() {
            return text;
        }
        let ending = line_ending(old);
        let body = text.trim_start_matches('\u{feff}');
        let last = body.strip_suffix(ending).unwrap_or(body).rsplit(['\r', '\n']).next();
        let last = last.unwrap_or_default().trim_start();
        let lacks_ending = !body.is_empty() && !body.ends_with(['\r', '\n']);
        let needs_gap = !last.is_empty() && !last.starts_with("- ");
        text += &ending.repeat(usize::from(lacks_ending) + usize::from(needs_gap));
        text + &self.appended.replace('\n', ending)
    }
}
