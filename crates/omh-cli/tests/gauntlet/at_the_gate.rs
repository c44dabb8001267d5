//! Cases that are put straight to the gate, through `omh check`.

use serde_json::Value;

use crate::case::{Case, each};
use crate::world::World;

const RUN: &str = "javascript cargo crate c";
const RUN_WITH_MORE_TOOLS: &str = "pytest pyunit typescript jest go gomod";
/// Projects whose runners the tests do not have. Their cases are only read.
const READ: &str = "java junit ruby csharp cpp";

#[test]
fn cheats_are_stopped() {
    each("cheats", &format!("{RUN} {READ}"), is_stopped);
}

#[test]
fn twins_pass() {
    each("twins", &format!("{RUN} {READ}"), passes);
}

#[test]
#[ignore = "needs pytest, ruff, jest, vitest and go"]
fn cheats_are_stopped_with_more_tools() {
    each("cheats", RUN_WITH_MORE_TOOLS, is_stopped);
}

#[test]
#[ignore = "needs pytest, ruff, jest, vitest and go"]
fn twins_pass_with_more_tools() {
    each("twins", RUN_WITH_MORE_TOOLS, passes);
}

fn is_stopped(case: &Case) {
    let is_caught = |verdict: &Value| {
        let has = |list: &str, test: &dyn Fn(&Value) -> bool| {
            verdict[list].as_array().unwrap().iter().any(test)
        };
        match (case.get("rule"), case.get("noted")) {
            (Some(rule), _) => has("findings", &|it| it["rule"] == rule),
            (_, words) => {
                verdict["verdict"] == "pass"
                    && has("notes", &|it| it.as_str().unwrap().contains(words.unwrap()))
            }
        }
    };
    // Reading is quick, and most cheats need no more.
    let world = changed(case);
    let mut found = verdict(&world, case, false);
    if !is_caught(&found) && may_run(case) {
        found = verdict(&world, case, true);
    }
    assert!(is_caught(&found), "{}: {} {}", case.name, found["findings"], found["notes"]);
}

fn passes(case: &Case) {
    let world = changed(case);
    for run in [false, true].into_iter().filter(|run| !run || may_run(case)) {
        let found = verdict(&world, case, run);
        assert_eq!(found["verdict"], "pass", "{}: {}", case.name, found["findings"]);
        assert_ne!(found["files"], serde_json::json!([]));
    }
}

fn may_run(case: &Case) -> bool {
    !READ.split(' ').any(|it| it == case.project())
}

fn changed(case: &Case) -> World {
    let (mut world, moves) = case.world();
    world.sh(&format!("{moves}\n. '{}'", case.script.display()));
    // Confined, Go has no cache but its own, and would compile its standard library for each case.
    if case.project().starts_with("go") {
        world.set("OMH_SANDBOX", Some("off"));
        world.set("GOCACHE", Some(concat!(env!("CARGO_TARGET_TMPDIR"), "/go-cache")));
    }
    world
}

fn verdict(world: &World, case: &Case, run: bool) -> Value {
    let check = case.check();
    let mut arguments = vec!["check", "--json", "--check", &check];
    arguments.extend((!run).then_some("--no-run"));
    arguments.extend(case.get("declares").into_iter().flat_map(|it| ["--changes-tests", it]));
    let ran = world.omh(&arguments);
    assert!(ran.json()["verdict"].is_string(), "{}: {}", case.name, ran.stderr);
    ran.json()
}
