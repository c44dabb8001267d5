//! Turns list items into tasks.

use std::collections::HashMap;

use omh_core::{Id, Task};

use super::field::{self, Key};
use super::lines::{self, Item};
use super::value::split_id;
use super::value::{read_list, read_prose, write_code};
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
}

impl Queue {
    pub(crate) fn read(text: String) -> Result<Self, Error> {
        refuse_conflicts(QUEUE, &text)?;
        let mut reader = Reader::default();
        let mut parents: Vec<(usize, Parent)> = Vec::new();
        for item in lines::items(&text)? {
            let (line, indent) = (item.number, item.indent);
            // A stray space before a bullet makes no sub-bullet.
            parents.retain(|(above, _)| !item.starts_list && above + 1 < indent);
            let parent = if parents.len() < DEEPEST {
                reader.take(&text, item, parents.last().map(|(_, it)| *it))
            } else {
                Err(format!("the list is nested more than {DEEPEST} deep"))
            };
            parents.push((indent, parent.map_err(|problem| wrong(line, problem))?));
        }
        reader.attach_fields()?;
        Ok(Self { text, entries: reader.entries, index: reader.index })
    }
}

fn wrong(line: usize, problem: String) -> Error {
    Error::at(QUEUE, line, problem, "Correct the line, or delete it.")
}

impl Reader {
    fn take(&mut self, text: &str, item: Item, parent: Option<Parent>) -> Result<Parent, String> {
        let owner = parent.and_then(|it| match it {
            Parent::Task(owner) | Parent::Key(owner, _) => Some(owner),
            Parent::Note(owner) => owner,
        });
        let source = &text[item.text.clone()];
        let boxed = split_box(source)?;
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
            owner.into_iter().for_each(|it| self.entries[it].is_annotated = true);
            return Ok(Parent::Note(owner));
        };
        let value = match (value, &item.code) {
            ("", None) => return Ok(Parent::Key(owner, key)),
            ("", Some(code)) => write_code(code.replace("\r\n", "\n").trim_end()),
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
        let title = read_prose(struck.unwrap_or(written));
        if title.trim().is_empty() {
            return Err("this task has no title".into());
        }
        // "Write tests" under two different tasks is two tasks.
        let above = parent.map_or("", |it| self.entries[it].task.id.as_str());
        let derived = Id::derived('T', digest(format!("{above}{title}")));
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
        let id = pinned.unwrap_or_else(|| derived.clone());
        let at = *self.index.entry(id.clone()).or_insert(self.entries.len());
        if at == self.entries.len() {
            let is_by_hand = id == derived;
            self.entries.push(Entry::new(Task::new(id.clone(), &title), item.number, is_by_hand));
        }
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

/// Whether the box that starts `text` is ticked, and what follows it.
pub(crate) fn split_box(text: &str) -> Result<Option<(bool, &str)>, String> {
    let Some((inside, rest)) = text.strip_prefix('[').and_then(|it| it.split_once(']')) else {
        return Ok(None);
    };
    let is_link = rest.starts_with(['(', '[', ':']);
    match inside.trim() {
        "" => Ok(Some((false, rest.trim_start()))),
        _ if is_link => Ok(None),
        "x" | "X" => Ok(Some((true, rest.trim_start()))),
        other if other.chars().count() == 1 && !other.starts_with(char::is_alphanumeric) => {
            Err(format!("`[{other}]` is neither an open box, `[ ]`, nor a ticked one, `[x]`"))
        }
        _ => Ok(None),
    }
}
