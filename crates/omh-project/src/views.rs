//! Pages that show the ledger to people. omh never reads them.

use omh_core::TaskState;

use crate::layout::{FOLDER, VIEWS};
use crate::markdown::{Page, bullets, code_block, prose};
use crate::project::inside;
use crate::{Error, Ledger, Project, RoundLine, Standing};

type View = fn(&Ledger, &mut Page);

/// The title and the content of each of the [`VIEWS`].
const CONTENTS: [(&str, View); 2] = [("Roadmap", roadmap), ("State", state)];

impl Project {
    /// Writes the git-ignored pages that show `ledger`.
    pub fn write_views(&self, ledger: &Ledger) -> Result<(), Error> {
        self.require_manifest()?;
        for (file, (title, view)) in VIEWS.into_iter().zip(CONTENTS) {
            let mut page = Page::titled(title);
            page.block("omh rewrites this view of the queue and the records after each run.");
            view(ledger, &mut page);
            let (path, text) = (self.root.path(&format!("{FOLDER}/{file}"))?, page.text());
            if std::fs::read(&path).ok().as_deref() != Some(text.as_bytes()) {
                omh_store::Writer::quick().write(&path, text).map_err(Error::io(&path))?;
            }
        }
        Ok(())
    }

    /// Writes a page under `.omh/plans/`, such as `plans/handoff.md`. The text may be a model's, so
    /// it goes in a code block, with secrets masked and hidden characters shown.
    #[doc(hidden)]
    pub fn write_page(&self, path: &str, text: &str) -> Result<(), Error> {
        self.require_manifest()?;
        let file = inside(path)?;
        if !path.starts_with("plans/") {
            let problem = format!("`{path}` is not under plans/");
            return Err(Error::refused(problem, "The other pages are people's or generated."));
        }
        self.root.write(&file, code_block(text) + "\n")
    }
}

fn tasks(ledger: &Ledger, state: TaskState) -> String {
    let line =
        |it: &Standing| with_reason(format!("{}: {}", it.task.id, it.task.title), &it.reason);
    bullets(ledger.tasks.iter().filter(|it| it.state == state).map(line))
}

fn rounds<'a>(rounds: impl Iterator<Item = &'a RoundLine>) -> String {
    bullets(
        rounds.map(|it| with_reason(format!("{} {}: {}", it.id, it.verdict, it.title), &it.reason)),
    )
}

fn with_reason(line: String, reason: &Option<String>) -> String {
    prose(&reason.as_ref().map_or_else(|| line.clone(), |reason| format!("{line} ({reason})")))
}

fn roadmap(ledger: &Ledger, page: &mut Page) {
    page.section(
        "Goal",
        ledger.goal.as_ref().map_or("No goal is open.".into(), |it| prose(&it.text)),
    );
    let milestones = ledger.milestones.iter().map(|it| {
        let (tick, title) = (if it.done { 'x' } else { ' ' }, prose(&it.title));
        format!("[{tick}] {title} ({} of {} tasks done)", it.tasks_done, it.tasks)
    });
    page.section("Milestones", bullets(milestones));
    page.section("Ready", tasks(ledger, TaskState::Ready));
    page.section("Waiting for other tasks", tasks(ledger, TaskState::Inbox));
}

fn state(ledger: &Ledger, page: &mut Page) {
    let latest = ledger.latest.map(|at| format!("The latest record is from {at:.0}."));
    page.block(latest.as_deref().unwrap_or("Nothing is recorded yet."));
    let asked = ledger.pending.iter().map(|it| prose(&format!("{}: {}", it.id, it.ask)));
    page.section("Waiting for a person", bullets(asked));
    page.section("Blocked", tasks(ledger, TaskState::Blocked));
    page.section("Latest rounds", rounds(ledger.rounds.iter().rev().take(10)));
}
