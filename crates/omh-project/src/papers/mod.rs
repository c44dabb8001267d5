//! The pages of the gated workflow, which a person reads, annotates and edits.

mod notes;
mod write;

use omh_core::{Id, Task};
use omh_validator::plain_typography;

use crate::markdown::refuse_unsafe;
use crate::queue::{Mark, Queue};
use crate::text::digest;
use crate::{Error, Project};

const GOAL_MARK: &str = "<!-- omh:goal ";
const ADDRESSED_MARK: &str = "<!-- omh:addressed -->";
/// A longer page would not fit in a prompt beside everything else.
const LONGEST_KB: usize = 96;

/// One of the pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Paper {
    /// What the researcher found.
    Research,
    /// What will be done.
    Plan,
    /// The final evaluation.
    Evaluation,
}

impl Paper {
    /// Its path from the top of the project.
    pub fn path(self) -> &'static str {
        match self {
            Self::Research => ".omh/plans/research.md",
            Self::Plan => ".omh/plans/plan.md",
            Self::Evaluation => ".omh/plans/eval_report.md",
        }
    }
}

/// A page as it stands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Draft {
    /// Its text, with line feeds alone.
    pub text: String,
    /// The person's notes that no role has addressed yet.
    pub notes: Vec<String>,
    /// Changes whenever what it says does, but not with line endings or a formatter's spacing.
    pub digest: String,
    /// The goal that it was written for. A person's own page names none.
    pub goal: Option<Id>,
}

impl Draft {
    fn of(text: String) -> Self {
        let lines = text.lines().filter(|it| !it.starts_with(GOAL_MARK) && !it.trim().is_empty());
        let said = lines.map(str::trim_end).collect::<Vec<_>>().join("\n");
        let mark = text.lines().find_map(|it| it.strip_prefix(GOAL_MARK)?.split(' ').next());
        Self {
            notes: notes::read(&text),
            digest: format!("{:032x}", digest(said)),
            goal: mark.and_then(|it| it.parse().ok()),
            text,
        }
    }

    /// The line, counted from 1, on which each of its notes starts.
    pub fn note_lines(&self) -> Vec<usize> {
        notes::located(&self.text).iter().map(|it| it.0.start + 1).collect()
    }

    /// Whether it belongs to `goal`, and is not left over from another.
    pub fn is_for(&self, goal: &Id) -> bool {
        self.goal.as_ref().is_none_or(|it| it == goal)
    }

    /// Its first line of text, without the marks of a heading.
    pub fn title(&self) -> &str {
        let mut lines = self.text.lines().map(|it| it.trim().trim_start_matches('#').trim());
        lines.find(|it| !it.is_empty() && !it.starts_with("<!--")).unwrap_or_default()
    }

    /// The open boxes of a plan as tasks, read as the queue is. `None` if it has no box at all.
    pub fn tasks(&self) -> Result<Option<Vec<Task>>, Error> {
        let read = || {
            let queue = Queue::read(notes::blanked(&self.text))?;
            let tasks = queue.tasks(|_| false)?.into_iter().zip(&queue.entries);
            let open = tasks.filter(|(_, entry)| entry.marks().all(|it| it == Mark::Open));
            let mut open: Vec<_> = open.map(|it| it.0).collect();
            // Every role is given the whole plan.
            open.iter_mut().for_each(|it| it.details = None);
            Ok((!queue.entries.is_empty()).then_some(open))
        };
        read().map_err(|error| match error {
            Error::Invalid { line, problem, cure, .. } => {
                Error::Invalid { file: Paper::Plan.path().into(), line, problem, cure }
            }
            other => other,
        })
    }
}

impl Project {
    /// The page, unless it is missing or empty.
    pub fn paper(&self, paper: Paper) -> Result<Option<Draft>, Error> {
        let Some(text) = self.page(paper.path())?.filter(|it| !it.trim().is_empty()) else {
            return Ok(None);
        };
        if text.len() > LONGEST_KB << 10 {
            let problem = format!("the page is longer than {LONGEST_KB} KB");
            return Err(Error::at(paper.path(), 1, problem, "Move details to a committed file."));
        }
        let text = plain_typography(&text).into_owned();
        refuse_unsafe(paper.path(), &text)?;
        Ok(Some(Draft::of(text)))
    }

    /// Puts a person's note into the page after its line `after`, which counts from 1.
    pub fn annotate(&self, paper: Paper, after: usize, note: &str) -> Result<(), Error> {
        refuse_unsafe("the note", note)?;
        let _lock = self.lock_for_change()?;
        let missing = || Error::refused(format!("there is no {}", paper.path()), "Run `omh plan`.");
        let draft = self.paper(paper)?.ok_or_else(missing)?;
        self.root.write(paper.path(), notes::inserted(&draft.text, after, note))
    }

    /// Rewords the page's note with this `index` among its notes, or with no text removes it.
    pub fn change_note(&self, paper: Paper, index: usize, note: Option<&str>) -> Result<(), Error> {
        refuse_unsafe("the note", note.unwrap_or_default())?;
        let _lock = self.lock_for_change()?;
        let text = self.paper(paper)?.map(|it| it.text).unwrap_or_default();
        let missing = || Error::refused("there is no such note", "Read the page again.");
        let (place, _) = notes::located(&text).into_iter().nth(index).ok_or_else(missing)?;
        self.root.write(paper.path(), notes::replaced(&text, place, note))
    }

    /// Marks a person's own pages as used up by `goal`, so that no later goal takes them for its own.
    #[doc(hidden)]
    pub fn retire_papers(&self, goal: &Id) -> Result<(), Error> {
        for paper in [Paper::Research, Paper::Plan] {
            if let Some(draft) = self.paper(paper)?.filter(|it| it.goal.is_none()) {
                let text = format!("{}\n\n{GOAL_MARK}{goal} -->\n", draft.text.trim_end());
                self.root.write(paper.path(), text)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use omh_store::normalized;

    use super::*;

    #[test]
    fn a_plan_saved_another_way_is_the_same_plan_and_a_note_cuts_no_task() {
        let clean = "# Plan\n\n- [ ] One\n> NOTE: why?\n  - check: `true`\n- [x] Two\n";
        let saved = format!("\u{feff}{}\r\n", clean.replace('\n', " \r\n"));
        let [clean, saved] = [clean, &saved].map(|it| Draft::of(normalized(it)));
        assert_eq!((&clean.digest, &clean.notes), (&saved.digest, &saved.notes));
        let tasks = saved.tasks().unwrap().unwrap();
        assert_eq!((tasks.len(), tasks[0].checks.as_slice()), (1, &["true".to_owned()][..]));
        assert_ne!(Draft::of(clean.text.replace("One", "one")).digest, clean.digest);
    }
}
