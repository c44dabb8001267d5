//! The queue: a Markdown task list that people and omh both edit.

mod boxes;
mod details;
mod edit;
mod field;
pub(crate) mod lines;
mod merge;
mod order;
mod read;
mod value;
mod vocabulary;

use std::collections::HashMap;
use std::ops::Range;

pub(crate) use boxes::split_box;
pub(crate) use edit::Edit;
pub(crate) use field::write_plainly;
pub use merge::merge_lists;
use omh_core::{Id, Task};
pub(crate) use value::{read_prose, write_prose};

/// A queue's text and the tasks in it.
pub(crate) struct Queue {
    pub(crate) text: String,
    pub(crate) entries: Vec<Entry>,
    index: HashMap<Id, usize>,
}

impl Queue {
    pub(crate) fn entry(&self, id: &Id) -> Option<&Entry> {
        self.entries.get(*self.index.get(id)?)
    }

    /// Whether removing the task would cost a person's note, or break a reference to it. The records
    /// keep a task's id, but not its title.
    pub(crate) fn is_needed(&self, entry: &Entry) -> bool {
        let references = self.entries.iter().flat_map(|it| &it.after);
        let mut names = references.flat_map(|it| it.parts.iter().chain([&it.whole]));
        entry.is_annotated || names.any(|it| it != entry.task.id.as_str() && entry.answers_to(it))
    }
}

/// How a task's line looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mark {
    Open,
    Struck,
    Ticked,
}

/// One task, however many times a merge has repeated its lines.
pub(crate) struct Entry {
    /// The task, as yet without its `after`.
    pub(crate) task: Task,
    /// Whether a person has written anything under or beside it.
    is_annotated: bool,
    line: usize,
    /// Whether its id comes from its title.
    is_by_hand: bool,
    /// Whether it comes from its heading too, since another task has that title.
    is_twin: bool,
    section: usize,
    parent: Option<usize>,
    /// The lines under it that are no fields.
    text: String,
    heads: Vec<Head>,
    fields: Vec<Range<usize>>,
    after: Vec<Reference>,
    children: Vec<Id>,
}

impl Entry {
    fn new(task: Task, line: usize, section: usize, parent: Option<usize>) -> Self {
        let (is_annotated, is_by_hand, is_twin, text) = Default::default();
        let (heads, fields, after, children) = Default::default();
        Self {
            task,
            is_annotated,
            line,
            is_by_hand,
            is_twin,
            section,
            parent,
            text,
            heads,
            fields,
            after,
            children,
        }
    }

    fn answers_to(&self, name: &str) -> bool {
        self.task.id.answers_to(name)
            || self.task.title.eq_ignore_ascii_case(name)
            || vocabulary::label(&self.task.title) == Some(name)
    }

    /// The mark of each copy of its first line.
    pub(crate) fn marks(&self) -> impl Iterator<Item = Mark> {
        self.heads.iter().map(|it| it.mark)
    }
}

/// A task's first line, and the places in it that an edit changes.
struct Head {
    lines: Range<usize>,
    tick: Range<usize>,
    title: Range<usize>,
    is_pinned: bool,
    mark: Mark,
}

/// The value of an `after` line: one name, or several with commas between them.
struct Reference {
    line: usize,
    whole: String,
    parts: Vec<String>,
}
