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

/// How many tasks under one heading may share a title, and of how many a written id is recognised.
const MOST_TWINS: usize = 100;
const KNOWN_TWINS: usize = 4;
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
    /// What sets each task apart from others of its title, by its line.
    traits: HashMap<usize, String>,
    /// The same for the task that each id is written on, or was first derived for.
    holders: HashMap<Id, String>,
}

impl Queue {
    pub(crate) fn read(text: String) -> Result<Self, Error> {
        refuse_conflicts(QUEUE, &text)?;
        let lines = lines::lines(&text)?;
        let (traits, holders) = traits(&text, &lines);
        let mut reader = Reader { traits, holders, ..Reader::default() };
        for line in lines {
            reader.take_line(&text, line)?;
        }
        reader.attach_fields()?;
        reader.sections.fill_in(&mut reader.entries);
        Ok(Self { text, entries: reader.entries, index: reader.index })
    }
}

/// What sets each task apart: its headings, the lines under it and a person's own tick. Copies that
/// a merge has made agree in those. The second map has the same for each id that is written out.
fn traits(text: &str, lines: &[Line]) -> (HashMap<usize, String>, HashMap<Id, String>) {
    let (mut sections, mut tasks) =
        (Sections::default(), Vec::<(usize, Option<Id>, String)>::new());
    let mut is_open = false;
    for line in lines {
        let place = match line {
            Line::Item(item) => item.text.clone(),
            Line::Text { place, .. } => place.clone(),
            Line::Heading { level, title } => {
                sections.open(*level, title);
                is_open = false;
                continue;
            }
            Line::Rule => continue,
        };
        match (line, split_box(&text[place.clone()]), tasks.last_mut()) {
            (Line::Item(item), Ok(Some((is_ticked, rest))), _) => {
                let id = split_id(rest).1;
                let tick = if is_ticked && id.is_none() { "x" } else { "" };
                tasks.push((item.number, id, sections.path() + tick));
                is_open = true;
            }
            (_, _, Some(task)) if is_open => task.2 += text[place].trim(),
            _ => {}
        }
    }
    let pinned = tasks.iter().filter_map(|it| Some((it.1.clone()?, it.2.clone()))).collect();
    (tasks.into_iter().map(|it| (it.0, it.2)).collect(), pinned)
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
                // Text at the margin after a finished task is more likely about those to come.
                let is_open = |it: &usize| self.entries[*it].marks().all(|it| it == Mark::Open);
                let owner = above.and_then(|it| it.1.task()).or(self.outermost.filter(is_open));
                self.keep(owner, &text[place]);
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
        if owner.is_none() && matches!(field::split(source), Ok(Some((Key::Check, _)))) {
            return Err("this check stands under no task".into());
        }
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
            // Boxes under a bullet that only stands beside a task are no parts of that task.
            return Ok(Parent::Note(self.parents.last().and_then(|it| it.1.task())));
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
        let struck = struck.filter(|it| pinned.is_some() || !it.contains("~~"));
        let title = read_prose(&plain_typography(struck.unwrap_or(written)));
        if title.trim().is_empty() {
            return Err("this task has no title".into());
        }
        // "Write tests" under two different tasks or headings, or with other details, is two tasks.
        let above = parent.map_or("", |it| self.entries[it].task.id.as_str());
        let derived = Id::derived('T', digest(format!("{above}{title}")));
        let heading = self.sections.path();
        let twins = (0..).map(|n| Id::derived('T', digest(format!("{n}{heading}{above}{title}"))));
        let mut ids = std::iter::once(derived.clone()).chain(twins);
        let own = self.traits.remove(&item.number).unwrap_or_default();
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
        let is_by_hand =
            pinned.as_ref().is_none_or(|id| ids.clone().take(KNOWN_TWINS).any(|it| it == *id));
        let is_free =
            |id: &Id| *self.holders.entry(id.clone()).or_insert_with(|| own.clone()) == own;
        let id = pinned.or_else(|| ids.by_ref().take(MOST_TWINS).find(is_free));
        let id =
            id.ok_or(format!("more than {MOST_TWINS} tasks under one heading have this title"))?;
        let at = *self.index.entry(id.clone()).or_insert(self.entries.len());
        if at == self.entries.len() {
            let (task, section) = (Task::new(id.clone(), &title), self.sections.current());
            let entry = self.entries.push_mut(Entry::new(task, item.number, section, parent));
            (entry.is_by_hand, entry.is_twin) = (is_by_hand, is_by_hand && id != derived);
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
