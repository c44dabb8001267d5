//! The page, `status`, `log`, `report` and a clone give the same numbers.

use fastrand::Rng;
use serde_json::{Value, json};

use super::dashboard::Served;
use crate::world::World;

/// Each call costs one dollar, so that the calls are the truth about the cost.
const PAID: &str = r#"paid() { sed 's/^{/{"usage": {"cost_usd": 1}, /'; }; "#;

fn paying() -> World {
    let world = World::ready(&[]);
    let executor = r#"case $title in
        stuck*) echo '{"status": "blocked"}' ;;
        asks*) if grep -q Approved "$prompt"; then touch "$title"; echo '{"status": "done"}'
            else echo '{"status": "needs-authority", "authority": {"class": "spending", "action": "buy"}}'; fi ;;
        *) touch "$title"; echo '{"status": "done"}' ;;
        esac | paid"#;
    let planner = r#"if grep -q GARBLED "$prompt"; then echo '{"tasks": 1}'
        else echo "{\"tasks\": [{\"title\": \"part $nth\"}], \"covers_goal\": true}"; fi | paid"#;
    let passes = "verdict pass pass | paid";
    for (role, script) in
        [("executor", executor), ("planner", planner), ("judge", passes), ("auditor", passes)]
    {
        world.play(role, &format!("{PAID}{script}"));
    }
    world
}

fn with_state(rounds: &Value, state: &str) -> Vec<Value> {
    let rounds = rounds.as_array().unwrap().iter().filter(|it| it["state"] == state);
    rounds.map(|it| it["id"].clone()).collect()
}

fn act(world: &World, rng: &mut Rng, step: usize) {
    let status = world.json(&["status"]);
    let first = |list: &Value| list[0]["id"].as_str().map(String::from);
    let landed = with_state(&status["latest"], "landed").pop();
    match (rng.usize(..7), first(&status["pending"]), first(&status["tasks"]), landed) {
        (..4, Some(request), ..) => {
            world.omh(&[if rng.u8(..4) == 0 { "deny" } else { "approve" }, &request])
        }
        (0 | 1, _, _, Some(round)) => world.omh(&["revert", round.as_str().unwrap()]),
        (2, _, Some(task), _) => world.omh(&["task", "drop", &task]),
        (3 | 4, ..) => {
            world.run(&[&format!("{} {step}", rng.choice(["Goal", "Goal", "GARBLED"]).unwrap())])
        }
        _ => world.omh(&[
            "task",
            "add",
            &format!("{} {step}", rng.choice(["plain", "stuck", "asks"]).unwrap()),
        ]),
    };
    world.run(&["--max-cost", if rng.u8(..4) == 0 { "1" } else { "9" }]);
}

#[test]
#[ignore = "slow"]
fn every_front_gives_the_same_numbers_for_a_random_history() {
    let is_whole = std::env::var("CASE").is_ok_and(|it| it == "all");
    for seed in 0..if is_whole { 6 } else { 1 } {
        let (world, rng) = (paying(), &mut Rng::with_seed(seed));
        (0..8).for_each(|step| act(&world, rng, step));
        let (status, report) = (world.json(&["status"]), world.json(&["report"]));
        let (log, page, clone) =
            (world.json(&["log"])["rounds"].take(), Served::by(&world, &["web"]), world.cloned());
        let cost = json!(world.calls().len() as f64);
        for front in [&status, &report, &page.get("status"), &clone.json(&["status"])] {
            assert_eq!(
                (&front["cost_usd"], &front["cost"]),
                (&cost, &status["cost"]),
                "seed {seed}"
            );
        }
        assert_eq!(
            (&page.get("rounds"), &clone.json(&["log"])["rounds"]),
            (&log, &log),
            "seed {seed}"
        );
        let rounds = log.as_array().unwrap();
        let lists =
            ["landed", "reverted", "not_landed"].map(|it| report[it].as_array().unwrap().len());
        assert_eq!(
            (json!(rounds.len()), lists.iter().sum()),
            (status["rounds"].clone(), rounds.len()),
            "seed {seed}"
        );
        let commits =
            |words: &str| world.sh(&format!("git log --oneline --grep='{words}'")).lines().count();
        let reverts = commits("^This reverts");
        assert_eq!(lists[..2], [commits("^Omh-Round") - reverts, reverts], "seed {seed}");
        assert_eq!(
            lists[..2],
            ["landed", "reverted"].map(|it| with_state(&log, it).len()),
            "seed {seed}"
        );
        let stretches = page.get("trends")["stretches"].take();
        let charted = stretches.as_array().unwrap().iter().map(|it| it["landed"].as_u64().unwrap());
        assert_eq!(charted.sum::<u64>(), lists[0] as u64, "seed {seed}");
        for round in rounds {
            assert_eq!(
                world.json(&["show", round["id"].as_str().unwrap()])["cost"],
                round["cost"],
                "seed {seed}"
            );
        }
    }
}

#[test]
fn a_cost_belongs_to_the_goal_or_round_that_caused_it() {
    let world = paying();
    world.run(&["GARBLED"]).ends("blocked");
    world.run(&["Greet", "--max-cost", "2"]).ends("budget-exhausted");
    assert_eq!(world.cloned().json(&["status"])["cost"], "$4.00");
    world.run(&[]).ends("mission-complete");
    let status = world.json(&["status"]);
    assert_eq!(
        [&status["latest"][0]["cost"], &status["goal_cost"], &status["cost"]],
        ["$2.00", "$3.00", "$5.00"]
    );
}

#[test]
fn a_goal_is_proven_only_while_its_work_stands() {
    let world = paying();
    world.run(&["Greet"]).ends("mission-complete");
    let standing = || {
        let (status, report) = (world.json(&["status"]), world.omh(&["report"]).stdout);
        (
            status["latest"][0]["state"].clone(),
            status["proven"].is_object(),
            report.contains("Proven"),
        )
    };
    world.sh("git revert --no-edit HEAD");
    assert_eq!(standing(), (json!("reverted"), false, false));
    world.omh(&["task", "list", "--all"]).says("reverted");
    world.sh("git revert --no-edit HEAD");
    assert_eq!(standing(), (json!("landed"), true, true));
}
