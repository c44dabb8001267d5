//! A pass needs evidence: what a run says of its checks, and what it stops for.

use crate::world::World;

const SUITE: &str = "python3 -m unittest";
const TEST: &str = "import unittest, m\nclass M(unittest.TestCase):\n    \
                    def test_one(self): self.assertEqual(m.ONE, 1)\n";

fn project(files: &[(&str, &str)], check: &str) -> World {
    let world = World::with(files);
    world.install("python3");
    world.omh(&["init", "--check", check, "--setup", "true"]).exits(0);
    world
}

/// Has the executor run `script` once, and give up if that is refused.
fn try_once(world: &World, script: &str) {
    let give_up = r#"[ $attempt = 1 ] || { echo '{"status": "blocked"}'; exit; }"#;
    world.play("executor", &format!("{give_up}\n{script}"));
    world.task(&["work"]);
}

#[test]
fn every_account_of_a_verdict_says_what_ran() {
    let tests = format!("{TEST}    def test_two(self): self.fail()\n");
    let world = project(&[("m.py", "ONE = 1\n"), ("test_m.py", &tests)], SUITE);
    world.play("planner", r#"plan '{"title": "work"}'"#);
    let run = world.omh(&["run", "a goal"]).exits(0);
    let said = "1 passed, 1 failed as before";
    let (red, planned) = (run.stderr.find("The base is red"), run.stderr.find("planned"));
    assert!(red.is_some() && red < planned && run.stderr.contains(said), "{}", run.stderr);
    assert!(run.stdout.contains("1 passed, 1 failed"), "{}", run.stdout);
    let round = world.json(&["log"])["rounds"][0]["id"].as_str().unwrap().to_owned();
    for command in [&["log"][..], &["show", &round], &["report"]] {
        world.omh(command).says(said);
    }
    assert!(world.prompts("judge")[0].contains(said));
    assert!(world.prompts("auditor")[0].contains("1 passed, 1 failed"));
    assert!(world.sh("cat $(grep -rl 'as before' .omh/logs)").contains(said));
}

#[test]
fn a_submission_says_what_ran() {
    let world = project(&[("m.py", "ONE = 1\n"), ("test_m.py", TEST)], SUITE);
    world.task(&["work"]);
    world.omh(&["next"]).exits(0);
    for (code, exit, said) in
        [("ONE = 2\n", 1, ": 1 failed"), ("ONE = 1\nTWO = 2\n", 0, ": 1 passed")]
    {
        world.write("m.py", code);
        assert!(world.omh(&["submit"]).exits(exit).stdout.contains(said));
    }
}

#[test]
fn where_no_test_ran_the_gate_does_not_say_pass() {
    let world = project(&[("m.py", "")], SUITE);
    world.task(&["work"]);
    let run = world.omh(&["run"]).exits(0).says("no evidence: `python3 -m unittest`: no test ran");
    assert!(
        !run.stderr.lines().any(|it| it.contains("gate") && it.contains("pass")),
        "{}",
        run.stderr
    );
}

#[test]
fn a_suite_that_lacks_an_ignored_file_stops_the_run_before_any_work() {
    let files = [("m.py", "from _v import ONE\n"), ("test_m.py", TEST), (".gitignore", "_v.py\n")];
    let world = project(&files, SUITE);
    world.write("_v.py", "ONE = 1\n");
    world.play("planner", r#"plan '{"title": "work"}'"#);
    world.run(&["a goal"]).ends("blocked").says("`_v.py`").says("`copy`");
    assert_eq!(world.calls(), ["researcher 1"]);

    world.configure("copy: [_v.py]");
    world.run(&[]).ends("mission-complete");
}

#[test]
#[ignore = "slow"]
fn a_goal_is_not_met_while_its_tests_do_not_load() {
    let world = project(&[("m.py", "import _v\n"), ("test_m.py", TEST)], SUITE);
    world.play("planner", r#"plan '{"title": "work"}'"#);
    world.play("executor", "echo 'def (:' >>m.py");
    world.run(&["a goal"]).exits(3);
    assert!(world.landed().is_empty());

    let world = project(&[("m.py", "import _v\n"), ("test_m.py", TEST)], SUITE);
    world.play("executor", "echo 'ONE = 1' >m.py");
    world.run(&["a goal"]).ends("mission-complete");
    assert_eq!(world.landed().len(), 1);
}

#[test]
fn a_check_that_enters_the_checkout_stops_the_run_before_any_model() {
    let world = project(&[("m.py", "")], "true");
    let check = format!("cd '{}' && test -f m.py", world.sh("pwd").trim());
    world.task(&["work", "--check", &check]);
    world.run(&[]).ends("blocked").says("another tree");
    assert!(world.calls().is_empty());
}

#[test]
fn a_result_does_not_outlive_a_change_to_what_it_rests_on() {
    let world = project(&[(".gitignore", ".env*\n")], "grep -q good .env && tool");
    world.configure("copy: ['.env*']");
    let tool = world.root.join("bin/tool");
    world.write(&tool, "#!/bin/sh\ntest ! -f broken\n");
    world.write(".env", "bad");
    world.task(&["first"]);
    world.task(&["second"]);
    world.play("executor", r#"[ "$title" = first ] && touch first || { [ $attempt = 1 ] && hold second; touch broken; }"#);
    let running = world.spawn_until("second", &[]);
    world.write(".env", "good");
    world.release("second");
    running.finish().ends("blocked");
    assert_eq!(world.landed(), ["first"]);
}

#[test]
fn a_pass_is_not_reused_by_another_run() {
    let mut world = project(&[("m.py", "")], "true");
    let run = |world: &World| world.run(&["--check", "test \"$MODE\" = good"]);
    world.set("MODE", Some("good"));
    run(&world).ends("queue-empty");
    world.set("MODE", Some("bad"));
    run(&world).ends("blocked");
}

#[test]
#[ignore = "slow"]
fn work_that_needs_an_ignored_file_is_told_which() {
    let files = [("m.py", "ONE = 1\n"), ("test_m.py", TEST), (".gitignore", "local_*\n")];
    for (work, needed) in [
        (
            "echo 'ONE = 1' >local_one.py; echo 'from local_one import ONE' >m.py",
            Some("local_one.py"),
        ),
        ("echo 'X = 1' >x.py; echo x.py >>.gitignore; echo 'import x' >untested.py", Some("x.py")),
        (
            "echo 'print(1)' >cli.py; echo /cli.py >>.gitignore; echo 'Run it.' >README.md",
            Some("cli.py"),
        ),
        ("echo 'print(1)' >local_try.py; echo 'import os' >>m.py; echo '*.log' >>.gitignore", None),
    ] {
        let world = project(&files, SUITE);
        try_once(&world, work);
        world.run(&[]).ends(if needed.is_some() { "blocked" } else { "queue-empty" });
        let told = world.prompts("executor").pop().unwrap();
        let is_named =
            |file| told.contains("[ignored-file]") && told.contains(&format!("`{file}`"));
        assert!(needed.is_none_or(is_named), "{told}");
    }
}

#[test]
#[ignore = "slow"]
fn a_file_that_a_check_made_for_another_tree_does_not_serve_this_one() {
    let generator = ("make.py", "open('made.py', 'w').write('ONE = 1')\n");
    let files = [
        generator,
        ("m.py", "from made import ONE\n"),
        ("test_m.py", TEST),
        (".gitignore", "made.py\n"),
    ];
    for (work, outcome) in
        [("echo pass >make.py", "blocked"), ("echo pass >>make.py", "queue-empty")]
    {
        let world = project(&files, &format!("python3 make.py && {SUITE}"));
        try_once(&world, work);
        world.run(&[]).ends(outcome);
    }
}

#[test]
fn a_plan_with_prose_for_a_check_is_sent_back_before_any_executor() {
    let world = World::ready(&[]);
    world.play(
        "planner",
        r#"case $nth in
        1) echo '{"tasks": [{"title": "work", "checks": ["The file is there"]}]}' ;;
        2) echo '{"tasks": [{"title": "work", "checks": ["test -f work.txt"]}]}' ;;
        *) echo '{"tasks": []}' ;;
    esac"#,
    );
    world.run(&["a goal"]).ends("mission-complete");
    assert!(world.prompts("planner")[1].contains("reads as prose"));
    assert_eq!(world.prompts("executor").len(), 1);
}
