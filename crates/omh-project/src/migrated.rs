//! What was taken over from format 1, which kept the state on the user's branches.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use omh_core::{Record, Sha};

/// Stands for every record that is not named.
const OTHERS: &str = "*";

/// The commits whose state was taken over, and the branch to which each old record belongs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Migrated {
    commits: BTreeSet<Sha>,
    branches: BTreeMap<String, String>,
}

impl Migrated {
    /// Reads what [`Display`](fmt::Display) gives. Of two lines on one record, the first counts.
    pub fn read(text: &str) -> Self {
        let mut migrated = Self::default();
        for line in text.lines() {
            match *line.split_whitespace().collect::<Vec<_>>() {
                ["commit", name] if name.bytes().all(|it| it.is_ascii_hexdigit()) => {
                    migrated.commits.insert(Sha::new(name));
                }
                ["branch", record, name] => {
                    migrated.branches.entry(record.into()).or_insert(name.into());
                }
                _ => {}
            }
        }
        migrated
    }

    /// The commits whose state was taken over.
    pub fn commits(&self) -> impl Iterator<Item = &Sha> {
        self.commits.iter()
    }

    /// Notes that the state of `commit` on `branch` is taken over, with these new `files`.
    pub fn add<'a>(
        &mut self,
        commit: Option<&Sha>,
        branch: &str,
        files: impl Iterator<Item = &'a str>,
    ) {
        self.commits.extend(commit.cloned());
        if self.branches.entry(OTHERS.into()).or_insert(branch.into()) != branch {
            let records = files.filter(|it| it.starts_with(crate::layout::LOGS));
            let ids = records.filter_map(|it| it.rsplit('/').next()?.strip_suffix(".md"));
            self.branches.extend(ids.map(|id| (id.into(), branch.into())));
        }
    }

    pub(crate) fn branch_of(&self, record: &Record) -> Option<String> {
        let branch = self.branches.get(record.id.as_str()).or(self.branches.get(OTHERS));
        branch.filter(|_| record.format == 1).cloned()
    }
}

impl fmt::Display for Migrated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.commits.iter().try_for_each(|it| writeln!(f, "commit {it}"))?;
        self.branches.iter().try_for_each(|(record, name)| writeln!(f, "branch {record} {name}"))
    }
}
