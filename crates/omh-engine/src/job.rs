//! The jobs of a run, and the folder of each.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// A line of work with a journal and slots of its own, in which one round is in flight at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum JobId {
    /// One of a run's jobs. The first also plans and audits.
    Number(usize),
    /// The one whose executor is a person's own agent.
    Interactive,
    /// One that makes single attempts for another job, here or on another machine.
    Seat(usize),
}

impl JobId {
    pub(crate) fn name(self) -> String {
        match self {
            Self::Number(number) => number.to_string(),
            Self::Interactive => "interactive".into(),
            Self::Seat(number) => format!("seat-{number}"),
        }
    }

    pub(crate) const MAIN: Self = Self::Number(0);

    /// Whether it plans, audits and decides that the run is over.
    pub(crate) fn leads(self) -> bool {
        matches!(self, Self::MAIN | Self::Interactive)
    }

    pub(crate) fn folder(self, state: &Path) -> PathBuf {
        match self {
            Self::MAIN => state.to_owned(),
            Self::Number(number) => state.join(format!("lanes/{number}")),
            Self::Interactive => state.join("lanes/interactive"),
            Self::Seat(number) => state.join(format!("seats/{number}")),
        }
    }
}

/// The main job, and every other that has been used.
pub(crate) fn used(state: &Path) -> Vec<JobId> {
    let folders = fs::read_dir(state.join("lanes")).into_iter().flatten().flatten();
    let used = folders.filter_map(|it| match it.file_name().to_str()? {
        "interactive" => Some(JobId::Interactive),
        number => number.parse().ok().map(JobId::Number),
    });
    used.chain([JobId::MAIN]).collect::<BTreeSet<_>>().into_iter().collect()
}
