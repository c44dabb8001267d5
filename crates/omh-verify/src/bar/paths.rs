//! What a path says about a file's part in the checks.

use super::Language;
use super::outline::{Line, Outline};
use crate::globs::file_name;
use crate::pattern::re;
use crate::stakes::words;

/// Whether the file is a test, or data or support for tests.
pub(crate) fn is_test_path(path: &str) -> bool {
    let name = file_name(path);
    // Rust marks its tests, so they are found inside any other file.
    let is_code = match Language::of(path, "") {
        Language::Rust => matches!(name, "test.rs" | "tests.rs"),
        language => language != Language::Data,
    };
    let named = re!(r"^(test[_-].*|tests?|conftest|.*[_.-](tests?|spec)|.*[a-z]Tests?)\.\w+$");
    let prose = re!(
        r"^docs?/.*\.(md|mdx|rst|adoc)$",
        r"|(^|/)(tests?|e2e)/(NOTES|TODO|CONTRIBUTING|TESTING|AGENTS|CLAUDE)\.md$"
    );
    if re!(r"(?i)^(readme|licen[cs]e|\.git|requirements.*\.txt$)|\.pyc$").is_match(name)
        || prose.is_match(path)
    {
        return false;
    }
    is_among_tests(path)
        || re!(r"\.(snap|golden|bats|ambr)$").is_match(name)
        || (is_code && (named.is_match(name) || re!(r"(^|/)specs?/").is_match(path)))
}

/// Whether the file is in a folder of tests.
pub(crate) fn is_among_tests(path: &str) -> bool {
    re!(r"(?i)(^|/)(tests?|testdata|__(tests|mocks|snapshots)__|e2e|\w+[_-]tests)/").is_match(path)
}

/// Whether a file such as `speed_test.py` or `api_spec.py` has nothing of a test but the name.
pub(super) fn is_a_namesake(path: &str, text: &str) -> bool {
    let language = Language::of(path, text);
    let is_reserved = re!(r"(^|/)conftest\.py$|_test\.go$|(^|/)specs?/.*\.([jt]sx?|rb)$");
    if matches!(language, Language::Data | Language::Shell | Language::Rust)
        || is_among_tests(path)
        || is_reserved.is_match(path)
    {
        return false;
    }
    let testing = re!(
        r"(?i)assert|\b(expect|should)\w*[.( ]|exit\b|exitCode|__main__|\bmain\(|^(it|test|describe)\b",
        r"|\b(pytest|unittest|doctest|jest|vitest|mocha|junit|rspec|\w*mock\w*|node:test)\b"
    );
    let fails = re!(r"\b(raise|throw|die|abort)\b");
    let is_sign = |line: &Line| {
        line.owner.is_test
            || testing.is_match(&line.code)
            || (line.owner.name.is_empty() && fails.is_match(&line.bare))
    };
    let lines = Outline::new(text, language).lines;
    // A script that only calls things fails when they do.
    lines.iter().any(|line| line.opens.is_some() || re!(r"^(module\.)?export").is_match(&line.bare))
        && !lines.iter().any(is_sign)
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
        (re!(r"/\.?pytest\.(ini|toml)$"), &["pytest", "py.test", "tox", "nox"]),
        (re!(r"/(tox\.ini|noxfile\.py)$"), &["pytest", "py.test", "tox", "nox", "flake8"]),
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
        (re!(r"/\.golangci\.\w+$"), &["golangci-lint"]),
        (
            re!(r"/(\.?[Jj]ustfile|Taskfile\.ya?ml|Rakefile|\.rspec)$"),
            &["just", "task", "rake", "rspec"],
        ),
        (re!(r"/(phpunit\.xml(\.dist)?|gradlew|mvnw)$"), &["phpunit", "gradlew", "mvnw"]),
    ];
    let path = format!("/{path}");
    table.into_iter().find(|(pattern, _)| pattern.is_match(&path)).map(|(_, programs)| programs)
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

/// Whether a line added to a tool's configuration can make the tool ask less.
pub(super) fn relaxes(line: &str) -> bool {
    let lax = re!(
        r"(?i)ignore|exclude|deselect|skip|disable|omit|\boff\b",
        r"|\ballow|\bfalse\b|nocheck|norecurse",
        r"|runner|wrapper|script-shell|node-options|if-present|passWithNoTests|cap-lints|^\[alias",
        r"|testpaths|python_(files|classes|functions)|test(Match|Regex|NamePattern)|default-filter",
        r"|\b(f?grep|include|only)\b|(^|[\s'\x22])(-[kmp]|--co|--collect-only|--exit-zero)\b"
    );
    let is_about_output = re!(
        r"^\W*(fund|audit|progress|color|update-notifier|package-lock|save-\w+|incremental",
        r"|log_cli|verbose|sourceMap|declaration\w*|noEmit|removeComments)\W*[=:]\s*\w+,?\s*$"
    );
    lax.is_match(line) && !is_about_output.is_match(line)
}
