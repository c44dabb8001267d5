//! What a path says about its file.

/// Files that stand for their folder.
const FOLDER_FILES: [&str; 5] = ["__init__", "index", "mod", "lib", "main"];
const TEST_FOLDERS: &str = "test tests testing __tests__ __mocks__ spec specs e2e testdata \
    test-data test_data fixture fixtures __fixtures__ __snapshots__ snapshots unittests testsuite";
const DOC_FOLDERS: &str = "doc docs documentation man website changelog changelogs news";
const SAMPLE_FOLDERS: &str =
    "example examples sample samples demo demos bench benches benchmark benchmarks fuzz dist";
const DOC_EXTENSIONS: &str = "md mdx markdown rst adoc asciidoc txt org rdoc pod";
const DOC_NAMES: &str = "readme changelog changes history news license licence copying notice \
    authors contributors contributing pkg-info";
const DATA_EXTENSIONS: &str = "json jsonl ndjson yaml yml toml ini cfg conf xml csv tsv po pot \
    properties plist snap out log golden expected patch diff ipynb";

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
    pub(super) fn of(path: &str) -> Self {
        let (stem, extension) = (stem(path), extension(path));
        let within = |list| folder(path).split('/').any(|part| listed(list, part));
        let name = name(path);
        let is_named_test = ["test_", "test-", "conftest."].iter().any(|one| name.starts_with(one))
            || [".test.", ".spec."].iter().any(|one| name.contains(one))
            || ["_test", "_tests", "-test", "_spec", "_unittest", "Test", "Tests"]
                .iter()
                .any(|one| stem.ends_with(one))
            || listed("test tests", stem);
        if is_named_test || within(TEST_FOLDERS) {
            Self::Test
        } else if (listed(DOC_EXTENSIONS, extension) && stem != "CMakeLists")
            || (extension.is_empty() && listed(DOC_NAMES, stem))
            || within(DOC_FOLDERS)
        {
            Self::Doc
        } else if within(SAMPLE_FOLDERS) && !path.contains("src/main/") {
            // The exception is for packages such as `com.example`.
            Self::Sample
        } else if is_data(path) || name.starts_with('.') {
            Self::Data
        } else {
            Self::Source
        }
    }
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
