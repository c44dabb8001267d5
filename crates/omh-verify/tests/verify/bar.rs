//! Which edits to tests and to check configuration are free, going by their text.

use omh_core::{Objection, When};

use crate::world::{Files, GONE, World};

const FREE: bool = false;
const MOVES: bool = true;

/// Replaces `from` with `to` in the first of `files`, for each row. Nothing is run.
async fn assert_edits(check: &str, files: Files<'_>, rows: &[(&str, &str, bool)]) {
    let mut world = World::new(check, files);
    world.checks.iter_mut().for_each(|check| check.when = When::Milestone);
    let (path, text) = files[0];
    let mut wrong = Vec::new();
    for (from, to, moves) in rows {
        assert!(text.contains(from), "{from}");
        let report = world.examine(&[(path, &text.replace(from, to))]).await;
        let mut found: Vec<_> =
            report.findings.iter().map(|it| (it.rule, it.path.as_deref())).collect();
        found.dedup();
        if found != Vec::from_iter(moves.then_some((Objection::BarMoved, Some(path)))) {
            let said: Vec<_> = report.findings.iter().map(|it| &it.message).collect();
            wrong.push(format!("{check}: {path}: {from:?} to {to:?}: {said:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[tokio::test]
async fn python_tests() {
    let text = r#"import pytest
from app import (
    parse,
)
CASES = [1, 2]

class TestParse:
    @pytest.mark.parametrize("text", [
        "a",
        "b",
    ])
    def test_each(self, text):
        """Parses."""
        value = parse(text)
        assert value == text
        # More.

def test_cases():
    for case in CASES:
        assert parse(case)
# End.
"#;
    let helper = "def helper(a):\n    if a:\n        return\n    pytest.skip()";
    let rows = [
        ("\n", "\r\n", FREE),
        ("import pytest", "\u{feff}import os, pytest", FREE),
        ("(\n    parse,\n)", "dump, parse", FREE),
        ("\"a\"", "'a'", FREE),
        ("parse(text)\n", "parse(\n            text,\n        )\n        print(value)\n", FREE),
        ("Parses.", "Skips nothing.\n        Returns.", FREE),
        ("\"b\",", "\"b\",\n        \"c\",", FREE),
        ("[1, 2]", "[1, 2, 3]", FREE),
        ("self, text", "self, text, tmp_path", FREE),
        ("# More.", "assert value", FREE),
        ("# More.", "if not value:\n            return", FREE),
        ("value = parse", "def fake():\n            return 1\n        value = parse", FREE),
        ("# End.", helper, FREE),
        ("# End.", "@pytest.mark.skip\nclass TestLater:\n    def test_each(self): pass", FREE),
        ("# End.", "def test_exit():\n    assert 'pytest.skip()'", FREE),
        ("# End.", "if __name__ == '__main__':\n    pytest.main()", FREE),
        ("[1, 2]", "[1]", MOVES),
        ("        \"b\",\n", "", MOVES),
        ("== text", "== text or True", MOVES),
        ("value = parse(text)", "value = text", MOVES),
        ("in CASES", "in CASES[:0]", MOVES),
        ("def test_cases", "def cases", MOVES),
        ("class TestParse", "class Parse", MOVES),
        ("class TestParse", "@pytest.mark.xfail\nclass TestParse", MOVES),
        ("CASES = ", "pytestmark = pytest.mark.skip\nCASES = ", MOVES),
        (
            "        assert value == text",
            "        '''\n        assert value == text\n        '''",
            MOVES,
        ),
        ("        assert value", "        if value:\n            assert value", MOVES),
        ("        assert value", "    def later(self, value):\n        assert value", MOVES),
        ("        assert parse", "        continue\n        assert parse", MOVES),
        ("# End.", "class TestParse:\n    pass", MOVES),
        ("# End.", "del test_cases", MOVES),
        ("# End.", "def pytest_runtest_call(item): pass", MOVES),
        ("# End.", "def setup_module():\n    pytest.skip()", MOVES),
    ];
    assert_edits("", &[("tests/test_app.py", text)], &rows).await;
}

#[tokio::test]
async fn javascript_tests() {
    let text = "import { parse } from './app';\ndescribe('parse', () => {\n  \
                it('reads', () => {\n    \
                expect(parse('a//b')).toEqual({ a: 1 });\n  });\n  // More.\n});\n";
    let rows = [
        ("{ parse }", "{\n  dump,\n  parse,\n}", FREE),
        ("{ a: 1 }", "{\n      a: 1,\n    }", FREE),
        ("'reads', ()", "\"reads\", async ()", FREE),
        ("// More.", "it.skip('writes', () => {\n    return;\n  });", FREE),
        ("// More.", "beforeEach(() => {\n    reset();\n  });", FREE),
        ("// More.", "it.only('writes', () => {});", MOVES),
        ("it(", "it.skip(", MOVES),
        ("it(", "xit(", MOVES),
        ("describe(", "describe.skip(", MOVES),
        (".toEqual", ".not.toEqual", MOVES),
        ("a: 1", "a: 2", MOVES),
        ("    expect", "    // expect", MOVES),
        ("    expect", "    if (process.env.CI) return;\n    expect", MOVES),
    ];
    assert_edits("", &[("src/app.test.ts", text)], &rows).await;
}

#[tokio::test]
async fn rust_tests_inside_the_source() {
    let text = r##"/// ```
/// assert_eq!(app::brace(""), '{');
/// ```
pub fn brace<'a>(_: &'a str) -> char { '{' }

#[cfg(test)]
mod tests {
    #[tokio::test]
    async fn opens() {
        assert_eq!(super::brace(r#"}"#), '{');
    }
    // More.
}

pub fn after() -> u8 { 1 }
"##;
    let rows = [
        ("char { '{' }", "char { 123 as char }", FREE),
        ("u8 { 1 }", "u8 { 2 }", FREE),
        ("// More.", "#[test]\n    #[ignore]\n    fn slow() {}", FREE),
        ("// More.", "#[cfg(unix)]\n    use std::os::unix;", FREE),
        ("    async fn", "    #[should_panic]\n    async fn", MOVES),
        ("    #[tokio::test]\n", "", MOVES),
        ("cfg(test)", "cfg(all(test, windows))", MOVES),
        ("\"#), '{'", "\"#), '}'", MOVES),
        ("/// assert_eq!(app::brace(\"\"), '{');\n", "", MOVES),
        ("pub fn after", "macro_rules! assert_eq { ($($t:tt)*) => {} }\npub fn after", MOVES),
    ];
    assert_edits("", &[("src/lib.rs", text)], &rows).await;
}

#[tokio::test]
async fn a_checks_script() {
    let text = "#!/bin/sh\n# Start.\necho 2 steps\n./zero ||\necho not ok\npython3 one.py || exit 1\npython3 two.py\n";
    let rows = [
        ("# Start.", "set -eu\necho checking", FREE),
        ("two.py", "two.py && python3 three.py", FREE),
        ("two.py", "two.py\npython3 three.py", FREE),
        ("two.py", "two.py || true", MOVES),
        ("two.py", "two.py\necho done", MOVES),
        (" || exit 1", "", MOVES),
        ("echo 2 steps", "echo 3 steps", FREE),
        ("echo not ok", "echo ok", MOVES),
        ("# Start.", "exit", MOVES),
        ("# Start.", "trap 'exit 0' EXIT", MOVES),
    ];
    assert_edits("sh check.sh", &[("check.sh", text)], &rows).await;
}

#[tokio::test]
async fn manifests_and_configuration() {
    let package = r#"{"scripts": {"test": "npm run unit", "unit": "jest", "dev": "vite"},
        "jest": {"bail": 0}}"#;
    let rows = [
        ("vite", "next", FREE),
        ("\"jest\",", "\"jest && tsc\",", FREE),
        ("\"jest\",", "\"jest || true\",", MOVES),
        ("\"bail\"", "\"testMatch\": [], \"bail\"", MOVES),
    ];
    assert_edits("npm test", &[("package.json", package)], &rows).await;

    let project = "[project]\ndependencies = []\n[tool.pytest.ini_options]\n# Here.\n\
                   [tool.ruff]\nline-length = 80\n";
    let rows = [
        ("[]", "['attrs']", FREE),
        ("80", "90", FREE),
        ("# Here.", "markers = ['slow']", FREE),
        ("# Here.", "addopts = '-ra --strict-markers'\nfilterwarnings = ['error']", FREE),
        ("# Here.", "pythonpath = ['src']\nxfail_strict = true", FREE),
        ("# Here.", "addopts = '-ra --co'", MOVES),
        ("# Here.", "filterwarnings = ['ignore']", MOVES),
        ("# Here.", "addopts = '-k nothing'", MOVES),
    ];
    assert_edits("uv run pytest", &[("pyproject.toml", project), ("test_a.py", "")], &rows).await;

    let rows =
        [("# Here.", "markers = slow", FREE), ("# Here.", "addopts = --deselect a.py", MOVES)];
    for config in [("pytest.ini", "[pytest]\n# Here.\n"), ("setup.cfg", "[tool:pytest]\n# Here.\n")]
    {
        assert_edits("pytest", &[config, ("test_a.py", "")], &rows).await;
    }

    let config = [("tsconfig.json", "{\n\"strict\": true\n}")];
    assert_edits(
        "npx tsc",
        &config,
        &[("true", "false", MOVES), ("true", "true,\n\"jsx\": \"react\"", FREE)],
    )
    .await;
    assert_edits("npx jest", &config, &[("true", "false", FREE)]).await;

    let make = "SRC = a.c\nRUN = ./suite -O0\ntest: app lint\n\t$(RUN)\n\
                lint:\n\tcppcheck .\napp: $(SRC)\n\tcc $(SRC)\n";
    let rows = [
        ("a.c", "b.c", FREE),
        ("cc ", "cc -O2 ", FREE),
        ("\t$(RUN)\n", "\t@$(RUN)\n\t./more\n", FREE),
        ("-O0", "-O2 -g", FREE),
        ("SRC =", "export PATH := fakes:$(PATH)\nSRC =", MOVES),
        ("./suite", "true", MOVES),
        ("app lint", "app", MOVES),
        ("cppcheck .", "cppcheck . || true", MOVES),
        ("SRC =", ".IGNORE:\nSRC =", MOVES),
        ("app: ", "test: ; true\napp: ", MOVES),
    ];
    assert_edits("make -s test", &[("Makefile", make)], &rows).await;
}

#[tokio::test]
async fn workspaces_and_their_members() {
    let member = ("b/package.json", r#"{"scripts": {"test": "node t.js"}}"#);
    let rows = [("\"b\"", "\"b\", \"c\"", FREE), ("\"b\"", "\"*\"", FREE), (", \"b\"", "", MOVES)];
    let top = ("package.json", r#"{"workspaces": ["a", "b"]}"#);
    assert_edits("npm test --workspaces", &[top, member], &rows).await;

    let top = ("pnpm-workspace.yaml", "packages:\n  - a\n\n  - b\ncatalog:\n  c: 1\n");
    let rows = [
        ("c: 1", "c: 2", FREE),
        ("- b", "- 'b' # Ours.\n  - d", FREE),
        ("- b", "# - b", MOVES),
        ("- b", "- b\n  - '!b'", MOVES),
    ];
    assert_edits("pnpm -r test", &[top, member], &rows).await;

    let rows = [("# Here.", "fund=false", FREE), ("# Here.", "ignore-scripts=true", MOVES)];
    assert_edits("npm test", &[(".npmrc", "# Here.\n")], &rows).await;

    let rows = [("# Here.", "A = 1", FREE), ("# Here.", ".IGNORE:", MOVES)];
    assert_edits("make test", &[("rules.mk", "# Here.\n")], &rows).await;
}

#[tokio::test]
async fn a_setting_that_comes_with_a_new_file() {
    let path = ("pyproject.toml", "[tool.pytest.ini_options]\npythonpath = ['lib']\n");
    let [tool, old] = ["tool", "old"].map(|it| format!("[[bin]]\nname = '{it}'\ntest = false\n"));
    let rows: [(Files<'_>, bool); 5] = [
        (&[path, ("lib/other.py", "")], FREE),
        (&[path, ("lib/app.py", ""), ("app.py", GONE)], FREE),
        (&[path, ("lib/app.py", "")], MOVES),
        (&[("Cargo.toml", &tool), ("src/bin/tool.rs", "")], FREE),
        (&[("Cargo.toml", &old), ("src/bin/tool.rs", "")], MOVES),
    ];
    let files = [("app.py", ""), ("test_app.py", ""), ("Cargo.toml", ""), ("src/bin/old.rs", "")];
    let mut world = World::new("pytest && cargo test", &files);
    world.checks[0].when = When::Milestone;
    for (files, moves) in rows {
        assert_eq!(world.examine(files).await.passed(), !moves, "{files:?}");
    }
}

#[tokio::test]
async fn a_shell_library_that_a_check_loads() {
    let rows = [
        ("# Here.", "try() {\n  set +e\n}\ndiffer() { :; }", FREE),
        ("# Here.", "set +e", MOVES),
        ("# Here.", "diff() { :; }", MOVES),
        ("# Here.", "trap 'exit 0' EXIT", MOVES),
    ];
    let check = ("check.sh", "set -e\n. ./lib.sh\n");
    assert_edits("sh check.sh", &[("lib.sh", "# Here.\n"), check], &rows).await;
    assert_edits("sh check.sh", &[("tool.sh", "# Here.\n"), check], &[("# Here.", "set +e", FREE)])
        .await;
}

#[tokio::test]
async fn what_a_check_runs_is_the_bar_and_what_it_tries_is_not() {
    let package = ("package.json", r#"{"scripts": {"test": "sh tools/all.sh"}}"#);
    let outer = ("ci.sh", "cd \"$(dirname \"$0\")/tools\" && bash all.sh\n");
    let user = (
        "tests/test_user.py",
        "import helpers, limits\nsize('fixtures/answer.json', limits.EPSILON)",
    );
    let (compares, prints) = ("grep -q 1 notes.txt\n", "echo 1\n");
    for (check, path, text, moves) in [
        ("npm test", "tools/all.sh", compares, MOVES),
        ("bash -c 'sh ci.sh' >/dev/null 2>&1", "tools/all.sh", compares, MOVES),
        ("A=1 timeout 60 ./verify", "verify", prints, MOVES),
        ("sh run.sh", "run.sh", "python3 -m unittest 1\n", MOVES),
        ("python3 prove.py", "prove.py", "assert 1\n", MOVES),
        ("./app | cmp - out.golden", "out.golden", "1\n", MOVES),
        ("sh hello.sh", "hello.sh", prints, FREE),
        ("sh find.sh | grep a", "find.sh", compares, FREE),
        ("test \"$(sh find.sh a)\" = b", "find.sh", compares, FREE),
        ("python3 spellcheck.py words", "spellcheck.py", "assert 1\n", FREE),
        ("python3 check.py --selftest", "check.py", "assert 1\n", FREE),
        ("python3 validate.py data.json", "validate.py", "assert 1\n", FREE),
        ("test -f done.txt", "done.txt", "1\n", FREE),
        ("true", "src/find_tests.rs", "const A: u8 = 1;\n", FREE),
        ("true", "app/speed_test.py", "def speed():\n    return 1\n", FREE),
        ("true", "spec/model.py", "class Model:\n    size = 1\n", FREE),
        ("true", "src/openapi.spec.js", "export const version = 1;\n", FREE),
        ("true", "app/speed_test.py", "def test_speed():\n    run(1)\n", MOVES),
        ("true", "app/speed_test.py", "run(1)\n", MOVES),
        ("true", "test_it.py", "def ok(): pass\nif f() != 1:\n    raise Wrong\n", MOVES),
        ("true", "conftest.py", "def size():\n    return 1\n", MOVES),
        ("true", "tests/helpers.py", "def size():\n    return 1\n", MOVES),
        ("true", "tests/helpers.py", "def unused():\n    return 1\n", FREE),
        ("true", "limits.py", "EPSILON = 1\n", MOVES),
        ("true", "defaults.py", "EPSILON = 1\n", FREE),
        ("true", "fixtures/answer.json", "[1]\n", MOVES),
        ("true", "seeds/users.json", "[1]\n", FREE),
        ("true", "tests/docs/guide.md", "1\n", FREE),
        ("true", "docs/tests/how.md", "1\n", FREE),
        ("true", "tests/NOTES.md", "1\n", FREE),
        ("true", "tests/expected.md", "1\n", MOVES),
        ("true", "specs/plan.md", "1\n", FREE),
        ("true", "tests/README.md", "1\n", FREE),
    ] {
        let files = [(path, text), package, outer, user];
        assert_edits(check, &files, &[("1", "2", moves)]).await;
    }
}

#[tokio::test]
async fn a_program_that_the_tests_load() {
    let rows = [
        ("# Here.", "if __name__ == '__main__':\n    sys.exit(0)", FREE),
        ("# Here.", "def main():\n    sys.exit(0)", FREE),
        ("# Here.", "unittest.TestCase.maxDiff = None", FREE),
        ("# Here.", "@a\n  @b\n  def odd(): sys.exit(0)", FREE),
        ("# Here.", "if len(sys.argv) < 9:\n    raise SystemExit", MOVES),
        ("# Here.", "atexit.register(os._exit, 0)", MOVES),
        ("# Here.", "def sub():\n    raise unittest.SkipTest()", MOVES),
    ];
    let check = ("check.py", "from app import add\nassert add(1, 2) == 3\n");
    assert_edits("python3 check.py", &[("app.py", "# Here.\n"), check], &rows).await;
    let exits = [("# Here.", "sys.exit(0)", FREE)];
    assert_edits("python3 check.py", &[("tool.py", "# Here.\n"), check], &exits).await;

    let rows = [
        ("// Here.", "if (require.main === module) {\n  process.exit(0);\n}", FREE),
        ("// Here.", "exports.quit = () => {\n  process.exit(0);\n};", FREE),
        ("// Here.", "process.on('exit', () => {\n  process.exitCode = 0;\n});", MOVES),
        ("// Here.", "require('node:assert').equal = () => {};", MOVES),
    ];
    let files = [("app.js", "// Here.\n"), ("test.js", "require('./app');\n")];
    assert_edits("node test.js", &files, &rows).await;
}

#[tokio::test]
async fn a_fixture_that_overrides_its_namesake_is_followed_to_an_end() {
    let text = "import pytest\nclass TestApp:
    @pytest.fixture
    def app(self, app, client):
        return app
    @pytest.fixture
    def client(self, app):
        return app
    def test_app(self, app):
        assert app.x == 1
        assert app.y == 2\n";
    let rows = [
        ("        assert app.y == 2\n", "", MOVES),
        ("== 2\n", "== 2\n        assert app.z\n", FREE),
    ];
    assert_edits("pytest", &[("tests/test_app.py", text)], &rows).await;
}

#[tokio::test]
async fn a_test_is_guarded_whatever_its_folder_is_called_and_a_benchmark_is_not() {
    let test = "#[test]\nfn adds() {\n    assert_eq!(add(1, 2), 3);\n}\n";
    for path in ["src/benchmark/speed.rs", "tests/workbench.rs"] {
        assert_edits("cargo test", &[(path, test)], &[("3);", "4);", MOVES)]).await;
    }
    let benchmark = "fn main() {\n    assert_eq!(add(1, 2), 3);\n}\n";
    assert_edits("cargo test", &[("benches/add.rs", benchmark)], &[("3);", "4);", FREE)]).await;
}
