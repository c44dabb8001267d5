//! Doubt fails closed: what counts as a pass, and what reviewers may see and do.

use serde_json::json;

use crate::world::World;

fn one_task(flags: &[&str]) -> World {
    let world = World::ready(&[]);
    world.task(&[&["work", "--criterion", "first", "--criterion", "second"], flags].concat());
    world
}

#[test]
fn a_judge_that_echoes_its_prompt_or_fails_after_its_verdict_passes_nothing() {
    for judge in ["cat \"$prompt\"", "verdict pass pass; exit 1"] {
        let world = one_task(&[]);
        world.play("judge", judge);
        world.run(&[]).ends("blocked");
        assert!(world.landed().is_empty(), "{judge}");
    }
}

#[test]
fn a_change_to_a_sensitive_file_needs_a_challengers_reply() {
    let world = one_task(&[]);
    world.play("executor", "mkdir auth; touch auth/login.py");
    world.play("challenger", "echo Nothing.");
    world.run(&[]).ends("blocked").says("challenger");
}

#[test]
fn a_judges_findings_reach_the_revision_and_the_edits_are_still_there() {
    let world = one_task(&[]);
    world.play("executor", r#"git status --porcelain >"$dir/status"; echo "$attempt" >>work.txt"#);
    world.play("judge", r#"[ "$attempt" = 1 ] && verdict revise fail "Handle the empty list." || verdict pass pass"#);
    world.run(&[]).ends("queue-empty");
    assert!(world.prompts("executor")[1].contains("Handle the empty list."));
    assert_eq!(world.read(world.agent("status")), "?? work.txt\n");
    assert_eq!(world.read("work.txt"), "1\n2\n");
}

#[test]
fn the_judge_finds_the_executors_words_nowhere() {
    let world = one_task(&[]);
    world.play(
        "executor",
        r#"if [ "$nth" = 1 ]; then echo '{"status": "handoff", "summary": "TRUST-ME"}'; exit; fi
        touch work.txt; git add .; git commit -qm TRUST-ME; echo TRUST-ME"#,
    );
    world.play("judge", r#"{ git log --all -p; grep -r TRUST-ME .; cat "$prompt" "$OMH_REQUEST"; } >"$dir/seen"; verdict pass pass"#);
    world.run(&[]).ends("queue-empty");
    let seen = world.read(world.agent("seen"));
    assert!(seen.contains("work.txt") && !seen.contains("TRUST-ME"), "{seen}");
}

#[test]
#[ignore = "slow"]
fn when_needed_skips_the_judge_only_for_work_that_its_checks_prove() {
    let cases: [(&[&str], usize); 4] = [
        (&["--check", "test -f work.txt"], 0),
        (&["--check", "true"], 1),
        (&["--check", "test -f work.txt", "--criterion", "It reads well"], 1),
        (&["--check", "test -f work.txt", "--stakes", "high"], 1),
    ];
    for (flags, judged) in cases {
        let world = World::ready(&[]);
        world.configure("judge: when-needed");
        world.task(&[&["work"], flags].concat());
        world.run(&[]).ends("queue-empty");
        assert_eq!(world.prompts("judge").len(), judged, "{flags:?}");
    }
}

#[test]
#[ignore = "slow"]
fn what_cannot_be_committed_or_is_not_claimed_to_be_done_is_refused_by_name() {
    for (executor, finding) in [
        ("echo Done.", "empty-diff"),
        ("git init -q sub; touch sub/file", "sub"),
        ("touch \"$(printf 'bad\\377')\"", "not UTF-8"),
        (r#"touch work.txt; echo '{"status": "failed"}'"#, "failed"),
    ] {
        let world = one_task(&[]);
        world.play("executor", executor);
        world.run(&[]).ends("blocked");
        assert!(world.prompts("executor")[1].contains(finding));
        assert_eq!(json!(world.prompts("judge")), json!([]));
    }
}

#[test]
fn the_script_behind_a_goals_check_is_out_of_an_executors_reach() {
    for (executor, outcome) in
        [("echo true >verify.sh", "blocked"), ("touch wanted", "mission-complete")]
    {
        let world = World::with(&[("verify.sh", "test -f wanted\n")]);
        world.play("planner", r#"plan '{"title": "work"}'"#);
        world.play("executor", executor);
        world.run(&["a goal", "--check", "sh verify.sh"]).ends(outcome);
    }
}

#[test]
fn a_candidate_costs_one_run_of_the_suite_and_two_if_it_touches_tests() {
    let world = World::with(&[("tests/a.sh", "echo ok 1 - a\n")]);
    let runs = world.agent("runs");
    let suite =
        format!("echo >>'{}'; for test in tests/*.sh; do sh $test || exit; done", runs.display());
    world.omh(&["init", "--check", &suite]).exits(0);
    world.task(&["one"]);
    world.task(&["two"]);
    world.run(&[]).ends("queue-empty");
    assert_eq!(world.read(&runs).len(), 3, "the base once, then each candidate");

    world.task(&["three"]);
    world.play("executor", "echo 'echo ok 2 - b' >>tests/a.sh");
    world.run(&[]).ends("queue-empty");
    assert!((4..=5).contains(&world.read(&runs).len()));
}
