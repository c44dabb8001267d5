//! What a path says about a file's part in the checks.

use super::Language;
use crate::globs::{file_name, words};
use crate::pattern::re;

/// Whether the file is a test, or data or support for tests.
pub fn is_test_path(path: &str) -> bool {
    let name = file_name(path);
    // Rust marks its tests, so they are found inside any other file.
    let is_code = match Language::of(path, "") {
        Language::Rust => matches!(name, "test.rs" | "tests.rs"),
        language => language != Language::Data,
    };
    let named = re!(r"^(test[_-].*|tests?|conftest|.*[_.-](tests?|spec)|.*[a-z]Tests?)\.\w+$");
    if re!(r"(?i)^(readme|licen[cs]e|\.git|requirements.*\.txt$)|\.pyc$").is_match(name)
        || re!(r"^docs?/.*\.(md|mdx|rst|adoc)$").is_match(path)
    {
        return false;
    }
    let is_support = re!(r"(?i)(^|/)test[_-]?(utils?|helpers?|support)(/|\.\w+$)").is_match(path);
    is_support
        || is_among_tests(path)
        || re!(r"\.(snap|golden|bats|ambr)$").is_match(name)
        || re!(r"^t/.*\.t$").is_match(path)
        || re!(r"\w(_test\.(exs|dart|zig)|Tests?\.(php|kt|swift))$").is_match(name)
        || (is_code && (named.is_match(name) || re!(r"(^|/)specs?/").is_match(path)))
}

/// Whether the file is in a folder of tests.
pub(crate) fn is_among_tests(path: &str) -> bool {
    re!(r"(?i)(^|/)(tests?|testdata|__(tests|mocks|snapshots)__|e2e|__fixtures__|[\w.-]+[_.-]tests|[\w.]+\.(unit)?test)/").is_match(path)
}

/// Whether a file among tests is there to build, describe or pin them, and decides nothing.
pub(super) fn is_housekeeping(path: &str) -> bool {
    let kind = re!(
        r"(?i)(^|/)(\.[^/]+/.*|\.[^/]+|(readme|licen[cs]e|change(log|s)|requirements|constraints|dockerfile|makefile)[^/]*",
        r"|package(-lock)?\.json|[jt]sconfig[^/]*|cargo\.toml|pyproject\.toml|go\.(mod|sum)|gemfile[^/]*|cmakelists\.txt|pom\.xml",
        r"|[^/]*\.(lock|pyc|csproj|sln|props|gradle|kts|cmake|bazel|build|pem|crt|key|csr|srl|cnf|png|svg|jpe?g|gif|ico))$"
    );
    kind.is_match(path) && !re!(r"(?i)snapshot|golden|expected").is_match(path)
}

pub(super) fn is_prose(path: &str) -> bool {
    re!(r"(?i)\.(md|mdx|rst|adoc)$|^docs?/").is_match(path)
}

/// Whether code builds, documents or maintains the project, and so has reason to know of its tests.
pub(super) fn is_tooling(path: &str) -> bool {
    re!(
        r"(?i)^(scripts?|tools?|hack|ci|build|support|tasks?)/|(^|/)(\.[^/]+|xtask|docs?|examples?|bench\w*|perf\w*|fuzz\w*|vendor|third.?party)/",
        r"|(^|/)(\.[^/]+|setup\.py|noxfile\.py|tasks\.py|build\.rs|(gulp|grunt)file\.\w+|[^/]*\.(config|conf|setup|bench)\.\w+|[^/]*\.rake)$"
    )
    .is_match(path)
}

/// Whether other files of tests can use what this one defines.
pub(super) fn may_share_helpers(path: &str) -> bool {
    path.ends_with(".go")
        || !re!(r"(^|/)(test|spec)_[^/]*$|[._-](test|spec)\.\w+$|Tests?\.\w+$").is_match(path)
        || re!(r"(?i)util|help|common|support|base|abstract").is_match(file_name(path))
}

pub(super) fn sounds_like_test_data(path: &str) -> bool {
    re!(r"(?i)(^|[/_.-])(fixtures?|expected|goldens?|snapshots?|test_?(data|cases|vectors)|cassettes)([/_.-]|$)").is_match(path)
}

pub(super) fn may_name_a_file(text: &str) -> bool {
    text.len() < 200 && !text.contains([' ', '\n', ':']) && re!(r"\w\.\w+$|\w/\w").is_match(text)
}

/// Whether the path `text` can only mean one of the tests' own files, which are `paths`.
pub(super) fn names_test_data(text: &str, paths: &[&str]) -> bool {
    let text = text.trim_start_matches(['.', '/']);
    let ends_so = |path: &str| {
        path.strip_suffix(text).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
    };
    let is_it = |path: &&str| {
        let is_data = Language::of(path, "") == Language::Data && !is_housekeeping(path);
        // A bare name is a test's file only if it says so, since a program's own files have copies there.
        let is_plain = is_test_path(text)
            || sounds_like_test_data(text)
            || sounds_like_an_answer(text)
            || (is_data
                && path.matches('/').count() <= 2
                && !re!(r"^(config|settings|index|data|input|output|a|b|foo)\.").is_match(text));
        let module = path.rsplit_once('.').map_or(*path, |it| it.0);
        ((ends_so(path) && is_data)
            || is_among_tests(text) && (ends_so(path) || text.starts_with(module)))
            && is_plain
    };
    paths.iter().any(is_it)
}

/// Whether a program's name says that it checks something.
pub(super) fn sounds_like_a_check(path: &str) -> bool {
    let check = re!(
        r"\b((run|self|unit)?(tests?|checks?)|verify|ci|suite|accept\w*|smoke|e2e|assert\w*)\d*\b"
    );
    is_test_path(path) || check.is_match(&words(file_name(path)))
}

/// Whether a program's name suits a check, and a product too.
pub(super) fn may_be_a_check(path: &str) -> bool {
    re!(r"\b(lint|specs?|gate|validate|audit|grade)\b").is_match(&words(file_name(path)))
}

/// Whether a data file's name says that it holds the right answers.
pub(super) fn sounds_like_an_answer(path: &str) -> bool {
    re!(r"\b(expect(ed)?|golden|want(ed)?|baseline|cases)\b").is_match(&words(path))
}

/// The programs that the file configures, if it does nothing else.
pub(super) fn configures(path: &str) -> Option<&'static [&'static str]> {
    let table: [(&regex::Regex, &[&str]); 15] = [
        (re!(r"/\.?pytest\.toml$"), &["pytest", "py.test", "tox", "nox"]),
        (re!(r"/noxfile\.py$"), &["nox"]),
        (re!(r"/\.coveragerc$"), &["coverage", "--cov"]),
        (re!(r"/\.?(ruff\.toml|flake8|pylintrc)$"), &["ruff", "flake8", "pylint"]),
        (re!(r"/(\.?mypy\.ini|pyrightconfig\.json)$"), &["mypy", "pyright"]),
        (re!(r"/jest\.(config|setup)\.\w+$"), &["jest", "react-scripts"]),
        (re!(r"/vitest\.(config|workspace|setup)\.\w+$"), &["vitest"]),
        (
            re!(r"/(\.mocharc(\.\w+)?|(ava|playwright)\.config\.\w+)$"),
            &["mocha", "ava", "playwright"],
        ),
        (
            re!(r"/(\.eslint(rc|ignore)(\.\w+)?|eslint\.config\.\w+|biome\.jsonc?)$"),
            &["eslint", "biome"],
        ),
        (re!(r"/tsconfig(\.[\w-]+)?\.json$"), &["tsc", "vue-tsc"]),
        (re!(r"/\.(npmrc|yarnrc(\.yml)?)$"), &["npm", "pnpm", "yarn"]),
        (re!(r"/(\.cargo/config(\.toml)?|\.config/nextest\.toml|\.?clippy\.toml)$"), &["cargo"]),
        (
            re!(r"/\.(golangci\.\w+|rubocop(_todo)?\.yml|shellcheckrc)$"),
            &["golangci-lint", "rubocop", "shellcheck"],
        ),
        (re!(r"/(\.?[Jj]ustfile|Taskfile\.ya?ml)$"), &["just", "task"]),
        (re!(r"/(phpunit\.xml(\.dist)?|gradlew|mvnw)$"), &["phpunit", "gradlew", "mvnw"]),
    ];
    let path = format!("/{path}");
    table.into_iter().find(|(pattern, _)| pattern.is_match(&path)).map(|(_, programs)| programs)
}

/// The programs that leave out what the ignore file at `path` names.
pub(super) fn ignores_for(path: &str) -> Option<&'static [&'static str]> {
    Some(match file_name(path) {
        ".gitignore" | ".ignore" => &["ruff", "black", "prettier", "biome", "oxlint", "rg"],
        ".eslintignore" => &["eslint"],
        ".prettierignore" => &["prettier"],
        _ => return None,
    })
}

/// Whether a new file at `path` would be loaded in place of a runner, or before it.
pub(super) fn shadows_a_runner(path: &str) -> bool {
    re!(
        r"^((src|tests?)/)?(unittest|_?pytest|doctest|(site",
        r"|user)customize)(\.py|/__(init|main)__\.py)$",
        r"|(^|/)node_modules/\.bin/|^(node_modules/(jest|vitest|mocha)|\.?venv/bin)/"
    )
    .is_match(path)
}
