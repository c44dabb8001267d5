//! Which changed files are part of the bar.

use std::collections::HashSet;

use omh_core::Fault;

use super::{Language, Part, Reach, Touch, inline, is_test_path, make, manifest, paths, sabotage};
use crate::diff::Snapshot;
use crate::globs::{file_name, folder, join};
use crate::pattern::{quoted, re};
use crate::{Diff, FileChange, Trees};

/// Every part of the bar that `diff` touches.
pub(crate) async fn touches<'a>(
    diff: &'a Diff,
    checks: &[Reach],
    trees: &dyn Trees,
    base: &mut Snapshot,
) -> Result<Vec<Touch<'a>>, Fault> {
    let mut touches = Vec::new();
    // A project's first tests bring their configuration with them.
    let has_tests = base.entries.keys().any(|path| is_test_path(path) || path.ends_with(".rs"));
    for file in &diff.files {
        let mut touch = Bar { diff, checks, base, has_tests }.classify(file);
        let is_program = touch.as_ref().is_none_or(|touch| touch.part == Part::Inline);
        let mut harm = sabotage::of_the_runner(file, is_program);
        if is_program && let Some(line) = sabotage::exit_on_load(file) {
            let tests = test_sources(base);
            base.load(trees, &tests).await?;
            let scripts = checks.iter().map(|check| check.text.as_str());
            let mut texts = scripts.chain(tests.iter().map(|path| base.text(path)));
            if texts.any(|text| sabotage::loads(text, &file.path)) {
                harm.push(format!("it can end the tests that load it as a success: {line}"));
            }
        }
        if is_program {
            harm.extend(sabotage::of_a_script(file, checks));
        }
        if !harm.is_empty() {
            let touch = touch.get_or_insert_with(|| Touch::new(file, Part::Saboteur, Vec::new()));
            touch.weakenings.extend(harm);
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

struct Bar<'a> {
    diff: &'a Diff,
    checks: &'a [Reach],
    base: &'a Snapshot,
    has_tests: bool,
}

impl Bar<'_> {
    fn classify<'f>(&self, file: &'f FileChange) -> Option<Touch<'f>> {
        let path = file.path.as_str();
        if file.old.is_none() && (paths::shadows_a_runner(path) || self.misleads_make(path)) {
            let harm = "it would keep the real runner from running".to_owned();
            return Some(Touch::new(file, Part::Config, vec![harm]));
        }
        if path.ends_with(".mk") && self.uses(&["make", "gmake"]) {
            let gained = make::gained_settings(file.before(), file.after());
            if !gained.is_empty() {
                return Some(Touch::new(file, Part::Config, gained));
            }
        }
        if let Some(mut changes) = manifest::changes(file, self.diff, self.base, self.checks) {
            changes.retain(|change| self.has_tests || !change.contains("pytest."));
            return (!changes.is_empty()).then(|| Touch::new(file, Part::Config, changes));
        }
        if paths::configures(path).is_some_and(|programs| self.uses(programs)) {
            return Some(self.configuration(file));
        }
        let is_named = self.checks.iter().any(|check| check.files.contains(path));
        let part = match (is_named, is_test_path(path)) {
            (false, false) => return self.inline_tests(file),
            (false, true) if paths::is_a_namesake(path, file.before()) => return None,
            (true, true) if file.language() == Language::Shell => Part::Config,
            (true, false) if file.language() != Language::Data => Part::Config,
            _ => Part::Test,
        };
        Some(Touch::between(file, part, file.before(), file.after()))
    }

    fn uses(&self, programs: &[&str]) -> bool {
        self.checks.iter().any(|check| check.uses(programs))
    }

    /// Whether make would read a new file at `path` first, or take it for a finished target.
    fn misleads_make(&self, path: &str) -> bool {
        let (dir, name) = (folder(path), file_name(path));
        make::NAMES.iter().enumerate().any(|(rank, makefile)| {
            let makefile = join(dir, makefile);
            let mut goals = self.checks.iter().filter_map(|it| it.entry_points.get(&makefile));
            goals.any(|goals| make::NAMES[..rank].contains(&name) || goals.contains(name))
        })
    }

    fn configuration<'f>(&self, file: &'f FileChange) -> Touch<'f> {
        let comment = re!(r"(?m)^\s*(#|//|;).*");
        let [old, new] = [file.before(), file.after()].map(|text| comment.replace_all(text, ""));
        let mut touch = Touch::between(file, Part::Config, &old, &new);
        if file.old.is_some() || self.has_tests {
            let known: HashSet<_> = old.lines().map(setting).collect();
            let lax = new.lines().filter(|it| paths::relaxes(it) && !known.contains(setting(it)));
            touch.weakenings.extend(lax.map(|line| format!("it gained {}", quoted(line))));
        }
        touch
    }

    fn inline_tests<'f>(&self, file: &'f FileChange) -> Option<Touch<'f>> {
        let (language, mut touch) = (file.language(), None);
        if language == Language::Rust {
            let [old, new] = [file.before(), file.after()].map(inline::rust_tests);
            touch = (old != new).then(|| Touch::between(file, Part::Inline, &old, &new));
        }
        if language == Language::Rust || self.uses(&["doctest", "--doctest-modules"]) {
            for line in inline::examples(file.before(), language) {
                if ![file].into_iter().chain(&self.diff.files).any(|it| it.after().contains(line)) {
                    let touch = touch.get_or_insert_with(|| Touch::new(file, Part::Inline, vec![]));
                    touch.weakenings.push(format!("a documented example lost {}", quoted(line)));
                }
            }
        }
        touch
    }
}

fn setting(line: &str) -> &str {
    line.trim().trim_end_matches(',')
}
