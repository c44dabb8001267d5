//! What a path says about a file's part in the checks.

use super::Language;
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
    let in_tests = re!(r"(?i)(^|/)(tests?|testdata|__(tests|mocks|snapshots)__|e2e|\w+[_-]tests)/");
    let named = re!(r"^(test[_-].*|tests?|conftest|.*[_.-](tests?|spec)|.*[a-z]Tests?)\.\w+$");
    if re!(r"(?i)^(readme|licen[cs]e|\.git|requirements.*\.txt$)|\.pyc$").is_match(name) {
        return false;
    }
    in_tests.is_match(path)
        || re!(r"\.(snap|golden|bats|ambr)$").is_match(name)
        || (is_code && (named.is_match(name) || re!(r"(^|/)specs?/").is_match(path)))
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
    lax.is_match(line)
}
