//! Where a Python project's tests lie, and which runner they are written for.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use super::Ecosystem;
use super::folders::may_hold_source;
use super::project::quote;
use crate::files;

const MAX_DEPTH: usize = 4;
const MAX_FOLDERS: usize = 400;
/// How many test files are opened to learn their style.
const SAMPLE: usize = 200;

pub(super) struct Tests {
    root: PathBuf,
    files: Vec<PathBuf>,
    has_conftest: bool,
}

impl Tests {
    /// Looks near the top of `root` first, and stops early in a large tree. In another language's
    /// project only the top and the test folders count, and not every stray script.
    pub(super) fn find(root: &Path) -> Self {
        let is_foreign = !Ecosystem::Python.has_manifest_in(root)
            && Ecosystem::ALL.iter().any(|other| other.has_manifest_in(root));
        let mut tests = Self { root: root.to_owned(), files: Vec::new(), has_conftest: false };
        let mut queue = VecDeque::from([(root.to_owned(), 0)]);
        for _ in 0..MAX_FOLDERS {
            let Some((dir, depth)) = queue.pop_front() else { break };
            for entry in std::fs::read_dir(&dir).into_iter().flatten().flatten() {
                let path = entry.path();
                let name = files::name(&path);
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    if matches!(name, "test" | "tests") {
                        queue.push_front((path, depth));
                    } else if depth < MAX_DEPTH
                        && is_searched(&path)
                        && !(is_foreign && dir == root)
                    {
                        queue.push_back((path, depth + 1));
                    }
                } else if name == "conftest.py" {
                    tests.has_conftest = true;
                } else if pattern(name).is_some() {
                    tests.files.push(path);
                }
            }
        }
        tests.files.sort();
        // A helper or a script may be named like a test.
        if tests.files.len() <= SAMPLE {
            tests.files.retain(|file| holds_tests(&files::text(file)));
        }
        tests
    }

    pub(super) fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Whether unittest would miss some of the tests.
    pub(super) fn need_pytest(&self) -> bool {
        let for_pytest = |line: &str| {
            let starts = ["import pytest", "from pytest ", "def test", "async def test"];
            let plain_class = line.starts_with("class Test") && !line.contains('(');
            plain_class || starts.iter().any(|start| line.starts_with(start))
        };
        // By default pytest collects neither `tests.py` nor `test.py`.
        let mut sample = self.files.iter().filter(|it| files::name(it).contains('_')).take(SAMPLE);
        self.has_conftest || sample.any(|file| files::text(file).lines().any(for_pytest))
    }

    /// The arguments of each run of unittest that it takes to reach all the tests. Discovery
    /// enters only packages, and silently finds nothing in other folders.
    pub(super) fn unittest_arguments(&self) -> BTreeSet<String> {
        let arguments = |file: &PathBuf| {
            let mut dirs = file.ancestors().skip(1);
            let start = dirs.find(|dir| *dir == self.root || !dir.join("__init__.py").exists())?;
            let start = start.strip_prefix(&self.root).ok()?.to_str()?;
            let mut flags = String::new();
            if !start.is_empty() {
                flags += &format!(" -s {}", quote(start));
            }
            if pattern(files::name(file))? != DEFAULT_PATTERN {
                flags += " -p '*_test.py'";
            }
            Some(if flags.is_empty() { flags } else { format!(" discover{flags}") })
        };
        self.files.iter().filter_map(arguments).collect()
    }
}

const DEFAULT_PATTERN: &str = "test*.py";

fn pattern(name: &str) -> Option<&'static str> {
    let stem = name.strip_suffix(".py")?;
    if stem.starts_with("test") {
        Some(DEFAULT_PATTERN)
    } else {
        stem.ends_with("_test").then_some("*_test.py")
    }
}

fn holds_tests(text: &str) -> bool {
    text.contains("def test") || text.contains("TestCase")
}

fn is_searched(dir: &Path) -> bool {
    files::name(dir) != "__pycache__" && may_hold_source(dir)
}
