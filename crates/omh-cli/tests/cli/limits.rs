//! Budgets, watchdogs, the failure router and context rotation.

use crate::world::World;

fn with_tasks(count: usize) -> World {
    let world = World::ready(&[]);
    for number in 1..=count {
        world.task(&[&format!("task{number}"), "--criterion", "c"]);
    }
    world
}

#[test]
#[ignore = "slow"]
fn at_a_budget_no_further_call_starts_and_the_next_run_repeats_none() {
    let cases: [&[&str]; 2] = [&["--max-cost", "1.5"], &["--max-tokens", "1500"]];
    for flags in cases {
        let world = with_tasks(3);
        world.play("executor", r#"touch "$title.txt"; echo '{"status": "done", "usage": {"cost_usd": 1, "input_tokens": 1000}}'"#);
        assert_eq!(
            world.run(flags).ends("budget-exhausted").says(flags[0]).json()["cost_usd"],
            2.0
        );
        assert_eq!(world.calls(), ["executor 1", "judge 1", "executor 1"]);
        world.run(&[]).ends("queue-empty");
        assert_eq!(world.prompts("executor").len(), 3);
        world.omh(&["status"]).says("executor   $3.00");
    }
}

#[test]
#[ignore = "slow"]
fn a_flag_beats_the_environment_which_beats_the_manifest_and_the_users_config() {
    let mut world = with_tasks(11);
    world.write("../state/config.yaml", "budgets:\n  rounds: 4\n");
    let rounds = |world: &World, flags: &[&str]| {
        world.run(flags).ends("budget-exhausted").json()["rounds"].clone()
    };
    assert_eq!(rounds(&world, &[]), 4);
    world.configure("budgets:\n  rounds: 3");
    assert_eq!(rounds(&world, &[]), 3);
    world.set("OMH_MAX_ROUNDS", Some("2"));
    assert_eq!(rounds(&world, &[]), 2);
    assert_eq!(rounds(&world, &["--max-rounds", "1"]), 1);
    world.set("OMH_MAX_ROUNDS", Some("many"));
    world.omh(&["run"]).exits(2).says("OMH_MAX_ROUNDS");
}

#[test]
#[ignore = "slow"]
fn the_time_budget_ends_a_call_and_a_wait_that_would_outlast_it_is_not_begun() {
    for executor in ["sleep 600", r#"echo '{"retry_after_s": 600}'; exit 75"#] {
        let world = with_tasks(1);
        world.play("executor", executor);
        world.run(&["--max-time", "3s"]).ends("budget-exhausted");
        assert!(world.calls().len() <= 1);
    }
}

#[test]
#[ignore = "slow"]
fn a_rate_limit_is_waited_out_and_uses_no_attempt() {
    let world = with_tasks(1);
    world.install("date");
    world.play("executor", r#"date +%s >>"$dir/times"
        [ "$nth" != 1 ] || { echo '{"retry_after_s": 3}'; exit 75; }; [ "$nth" != 2 ] || exit 75; touch work.txt"#);
    world.run(&[]).ends("queue-empty").says("Waiting");
    assert_eq!(world.calls()[..3], ["executor 1"; 3]);
    let times: Vec<u64> =
        world.read(world.agent("times")).lines().map(|it| it.parse().unwrap()).collect();
    assert!(times[1] >= times[0] + 3 && times[2] > times[1], "{times:?}");
}

#[test]
fn a_fallback_agent_takes_the_call_that_another_cannot() {
    let world = with_tasks(1);
    world.configure("fallback:\n  agent_command: touch spare.txt");
    world.play("executor", r#"echo '{"retry_after_s": 3600}'; exit 75"#);
    world.run(&[]).ends("queue-empty");
    assert!(world.has("spare.txt"));
}

#[test]
fn an_agent_that_fails_at_launch_ends_the_run_with_its_words_and_blocks_no_task() {
    let mut world = with_tasks(2);
    world.set("CLAUDECODE", Some("1"));
    world.play("executor", r#"echo "cannot start${CLAUDECODE:+ nested}!" >&2; exit 1"#);
    world.run(&[]).ends("blocked").says("cannot start!");
    assert_eq!(world.calls(), ["executor 1"; 3]);
    world.play("executor", "touch \"$title.txt\"");
    world.run(&[]).ends("queue-empty");
}

#[test]
#[ignore = "slow"]
fn a_stalled_or_crashed_executor_keeps_its_edits_for_the_next_attempt_and_lands_nothing_half_done()
{
    for ending in ["sleep 600", "exit 9"] {
        let world = with_tasks(1);
        world.play(
            "executor",
            &format!(r#"echo "$attempt" >>work.txt; [ "$attempt" = 2 ] || {ending}"#),
        );
        world.run(&["--idle-timeout", "3s"]).ends("queue-empty");
        assert_eq!(world.read("work.txt"), "1\n2\n");
    }
}

#[test]
#[ignore = "slow"]
fn an_agent_that_keeps_talking_or_lingers_after_its_reply_is_not_taken_for_stalled() {
    let world = with_tasks(1);
    world.play(
        "executor",
        r#"for step in 1 2 3 4 5 6 7 8; do echo working; sleep 0.5; done; touch work.txt"#,
    );
    world.run(&["--idle-timeout", "3s"]).ends("queue-empty");
    world.task(&["more", "--criterion", "c"]);
    world.play("executor", r#"touch more.txt; echo '{"status": "done"}'; sleep 600"#);
    world.run(&[]).ends("queue-empty");
    assert_eq!(world.prompts("executor").len(), 2);
}

#[test]
#[ignore = "slow"]
fn a_check_that_hangs_on_the_candidate_is_a_finding() {
    let world = World::ready(&["--check", "[ ! -f hang ] || sleep 600"]);
    world.task(&["work", "--criterion", "c"]);
    world.play("executor", r#"if [ "$attempt" = 1 ]; then touch hang; else mv hang work.txt; fi"#);
    world.run(&["--check-timeout", "2s"]).ends("queue-empty");
    assert_eq!(world.prompts("executor").len(), 2);
}

#[test]
#[ignore = "slow"]
fn huge_and_invalid_output_changes_no_verdict_and_prompts_stay_small() {
    let world = World::ready(&[]);
    let flood = "head -c 30000000 /dev/zero | tr '\\0' x; printf '\\377\\376\\n'";
    world.task(&["work", "--check", &format!("{flood}; echo THE-END; test -f work.txt")]);
    world.play(
        "executor",
        &format!(r#"{flood}; [ "$attempt" = 1 ] && touch other.txt || touch work.txt"#),
    );
    world.play("judge", &format!("{flood}; verdict pass pass"));
    world.run(&[]).ends("queue-empty");
    let revision = &world.prompts("executor")[1];
    assert!(
        revision.len() < 30_000 && revision.contains("left out") && revision.contains("\nTHE-END")
    );
}

#[test]
fn a_handoff_starts_a_fresh_context_on_the_same_slot_and_is_no_attempt() {
    let world = with_tasks(1);
    world.play("executor", r#"echo "$nth" >>work.txt; [ "$nth" = 5 ] || echo "{\"status\": \"handoff\", \"summary\": \"Next is part $nth.\"}""#);
    world.run(&[]).ends("queue-empty");
    assert_eq!(world.calls()[..5], ["executor 1"; 5]);
    assert_eq!(world.read("work.txt"), "1\n2\n3\n4\n5\n");
    assert!(world.prompts("executor")[4].contains("Next is part 4."));
    let handoff = world.read(".omh/plans/handoff.md");
    assert!(handoff.contains("`work.txt`") && handoff.contains("Next is part 4."), "{handoff}");
    world.omh(&["validate"]).exits(0);
}

#[test]
fn a_kill_does_not_reset_the_count_of_failures() {
    let world = World::ready(&[]);
    world.task(&["work", "--check", "false"]);
    world.play("executor", r#"touch work.txt; [ "$nth" != 3 ] || hold third"#);
    drop(world.spawn_until("third", &[]));
    world.run(&[]).ends("blocked");
    assert_eq!(
        world.calls(),
        ["executor 1", "executor 2", "refiner 3", "executor 3", "executor 3", "learner 3"]
    );
}

#[test]
#[ignore = "slow"]
fn an_executor_that_runs_a_slow_suite_in_silence_is_not_taken_for_stalled() {
    let world = World::ready(&["--check", "sleep 4"]);
    world.task(&["work", "--criterion", "c"]);
    world.play("executor", "sleep 4; touch work.txt");
    world.run(&["--idle-timeout", "3s"]).ends("queue-empty");
    assert_eq!(world.prompts("executor").len(), 1);
}
