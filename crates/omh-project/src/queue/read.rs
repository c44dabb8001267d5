//! Turns list items into tasks.

use std::collections::HashMap;

use omh_core::{Id, Task};
use omh_validator::plain_typography;

use super::boxes::split_box;
use super::details::Sections;
use super::field::{self, Key};
use super::lines::{self, Item, Line};
use super::value::{read_list, read_prose, split_id, write_code};
use super::vocabulary::priority_in;
use super::{Entry, Head, Mark, Queue, Reference};
use crate::Error;
use crate::layout::QUEUE;
use crate::text::{digest, refuse_conflicts};

const DEEPEST: usize = 32;
const MOST_SUB_BULLETS: usize = 2000;

/// What a list item is to the items under it.
#[derive(Clone, Copy)]
enum Parent {
    Task(usize),
    /// A key with no value, whose values are the items under it.
    Key(usize, Key),
    Note(Option<usize>),
}

#[derive(Default)]
struct Reader {
    entries: Vec<Entry>,
    index: HashMap<Id, usize>,
    /// Sub-bullets wait until every task is known, since one may name a task further down.
    fields: Vec<(usize, Key, String, Item)>,
    /// The items that are open, each with its indentation.
    parents: Vec<(usize, Parent)>,
    /// The last task of the outermost list, which has whatever follows it at the margin.
    outermost: Option<usize>,
    /// Whether the code that follows is the value of a key.
    has_taken_code: bool,
    sections: Sections,
    /// The headings under which each id is written, or was first derived.
    headings: HashMap<Id, String>,
}

impl Queue {
    pub(crate) fn read(text: String) -> Result<Self, Error> {
        refuse_conflicts(QUEUE, &text)?;
        let lines = lines::lines(&text)?;
        let mut reader = Reader { headings: pinned(&text, &lines), ..Reader::default() };
        for line in lines {
            reader.take_line(&text, line)?;
        }
        reader.attach_fields()?;
        reader.sections.fill_in(&mut reader.entries);
        Ok(Self { text, entries: reader.entries, index: reader.index })
    }
}

/// The headings under which each id is written.
fn pinned(text: &str, lines: &[Line]) -> HashMap<Id, String> {
    let (mut sections, mut found) = (Sections::default(), HashMap::new());
    for line in lines {
        match line {
            Line::Heading { level, title } => sections.open(*level, title),
            Line::Item(item) => {
                found.extend(split_id(&text[item.text.clone()]).1.map(|id| (id, sections.path())));
            }
            _ => {}
        }
    }
    found
}

fn wrong(line: usize, problem: String) -> Error {
    Error::at(QUEUE, line, problem, "Correct the line, or delete it.")
}

impl Parent {
    fn task(self) -> Option<usize> {
        match self {
            Self::Task(task) | Self::Key(task, _) => Some(task),
            Self::Note(task) => task,
        }
    }
}

impl Reader {
    fn take_line(&mut self, text: &str, line: Line) -> Result<(), Error> {
        self.has_taken_code &= matches!(line, Line::Text { is_code: true, .. });
        match line {
            Line::Heading { level, title } => {
                self.sections.open(level, &title);
                (self.outermost, self.parents) = Default::default();
            }
            Line::Rule => (self.outermost, self.parents) = Default::default(),
            Line::Text { .. } if self.has_taken_code => {}
            Line::Text { place, indent, .. } => {
                let above = self.parents.iter().rfind(|it| it.0 < indent);
                self.keep(above.and_then(|it| it.1.task()).or(self.outermost), &text[place]);
            }
            Line::Item(item) => {
                let (line, indent) = (item.number, item.indent);
                if self.parents.len() >= DEEPEST && self.parents[DEEPEST - 1].0 + 1 < indent {
                    return Err(wrong(
                        line,
                        format!("the list is nested more than {DEEPEST} deep"),
                    ));
                }
                let parent = self.take_item(text, item).map_err(|it| wrong(line, it))?;
                self.parents.push((indent, parent));
            }
        }
        Ok(())
    }

    /// Keeps a line that means nothing to omh for the roles.
    fn keep(&mut self, owner: Option<usize>, line: &str) {
        let Some(entry) = owner.map(|it| &mut self.entries[it]) else {
            return self.sections.add_text(line);
        };
        entry.text.extend([line.trim_end(), "\n"]);
        entry.is_annotated = true;
    }

    fn take_item(&mut self, text: &str, item: Item) -> Result<Parent, String> {
        // A stray space before a bullet makes no sub-bullet.
        let inner = self.parents.iter().position(|it| item.starts_list || it.0 + 1 >= item.indent);
        let closed = self.parents.split_off(inner.unwrap_or(self.parents.len()));
        let source = &text[item.text.clone()];
        let boxed = split_box(source)?;
        // With no box, an item beside a task is meant to be under it.
        let beside = closed.first().and_then(|it| it.1.task()).filter(|_| !item.starts_list);
        let parent = match self.parents.last().map(|it| it.1) {
            None | Some(Parent::Note(None)) if boxed.is_none() => {
                beside.or(self.outermost).map(Parent::Task)
            }
            parent => parent,
        };
        let owner = parent.and_then(Parent::task);
        let field = match (parent, boxed) {
            (Some(Parent::Key(_, key)), _) => Some((key, boxed.map_or(source, |(_, it)| it))),
            (_, Some((_, ""))) => None,
            (_, Some((is_ticked, rest))) => {
                return self.take_task(text, &item, is_ticked, rest, owner).map(Parent::Task);
            }
            (Some(Parent::Task(_)), None) => field::split(source)?,
            _ => None,
        };
        let (Some(owner), Some((key, value))) = (owner, field) else {
            if boxed.is_none() {
                self.keep(owner, &text[item.lines.start..item.text.end]);
            }
            return Ok(Parent::Note(owner));
        };
        let value = match (value, &item.code) {
            ("", None) => return Ok(Parent::Key(owner, key)),
            ("", Some(code)) => {
                self.has_taken_code = true;
                write_code(code.replace("\r\n", "\n").trim_end())
            }
            _ => value.to_owned(),
        };
        self.fields.push((owner, key, value, item));
        Ok(Parent::Note(Some(owner)))
    }

    fn take_task(
        &mut self,
        text: &str,
        item: &Item,
        is_ticked: bool,
        rest: &str,
        parent: Option<usize>,
    ) -> Result<usize, String> {
        let (written, pinned) = split_id(rest);
        let struck = written.strip_prefix("~~").and_then(|it| it.strip_suffix("~~"));
        let title = read_prose(&plain_typography(struck.unwrap_or(written)));
        if title.trim().is_empty() {
            return Err("this task has no title".into());
        }
        // "Write tests" under two different tasks or headings is two tasks.
        let above = parent.map_or("", |it| self.entries[it].task.id.as_str());
        let derived = Id::derived('T', digest(format!("{above}{title}")));
        let heading = self.sections.path();
        let twin = Id::derived('T', digest(format!("{heading}{above}{title}")));
        let start = item.text.end - rest.len();
        let head = Head {
            lines: item.lines.clone(),
            tick: item.text.start..item.text.start + text[item.text.start..start].trim_end().len(),
            title: start..start + written.len(),
            is_pinned: pinned.is_some(),
            mark: match (struck, is_ticked) {
                (Some(_), _) => Mark::Struck,
                (None, true) => Mark::Ticked,
                (None, false) => Mark::Open,
            },
        };
        let id = pinned.unwrap_or_else(|| {
            let first = self.headings.entry(derived.clone()).or_insert_with(|| heading.clone());
            if *first == heading { derived.clone() } else { twin.clone() }
        });
        let at = *self.index.entry(id.clone()).or_insert(self.entries.len());
        if at == self.entries.len() {
            let (task, section) = (Task::new(id.clone(), &title), self.sections.current());
            let entry = self.entries.push_mut(Entry::new(task, item.number, section, parent));
            (entry.is_by_hand, entry.is_twin) = (id == derived || id == twin, id == twin);
            if let Some(priority) = priority_in(&title).filter(|_| entry.is_by_hand) {
                entry.task.priority = priority;
            }
        }
        self.sections.add_task();
        self.outermost = if parent.is_none() { Some(at) } else { self.outermost };
        let entry = &mut self.entries[at];
        if entry.task.title != title && !entry.is_by_hand {
            return Err(format!(
                "{id} is also the id of the task on line {}; a new task needs no id",
                entry.line
            ));
        }
        entry.heads.push(head);
        entry.is_annotated |= item.comment.is_some();
        if let Some(parent) = parent.filter(|it| *it != at) {
            self.entries[parent].children.push(id);
            self.entries[parent].is_annotated = true;
        }
        Ok(at)
    }

    fn attach_fields(&mut self) -> Result<(), Error> {
        let tails: HashMap<_, _> = self.index.iter().map(|(id, at)| (id.tail(), *at)).collect();
        for (under, key, value, item) in std::mem::take(&mut self.fields) {
            // A merge can leave a tagged line under another task. Under a person's own task, it
            // was copied there.
            let (entry, tag) = (&self.entries[under], item.comment.as_deref());
            let is_astray = !entry.is_by_hand && tag != Some(entry.task.id.tail());
            let owner = tag.filter(|_| is_astray).and_then(|it| tails.get(it)).unwrap_or(&under);
            let entry = &mut self.entries[*owner];
            if entry.fields.len() >= MOST_SUB_BULLETS {
                let problem = format!("a task has at most {MOST_SUB_BULLETS} sub-bullets");
                return Err(wrong(item.number, problem));
            }
            let value = if key == Key::Check { value } else { plain_typography(&value).into() };
            field::read(&mut entry.task, key, &value).map_err(|it| wrong(item.number, it))?;
            if key == Key::After {
                let line = item.number;
                entry.after.push(Reference {
                    line,
                    whole: read_prose(&value),
                    parts: read_list(&value),
                });
            }
            entry.is_annotated |= tag != Some(entry.task.id.tail());
            entry.fields.push(item.lines);
        }
        Ok(())
    }
}
