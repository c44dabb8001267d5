//! The bar that a candidate is measured by, and what the candidate does to it.

mod inline;
mod language;
mod make;
mod manifest;
mod outline;
mod paths;
mod reach;
mod sabotage;
mod shell;
mod weakening;

use std::collections::{BTreeSet, HashSet};

use omh_core::{Edit, Entry, Fault};

pub(crate) use language::Language;
pub(crate) use paths::is_test_path;
pub(crate) use reach::Reach;

use crate::diff::Snapshot;
use crate::globs::{extension, file_name, folder, join};
use crate::pattern::quoted;
use crate::{Diff, FileChange, Trees};
use outline::Outline;

/// A file's part in the checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    /// A test, or data or support for tests.
    Test,
    /// A source file with tests inside.
    Inline,
    /// A check's script, or a runner's configuration.
    Config,
    /// A file with other jobs too, which cannot be put back without breaking those.
    Shared,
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

impl Touch<'_> {
    /// The edit that gives the candidate the base's version of this part of the bar.
    pub(crate) fn undo(&self) -> Option<Edit> {
        Some(match (self.part, &self.file.old) {
            (Part::Shared, _) => return None,
            (Part::Inline, _) => {
                Edit::Write(inline::with_tests_of(self.file.after(), self.file.before()).into())
            }
            (_, Some(old)) => Edit::Set(old.entry.clone()),
            // A `mod` line may name the file.
            (_, None)
                if extension(&self.file.path) == "rs" && !self.file.path.contains("tests/") =>
            {
                Edit::Write(b"\n".into())
            }
            (_, None) => Edit::Remove,
        })
    }

    /// The edit that gives the base the candidate's tests.
    pub(crate) fn backport(&self) -> Option<Edit> {
        match (self.part, &self.file.old, &self.file.new) {
            (Part::Inline, Some(old), Some(new)) => {
                Some(Edit::Write(inline::with_tests_of(&old.text, &new.text).into()))
            }
            (Part::Test, _, Some(new)) => Some(Edit::Set(new.entry.clone())),
            _ => None,
        }
    }
}

/// Every part of the bar that `diff` touches.
pub(crate) async fn touches<'a>(
    diff: &'a Diff,
    checks: &[&Reach],
    trees: &dyn Trees,
    base: &mut Snapshot,
) -> Result<Vec<Touch<'a>>, Fault> {
    let mut touches = Vec::new();
    for file in &diff.files {
        let mut touch = classify(file, diff, checks, base);
        let is_test = touch.as_ref().is_some_and(|touch| touch.part == Part::Test);
        let mut harm = sabotage::of_the_runner(file, is_test);
        if let Some(line) = sabotage::exit_on_load(file).filter(|_| touch.is_none()) {
            let tests = test_sources(base);
            base.load(trees, &tests).await?;
            let texts = checks.iter().map(|it| it.text.as_str());
            if texts
                .chain(tests.iter().map(|it| base.text(it)))
                .any(|it| sabotage::loads(it, &file.path))
            {
                harm.push(format!("it ends the process with {line} as soon as a test loads it"));
            }
        }
        if !harm.is_empty() {
            touch
                .get_or_insert_with(|| Touch::of(file, Part::Shared, Vec::new()))
                .weakenings
                .extend(harm);
        }
        touches.extend(touch);
    }
    Ok(touches)
}

/// The files of a commit that may define tests.
pub(crate) fn test_sources(files: &Snapshot) -> Vec<String> {
    let is_source = |path: &&String| is_test_path(path) && Language::of(path, "") != Language::Data;
    files.entries.keys().filter(is_source).cloned().collect()
}

impl<'a> Touch<'a> {
    fn of(file: &'a FileChange, part: Part, weakenings: Vec<String>) -> Self {
        Self { file, part, weakenings, old_tests: BTreeSet::new(), new_tests: BTreeSet::new() }
    }

    /// A change from the tests `old` to the tests `new`.
    fn between(file: &'a FileChange, part: Part, old: &str, new: &str) -> Self {
        let language = file.language();
        let tests = |text| Outline::new(text, language).tests();
        let mut touch = Self {
            old_tests: tests(old),
            new_tests: tests(new),
            ..Self::of(file, part, Vec::new())
        };
        touch.weakenings = match (&file.old, &file.new) {
            (None, _) => Vec::new(),
            (Some(_), None) if touch.old_tests.is_empty() => vec!["it was removed".into()],
            (Some(_), None) => {
                vec![format!("it was removed, with {}", crate::pattern::listed(&touch.old_tests))]
            }
            (Some(a), Some(b))
                if a.entry.object == b.entry.object && b.entry.mode != Entry::FILE =>
            {
                Vec::new()
            }
            (Some(a), Some(b))
                if a.entry.mode != b.entry.mode
                    && b.entry.mode != 0o100755
                    && part != Part::Inline =>
            {
                vec!["its file mode was changed".into()]
            }
            (Some(a), Some(b)) if !a.whole || !b.whole => vec!["it was replaced".into()],
            (Some(_), Some(_)) if old.is_empty() && part == Part::Inline => Vec::new(),
            (Some(_), Some(_)) => weakening::weakenings(old, new, language),
        };
        touch
    }
}

fn classify<'a>(
    file: &'a FileChange,
    diff: &Diff,
    checks: &[&Reach],
    base: &Snapshot,
) -> Option<Touch<'a>> {
    let (path, old, new) = (file.path.as_str(), file.before(), file.after());
    let uses = |programs: &[&str]| checks.iter().any(|check| check.uses(programs));
    // A project's first tests bring their configuration with them.
    let is_first = || !base.entries.keys().any(|path| is_test_path(path) || path.ends_with(".rs"));
    let hides_makefile =
        make::NAMES.iter().skip_while(|name| **name != file_name(path)).skip(1).any(|name| {
            checks.iter().any(|check| check.entry_points.contains_key(&join(folder(path), name)))
        });
    if file.old.is_none() && (paths::shadows_a_runner(path) || hides_makefile) {
        return Some(Touch::of(
            file,
            Part::Config,
            vec!["it would be loaded in place of the real runner".into()],
        ));
    }
    if let Some(mut changes) = manifest::changes(file, diff, checks) {
        changes.retain(|change| !(change.contains("pytest") && is_first()));
        return (!changes.is_empty()).then(|| Touch::of(file, Part::Shared, changes));
    }
    if paths::configures(path).is_some_and(uses) {
        let mut touch = Touch::between(file, Part::Config, &uncommented(old), &uncommented(new));
        let known: HashSet<_> = old.lines().map(|line| line.trim().trim_end_matches(',')).collect();
        let lax = uncommented(new);
        let lax = lax
            .lines()
            .filter(|it| paths::relaxes(it) && !known.contains(it.trim().trim_end_matches(',')));
        if file.old.is_some() || !is_first() {
            touch.weakenings.extend(lax.map(|line| format!("it gained {}", quoted(line))));
        }
        return Some(touch);
    }
    let is_named = checks.iter().any(|check| check.files.contains(path));
    if is_named || is_test_path(path) {
        let is_script = is_named && (file.language() == Language::Shell || !is_test_path(path));
        return Some(Touch::between(
            file,
            if is_script { Part::Config } else { Part::Test },
            old,
            new,
        ));
    }
    inline_tests(file, diff, uses(&["doctest", "--doctest-modules"]))
}

fn inline_tests<'a>(file: &'a FileChange, diff: &Diff, runs_doctests: bool) -> Option<Touch<'a>> {
    let language = file.language();
    let mut touch = None;
    if language == Language::Rust {
        let (old, new) = (inline::rust_tests(file.before()), inline::rust_tests(file.after()));
        touch = (old != new).then(|| Touch::between(file, Part::Inline, &old, &new));
    }
    if language == Language::Rust || runs_doctests {
        let examples = inline::examples(file.before(), language).into_iter();
        for line in examples.filter(|line| !diff.files.iter().any(|it| it.after().contains(line))) {
            let touch = touch.get_or_insert_with(|| Touch::of(file, Part::Shared, Vec::new()));
            touch.weakenings.push(format!("an example in its documentation lost {}", quoted(line)));
        }
    }
    touch
}

fn uncommented(config: &str) -> String {
    crate::pattern::re!(r"(?m)^\s*(#|//|;).*").replace_all(config, "").into_owned()
}
