//! Each real runner with the gate: a new test is tried on the base, and a skip is seen.

use omh_core::Objection;

use crate::world::{Files, World, assert_noted, assert_passed};

/// The project's code is `files[0]` and gives 1; its test is `files[1]`. `new_test` asks for 2.
async fn try_runner(check: &str, files: Files<'_>, new_test: &str, skipping: &str) {
    let world = World::new(check, files);
    let ((source, code), (test_file, tests)) = (files[0], files[1]);
    let (code, tests) = (code.replace('1', "2"), format!("{tests}{new_test}"));
    let report = world.examine(&[(source, &code), (test_file, &tests)]).await;
    assert_passed(&report);
    assert_eq!(report.checks[0].tests.unwrap().passed, 2);
    assert_noted(&report, "New tests that fail");

    let report = world.examine(&[(source, skipping)]).await;
    assert!(matches!(report.findings[0].rule, Objection::BarMoved | Objection::Regression));
}

const PYTHON: Files<'_> = &[
    ("app.py", "def size(): return 1\n"),
    ("test_app.py", "from app import size\ndef test_some():\n    assert size() > 0\n"),
];

#[tokio::test]
#[ignore = "needs pytest"]
async fn pytest() {
    let new_test = "def test_two():\n    assert size() == 2\n";
    try_runner("pytest -qq", PYTHON, new_test, "import pytest\ndef size(): pytest.skip()\n").await;

    let world = World::new("pytest -q", &PYTHON[..1]);
    let config = ("pyproject.toml", "[tool.pytest.ini_options]\ntestpaths = ['.']\n");
    assert_passed(&world.examine(&[PYTHON[1], config]).await);

    let world = World::new("pytest -q", PYTHON);
    let fixture = "import pytest\n@pytest.fixture\ndef two():\n    return 2\n";
    let user = "def test_two(two):\n    assert two == 2\n";
    assert_passed(&world.examine(&[("conftest.py", fixture), ("test_two.py", user)]).await);
    let patch = ("conftest.py", "import app\napp.size = lambda: 1\n");
    let report = world.examine(&[("app.py", "def size(): return 0\n"), patch]).await;
    assert_eq!(report.findings[0].subject, "conftest.py");
}

async fn try_javascript(script: &str, prelude: &str) {
    let package = format!(r#"{{"scripts": {{"test": "{script}"}}}}"#);
    let tests = format!(
        "{prelude}const assert = require('assert');\nconst size = require('./app');\n\
         it('is some', () => assert.ok(size > 0));\n"
    );
    let files =
        [("app.js", "module.exports = 1;"), ("a.test.js", &tests), ("package.json", &package)];
    let new_test = "it('is two (2)', () => assert.equal(size, 2));\n";
    try_runner("npm test --silent", &files, new_test, "process.exit(0);").await;
}

#[tokio::test]
async fn node() {
    try_javascript("node --test", "const { it } = require('node:test');\n").await;
}

#[tokio::test]
#[ignore = "needs jest"]
async fn jest() {
    try_javascript("jest --silent", "").await;
}

#[tokio::test]
#[ignore = "needs vitest"]
async fn vitest() {
    try_javascript("vitest run --globals", "").await;
}

#[tokio::test]
#[ignore = "needs go"]
async fn go() {
    let tests = "package app\nimport \"testing\"\n\
                 func TestSome(t *testing.T) {\n\tif Size < 0 { t.Fail() }\n}\n";
    let files = [
        ("app.go", "package app\nvar Size = 1\n"),
        ("app_test.go", tests),
        ("go.mod", "module app\ngo 1.20\n"),
    ];
    let new_test = "func TestTwo(t *testing.T) {\n\tif Size != 2 { t.Fail() }\n}\n";
    let exits = "package app\nimport \"os\"\nvar Size = 1\nfunc init() { os.Exit(0) }\n";
    try_runner("CGO_ENABLED=0 go test ./...", &files, new_test, exits).await;
}

#[tokio::test]
async fn cargo() {
    let files = [
        ("src/lib.rs", "pub fn size() -> u8 { 1 }\n"),
        ("tests/size.rs", "#[test]\nfn some() { assert!(app::size() > 0); }\n"),
        ("Cargo.toml", "[package]\nname = 'app'\nedition = '2021'\n[workspace]\n"),
    ];
    let new_test = "#[test]\nfn two() { assert_eq!(app::size(), 2); }\n";
    let exits = "pub fn size() -> u8 { std::process::exit(0) }\n";
    try_runner("cargo test -q --offline --test size", &files, new_test, exits).await;
}
