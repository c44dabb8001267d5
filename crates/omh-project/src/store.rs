//! Adds tasks and records, and keeps the queue in step with the records.

use std::collections::HashSet;

use omh_core::{Fact, Record, Task, TaskState};
use omh_validator::{redact_command, visible};

use crate::layout::QUEUE;
use crate::log::{History, file, is_finished};
use crate::markdown::{harmless, refuse_unsafe};
use crate::queue::{Edit, Mark, Queue};
use crate::setup::pages::EMPTY_QUEUE;
use crate::{Error, Project};

/// How many of the planner's finished tasks stay in the queue.
const FINISHED_KEPT: usize = 20;

/// With five such lists, a task still fits in the queue.
const LONGEST_LIST: usize = 350;

impl Project {
    /// Puts a task at the end of the queue.
    ///
    /// It refuses an empty title, hidden characters, a secret, an id that is taken and an unknown
    /// dependency.
    pub fn add_task(&self, task: &Task) -> Result<(), Error> {
        if task.title.trim().is_empty() {
            return Err(Error::refused("the task has no title", "Say in one line what to do."));
        }
        texts(&mut task.clone()).try_for_each(|text| refuse_unsafe("the task", text))?;
        let _lock = self.lock_for_change()?;
        let queue = self.queue()?;
        self.with_history(|history| {
            let is_recorded = |id: &_| history.mentions(id);
            let is_known = |id| queue.entry(id).is_some() || is_recorded(id);
            queue.tasks(is_recorded)?;
            if is_known(&task.id) {
                let problem = format!("there already is a task {}", task.id);
                return Err(Error::refused(problem, "Give the new task a new id."));
            }
            task.after.iter().find(|id| !is_known(id)).map_or(Ok(()), |id| {
                let problem = format!("the task comes after an unknown task, {id}");
                Err(Error::refused(problem, "`omh task list --all` shows the ids."))
            })
        })?;
        let mut edit = Edit::of(&queue);
        edit.append(task);
        self.root.write(QUEUE, edit.finish()?)
    }

    /// Whether the queue can hold `task`, and if not, why.
    pub fn fits_queue(task: &Task) -> Result<(), Error> {
        let empty = Queue::read(EMPTY_QUEUE.into())?;
        let (mut edit, mut alone) = (Edit::of(&empty), task.clone());
        alone.after.clear();
        edit.append(&alone);
        edit.finish().map(drop)
    }

    /// Writes each record and brings the queue in step: a plan adds its tasks, a passed round ticks
    /// its task, a drop strikes it out and a retry reopens it. The roadmap gains a plan's
    /// milestones, and a tick for each that is proven.
    ///
    /// Each file is replaced in one step. After a crash, call it again with the same records.
    pub fn store(&self, records: &[Record]) -> Result<(), Error> {
        let _lock = self.lock_for_change()?;
        for record in records {
            let (path, text) = (file::path_of(record), file::render(record));
            let new = file::parse(&path, &text)?;
            let old = self.root.text(&path).ok().flatten();
            if old.and_then(|it| file::parse(&path, &it).ok()) != Some(new) {
                self.history.add(&self.root, &path, &text)?;
            }
        }
        let queue = self.with_history(|history| in_step(&*self.queue()?, history, records))?;
        queue.map_or(Ok(()), |text| self.root.write(QUEUE, text))?;
        crate::roadmap::keep_in_step(&self.root, records)
    }
}

/// The queue's new text, if it must change. `history` includes `records`.
fn in_step(queue: &Queue, history: &History, records: &[Record]) -> Result<Option<String>, Error> {
    let mut edit = Edit::of(queue);
    let mut wanted = HashSet::new();
    for record in records {
        let (tasks, retried) = match &record.fact {
            Fact::Plan(plan) => (plan.tasks.iter().collect(), None),
            Fact::Retry(id) => {
                (Vec::from_iter(history.known(id).and_then(|it| it.task.as_ref())), Some(id))
            }
            _ => continue,
        };
        for task in tasks.into_iter().filter(|it| queue.entry(&it.id).is_none()) {
            if !is_finished(history.state(&task.id)) && wanted.insert(&task.id) {
                edit.append(&cleaned(task));
            }
        }
        if let Some(id) = retried.filter(|id| !is_finished(history.state(id)) && wanted.insert(id))
        {
            edit.mark(id, Mark::Open);
        }
    }

    let is_planners = |task: &Task| task.goal.is_some();
    let recent = history.recent.iter().rev();
    let kept = recent.filter(|id| queue.entry(id).is_some_and(|it| is_planners(&it.task)));
    let kept: HashSet<_> = kept.take(FINISHED_KEPT).collect();
    for entry in &queue.entries {
        let id = &entry.task.id;
        let mark = match history.state(id) {
            Some(TaskState::Done) => Mark::Ticked,
            Some(TaskState::Obsolete) => Mark::Struck,
            _ => {
                edit.pin_twin(entry);
                continue;
            }
        };
        if is_planners(&entry.task) && !kept.contains(id) && !queue.is_needed(entry) {
            edit.remove(id);
        } else if mark == Mark::Ticked || entry.marks().all(|it| it != Mark::Ticked) {
            edit.mark(id, mark);
        }
    }
    Ok(Some(edit.finish()?).filter(|text| *text != queue.text))
}

/// A model's task, made fit to be committed.
pub(crate) fn cleaned(task: &Task) -> Task {
    let mut clean = task.clone();
    texts(&mut clean).for_each(|text| *text = harmless(text));
    let command = |it: &String| visible(&redact_command(it)).into_owned();
    clean.checks = task.checks.iter().map(command).collect();
    // The planner is refused far fewer. This is for a plan that was journalled before that.
    let Task { criteria, checks, owns, reads, changes_tests, .. } = &mut clean;
    [criteria, checks, owns, reads, changes_tests]
        .into_iter()
        .for_each(|it| it.truncate(LONGEST_LIST));
    if clean.title.trim().is_empty() {
        clean.title = "Untitled".into();
    }
    clean
}

fn texts(task: &mut Task) -> impl Iterator<Item = &mut String> {
    let Task { criteria, checks, owns, reads, changes_tests, .. } = task;
    let lists = [criteria, checks, owns, reads, changes_tests];
    let action = task.authority.as_mut().map(|it| &mut it.action);
    let Task { milestone, core_goal, details, notes, prediction, .. } = task;
    let labels = [milestone, core_goal, details, notes, prediction];
    let single = [Some(&mut task.title), action].into_iter().chain(labels.map(Option::as_mut));
    single.flatten().chain(lists.into_iter().flatten())
}
