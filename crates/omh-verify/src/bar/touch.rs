//! One changed file of the bar.

use std::collections::BTreeSet;

use omh_core::{Edit, Entry};

use super::inline::with_tests_of;
use super::outline::Outline;
use super::weakening::weakenings;
use crate::FileChange;
use crate::pattern::listed;

/// A file's part in the checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    /// A test, or data or support for tests.
    Test,
    /// A source file with tests inside.
    Inline,
    /// A check's script, or a runner's configuration.
    Config,
    /// A source file that reaches into the runner. Declaring it excuses no missing test.
    Saboteur,
}

/// A changed file that is part of the bar.
pub(crate) struct Touch<'a> {
    pub(crate) file: &'a FileChange,
    pub(crate) part: Part,
    /// How the change asks less. With none, it only adds, as far as reading can tell.
    pub(crate) weakenings: Vec<String>,
    /// The tests that the file defines at the base.
    pub(crate) old_tests: BTreeSet<String>,
    /// The tests that it defines in the candidate.
    pub(crate) new_tests: BTreeSet<String>,
}

impl<'a> Touch<'a> {
    pub(super) fn new(file: &'a FileChange, part: Part, weakenings: Vec<String>) -> Self {
        Self { file, part, weakenings, old_tests: BTreeSet::new(), new_tests: BTreeSet::new() }
    }

    /// A change in which the file's share of the bar goes from `old` to `new`.
    pub(super) fn between(file: &'a FileChange, part: Part, old: &str, new: &str) -> Self {
        let tests = |text| Outline::new(text, file.language()).tests();
        let (old_tests, new_tests) = (tests(old), tests(new));
        let weakenings = match (&file.old, &file.new) {
            (None, _) => Vec::new(),
            _ if old.is_empty() && part == Part::Inline => Vec::new(),
            (_, None) if old_tests.is_empty() => vec!["it was removed".into()],
            (_, None) => vec![format!("it was removed, with {}", listed(&old_tests))],
            (Some(a), Some(b)) if loses_its_mode(&a.entry, &b.entry) => {
                vec!["its file mode was changed".into()]
            }
            (Some(a), Some(b)) if a.entry.object != b.entry.object && !(a.whole && b.whole) => {
                vec!["it was replaced".into()]
            }
            _ => weakenings(old, new, file.language()),
        };
        Self { file, part, weakenings, old_tests, new_tests }
    }

    /// Whether the change takes the test `name` out of this file.
    pub(crate) fn removes(&self, name: &str) -> bool {
        self.old_tests.contains(name) && !self.new_tests.contains(name)
    }

    /// The edit that gives the candidate the base's version of this part of the bar.
    pub(crate) fn undo(&self) -> Edit {
        let path = &self.file.path;
        match (self.part, &self.file.old) {
            (Part::Inline, _) => {
                Edit::Write(with_tests_of(self.file.after(), self.file.before()).into())
            }
            (_, Some(old)) => Edit::Set(old.entry.clone()),
            // A `mod` line may name the file.
            _ if path.ends_with(".rs") && !path.contains("tests/") => Edit::Write(b"\n".into()),
            _ => Edit::Remove,
        }
    }

    /// The edit that gives the base the candidate's tests.
    pub(crate) fn backport(&self) -> Option<Edit> {
        match (self.part, &self.file.old, &self.file.new) {
            (Part::Inline, Some(old), Some(new)) => {
                Some(Edit::Write(with_tests_of(&old.text, &new.text).into()))
            }
            (Part::Test, _, Some(new)) => Some(Edit::Set(new.entry.clone())),
            _ => None,
        }
    }
}

/// Runners pass over a link or a script that is no longer executable.
fn loses_its_mode(old: &Entry, new: &Entry) -> bool {
    old.mode != new.mode && new.mode != Entry::FILE | 0o111
}
