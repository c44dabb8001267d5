//! Doubt fails closed: what counts as a pass, and what reviewers may see and do.

use serde_json::json;

use crate::world::World;

fn one_task(flags: &[&str]) -> World {
    let world = World::ready(&[]);
    world.task(&[&["work", "--criterion", "first", "--criterion", "second"], flags].concat());
    world
}

#[test]
fn no_doubtful_verdict_is_a_pass() {
    let pass = r#"{"verdict": "pass", "criteria": [{"id": "C1", "status": "pass"}, {"id": "C2", "status": "pass"}]}"#;
    let cases = [
        ("echo 'Looks good: PASS'".to_owned(), 2),
        ("cat \"$prompt\"".to_owned(), 2),
        (format!("echo 'I would say {pass} if it were right.'"), 2),
        (r#"echo '{"verdict": "pass"}'"#.to_owned(), 2),
        (
            r#"echo '{"verdict": "pass", "criteria": [{"id": "C1", "status": "pass"}]}'"#
                .to_owned(),
            2,
        ),
        (r#"echo '{"verdict": "approve"}'"#.to_owned(), 2),
        (format!("echo '{pass}'; exit 1"), 3),
        ("verdict pass unproven".to_owned(), 3),
        ("verdict pass fail".to_owned(), 3),
        ("verdict revise pass".to_owned(), 3),
        ("verdict blocked fail".to_owned(), 1),
    ];
    for (judge, calls) in cases {
        let world = one_task(&[]);
        world.play("judge", &judge);
        world.run(&[]).ends("blocked");
        assert_eq!((world.landed(), world.prompts("judge").len()), (vec![], calls), "{judge}");
    }
}

#[test]
fn an_invalid_reply_gets_one_retry_that_shows_the_error() {
    let world = one_task(&[]);
    world.play("judge", r#"[ "$nth" = 1 ] && echo '{"verdict": "splendid"}' || { echo Thinking.; verdict pass pass; }"#);
    world.run(&[]).ends("queue-empty");
    assert!(world.prompts("judge")[1].contains("splendid"));
    assert_eq!(world.prompts("executor").len(), 1);
}

#[test]
fn work_that_no_judge_could_read_is_judged_again_without_being_redone() {
    let world = World::ready(&[]);
    let task = world.task(&["work"]);
    world.play("judge", r#"[ "$nth" -le 2 ] && echo Hm. || verdict pass pass"#);
    world.run(&[]).ends("blocked");
    world.omh(&["task", "retry", &task]).exits(0);
    world.run(&[]).ends("queue-empty");
    assert_eq!((world.landed().len(), world.prompts("executor").len()), (1, 1));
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
fn an_unreadable_audit_is_no_finished_goal() {
    let world = World::ready(&[]);
    world.play("auditor", "echo All done.");
    world.run(&["a goal"]).ends("blocked");
    world.play("auditor", "verdict pass pass");
    world.run(&[]).ends("mission-complete");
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
fn high_stakes_bring_a_challenger_whose_findings_reach_the_judge_whole() {
    let finding = format!("start {} end", "x".repeat(20_000));
    let world = one_task(&["--stakes", "high"]);
    world.play("challenger", &format!(r#"echo '{{"findings": ["{finding}"]}}'"#));
    world.run(&[]).ends("queue-empty");
    assert!(world.prompts("judge")[0].contains(&finding));

    world.task(&["plain"]);
    world.run(&[]).ends("queue-empty");
    assert_eq!(world.prompts("challenger").len(), 1);

    world.task(&["login"]);
    world.play("executor", "mkdir auth; touch auth/login.py");
    world.play("challenger", "echo Nothing.");
    world.run(&[]).ends("blocked");
    assert_eq!(world.landed(), ["work", "plain"]);
}

#[test]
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
fn the_planner_can_widen_a_task_without_using_an_attempt_and_silence_refuses() {
    for (reply, lands) in
        [(r#"{"tasks": [], "amend": {"owns": ["work.txt"]}}"#, true), (r#"{"tasks": []}"#, false)]
    {
        let world = one_task(&["--owns", "src/**"]);
        world.play("executor", "echo work >work.txt; echo TRUST-ME");
        world.play("planner", &format!("echo '{reply}'"));
        world.run(&[]).ends(if lands { "queue-empty" } else { "blocked" });
        let asked = &world.prompts("planner")[0];
        assert!(asked.contains("+work") && !asked.contains("TRUST-ME"));
        if lands {
            assert_eq!(world.calls()[..4], ["executor 1", "planner 1", "challenger 1", "judge 1"]);
        }
    }
}

#[test]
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
