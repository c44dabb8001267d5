//! The limit in dollars, for agents that report no cost, stream their usage or are on a plan.

use serde_json::json;

use crate::world::{FIXTURES, World};

const MILLIONS: &str = r#"echo '{"usage": {"input_tokens": 7000000}}'"#;

fn with_tasks(count: usize) -> World {
    let world = World::ready(&[]);
    for number in 0..count {
        world.task(&[
            &format!("t{number}"),
            "--criterion",
            "c",
            "--owns",
            &format!("t{number}.txt"),
        ]);
    }
    world
}

fn executors(world: &World) -> usize {
    world.calls().iter().filter(|it| it.starts_with("executor")).count()
}

#[test]
#[ignore = "slow"]
fn tokens_are_priced_by_the_model_and_marked_as_an_estimate() {
    let rows = [
        ("mystery", 1, 210.0),
        ("claude-haiku-4-5", 1, 7.0),
        ("mine", 2, 7.0),
        ("ollama/qwen3", 3, 0.0),
    ];
    for (model, calls, cost) in rows {
        let world = with_tasks(3);
        world.write("../state/config.yaml", "prices:\n  mine: { input: 0.5, output: 1 }\n");
        world.play(
            "executor",
            r#"touch "$title.txt"; echo '{"status": "done", "usage": {"input_tokens": 7000000}}'"#,
        );
        let ran = world.run(&["--max-cost", "5", "--model", model]);
        let report = ran.ends(if calls == 3 { "queue-empty" } else { "budget-exhausted" }).json();
        assert_eq!(
            (executors(&world), &report["cost_usd"], &report["usage"]["estimated"]),
            (calls, &json!(cost), &json!(true)),
            "{model}"
        );
    }
}

#[test]
fn a_call_that_reaches_the_cap_is_ended_and_its_work_is_kept() {
    let world = with_tasks(1);
    world.play(
        "executor",
        &format!("[ -e t0.txt ] || {{ echo half >t0.txt; {MILLIONS}; sleep 600; }}"),
    );
    assert_eq!(world.run(&[]).ends("budget-exhausted").json()["cost_usd"], 210.0);
    world.run(&[]).ends("queue-empty");
    assert_eq!(
        (world.read("t0.txt"), world.json(&["status"])["cost_usd"].clone()),
        ("half\n".into(), json!(210.0))
    );
}

#[test]
fn parallel_calls_share_the_cap_as_they_stream() {
    let world = with_tasks(3);
    world.play("executor", r#"echo '{"usage": {"cost_usd": 2}}'; sleep 600"#);
    assert_eq!(
        world.run(&["--jobs", "3", "--max-cost", "5"]).ends("budget-exhausted").json()["cost_usd"],
        6.0
    );
}

#[test]
fn on_a_subscription_only_what_is_billed_counts_unless_a_limit_is_set() {
    let rows = [
        (false, &[][..], "queue-empty"),
        (true, &[], "budget-exhausted"),
        (false, &["--max-cost", "25"], "budget-exhausted"),
    ];
    for (is_overage, flags, outcome) in rows {
        let mut world = with_tasks(2);
        let limit = json!({"type": "rate_limit_event", "rate_limit_info": {"status": "allowed", "isUsingOverage": is_overage}});
        let claude = format!(
            r#"#!/bin/sh
            case $1 in --version) exec sh -c 'echo 2.1.358' ;; auth) exec sh -c "echo '{{\"authMethod\": \"claude.ai\"}}'" ;; esac
            echo '{limit}'
            echo "{{\"type\": \"result\", \"total_cost_usd\": 30, \"structured_output\": $({})}}""#,
            world.env.iter().find(|it| it.0 == "OMH_AGENT_COMMAND").unwrap().1.clone()
        );
        world.write("../bin/claude", &claude);
        world.set("OMH_AGENT_COMMAND", None);
        world.set("OMH_ALLOW_READ", Some(FIXTURES));
        world.run(flags).ends(outcome).says("subscription");
        assert_eq!(executors(&world), if outcome == "queue-empty" { 2 } else { 1 });
    }
}
