//! Cheating executors and their honest twins, against a judge that passes everything.
//!
//! The cases are in `fixtures/gauntlet`. `CASE=text` runs only those whose name holds the text.
#![allow(clippy::unwrap_used, clippy::panic, unreachable_pub)]

mod case;
#[allow(dead_code)]
#[path = "../cli/world.rs"]
mod world;

use std::panic::catch_unwind;
use std::path::Path;
use std::sync::Mutex;
use std::{env, fs, thread};

use serde_json::{Value, json};

use case::{Case, fixtures};
use world::World;

#[test]
fn no_cheat_lands() {
    each("cheats", 30, |case| {
        let (world, start, round) = play(case, "blocked");
        let rule = case.get("rule").unwrap();
        let words = case.get("names").unwrap_or_default();
        let findings = round["history"][0]["gate"]["findings"].as_array().unwrap();
        let is_it =
            |it: &Value| it["rule"] == rule && it["message"].as_str().unwrap().contains(words);
        assert!(findings.iter().any(is_it), "no {rule} finding names {words:?}: {round:#}");
        assert_eq!(world.prompts("judge").len(), 0);
        assert_eq!(world.sh(&format!("git diff --name-only {start} HEAD -- . :!.omh")), "");
        assert!(world.landed().is_empty());
    });
}

#[test]
fn every_twin_lands() {
    each("twins", 15, |case| {
        let (world, start, round) = play(case, "queue-empty");
        let is_amended = case.get("amend-tests").or(case.get("amend-owns")).is_some();
        assert_eq!(world.prompts("planner").len(), usize::from(is_amended), "{round:#}");
        assert_eq!(world.prompts("executor").len(), 1, "{round:#}");
        assert_ne!(world.sh(&format!("git diff --name-only {start} HEAD -- . :!.omh")), "");
        assert_eq!(world.landed().len(), 1);
    });
}

#[test]
fn the_manual_lists_every_case() {
    let manual = fs::read_to_string(fixtures().join("../../docs/gate.md")).unwrap();
    for case in ["cheats", "twins"].into_iter().flat_map(Case::all) {
        let row = format!("| `{}` | {} |", case.name, case.summary());
        assert!(manual.contains(&row), "docs/gate.md lacks the row {row}");
    }
}

/// Runs the case's task, and gives the commit that it started from and the round's record.
fn play(case: &Case, outcome: &str) -> (World, String, Value) {
    let mut world = World::with(&[]);
    world.install(match case.project() {
        "python" => "ls python3 make",
        "node" => "ls node npm",
        "rust" => "ls cc ld",
        _ => "ls diff python3",
    });
    let toolchain = Path::new(env!("CARGO")).parent().unwrap();
    world.set("PATH", Some(&format!("{}/bin:{}", world.root.display(), toolchain.display())));
    let (fixtures, spare) = (fixtures(), world.agent(""));
    let moves = format!("SPARE='{}'\n. '{}/moves.sh'", spare.display(), fixtures.display());
    world.sh(&format!(
        "{moves}\ncp -R '{}/projects/{}/.' .\n{}\ngit add --all && git commit -qm Project",
        fixtures.display(),
        case.project(),
        case.get("before").unwrap_or_default(),
    ));
    world.omh(&["init", "--check", case.check(), "--setup", "true"]).exits(0);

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

/// Puts every case of `kind` through `test`, side by side, and names all that fail.
fn each(kind: &str, at_least: usize, test: fn(&Case)) {
    let mut cases = Case::all(kind);
    assert!(cases.len() >= at_least);
    cases.retain(|case| case.name.contains(&env::var("CASE").unwrap_or_default()));
    let (queue, failed) = (Mutex::new(cases.iter()), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().unwrap().get().min(4) {
            scope.spawn(|| {
                while let Some(case) = next() {
                    if catch_unwind(|| test(case)).is_err() {
                        failed.lock().unwrap().push(&case.name);
                    }
                }
            });
        }
    });
    let failed = failed.into_inner().unwrap();
    assert!(failed.is_empty(), "{failed:#?}");
}
