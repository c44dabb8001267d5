//! Behind a failure at the base, each real runner still shows the test that a change breaks.

use omh_core::Objection;
use omh_verify::Inventory;

use crate::world::{Files, World, assert_noted, assert_passed};

/// One test of `files` fails. `files[0]` is code that holds a 1, which another test needs.
async fn try_red(check: &str, files: Files<'_>) -> World {
    let (world, (path, code)) = (World::new(check, files), files[0]);
    let report = world.examine(&[(path, &code.replace('1', "2"))]).await;
    assert_eq!(
        report.findings.first().map(|it| it.rule),
        Some(Objection::Regression),
        "{check}: {report:#?}"
    );
    assert_passed(&world.examine(&[(path, &format!("{code}\n"))]).await);
    world
}

async fn summary(world: &World) -> String {
    world.examine(&[("README.md", "")]).await.checks[0].summary()
}

#[tokio::test]
#[ignore = "slow"]
async fn cargo_goes_on_to_the_next_binary() {
    let files = [
        ("src/lib.rs", "pub const SIZE: u8 = 1;\n#[test]\nfn works() { panic!() }\n"),
        ("tests/api.rs", "#[test]\nfn works() { assert_eq!(app::SIZE, 1); }\n"),
        (
            "Cargo.toml",
            "[package]\nname = 'app'\nedition = '2021'\n[lib]\ndoctest = false\n[workspace]\n",
        ),
        ("test.sh", "cargo test --offline"),
    ];
    let world = try_red("cargo test -q --offline", &files).await;
    assert_eq!(summary(&world).await, "1 passed, 1 failed as before");
    assert_noted(&world.examine(&[("a", "")]).await, "No test that passed fails now");
    let world = try_red("sh test.sh", &files).await;
    assert_noted(&world.examine(&[("a", "")]).await, "cannot show whether something else broke");
}

const PYTHON: Files<'_> = &[
    ("app.py", "size = 1\n"),
    (
        "test_a.py",
        "import unittest\nclass A(unittest.TestCase):\n    def test_it(self): self.fail()\n",
    ),
    (
        "test_b.py",
        "import unittest, app\nclass A(unittest.TestCase):\n    def test_it(self): self.assertEqual(app.size, 1)\n",
    ),
    ("Makefile", "test:\n\t@python3 -m unittest test_a\n\t@python3 -m unittest test_b\n"),
    ("check.sh", "set -e\npython3 lint.py\npython3 test_c.py\n"),
    ("lint.py", "exit(1)"),
    ("test_c.py", "import app\nif __name__ == '__main__': assert app.size == 1\n"),
    ("test.sh", "PYTHONPATH=. pytest -xq"),
];

const SUBTESTS: Files<'_> = &[
    ("app.py", "size = 1\n"),
    (
        "test_a.py",
        "import unittest, app\nclass A(unittest.TestCase):\n    def test_it(self):\n        for i in (0, 1):\n            \
                   with self.subTest(i=i): self.assertEqual(app.size, i)\n",
    ),
];

#[tokio::test]
#[ignore = "slow"]
async fn chains_scripts_and_makefiles_go_on_past_a_failure() {
    let chain = "python3 -m unittest test_a && python3 -m unittest test_b";
    for check in ["python3 -m unittest -f", chain, "make test", "sh check.sh"] {
        try_red(check, PYTHON).await;
    }
    try_red("python3 -m unittest", SUBTESTS).await;
}

#[tokio::test]
#[ignore = "needs pytest"]
async fn pytest_goes_on_and_names_subtests() {
    for check in ["pytest -xq", "sh test.sh"] {
        try_red(check, PYTHON).await;
    }
    try_red("pytest", &[PYTHON[0], PYTHON[2], ("test_a.py", "import not_written")]).await;
    try_red("pytest -q", SUBTESTS).await;
    let swapped = World::new("pytest -q", SUBTESTS).examine(&[("app.py", "size = 0\n")]).await;
    assert_eq!(swapped.findings[0].rule, Objection::Regression);
}

#[tokio::test]
async fn a_class_that_skips_itself_takes_no_test_away() {
    let class = "import unittest\nclass B(unittest.TestCase):\n    @classmethod\n    \
                 def setUpClass(cls): raise unittest.SkipTest('no database')\n    def test_b(self): self.assertTrue(cls)\n";
    for check in ["python3 -m unittest", "sh test.sh"] {
        let world = World::new(check, &[PYTHON[0], PYTHON[2], ("test.sh", "python3 -m unittest")]);
        let report = world.examine(&[("test_db.py", class)]).await;
        assert_passed(&report);
        assert_eq!(report.checks[0].summary(), "1 passed, 1 skipped");
    }
}

/// Two files have a test of one title, and only one of them can pass.
async fn try_namesakes(script: &str, prelude: &str) {
    let test = |size| {
        format!(
            "{prelude}describe('app', () => {{\n  it('works', () => require('assert').equal(require('./app'), {size}));\n}});\n"
        )
    };
    let package = format!(r#"{{"scripts": {{"test": "{script}"}}}}"#);
    let (a, b) = (test(2), test(1));
    let files = [
        ("app.js", "module.exports = 1;"),
        ("a.test.js", &a),
        ("b.test.js", &b),
        ("package.json", &package),
    ];
    let mut world = try_red("npm test", &files).await;
    world.task.changes_tests = vec!["a.test.js".into()];
    if !script.contains("bail") {
        assert_eq!(summary(&world).await, "1 passed, 1 failed as before");
        assert_passed(&world.examine(&[("a.test.js", &a.replace("'app',", "'renamed',"))]).await);
    }
}

#[tokio::test]
#[ignore = "slow"]
async fn node_tells_namesakes_apart() {
    for reporter in ["tap", "spec"] {
        let prelude = "const { describe, it } = require('node:test');\n";
        try_namesakes(&format!("node --test --test-reporter={reporter}"), prelude).await;
    }
}

#[tokio::test]
#[ignore = "needs jest and vitest"]
async fn jest_and_vitest_tell_namesakes_apart() {
    for script in ["jest", "jest -i --bail", "vitest run --globals"] {
        try_namesakes(script, "").await;
    }
}

#[tokio::test]
#[ignore = "needs pnpm"]
async fn pnpm_goes_on_to_the_next_package() {
    let test = |size| {
        format!(
            "require('node:test')('works', () => require('assert').equal(require('../../app'), {size}));"
        )
    };
    let package = |name| format!(r#"{{"name": "{name}", "scripts": {{"test": "node --test"}}}}"#);
    let files = [
        ("app.js", "module.exports = 1;"),
        ("package.json", "{}"),
        ("pnpm-workspace.yaml", "packages: ['packages/*']"),
        ("packages/a/package.json", &package("a")),
        ("packages/a/a.test.js", &test(2)),
        ("packages/b/package.json", &package("b")),
        ("packages/b/a.test.js", &test(1)),
    ];
    assert_eq!(
        summary(&try_red("pnpm -r test", &files).await).await,
        "1 passed, 1 failed as before"
    );
}

#[tokio::test]
#[ignore = "needs go"]
async fn go_tells_packages_apart_and_goes_on() {
    let test = |size| {
        format!(
            "package it\nimport (\"testing\"; \"app\")\nfunc TestIt(t *testing.T) {{ if app.Size != {size} {{ t.Fail() }} }}\n"
        )
    };
    let files = [
        ("app.go", "package app\nvar Size = 1\n"),
        ("go.mod", "module app\ngo 1.20\n"),
        ("a/a_test.go", &test(2)),
        ("b/b_test.go", &test(1)),
    ];
    let world = try_red("CGO_ENABLED=0 go test -failfast ./...", &files).await;
    assert_eq!(summary(&world).await, "1 passed, 1 failed as before");
}

#[tokio::test]
async fn a_task_that_gradle_finds_up_to_date_keeps_its_report() {
    let gradle = r#"out=$HOME/built; dir=build/test-results/test; mkdir -p $dir
if cmp -s result $out; then echo '> Task :test UP-TO-DATE'; else cp result $out; cp result $dir/TEST-a.xml; fi"#;
    let report = |case| format!(r#"<testsuite><testcase name="a">{case}</testcase></testsuite>"#);
    let world = World::new("sh gradlew test", &[("gradlew", gradle), ("result", &report(""))]);
    let mut again = world.checks.clone();
    again.push(omh_core::Check::new("sh gradlew test --again"));
    let results = world.gate().baseline(&world.base, &again).await.unwrap();
    assert_eq!(Vec::from_iter(results.iter().map(|it| it.summary())), ["1 passed", "1 passed"]);
}

#[test]
fn a_runner_that_finds_no_test_is_read_as_that() {
    for output in [
        "?   \tapp\t[no test files]",
        "ok  \tapp\t0.1s [no tests to run]",
        "TAP version 13\n1..0",
        "No tests found, exiting with code 0",
    ] {
        assert_eq!(Inventory::from_output(output), Some(Inventory::default()), "{output}");
    }
    assert_eq!(Inventory::from_output("?   \ta\t[no test files]\nok  \tb\t0.1s"), None);
}
