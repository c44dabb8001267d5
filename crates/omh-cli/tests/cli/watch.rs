//! The status, the live log and the report.

mod account;
mod dashboard;

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::Value;

use crate::world::{OMH, World, wait_until};

#[test]
fn the_status_shows_each_job_with_its_activity_the_milestones_and_the_budget() {
    let world = World::ready(&[]);
    let task =
        |name| format!(r#"{{"title": "{name}", "owns": ["{name}.txt"], "milestone": "Both"}}"#);
    world.play("planner", &format!("plan '{}, {}'", task("left"), task("right")));
    world.play(
        "executor",
        r#"echo "Writing $title"; hold "$title"; echo x >"$title.txt"
           echo '{"status": "done", "usage": {"cost_usd": 1.5}}'"#,
    );
    let running = world.spawn_until("left", &["Two sides", "--jobs", "2", "--max-cost", "6"]);
    let status = || world.omh(&["status"]).exits(0);
    wait_until("both jobs' activity", || {
        let text = status().stdout;
        ["Writing left", "Writing right"].iter().all(|it| text.contains(it))
    });
    status()
        .says("[left] executor")
        .says("[ ] Both (0 of 2 tasks)")
        .says("an unknown part of $6.00");

    world.release("left");
    world.release("right");
    running.finish().ends("mission-complete");
    status().says("[x] Both").says("landed    left (1 attempt)").says("$3.00 of $6.00");
}

#[test]
fn a_daily_budget_shows_what_earlier_runs_spent_today() {
    let world = World::ready(&[]);
    world.play(
        "executor",
        r#"echo x >"$title"; echo '{"status": "done", "usage": {"cost_usd": 2}}'"#,
    );
    world.task(&["earlier"]);
    let today = || jiff::Timestamp::now().strftime("%F").to_string();
    let began = today();
    world.run(&[]).ends("queue-empty");

    let _running = world.spawn(&["--forever", "--daily", "--max-cost", "5"]);
    wait_until("the rest", || world.omh(&["status"]).stdout.contains("The run waits for work"));
    let status = world.omh(&["status"]).says("0 rounds, with no limit");
    assert!(status.stdout.contains("$2.00 of $5.00") || today() != began, "{}", status.stdout);
}

#[test]
fn shipping_comes_next_only_while_evaluated_work_waits_with_its_approved_plan() {
    let world = World::ready(&[]);
    world.play("planner", r#"plan '{"title": "greet"}'"#);
    let marks = r#""marks": {"code_quality": 5, "error_handling": 5, "performance": 5, "documentation": 5}"#;
    world.play("auditor", &format!(r#"verdict pass pass | sed 's/^{{/{{{marks}, /'"#));
    let next = || world.json(&["status"])["next"].as_str().unwrap().to_owned();
    let asked = world.run(&["Greet", "--gated"]).ends("authority-required").json();
    assert!(next().starts_with("`omh approve"));
    world.json(&["approve", asked["pending"][0]["id"].as_str().unwrap()]);
    world.run(&[]).ends("authority-required");
    assert!(next().starts_with("`omh ship`"), "{}", next());

    let (path, plan) = (".omh/plans/plan.md", world.read(".omh/plans/plan.md"));
    world.write(path, &format!("{plan}\nAnd more.\n"));
    assert!(next().starts_with("The plan has changed"), "{}", next());
    world.write(path, &plan);
    world.json(&["ship"]);
    assert!(next().starts_with("Give a goal"), "{}", next());
}

#[test]
fn the_log_is_followed_live_from_another_process_until_the_run_ends() {
    let world = World::ready(&[]);
    world.task(&["greet"]);
    world.play("executor", r"printf 'Thinking \033[2J\n'; hold work; echo x >greet.txt");
    let running = world.spawn_until("work", &[]);
    let follow = |more: &[&str]| {
        let mut command = world.command(OMH);
        let child = command.args(["log", "--follow"]).args(more).stdout(Stdio::piped()).spawn();
        let mut child = child.unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        (lines.find(|it| it.contains("Thinking")).unwrap(), lines, child)
    };
    let (said, text, mut plain) = follow(&[]);
    let (_, objects, mut json) = follow(&["--json"]);
    assert!(said.contains("executor") && !said.contains('\u{1b}'), "{said:?}");

    world.release("work");
    running.finish().ends("queue-empty");
    let label = |it: String| serde_json::from_str::<Value>(&it).unwrap()["label"].clone();
    let labels: Vec<_> = objects.map(label).collect();
    let text: Vec<_> = text.collect();
    assert!(["gate", "judge", "landed"].iter().all(|it| labels.contains(&(*it).into())));
    assert!(text.len() == labels.len() && text.concat().contains("ended queue-empty"), "{text:?}");
    assert!(plain.wait().unwrap().success() && json.wait().unwrap().success());
}

#[test]
fn the_report_tells_what_landed_what_did_not_the_cost_and_what_to_decide_in_any_clone() {
    let world = World::ready(&[]);
    world.omh(&["report"]).exits(0).says("0 rounds landed").says("No cost was reported.");
    world.task(&["<b>good</b>", "--check", "test -e good.txt"]);
    world.task(&["stuck"]);
    world.task(&["publish", "--needs", "release:npm publish"]);
    world.play(
        "executor",
        r#"if [ "$title" = stuck ]; then echo '{"status": "blocked", "summary": "No database."}'
           else echo x >good.txt; echo '{"status": "done", "usage": {"cost_usd": 1.25}}'; fi"#,
    );
    world.run(&[]).exits(3);

    let commit = world.sh("git log -1 --format=%H --grep=^Omh-Round:");
    for world in [&world, &world.cloned()] {
        let report = world.omh(&["report"]).exits(0).stdout;
        let section = |title| report.split("\n## ").find(|it| it.starts_with(title)).unwrap();
        for (title, text) in [
            ("Needs a decision", "npm publish"),
            ("Needs a decision", "`omh approve P-"),
            ("Landed", "### `<b>good</b>`"),
            ("Landed", &commit[..8]),
            (
                "Landed",
                "`test -e good.txt`: passed, with no test report (failed before the change)",
            ),
            ("Landed", "judged pass: seen"),
            ("Did not land", "No database."),
            ("Cost", "| executor | at least $1.25 |"),
        ] {
            assert!(section(title).contains(text), "no {text:?} under {title} in:\n{report}");
        }
    }
    assert_eq!(world.json(&["report", "--since", "1h"])["cost_usd"], 1.25);
    world.omh(&["report", "--since", "yesterday"]).exits(2);
}
