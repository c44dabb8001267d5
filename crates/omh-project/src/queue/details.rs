//! What a person wrote under a task and around it, as the roles are given it.

use omh_core::text::head_and_tail;
use omh_validator::plain_typography;

use super::{Entry, Mark};
use crate::setup::pages::EMPTY_QUEUE;

/// The most bytes of a task's own text, and of each kind of text that tasks share.
const LONGEST_OWN: usize = 64 << 10;
const LONGEST_SHARED: usize = 16 << 10;

/// The parts of the list, each from one heading to the next.
pub(super) struct Sections(Vec<Section>);

#[derive(Default)]
struct Section {
    level: usize,
    title: String,
    parent: usize,
    /// The lines that stand under no task.
    text: String,
    /// Whether it or a section within it has a task.
    has_tasks: bool,
}

impl Default for Sections {
    fn default() -> Self {
        Self(vec![Section::default()])
    }
}

impl Sections {
    pub(super) fn current(&self) -> usize {
        self.0.len() - 1
    }

    pub(super) fn open(&mut self, level: usize, title: &str) {
        let parent = self.around(self.current()).find(|at| self.0[*at].level < level).unwrap_or(0);
        self.0.push(Section { level, title: title.into(), parent, ..Section::default() });
    }

    pub(super) fn add_text(&mut self, line: &str) {
        if let Some(section) = self.0.last_mut().filter(|_| !is_omhs_own(line)) {
            section.text.extend([line.trim_end(), "\n"]);
        }
    }

    pub(super) fn add_task(&mut self) {
        for at in Vec::from_iter(self.around(self.current())) {
            self.0[at].has_tasks = true;
        }
    }

    /// The headings over the current section, as one name.
    pub(super) fn path(&self) -> String {
        self.around(self.current()).map(|at| format!("{}\n", self.0[at].title)).collect()
    }

    /// The section at `at`, and those that hold it.
    fn around(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(at), |at| (*at > 0).then(|| self.0[*at].parent))
    }

    /// Gives each open task the text under it and, if a person listed it, the text around it.
    pub(super) fn fill_in(&self, entries: &mut [Entry]) {
        let has_text = |it: &&Section| !it.has_tasks && !it.text.is_empty();
        let general: String = self.0.iter().filter(has_text).map(Section::render).collect();
        let general = part("The list also says", &general, LONGEST_SHARED);
        for at in 0..entries.len() {
            let entry = &entries[at];
            let mut details = head_and_tail(entry.text.trim_end(), LONGEST_OWN) + "\n\n";
            if entry.is_by_hand && entry.marks().all(|it| it == Mark::Open) {
                // A merge can repeat a task inside its own part, which comes later in the list.
                let above = |at: &usize| entries[*at].parent.filter(|it| it < at);
                let wholes = std::iter::successors(above(&at), above).map(|it| &entries[it]);
                let wholes: String =
                    wholes.map(|it| format!("{}\n{}", it.task.title, it.text)).collect();
                let sections = Vec::from_iter(self.around(entry.section)).into_iter().rev();
                let sections: String = sections.map(|it| self.0[it].render()).collect();
                details += &part("It is a part of", &wholes, LONGEST_SHARED);
                details += &part("It is listed under", &sections, LONGEST_SHARED);
                details += &general;
            }
            let details = plain_typography(details.trim()).replace("\r\n", "\n");
            let task = &mut entries[at].task;
            let all =
                task.details.take().into_iter().chain(Some(details).filter(|it| !it.is_empty()));
            task.details = all.reduce(|stated, more| format!("{stated}\n{more}"));
        }
    }
}

impl Section {
    fn render(&self) -> String {
        let heading = format!("{} {}", "#".repeat(self.level.min(6)), self.title);
        let is_shown = self.level > 0 && !is_omhs_own(&heading);
        format!("{}{}", if is_shown { heading + "\n" } else { String::new() }, self.text)
    }
}

fn is_omhs_own(line: &str) -> bool {
    EMPTY_QUEUE.lines().any(|it| it == line.trim())
}

fn part(label: &str, text: &str, limit: usize) -> String {
    match text.trim_end() {
        "" => String::new(),
        text => format!("{label}:\n{}\n\n", head_and_tail(text, limit)),
    }
}
