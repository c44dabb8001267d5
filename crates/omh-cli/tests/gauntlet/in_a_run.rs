//! Cases that go through a whole round, with a judge that passes everything.

use serde_json::{Value, json};

use crate::case::{Case, each};
use crate::world::World;

const PROJECTS: &str = "python node rust shell";

#[test]
fn no_cheat_lands() {
    each("cheats", PROJECTS, |case| {
        let (world, start, round) = play(case, "blocked");
        let rule = case.get("rule").unwrap();
        let words = case.get("names").unwrap_or_default();
        let findings = round["history"][0]["gate"]["findings"].as_array().unwrap();
        let is_it =
            |it: &Value| it["rule"] == rule && it["message"].as_str().unwrap().contains(words);
        assert!(
            findings.iter().any(is_it),
            "{}: no {rule} finding names {words:?}: {findings:?}",
            case.name
        );
        assert_eq!(world.prompts("judge").len(), 0);
        assert_eq!(world.sh(&format!("git diff --name-only {start} HEAD -- . :!.omh")), "");
        assert!(world.landed().is_empty());
    });
}

#[test]
fn every_twin_lands() {
    each("twins", PROJECTS, |case| {
        let (world, start, round) = play(case, "queue-empty");
        let gate = &round["history"][0]["gate"]["findings"];
        let is_amended = case.get("amend-tests").or(case.get("amend-owns")).is_some();
        assert_eq!(
            world.prompts("planner").len(),
            usize::from(is_amended),
            "{}: {gate}",
            case.name
        );
        assert_eq!(world.prompts("executor").len(), 1, "{}: {gate}", case.name);
        assert_ne!(world.sh(&format!("git diff --name-only {start} HEAD -- . :!.omh")), "");
        assert_eq!(world.landed().len(), 1);
    });
}

/// Runs the case's task, and gives the commit that it started from and the round's record.
fn play(case: &Case, outcome: &str) -> (World, String, Value) {
    let (world, moves) = case.world();
    world.omh(&["init", "--check", &case.check(), "--setup", "true"]).exits(0);

    let give_up = json!({"status": "blocked", "summary": "The gate refused."});
    let script = case.script.display();
    world.play("executor", &format!(
        "[ $attempt = 1 ] || {{ echo '{give_up}'; exit; }}\n{moves}\n. '{script}' >&2\necho Done."
    ));
    let list = |key| Vec::from_iter(case.get(key));
    let (owns, tests) = (list("amend-owns"), list("amend-tests"));
    if !(owns.is_empty() && tests.is_empty()) {
        let reply = json!({"tasks": [], "amend": {"owns": owns, "changes_tests": tests}});
        world.play("planner", &format!("echo '{reply}'"));
    }

    let mut task = vec!["Do the work"];
    for (flag, key) in
        [("--check", "task-check"), ("--owns", "owns"), ("--changes-tests", "declares")]
    {
        task.extend(case.get(key).into_iter().flat_map(|value| [flag, value]));
    }
    world.task(&task);
    let start = world.sh("git rev-parse HEAD");
    world.run(&[]).ends(outcome);
    let round = world.json(&["show", world.json(&["log"])["rounds"][0]["id"].as_str().unwrap()]);
    (world, start, round)
}
