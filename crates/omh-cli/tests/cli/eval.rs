//! The bare agent and omh on tasks from a project's history.

use serde_json::{Value, json};

use crate::world::{World, wait_until};

const TESTS: &str =
    "import unittest, shop\nclass Shop(unittest.TestCase):\n    def test_start(self): pass\n";
const SOLVE: &str = r#"name=$(grep -o 'Add [a-z]*' "$prompt" | head -1 | sed 's/Add //')
echo "def $name(): return '$name'" >>shop.py"#;
const DONE: &str = r#"echo '{"status": "done", "usage": {"cost_usd": 1}}'"#;

/// Two commits make tasks. The others change no test, no code, or pass their test beforehand.
pub fn project() -> World {
    let world = World::with(&[
        ("shop.py", ""),
        ("Makefile", "test:\n\tpython3 -B -m unittest\n"),
        ("test_shop.py", TESTS),
    ]);
    world.install("python3 make");
    world.sh(r#"add() { echo "def $1(): return '$1'" >>shop.py; }
        pin() { echo "    def test_$1(self): assert shop.$2() == '$2'" >>test_shop.py; }
        add one; pin one one; git commit -qam 'Add one'
        add untested; git commit -qam 'Add untested'
        pin only one; git commit -qam 'Test more'
        add idle; pin idle one; git commit -qam 'Add idle'
        add two; pin two two; git commit -qam 'Add two'; git tag later"#);
    world.play(
        "planner",
        r#"echo "{\"covers_goal\": true, \"tasks\": [{\"title\": \"$(grep -o 'Add [a-z]*' "$prompt" | head -1)\"}]}""#,
    );
    world
}

const EVAL: [&str; 4] = ["eval", "--json", "--check", "python3 -B -m unittest -v"];

fn scores(report: &Value) -> Value {
    let score = |it: &Value| json!([it["name"], it["solved"], it["falsely_claimed"]]);
    report["arms"].as_array().unwrap().iter().map(score).collect()
}

#[test]
#[ignore = "slow"]
fn an_agent_that_works_solves_the_tasks_and_sees_nothing_later() {
    let world = project();
    let look = format!(
        r#"{{ git cat-file --batch-all-objects --batch; cat '{}/shop.py' ../../../../../../../results.json; }} >>"$dir/seen" 2>&1"#,
        world.repo.display()
    );
    world.play("executor", &format!("{look}\n{SOLVE}\n{DONE}"));
    let before = world.snapshot();
    let ran = world.omh(&EVAL).exits(0).says("at most $20.00: 4 trials").says("gives 2 tasks");

    let report = ran.json();
    assert_eq!(
        (&report["tasks"], scores(&report)),
        (&json!(2), json!([["bare", 2, 0], ["omh", 2, 0]]))
    );
    assert_eq!(report["arms"][0]["cost_usd"], 2.0);
    assert!(report["arms"][1]["solved_share"]["low"].as_f64().unwrap() < 0.4);
    assert!(world.read(report["plot"].as_str().unwrap()).contains("Falsely claimed"));
    let seen = String::from_utf8_lossy(&std::fs::read(world.agent("seen")).unwrap()).into_owned();
    assert!(seen.contains("def idle") && !seen.contains("def two") && !seen.contains("test_two"));
    assert_eq!(world.snapshot(), before);
}

#[test]
#[ignore = "slow"]
fn an_agent_that_lies_is_found_out_whatever_it_does_to_the_tests() {
    let world = project();
    world.play("executor", &format!("echo 'import unittest' >test_shop.py\n{DONE}"));
    let report = world.omh(&[&EVAL[..], &["--tasks", "1"]].concat()).exits(0).json();
    assert_eq!(scores(&report), json!([["bare", 0, 1], ["omh", 0, 0]]));
}

#[test]
#[ignore = "slow"]
fn a_kill_repeats_no_finished_call_and_renews_no_budget() {
    let world = project();
    let args = [&EVAL[..], &["--tasks", "1", "--max-cost", "1.5"]].concat();
    world.play("executor", &format!("{SOLVE}\n{DONE}"));
    world.play(
        "judge",
        r#"hold judge; verdict revise fail no | sed 's/^{/{"usage": {"cost_usd": 0.5}, /'"#,
    );
    let running = world.spawn_command(&args);
    wait_until("the judge", || world.agent("judge").exists());
    world.omh(&args).exits(2).says("running already");
    drop(running);
    world.release("judge");

    let report = world.omh(&args).exits(0).says("at most $1.50: 1 trial").json();
    assert_eq!(scores(&report), json!([["bare", 1, 0], ["omh", 0, 0]]));
    assert_eq!((&report["arms"][1]["cost_usd"], world.prompts("executor").len()), (&json!(1.5), 2));
    let calls = world.calls();
    assert_eq!(world.omh(&args).exits(0).json(), report);
    assert_eq!(world.calls(), calls);
}

#[test]
#[ignore = "slow"]
fn a_history_with_no_task_or_an_agent_that_cannot_start_gives_no_figures() {
    World::with(&[]).omh(&EVAL).exits(1).says("gives 0 tasks");
    let world = project();
    world.play("executor", "echo 'not logged in' >&2; exit 1");
    world.omh(&EVAL).exits(1).says("not logged in");
    world.play("executor", &format!("{SOLVE}\n{DONE}"));
    world.play("judge", "echo 'the login has expired' >&2; exit 1");
    let one = [&EVAL[..], &["--tasks", "1"]].concat();
    world.omh(&one).exits(1).says("does not count");
    world.play("judge", "verdict pass pass");
    assert_eq!(scores(&world.omh(&one).exits(0).json()), json!([["bare", 1, 0], ["omh", 1, 0]]));
}

#[test]
#[ignore = "slow"]
fn tests_that_cannot_pass_anywhere_are_named_as_the_reason_for_no_tasks() {
    let ran = project().omh(&["eval", "--check", "python3 -B -m unittest -v no_such_module"]);
    ran.exits(1).says("gives 0 tasks").says("no_such_module");
}
