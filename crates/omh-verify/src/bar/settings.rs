//! Files that configure the tools which a check runs.

use std::collections::HashSet;

use super::relaxations::relaxations;
use super::{Reach, builds, data, is_test_path, make, manifest, paths};
use crate::diff::Snapshot;
use crate::globs::{Globs, file_name, folder, join};
use crate::pattern::{listed, quoted, re};
use crate::{Diff, FileChange};

pub(super) struct Settings<'a> {
    diff: &'a Diff,
    checks: &'a [Reach],
    base: &'a Snapshot,
    /// A project's first tests bring their configuration with them.
    has_tests: std::cell::OnceCell<bool>,
}

/// What a change to a file does to the checks' settings.
pub(super) enum Effect {
    /// The file holds no settings.
    None,
    /// It holds some, and those that the checks use are as they were.
    Unused,
    /// They changed, and ask less in these ways, if any.
    Changed(Vec<String>),
}

impl<'a> Settings<'a> {
    pub(super) fn new(diff: &'a Diff, checks: &'a [Reach], base: &'a Snapshot) -> Self {
        Self { diff, checks, base, has_tests: Default::default() }
    }

    fn has_tests(&self) -> bool {
        *self.has_tests.get_or_init(|| {
            self.base.entries.keys().any(|path| path.ends_with(".rs") || is_test_path(path))
        })
    }

    pub(super) fn effect(&self, file: &FileChange) -> Effect {
        let own = self.own_effect(file);
        let Some(programs) = builds::builds_for(&file.path) else { return own };
        let tests = self.base.entries.keys().filter(|it| is_test_path(it));
        let is_used = self.uses(programs) || self.checks.is_empty();
        let is_first = file.old.is_none()
            && !re!(r"\.config$|\.rspec$|\.properties$|\.props$").is_match(&file.path);
        let mut ways =
            if is_used && !is_first { builds::losses(file, self.diff, tests) } else { Vec::new() };
        match own {
            Effect::Changed(own) => ways = if own.is_empty() { ways } else { own },
            _ if ways.is_empty() => return Effect::Unused,
            _ => {}
        }
        Effect::Changed(ways)
    }

    fn own_effect(&self, file: &FileChange) -> Effect {
        let path = file.path.as_str();
        let unless_empty = |changes: Vec<String>| {
            if changes.is_empty() { Effect::Unused } else { Effect::Changed(changes) }
        };
        if file.old.is_none() && (paths::shadows_a_runner(path) || self.misleads_make(path)) {
            Effect::Changed(vec!["it would keep the real runner from running".into()])
        } else if let Some(mut changes) = manifest::changes(file, self.diff, self.base, self.checks)
        {
            changes.retain(|change| !change.contains("pytest.") || self.has_tests());
            unless_empty(changes)
        } else if path.ends_with(".mk") && self.uses(&["make", "gmake"]) {
            unless_empty(make::gained_settings(file.before(), file.after()))
        } else if paths::ignores_for(path).is_some_and(|programs| self.uses(programs)) {
            unless_empty(self.newly_ignored(file))
        } else {
            match paths::configures(path) {
                Some(programs) if self.uses(programs) => Effect::Changed(self.configuration(file)),
                Some(_) => Effect::Unused,
                None => Effect::None,
            }
        }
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

    /// The new patterns of an ignore file that hide code which is in the project.
    fn newly_ignored(&self, file: &FileChange) -> Vec<String> {
        let known: HashSet<_> = file.before().lines().map(str::trim).collect();
        let is_gone =
            |path: &String| self.diff.files.iter().any(|it| it.path == *path && it.new.is_none());
        let hidden = |pattern: &str| {
            let anywhere = if pattern.trim_end_matches('/').contains('/') { "" } else { "**/" };
            let glob = Globs::new([join(folder(&file.path), &format!("{anywhere}{pattern}"))]);
            let paths = self.base.entries.keys().chain(self.diff.added().map(|it| &it.path));
            let hidden: Vec<_> = paths
                .filter(|it| {
                    omh_syntax::Language::of(it).is_some() && glob.covers(it) && !is_gone(it)
                })
                .collect();
            (!hidden.is_empty()).then(|| {
                format!(
                    "it gained {}, which hides {} from a check",
                    quoted(pattern),
                    listed(hidden)
                )
            })
        };
        let patterns = file
            .after()
            .lines()
            .map(str::trim)
            .filter(|it| !known.contains(it) && !re!(r"^([#!]|$)").is_match(it));
        patterns.take(200).filter_map(hidden).collect()
    }

    /// A setting asks less if one that picks or hides things changes, or a new one relaxes.
    fn configuration(&self, file: &FileChange) -> Vec<String> {
        if file.new.is_none() {
            let is_replaced = self.diff.files.iter().any(|it| {
                it.new.is_some()
                    && (paths::configures(&it.path) == paths::configures(&file.path)
                        || re!(r"package\.json$|pyproject\.toml$").is_match(&it.path))
            });
            return Vec::from_iter((!is_replaced).then(|| "it was removed".to_owned()));
        }
        // What coverage leaves out matters only to a check that measures it.
        let unused = re!(
            r"\bcoverage: *\{([^{}]|\{[^{}]*\})*\}|\b(coverage\w+|collectCoverageFrom): *\[[^\]]*\]"
        );
        let is_measured = self.uses(&["--coverage", "c8", "nyc"]);
        let [old, new] = [file.before(), file.after()].map(|it| {
            data::settings(&if is_measured { it.into() } else { unused.replace_all(it, "") })
        });
        let is_first = file.old.is_none()
            && (!self.has_tests()
                || !self.base.entries.keys().any(|it| {
                    it.starts_with(re!(r"(^|/)\.\w+$").replace(folder(&file.path), "").as_ref())
                        && omh_syntax::Language::of(it).is_some()
                }));
        if is_first { Vec::new() } else { relaxations(&old, &new, file, self.diff) }
    }
}
