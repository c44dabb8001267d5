//! What each task waits for.

use std::collections::HashMap;

use omh_core::{Id, Task};

use super::field::add;
use super::vocabulary::{depends_on, label};
use super::{Entry, Mark, Queue};
use crate::Error;
use crate::layout::QUEUE;

/// The tasks of each title, in lower case.
type Titles<'a> = HashMap<String, Vec<&'a Entry>>;

impl Queue {
    /// The tasks with their `after` filled in. `is_recorded` knows the ones that left the queue.
    pub(crate) fn tasks(&self, is_recorded: impl Fn(&Id) -> bool) -> Result<Vec<Task>, Error> {
        let (mut tasks, mut titles) = (Vec::new(), Titles::new());
        for entry in &self.entries {
            titles.entry(entry.task.title.to_ascii_lowercase()).or_default().push(entry);
        }
        let labelled = self.entries.iter().map(|it| (label(&it.task.title), &it.task.id));
        let labels: HashMap<_, _> = labelled.collect();
        for entry in &self.entries {
            let mut task = entry.task.clone();
            let named = depends_on(&entry.task.title).filter_map(|it| labels.get(&Some(it)));
            add(&mut task.after, named.filter(|it| ***it != task.id).map(|it| (*it).clone()));
            for reference in &entry.after {
                let find = |name: &String| self.named(name, &titles, &is_recorded);
                let ids = match find(&reference.whole) {
                    Ok(id) => Ok(vec![id]),
                    Err(_) => reference.parts.iter().map(find).collect(),
                };
                // What a ticked task came after holds nothing up.
                let is_over = entry.marks().any(|it| it != Mark::Open);
                let ids = ids.or_else(|it| if is_over { Ok(Vec::new()) } else { Err(it) });
                let cure = "Give the id or the title of a task in the queue, or delete the line.";
                add(&mut task.after, ids.map_err(|it| Error::at(QUEUE, reference.line, it, cure))?);
            }
            tasks.push(task);
        }
        // A task waits for those nested under it, unless they say that they come after it.
        for (at, entry) in self.entries.iter().enumerate() {
            let comes_first = |id: &&Id| !tasks[self.index[*id]].after.contains(&entry.task.id);
            let children: Vec<_> = entry.children.iter().filter(comes_first).cloned().collect();
            add(&mut tasks[at].after, children);
        }
        self.refuse_cycles(&tasks)?;
        Ok(tasks)
    }

    fn named(
        &self,
        name: &str,
        titles: &Titles<'_>,
        is_recorded: impl Fn(&Id) -> bool,
    ) -> Result<Id, String> {
        let unknown = || format!("`after` names an unknown task, `{name}`");
        if let Ok(id) = name.parse::<Id>() {
            return if self.entry(&id).is_some() || is_recorded(&id) {
                Ok(id)
            } else {
                Err(unknown())
            };
        }
        // A short title can happen to be the end of some id, so titles go first.
        let by_id = || self.entries.iter().filter(|it| it.answers_to(name)).collect();
        let meant = titles.get(&name.to_ascii_lowercase()).cloned().unwrap_or_else(by_id);
        match meant[..] {
            [] => Err(unknown()),
            [only] => Ok(only.task.id.clone()),
            _ => Err(format!("`after` names `{name}`, which fits several tasks")),
        }
    }

    fn refuse_cycles(&self, tasks: &[Task]) -> Result<(), Error> {
        let (mut is_seen, mut is_on_path) = (vec![false; tasks.len()], vec![false; tasks.len()]);
        for start in 0..tasks.len() {
            let mut path = vec![(start, tasks[start].after.iter())];
            while let Some((at, waits_for)) = path.last_mut() {
                (is_seen[*at], is_on_path[*at]) = (true, true);
                match waits_for.find_map(|id| self.index.get(id).copied()) {
                    Some(next) if is_on_path[next] => {
                        let cycle = path.iter().map(|(at, _)| *at).skip_while(|at| *at != next);
                        return Err(self.cycle(&cycle.chain([next]).collect::<Vec<_>>()));
                    }
                    Some(next) if !is_seen[next] => path.push((next, tasks[next].after.iter())),
                    Some(_) => {}
                    None => {
                        is_on_path[*at] = false;
                        path.pop();
                    }
                }
            }
        }
        Ok(())
    }

    fn cycle(&self, members: &[usize]) -> Error {
        let members = || members.iter().map(|at| &self.entries[*at]);
        let names: Vec<_> =
            members().map(|it| format!("{} (line {})", it.task.id, it.line)).collect();
        let line = members().find_map(|it| it.after.first()).map_or(1, |it| it.line);
        let problem = format!("a dependency cycle: {}", names.join(" waits for "));
        Error::at(QUEUE, line, problem, "Delete one of their `after` lines.")
    }
}
