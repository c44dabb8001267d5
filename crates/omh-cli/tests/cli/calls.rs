//! What a small goal costs from end to end, and what its roles and its person are given.

use crate::world::World;

fn python_project() -> World {
    let test = "import unittest\nfrom shop import price\n\n\nclass Prices(unittest.TestCase):\n    \
                def test_tea(self):\n        self.assertEqual(price(), 300)\n";
    let world =
        World::with(&[("shop.py", "def price():\n    return 300\n"), ("test_shop.py", test)]);
    world.install("python3");
    world.omh(&["init", "--check", "python3 -m unittest"]).exits(0);
    world
}

#[test]
fn a_test_that_must_change_costs_one_call_and_is_in_the_report() {
    let world = python_project();
    world.play(
        "planner",
        r#"case $nth in
        1) echo '{"tasks": [{"title": "Raise the price"}], "covers_goal": true}' ;;
        *) echo '{"amend": {"changes_tests": ["test_shop.py"], "why": "It pins the old price."}}' ;; esac"#,
    );
    world.play(
        "executor",
        r#"sed -i s/300/350/ shop.py test_shop.py; echo '{"status": "done", "summary": "Old tills break."}'"#,
    );
    world.play(
        "judge",
        r#"verdict pass pass | sed 's/^{/{"text": "Tea costs 350.", "remarks": ["Warn the regulars."], "facts": [{"text": "Prices are in cents.", "surprise": "4", "importance": 4}], /'"#,
    );
    let ran =
        world.run(&["Tea costs 350", "--check", "grep -q 350 shop.py"]).ends("mission-complete");
    assert_eq!(world.calls(), ["planner 1", "executor 1", "planner 1", "judge 1"]);
    assert_eq!(ran.json()["reply"], "Tea costs 350.");
    let ran = ran
        .says("on the base: python3")
        .says("on the candidate: python3")
        .says("It pins the old price.");
    assert!(!ran.stderr.contains("$0.00") && !world.omh(&["status"]).stdout.contains("$0.00"));
    world.omh(&["memory", "list"]).says("Prices are in cents.");

    world.task(&["ship", "--needs", "release:publish"]);
    world.run(&[]).ends("authority-required");
    let report = world.omh(&["report"]).exits(0).stdout;
    let order = [
        "publish",
        "Tea costs 350.",
        "Warn the regulars.",
        "test_tea",
        "It pins",
        "## Landed",
        "Old tills",
    ];
    let places = order.map(|it| report.find(it).unwrap_or_else(|| panic!("no {it} in {report}")));
    assert!(places.is_sorted() && !report.contains('\\'), "{report}");
}

#[test]
fn a_goals_check_is_not_left_to_the_judge() {
    let world = World::ready(&[]);
    world.play("planner", r#"plan '{"title": "one"}' | sed 's/}$/, "covers_goal": true}/'"#);
    world
        .run(&["Two files", "--check", "cat one.txt two.txt", "--max-rounds", "1"])
        .ends("budget-exhausted");
    assert_eq!(world.calls(), ["planner 1", "executor 1", "judge 1"]);
}

#[test]
#[ignore = "slow"]
fn already_done_stands_only_if_the_checks_and_the_judge_agree() {
    for (check, verdict, state, calls) in [
        ("grep -q 300 shop.py", "pass pass", "done", "executor 1,judge 1"),
        ("grep -q 300 shop.py", "blocked fail", "blocked", "executor 1,judge 1,learner 1"),
        (
            "grep -q 999 shop.py",
            "pass pass",
            "blocked",
            "executor 1,executor 2,refiner 3,executor 3,learner 3",
        ),
    ] {
        let world = python_project();
        let (task, head) =
            (world.task(&["Price tea", "--check", check]), world.sh("git rev-parse HEAD"));
        world.play("executor", r#"echo '{"status": "already-done"}'"#);
        world.play("judge", &format!("verdict {verdict}"));
        world.run(&[]);
        assert_eq!((world.state(&task), world.calls().join(",")), (state.into(), calls.into()));
        assert_eq!(world.sh("git rev-parse HEAD"), head);
    }
}

#[test]
fn every_role_has_the_prepared_environment_and_can_search_the_code() {
    let world = World::with(&[
        (".gitignore", "generated\n"),
        ("shop.py", "def price_of_tea():\n    return 3\n"),
    ]);
    world.omh(&["init"]).exits(0);
    world.configure("setup: echo made >generated");
    world.sh("git commit -qam 'Name the set-up'");
    let look = r#"search=$(grep -o '^`.* context ' "$prompt" | tr -d '`')
        { cat generated; eval "$search price_of_tea"; } >"$dir/$OMH_ROLE.saw" 2>&1"#;
    world.play("planner", &format!("{look}; plan '{{\"title\": \"one\"}}'"));
    world.play("executor", &format!("{look}; touch one"));
    for role in ["judge", "auditor"] {
        world.play(role, &format!("{look}; verdict pass pass"));
    }
    world.run(&["A goal"]).ends("mission-complete");
    for role in ["planner", "executor", "judge", "auditor"] {
        let saw = world.read(world.agent(&format!("{role}.saw")));
        assert!(saw.starts_with("made\nshop.py:1-"), "{role}: {saw}");
    }
}

#[test]
fn settings_that_name_the_reporter_still_open() {
    let world = World::ready(&[]);
    world.configure("roles:\n  reporter:\n    model: small");
    world.write(".omh/prompts/reporter.md", "Be brief. {{facts}}\n");
    world.task(&["one"]);
    world.run(&["--role", "reporter=claude:haiku"]).ends("queue-empty");
    assert_eq!(world.calls(), ["executor 1", "judge 1"]);
}
