//! Who uses what: the tests, the program, or nobody.

use std::collections::{HashMap, HashSet};

use omh_core::Fault;

use super::{Language, builds, classify, is_test_path, paths};
use crate::code::Grammar;
use crate::diff::Snapshot;
use crate::globs::{file_name, folder, module_name};
use crate::pattern::{mentions, re};
use crate::{Diff, FileChange, Trees};

/// The files of a commit that may define tests.
pub(crate) fn test_sources(files: &Snapshot) -> Vec<String> {
    let is_source = |path: &&String| Language::of(path, "") != Language::Data && is_test_path(path);
    files.entries.keys().filter(is_source).cloned().collect()
}

/// Whether `text` loads the file at `path` into its own process.
pub(crate) fn loads(text: &str, path: &str) -> bool {
    let loading = re!(
        r#"(^|[;&'"])\s*(import|from|source|\.|(pub )?mod|require\w*|#include) .*|require\(.*"#
    );
    let mut statements = text.lines().filter_map(|line| loading.find(line));
    statements.any(|statement| mentions(statement.as_str(), module_name(path)))
}

/// Searches the project's code. Files are read only when a question needs them.
pub(super) struct Usage<'a> {
    trees: &'a dyn Trees,
    pub(super) base: &'a mut Snapshot,
    changed: HashMap<&'a str, &'a FileChange>,
    tests: Option<Vec<String>>,
    program: Option<Vec<String>>,
}

impl<'a> Usage<'a> {
    pub(super) fn new(trees: &'a dyn Trees, base: &'a mut Snapshot, diff: &'a Diff) -> Self {
        let changed = diff.files.iter().map(|it| (&*it.path, it)).collect();
        Self { trees, base, changed, tests: None, program: None }
    }

    /// The base's tests. A Rust file may hold some whatever its name.
    async fn load_tests(&mut self) -> Result<(), Fault> {
        if self.tests.is_none() {
            let paths = test_sources(self.base);
            self.base.load(self.trees, &paths).await?;
            self.tests = Some(paths);
        }
        Ok(())
    }

    async fn load_program(&mut self) -> Result<(), Fault> {
        if self.program.is_none() {
            let is_program = |it: &&String| {
                Language::of(it, "") != Language::Data
                    && !is_test_path(it)
                    && !paths::is_tooling(it)
            };
            let paths: Vec<_> = self.base.entries.keys().filter(is_program).cloned().collect();
            self.base.load(self.trees, &paths).await?;
            self.program = Some(paths);
        }
        Ok(())
    }

    /// Whether any of the base's tests, or the test part of a Rust file beside `near`, passes `test`.
    pub(super) async fn in_old_tests(
        &mut self,
        near: &str,
        test: impl Fn(&str, &str) -> bool,
    ) -> Result<bool, Fault> {
        self.load_tests().await?;
        let inline = self.changed.get(near).and_then(|it| it.before().split_once("#[cfg(test)]"));
        Ok(inline.is_some_and(|it| test(near, it.1))
            || self.tests.iter().flatten().any(|path| test(path, self.base.text(path))))
    }

    /// Whether a test of the candidate outside the file `home` mentions `name`.
    pub(super) async fn is_used_elsewhere(
        &mut self,
        home: &str,
        name: &str,
    ) -> Result<bool, Fault> {
        self.load_tests().await?;
        let old = self
            .tests
            .iter()
            .flatten()
            .filter(|it| !self.changed.contains_key(it.as_str()))
            .map(|it| (it.as_str(), self.base.text(it)));
        let new = self
            .changed
            .values()
            .filter(|it| is_test_path(&it.path) && it.old.is_some())
            .map(|it| (&*it.path, it.after()));
        let can_see = |path: &str, text: &str| match Grammar::of(home) {
            Some(Grammar::Go) if home.ends_with("_test.go") => folder(path) == folder(home),
            Some(Grammar::Python) => {
                file_name(home) == "conftest.py" || mentions(text, module_name(home))
            }
            Some(grammar) if crate::code::is_script(grammar) => text.contains(module_name(home)),
            _ => true,
        };
        Ok(old
            .chain(new)
            .any(|(path, text)| path != home && mentions(text, name) && can_see(path, text)))
    }

    /// Whether tests use the file at `path`, and no part of the program does.
    pub(super) async fn serves_tests_alone(&mut self, path: &str) -> Result<bool, Fault> {
        let grammar = Grammar::of(path);
        let is_data = grammar.is_none();
        let name = match grammar {
            Some(Grammar::Go) => file_name(folder(path)),
            Some(_) => module_name(path),
            None => file_name(path),
        };
        let is_plainly_for_tests =
            is_data && (paths::sounds_like_test_data(path) || is_test_path(path));
        let folder_name = file_name(folder(path));
        let names_folder = |text: &str| {
            ["\"", "'", "/"].iter().any(|start| {
                ["\"", "'", "/"]
                    .iter()
                    .any(|end| text.contains(&format!("{start}{folder_name}{end}")))
            })
        };
        let uses = |user: &str, text: &str| match grammar {
            None => {
                text.contains(name)
                    || (is_plainly_for_tests
                        && !re!(r"^(tests?|docs?)?$").is_match(folder_name)
                        && names_folder(text))
            }
            Some(Grammar::Go) => {
                folder(user) != folder(path)
                    && !name.is_empty()
                    && text.contains(&format!("/{name}\""))
            }
            Some(_) => user != path && mentions(text, name),
        };
        if !self.in_old_tests(path, uses).await? {
            // Rust's tests may lie in any of its files.
            let has_rust =
                is_plainly_for_tests && self.base.entries.keys().any(|it| it.ends_with(".rs"));
            if !has_rust {
                return Ok(false);
            }
            self.load_program().await?;
            return Ok(self.program.iter().flatten().any(|it| {
                self.base.text(it).split_once("#[cfg(test)]").is_some_and(|parts| uses(it, parts.1))
            }));
        }
        if is_plainly_for_tests {
            return Ok(true);
        }
        self.load_program().await?;
        let code =
            |path: &str| self.base.text(path).split("#[cfg(test)]").next().unwrap_or_default();
        Ok(!self.program.iter().flatten().any(|it| uses(it, code(it))))
    }

    /// Whether `path` is a new file that no build names, where builds name the tests beside it.
    pub(super) async fn is_left_out_of_the_build(&mut self, path: &str) -> Result<bool, Fault> {
        let is_included = self
            .changed
            .values()
            .any(|it| it.path != path && mentions(it.after(), module_name(path)));
        if self.base.has(path) || is_included || !builds::is_listed(module_name(path), path) {
            return Ok(false);
        }
        let files: Vec<_> = self
            .base
            .entries
            .keys()
            .filter(|it| path.starts_with(folder(it)) && builds::builds_for(it).is_some())
            .cloned()
            .collect();
        self.base.load(self.trees, &files).await?;
        let texts = || {
            files
                .iter()
                .map(|it| self.changed.get(it.as_str()).map_or(self.base.text(it), |it| it.after()))
        };
        let mut siblings = self.base.entries.keys().filter(|it| folder(it) == folder(path));
        Ok(siblings.any(|it| texts().any(|text| builds::is_listed(text, it)))
            && !texts().any(|it| re!(r"GLOB|wildcard|\*\.c").is_match(it)))
    }

    /// The unchanged files of helpers that the tests in `files` may lean on, with their texts.
    pub(super) async fn helpers_of(
        &mut self,
        files: &[&FileChange],
        limit: usize,
    ) -> Result<Vec<(String, String)>, Fault> {
        let texts = files.iter().flat_map(|it| [it.before(), it.after()]);
        let said: HashSet<_> = texts
            .flat_map(|it| it.split(|it: char| !it.is_alphanumeric() && !"_-".contains(it)))
            .collect();
        let serves = |path: &str, file: &FileChange| match Grammar::of(path) {
            None => false,
            Some(Grammar::Go) if path.ends_with("_test.go") => folder(path) == folder(&file.path),
            Some(Grammar::Go) => {
                said.contains(file_name(folder(path)))
                    && file.after().contains(&format!("/{}\"", file_name(folder(path))))
            }
            Some(Grammar::Python) if file_name(path) == "conftest.py" => {
                file.path.starts_with(folder(path))
            }
            Some(_) => {
                said.contains(module_name(path))
                    && (is_test_path(path) || loads(file.after(), path))
            }
        };
        let paths = self.base.entries.keys().filter(|path| files.iter().any(|it| serves(path, it)));
        let mut paths: Vec<_> = paths
            .filter(|it| !self.changed.contains_key(it.as_str()) && paths::may_share_helpers(it))
            .cloned()
            .collect();
        paths.sort_by_key(|it| {
            (
                !re!(r"util|help|common|support|conftest|check|assert").is_match(it),
                !is_test_path(it),
            )
        });
        paths.truncate(limit);
        self.base.load(self.trees, &paths).await?;
        let texts = paths.into_iter().map(|path| (path.clone(), self.base.text(&path).to_owned()));
        Ok(texts
            .filter(|(path, text)| {
                is_test_path(path) || classify::has_assertions_for_tests(text, path)
            })
            .collect())
    }
}
