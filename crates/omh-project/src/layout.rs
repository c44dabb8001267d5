//! The files under `.omh/`, by their paths from the top of the project, and how each is versioned.

use omh_store::{TEMPORARY, is_litter};

/// omh's folder.
pub const FOLDER: &str = ".omh";
/// The settings.
pub const MANIFEST: &str = ".omh/harness_manifest.md";
/// What the project is for.
pub const CORE_GOALS: &str = ".omh/goals/core_goals.md";
/// The folder of the project's own prompts.
pub const PROMPTS: &str = ".omh/prompts/";
/// The queue.
pub const QUEUE: &str = ".omh/goals/todo.md";
/// How the name of an issue's branch starts. The work there is for that issue alone.
pub const ISSUE_BRANCHES: &str = "omh/issue-";
/// The folder of the records.
pub const LOGS: &str = ".omh/logs";
/// The ignore file.
pub const IGNORE: &str = ".omh/.gitignore";
/// What that holds where the settings are on no branch of the user's.
pub const IGNORE_ALL: &str = "*\n";
/// The file of [`Migrated`](crate::Migrated).
pub const MIGRATED: &str = ".omh/migrated.txt";
pub(crate) const NOTES: &str = ".omh/memory/notes";
pub(crate) const MILESTONES: &str = ".omh/goals/task_roadmap.md";
pub(crate) const ARCHITECTURE: &str = ".omh/architecture.md";
pub(crate) const SETUP: &str = ".omh/setup.md";
/// Pages that are written anew from the queue and the records.
pub(crate) const VIEWS: [&str; 2] = ["roadmap.md", "memory/state.md"];

pub(crate) const SETTINGS: [&str; 8] = [
    IGNORE,
    MANIFEST,
    CORE_GOALS,
    PROMPTS,
    ".omh/bootloader.md",
    ".omh/attention/context_router.md",
    ".omh/memory/surprise_gate.md",
    ".omh/orchestration/loop.md",
];

/// What a file under `.omh/` is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "whoever versions the files must handle each")]
pub enum Kind {
    /// A setting, which `omh init` puts on the user's branch.
    Setting,
    /// A record or a note, which is only ever added.
    Record,
    /// A list, which is merged item by item.
    List,
    /// Any other page of the state.
    Page,
    /// A view or a temporary file, which is not versioned.
    Transient,
}

impl Kind {
    /// The kind of the file at `path`.
    pub fn of(path: &str) -> Self {
        let (folder, name) = path.rsplit_once('/').unwrap_or_default();
        let inside = path.strip_prefix(".omh/").unwrap_or(path);
        let is_below = |top: &str| folder.strip_prefix(top).is_some_and(|it| it.starts_with('/'));
        if is_litter(name) || name.starts_with(TEMPORARY) {
            Self::Transient
        } else if is_below(LOGS) || is_below(NOTES) || folder == NOTES {
            Self::Record
        } else if SETTINGS.contains(&path) || path.starts_with(PROMPTS) {
            Self::Setting
        } else if [QUEUE, MILESTONES, MIGRATED, ".omh/memory/project_facts.md"].contains(&path) {
            Self::List
        } else if VIEWS.contains(&inside)
            || omh_core::note::VIEWS.contains(&inside)
            || inside == ".gitattributes"
        {
            Self::Transient
        } else {
            Self::Page
        }
    }
}

/// Whether a project cannot do without the file at `path`, so that its loss is never meant.
pub fn is_required(path: &str) -> bool {
    let pages = [QUEUE, MILESTONES, ARCHITECTURE, SETUP, MIGRATED, ".omh/logs/README.md"];
    pages.contains(&path) || SETTINGS.contains(&path) || Kind::of(path) == Kind::Record
}
