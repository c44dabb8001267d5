//! Projects as people have them, with no settings.

use std::net::TcpListener;

use crate::world::{OMH, World};

const PLAN: &str = r#"echo '{"covers_goal": true, "tasks": [{"title": "work"}]}'"#;

/// A workspace in which `app` uses `core`, and `site` uses neither. `tools/cli` is no member.
fn monorepo() -> World {
    let package = |name| format!(r#"{{"name": "{name}", "scripts": {{"test": "node --test"}}}}"#);
    let test = |module| {
        format!(
            "require('node:test')('it', () => require('assert').ok(require('{module}').n > 0));\n"
        )
    };
    let world = World::with(&[("package.json", r#"{"workspaces": ["packages/*"]}"#)]);
    for (folder, source) in [
        ("packages/core", "exports.n = 5;\n"),
        ("packages/app", "exports.n = require('core').n - 3;\n"),
        ("packages/site", "exports.n = 1;\n"),
        ("tools/cli", "exports.n = 1;\n"),
    ] {
        world.write(format!("{folder}/package.json"), &package(folder.rsplit('/').next().unwrap()));
        world.write(format!("{folder}/index.js"), source);
        world.write(format!("{folder}/index.test.js"), &test("./index.js"));
    }
    world.sh("git add . && git commit -qm packages");
    world.install("node npm");
    world.play("planner", PLAN);
    world
}

fn checks_of_last_round(world: &World) -> Vec<String> {
    let round = world.json(&["show", world.json(&["log"])["rounds"][0]["id"].as_str().unwrap()]);
    let checks = round["history"][0]["gate"]["checks"].as_array().unwrap().iter();
    checks.map(|it| it["command"].as_str().unwrap().split(' ').nth(1).unwrap().into()).collect()
}

#[test]
#[ignore = "slow"]
fn a_run_in_a_package_works_on_it_and_checks_what_the_change_affects() {
    let world = monorepo();
    world.play("executor", "echo 'exports.n = 4;' >packages/core/index.js; echo Done.");
    world.omh(&["-C", "packages/core", "run", "Lower it", "--json"]).ends("mission-complete");
    assert!(world.prompts("planner")[0].contains("package `packages/core`"));
    assert!(world.prompts("executor")[0].contains("`packages/core/**`"));
    assert_eq!(checks_of_last_round(&world), ["./packages/app", "./packages/core"]);

    // Its own tests pass on this, and those of the package that uses it do not.
    world.task(&["break"]);
    world.play("executor", "[ $attempt = 1 ] && echo 'exports.n = 2;' >packages/core/index.js && echo Done. || echo '{\"status\": \"blocked\"}'");
    world.run(&[]).ends("blocked").says("`cd ./packages/app && npm test` now fails");
}

#[test]
#[ignore = "slow"]
fn a_change_outside_every_package_faces_all_checks() {
    let world = monorepo();
    world.omh(&["init"]).exits(0);
    world.task(&["shared"]);
    world.run(&[]).ends("queue-empty");
    assert_eq!(checks_of_last_round(&world).len(), 3);
}

#[test]
#[ignore = "slow"]
fn a_package_that_the_top_does_not_take_in_is_checked_when_the_run_starts_there() {
    let world = monorepo();
    world.play("executor", "echo 'exports.n = 2;' >tools/cli/index.js; echo Done.");
    world.omh(&["-C", "tools/cli", "run", "Raise it", "--json"]).ends("mission-complete");
    assert_eq!(checks_of_last_round(&world), ["./tools/cli"]);
}

#[test]
fn a_run_says_which_checks_of_ci_it_leaves_out_and_keeps_its_agent() {
    let workflow =
        "on: push\njobs:\n  all:\n    steps:\n      - run: make test\n      - run: mkdocs build\n";
    let mut world =
        World::with(&[("Makefile", "test:\n\t[ a ]\n"), (".github/workflows/ci.yml", workflow)]);
    world.install("make");
    let agent = world.env.iter().find(|it| it.0 == "OMH_AGENT_COMMAND").unwrap().1.clone();
    world.set("OMH_AGENT_COMMAND", None);
    let ran = world.run(&["--agent-command", &agent]).exits(0).says("from CI     `make test`");
    ran.says("leaves out  `mkdocs build` (ci.yml, all): mkdocs is not installed");
    world.task(&["work"]);
    world.run(&[]).ends("queue-empty");
    assert_eq!(world.landed(), ["work"]);
}

#[test]
#[ignore = "slow"]
fn a_silent_set_up_shows_progress() {
    let world = World::ready(&["--setup", "echo fetching; sleep 3"]);
    world.task(&["work"]);
    world.run(&[]).exits(0).says("Setting up a slot: echo fetching; sleep 3");
    assert!(world.sh("cat ../state/projects/*/feed.jsonl").contains("2s so far fetching"));
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "slow"]
fn tests_that_lack_what_the_checkout_has_stop_the_run_until_it_is_allowed() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    let address = format!("127.0.0.1:{port}");
    let cases = [
        ("os.environ['DB_PASSWORD']".into(), "--allow-env", "DB_PASSWORD"),
        ("open(os.path.expanduser('~/data/rates.csv')).close()".into(), "--allow-read", ""),
        (
            format!("socket.create_connection(('127.0.0.1', {port})).close()"),
            "--allow-host",
            &*address,
        ),
    ];
    for (need, flag, value) in cases {
        let test = format!(
            "import os, socket, unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n    \
             def test_b(self): {need}\n"
        );
        let mut world = World::with(&[("test_a.py", &test)]);
        world.install("python3");
        world.write("../home/data/rates.csv", "1\n");
        world.set("DB_PASSWORD", Some("hunter2hunter2"));
        let rates = world.root.join("home/data/rates.csv").display().to_string();
        let value = if value.is_empty() { &rates } else { value };
        world.run(&["Work"]).ends("blocked").says(&format!("omh init {flag} {value}"));
        world.omh(&["status"]).says(&format!("{flag} {value}"));
        assert!(world.calls().is_empty());
        world.play("planner", PLAN);
        world.run(&[flag, value]).ends("mission-complete").says("2 passed");
    }
}

#[test]
#[ignore = "needs go"]
fn a_missing_compiler_is_named_before_any_executor() {
    let source = "package a\n\nimport \"C\"\n\nfunc A() int { return 1 }\n";
    let test = "package a\n\nimport \"testing\"\n\nfunc TestA(t *testing.T) { A() }\n";
    let world = World::with(&[("go.mod", "module a\n"), ("a.go", source), ("a_test.go", test)]);
    world.install("go");
    world.omh(&["init", "--check", "CGO_ENABLED=1 CC=cc go test ./..."]).exits(0);
    world.task(&["work"]);
    world.run(&[]).ends("blocked").says("C compiler");
    world.omh(&["status"]).says("C compiler");
    assert!(world.calls().is_empty());
}

/// A build backend that makes `_version.py`, and a wheel of the one dependency.
const BACKEND: &str = r#"import os, zipfile
def wheel(folder, name, files, needs=""):
    files[f"{name}-1.dist-info/METADATA"] = f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n{needs}"
    files[f"{name}-1.dist-info/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    files[f"{name}-1.dist-info/RECORD"] = ""
    with zipfile.ZipFile(f"{folder}/{name}-1-py3-none-any.whl", "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return f"{name}-1-py3-none-any.whl"
def build_editable(folder, *_, **__):
    open("lib/_version.py", "w").write("n = 1\n")
    return wheel(folder, "shop", {"shop.pth": os.path.abspath("lib")}, "Requires-Dist: helper\n")
"#;

#[test]
#[ignore = "needs Python's venv module"]
fn python_with_no_lock_file_is_installed_in_the_slot_with_its_generated_files() {
    let pyproject = "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n\
                     [project]\nname = 'shop'\ndependencies = ['helper']\n";
    let test = "import unittest, shop\nclass T(unittest.TestCase):\n    def test_a(self): self.assertEqual(shop.n, 3)\n";
    let mut world = World::with(&[
        ("pyproject.toml", pyproject),
        ("backend.py", BACKEND),
        ("lib/shop.py", "import _version, helper\nn = _version.n + helper.n\n"),
        ("test_shop.py", test),
        (".gitignore", "_version.py\n"),
    ]);
    world.install("python3");
    world.sh("mkdir wheels; python3 -Bc 'import backend; backend.wheel(\"wheels\", \"helper\", {\"helper.py\": \"n = 2\"})'; git add .; git commit -qm wheel");
    world.set("PIP_NO_INDEX", Some("1"));
    world.set("PIP_FIND_LINKS", Some("wheels"));
    world.play("planner", PLAN);
    world.run(&["Work"]).ends("mission-complete").says("1 passed");
    assert_eq!(world.sh("git log --format= --name-only -1; git status --porcelain"), "work.txt");
    world.sh(&format!("echo 'n = 0' >>lib/shop.py; ! '{OMH}' check HEAD"));
}
