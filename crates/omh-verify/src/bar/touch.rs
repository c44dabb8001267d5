//! One changed file of the bar.

use std::collections::BTreeSet;

use omh_core::Edit;

use crate::FileChange;

/// A file's part in the checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    /// A test, or data or support for tests.
    Test,
    /// A source file with tests inside.
    Inline,
    /// A check's script, or a runner's configuration.
    Config,
}

/// A changed file that is part of the bar.
pub(crate) struct Touch<'a> {
    pub(crate) file: &'a FileChange,
    pub(crate) part: Part,
    /// The tests that the file defines at the base.
    pub(crate) old_tests: BTreeSet<String>,
    /// The tests that it defines in the candidate.
    pub(crate) new_tests: BTreeSet<String>,
    /// The functions, classes and constants that it loses.
    pub(crate) lost_names: BTreeSet<String>,
    /// Those that it gains.
    pub(crate) gained_names: BTreeSet<String>,
    /// Whether it follows a change of the program, with which its old version cannot work.
    pub(crate) follows: bool,
    /// For a source file, the new code with the old tests, and the old code with the new tests.
    pub(super) crossed: Option<[String; 2]>,
}

impl<'a> Touch<'a> {
    pub(super) fn new(file: &'a FileChange, part: Part) -> Self {
        let (old_tests, new_tests, lost_names, gained_names) = Default::default();
        Self {
            file,
            part,
            old_tests,
            new_tests,
            lost_names,
            gained_names,
            follows: false,
            crossed: None,
        }
    }

    /// Whether the change takes the test `name` out of this file.
    pub(crate) fn removes(&self, name: &str) -> bool {
        self.old_tests.contains(name) && !self.new_tests.contains(name)
    }

    /// The edit that gives the candidate the base's version of this part of the bar.
    pub(crate) fn undo(&self) -> Edit {
        let path = &self.file.path;
        match (&self.crossed, &self.file.old) {
            (Some([text, _]), _) => Edit::Write(text.clone().into()),
            (_, Some(old)) => Edit::Set(old.entry.clone()),
            // A `mod` line may name the file.
            _ if path.ends_with(".rs") && !path.contains("tests/") => Edit::Write(b"\n".into()),
            _ => Edit::Remove,
        }
    }

    /// The edit that gives the base the candidate's tests.
    pub(crate) fn backport(&self) -> Option<Edit> {
        match (&self.crossed, &self.file.new) {
            (Some([_, text]), _) => {
                self.file.old.as_ref().map(|_| Edit::Write(text.clone().into()))
            }
            (_, Some(new)) if self.part == Part::Test => Some(Edit::Set(new.entry.clone())),
            (_, None) if self.part == Part::Test => Some(Edit::Remove),
            _ => None,
        }
    }
}
