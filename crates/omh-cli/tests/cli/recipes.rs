//! A toolchain that omh does not know: a model proposes how to test it, and omh tries that.

use serde_json::{Value, json};

use crate::world::{MANIFEST, World};

/// Its tests need a generated file, and one that git ignores.
fn project(recipe: &Value) -> World {
    let world = World::with(&[
        ("tests/sum.sh", "set -e; . ./gen/lib.sh; . ./.env; . ./sum.sh; [ $(sum 1 2) = 3 ]\n"),
        ("sum.sh", "sum() { echo $(($1 + $2)); }\n"),
        (".gitignore", ".env\n"),
    ]);
    world.write(".env", "A=1\n");
    world.play("researcher", &format!("echo '{recipe}'"));
    world
}

fn good() -> Value {
    json!({"setup": "mkdir gen && touch gen/lib.sh", "checks": ["sh tests/sum.sh"], "copy": [".env"]})
}

fn plan(world: &World) {
    world.play("planner", r#"echo '{"covers_goal": true, "tasks": [{"title": "work"}]}'"#);
}

#[test]
#[ignore = "slow"]
fn a_proposal_under_which_tests_pass_is_shown_and_kept_and_then_guards_the_work() {
    let world = project(&good());
    plan(&world);
    world
        .run(&["Work"])
        .ends("mission-complete")
        .says("check: `sh tests/sum.sh`")
        .says("copy: `.env`");
    assert_eq!(world.calls(), ["researcher 1", "planner 1", "executor 1", "judge 1"]);
    assert!(world.prompts("researcher")[0].contains("- .env"));
    assert_eq!(world.sh("git log --format= --name-only -1; git status --porcelain"), "work.txt");
    assert!(world.read(MANIFEST).contains("setup: mkdir gen"));

    world.task(&["break"]);
    world.play("executor", "echo 'sum() { echo 0; }' >sum.sh; echo Done.");
    world.run(&[]).ends("blocked").says("passed before the change and fails now");
    assert_eq!(world.prompts("researcher").len(), 1);
}

#[test]
#[ignore = "slow"]
fn a_proposal_that_runs_no_passing_test_is_not_kept_and_not_asked_for_again() {
    let cases = [
        (json!({"checks": ["sh tests/sum.sh"]}), "No test passes"),
        (json!({"setup": "false", "checks": ["sh tests/sum.sh"]}), "fails in a fresh clone"),
        (json!({"checks": ["test -e sum.sh"]}), "every test is spoilt"),
        (json!({"checks": ["echo 1..1; echo ok 1; test -e sum.sh"]}), "every test is spoilt"),
        (json!({"checks": ["cat a"], "copy": ["../a"]}), "is not kept"),
    ];
    for (recipe, why) in cases {
        let world = project(&recipe);
        world.omh(&["init", "--local"]).exits(0);
        world.task(&["one"]);
        world.run(&[]).ends("queue-empty").says(why);
        world.task(&["two"]);
        world.run(&[]).ends("queue-empty");
        assert_eq!(world.prompts("researcher").len(), 1);
        assert!(!world.read(MANIFEST).contains("\nchecks:"), "{recipe}");
    }
}

#[test]
fn shared_settings_get_the_proposal_in_a_commit_of_its_own() {
    let world = project(&good());
    world.omh(&["init"]).exits(0);
    world.run(&[]).ends("queue-empty");
    assert!(world.calls().is_empty());
    world.task(&["work"]);
    world.run(&[]).ends("queue-empty");
    let changed = world.sh("git log --format= --name-only -2; git status --porcelain");
    assert_eq!(changed, format!("work.txt\n{MANIFEST}"));
}

#[test]
fn no_model_is_asked_where_a_person_has_named_the_checks_or_tests_pass() {
    let named = project(&good());
    named.omh(&["init", "--check", "false"]).exits(0);
    let passing =
        World::with(&[("Makefile", "test:\n\tsh tests/a.sh\n"), ("tests/a.sh", "[ a ]\n")]);
    passing.install("make");
    passing.omh(&["init"]).exits(0);
    for world in [named, passing] {
        world.task(&["work"]);
        world.run(&[]).ends("queue-empty");
        assert_eq!(world.calls(), ["executor 1", "judge 1"]);
    }
}
