//! What a path says about its file.

use omh_syntax::Language;

/// Files that stand for their folder.
const FOLDER_FILES: [&str; 5] = ["__init__", "index", "mod", "lib", "main"];
const TEST_STARTS: [&str; 2] = ["test_", "test-"];
const TEST_ENDS: [&str; 9] =
    ["_test", "_tests", "-test", ".test", "_spec", ".spec", "_unittest", "Test", "Tests"];
const TEST_FOLDERS: &str = "test tests testing __tests__ __mocks__ spec specs e2e testdata \
    test-data test_data fixture fixtures __fixtures__ __snapshots__ snapshots unittests testsuite";
const DOC_FOLDERS: &str = "doc docs documentation man website changelog changelogs news";
const SAMPLE_FOLDERS: &str =
    "example examples sample samples demo demos bench benches benchmark benchmarks fuzz dist";
const DOC_EXTENSIONS: &str = "md mdx markdown rst adoc asciidoc txt org rdoc pod";
const DOC_NAMES: &str = "readme changelog changes history news license licence copying notice \
    authors contributors contributing pkg-info";
const DATA_EXTENSIONS: &str = "json jsonl ndjson yaml yml toml ini cfg conf xml csv tsv po pot \
    properties plist snap out log golden expected patch diff ipynb orig";

/// A file's part in its project.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Source,
    Test,
    Doc,
    /// Examples, benchmarks and build output that nothing ignores.
    Sample,
    /// Configuration, translations and tables.
    Data,
}

impl Kind {
    /// Judges each folder once, if the paths are sorted.
    pub(super) fn of_each<'a>(paths: impl Iterator<Item = &'a str>) -> Vec<Self> {
        let mut last = ("", Self::Source);
        let kinds = paths.map(|path| {
            if folder(path) != last.0 {
                last = (folder(path), Self::of_folder(folder(path)));
            }
            match (last.1, Self::of_name(path)) {
                (Self::Test, _) | (_, Self::Test) => Self::Test,
                (Self::Source, kind) | (_, kind @ Self::Doc) | (kind, _) => kind,
            }
        });
        kinds.collect()
    }

    fn of_folder(folder: &str) -> Self {
        // Below this, Java's folders are packages such as `com.example`.
        let folder = folder.split_once("src/main/").map_or(folder, |(above, _)| above);
        let kinds =
            [(TEST_FOLDERS, Self::Test), (DOC_FOLDERS, Self::Doc), (SAMPLE_FOLDERS, Self::Sample)];
        let found = kinds.iter().find(|(list, _)| folder.split('/').any(|part| listed(list, part)));
        found.map_or(Self::Source, |(_, kind)| *kind)
    }

    /// Going by the file's name alone.
    pub(super) fn of_name(path: &str) -> Self {
        let (stem, extension) = (stem(path), extension(path));
        if TEST_STARTS.iter().any(|start| stem.starts_with(start))
            || TEST_ENDS.iter().any(|end| stem.ends_with(end))
            || matches!(stem, "test" | "tests" | "conftest")
        {
            Self::Test
        } else if language(path).is_some() {
            Self::Source
        } else if (listed(DOC_EXTENSIONS, extension) && stem != "CMakeLists")
            || (extension.is_empty() && listed(DOC_NAMES, stem))
        {
            Self::Doc
        } else if is_data(path) || stem.starts_with('.') {
            Self::Data
        } else {
            Self::Source
        }
    }
}

/// The grammar that reads the file.
pub(super) fn language(path: &str) -> Option<Language> {
    Language::of(path).filter(|it| !matches!(it, Language::CSharp | Language::Shell))
}

pub(super) fn is_data(path: &str) -> bool {
    listed(DATA_EXTENSIONS, extension(path))
}

/// Whether the word is in a list that spaces separate, in any letter case.
pub(super) fn listed(list: &str, word: &str) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|one| one.eq_ignore_ascii_case(word.as_bytes()))
}

pub(super) fn name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// Empty at the top of the tree.
pub(super) fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub(super) fn extension(path: &str) -> &str {
    name(path).rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).map_or("", |(_, end)| end)
}

/// The name without its extension.
pub(super) fn stem(path: &str) -> &str {
    name(bare(path))
}

/// The path without its extension.
pub(super) fn bare(path: &str) -> &str {
    match extension(path).len() {
        0 => path,
        length => &path[..path.len() - length - 1],
    }
}

/// The path by which code knows the file: `a/b` for both `a/b.py` and `a/b/__init__.py`.
pub(super) fn module(path: &str) -> &str {
    if FOLDER_FILES.contains(&stem(path)) && path.contains('/') { folder(path) } else { bare(path) }
}

/// Whether `path` ends with all the parts of `tail`.
pub(super) fn ends_with(path: &str, tail: &str) -> bool {
    path.strip_suffix(tail).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
}
