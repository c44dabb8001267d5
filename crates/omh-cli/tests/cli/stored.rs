//! A project in each stored format, killed in mid-round. `fixtures/stored/make.sh` made them.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::world::{FIXTURES, MANIFEST, World};

const RECORDS: &str = ".omh/logs";
const NOTES: &str = ".omh/memory/notes";

/// The project, and its state folder.
fn opened(format: u8) -> (World, PathBuf) {
    let (world, stored) = (World::bare(), format!("{FIXTURES}/stored/format-{format}"));
    world.sh(&format!(
        "git init -q -b main; git fast-import --quiet <'{stored}/history.txt'; git reset -q --hard
        git update-ref -d refs/in-flight
        git init -q --bare ../backup.git; git remote add origin ../backup.git
        cp '{stored}/lessons.json' .."
    ));
    // These also make the state folder, whose name depends on the project's path.
    world.omh(&["validate", "--strict"]).exits(0);
    world.omh(&["context", "prices"]).exits(0);
    world.sh(&format!("cp -R '{stored}'/state/* ../state/projects/*"));
    let state = world.sh("echo ../state/projects/*").into();
    (world, state)
}

/// The `fields` of each item of a list, joined by spaces.
fn rows(list: &Value, fields: &[&str]) -> Vec<String> {
    let text = |it: &Value| it.as_str().map_or(it.to_string(), Into::into);
    let row = |item: &Value| fields.iter().map(|it| text(&item[it])).collect::<Vec<_>>().join(" ");
    list.as_array().unwrap().iter().map(row).collect()
}

fn files(world: &World, folder: &str) -> Vec<String> {
    world.sh(&format!("git ls-files '{folder}/*/*.md'")).lines().map(Into::into).collect()
}

/// The JSON in a record or a note.
fn content(world: &World, file: &str) -> Value {
    let text = world.read(file);
    serde_json::from_str(&text[text.find("\n{").unwrap()..=text.rfind('}').unwrap()]).unwrap()
}

#[test]
fn everything_in_format_1_is_read_as_it_was_meant() {
    is_read_as_it_was_meant(1);
}

#[test]
fn everything_in_format_2_is_read_as_it_was_meant() {
    is_read_as_it_was_meant(2);
}

fn is_read_as_it_was_meant(format: u8) {
    let (world, _) = opened(format);
    let status = world.json(&["status"]);
    assert_eq!(
        rows(&json!([status]), &["name", "state", "rounds", "cost_usd"]),
        ["shop interrupted 6 0.25"]
    );
    assert_eq!(
        (&status["goal"]["text"], &status["run"]["rounds"]),
        (&json!("Sell cakes"), &json!(1))
    );
    assert_eq!(status["checkpoint"], world.sh("git rev-parse main"));
    assert_eq!(rows(&status["milestones"], &["title", "done"]), ["Cakes false"]);
    assert!(world.read(".omh/goals/task_roadmap.md").contains("[x] Drinks"));
    // The approval of the remote that is among its records was given on another machine.
    let pending = rows(&status["pending"], &["kind", "action", "name"]);
    assert_eq!(pending, ["authority restart the till null", "remote null origin"]);

    let tasks = rows(&world.json(&["task", "list", "--all"])["tasks"], &["title", "state"]);
    assert_eq!(
        tasks.join(", "),
        "coffee done, menu done, announce done, advertise obsolete, poster done, sign done, \
         deploy blocked, scone done, tart active"
    );
    let rounds = &world.json(&["log"])["rounds"];
    assert_eq!(
        rows(rounds, &["title", "verdict", "attempts"]).join(", "),
        "scone pass 1, sign pass 1, poster pass 1, announce pass 1, menu pass 1, \
         coffee pass 2"
    );
    assert_eq!(
        world.json(&["show", rounds[1]["continues"][0].as_str().unwrap()])["verdict"],
        "escalate"
    );
    let first = rounds[5]["id"].as_str().unwrap();
    assert_eq!(
        rounds[5]["checkpoint"],
        world.sh(&format!("git log --format=%H --grep='^Omh-Round: {first}'"))
    );
    world.omh(&["show", first]).exits(0).says("sh check.sh").says("Coffee is listed");

    let entries = rows(&world.json(&["memory", "list"])["entries"], &["origin", "weight"]);
    assert_eq!(entries, ["person 25", "revert 20", "learner 10"]);
    world.omh(&["memory", "list", "--archived"]).says("The kettle leaks.");
    assert_eq!(world.json(&["memory", "import", "../lessons.json"])["known"], 1);
    let rules = rows(&world.json(&["rule", "list"])["rules"], &["harness_rule"]);
    assert_eq!(rules, ["Run check.sh after each edit of prices.txt"]);
    let trust =
        rows(&world.json(&["trust"])["categories"], &["category", "level", "approvals_needed"]);
    assert_eq!(trust[..2], ["ui supervised 4", "backend normal 0"]);
}

#[test]
#[ignore = "slow"]
fn a_run_goes_on_from_format_1_and_repeats_no_finished_call() {
    goes_on(1);
}

#[test]
fn a_run_goes_on_from_format_2_and_repeats_no_finished_call() {
    goes_on(2);
}

fn goes_on(format: u8) {
    let (world, _) = opened(format);
    world.run(&[]).ends("authority-required").says("Mind the crust.");
    assert_eq!(world.calls()[0], "judge 1");
    assert!(world.prompts("executor").is_empty() && world.has("tart.txt"));

    world.omh(&["init", "--remote", "origin"]).exits(0);
    world.omh(&["approve", &world.request("authority")]).exits(0);
    world.run(&[]).exits(0);
    assert!(world.prompts("executor")[0].contains("after each edit of prices.txt"));
    assert_eq!(world.landed()[5..], ["scone", "tart", "deploy"]);
    assert_eq!(world.json(&["end"])["receipt"], "verified-remote-backup");
}

#[test]
fn each_kind_of_file_is_there_with_its_version() {
    let (world, state) = opened(1);
    assert!(world.read(MANIFEST).contains("\nformat: 1\n"));
    let kinds = |folder, kind: &dyn Fn(&Value) -> String| {
        let all: Vec<_> = files(&world, folder).iter().map(|it| content(&world, it)).collect();
        assert!(all.iter().all(|it| it["format"] == 1));
        Vec::from_iter(all.iter().map(kind).collect::<BTreeSet<_>>()).join(" ")
    };
    let fact = |it: &Value| it["fact"].as_object().unwrap().keys().next().unwrap().clone();
    assert_eq!(
        kinds(RECORDS, &fact),
        "audit consultation decision drop goal plan request retry round score"
    );
    let event = |it: &Value| it["event"]["kind"].as_str().unwrap().to_owned();
    assert_eq!(kinds(NOTES, &event), "added approved consolidated forgotten reverted round rule");
    for file in ["journal.jsonl", "feed.jsonl", "live.jsonl"] {
        assert!(world.read(state.join(file)).starts_with(r#"{"format":1,"#), "{file}");
    }
}

#[test]
fn what_a_newer_omh_wrote_is_refused_by_name_and_left_alone() {
    let (world, state) = opened(1);
    let refuses = |file: &str, text: &str, commands: &[&str]| {
        let newer = ["format: ", "\"format\": ", "\"format\":"]
            .iter()
            .fold(text.to_owned(), |text, key| {
                text.replacen(&format!("{key}1"), &format!("{key}3"), 1)
            });
        world.write(file, &newer);
        let before = world.snapshot();
        for command in commands {
            let ran = world.omh(&command.split(' ').collect::<Vec<_>>());
            assert_ne!(ran.code, Some(0), "{command}: {ran:?}");
            ran.says(file.rsplit('/').next().unwrap()).says("newer omh").says("pgrade");
        }
        assert_eq!((world.snapshot(), world.read(file)), (before, newer));
    };
    let journal = state.join("journal.jsonl").display().to_string();
    for (file, commands) in [
        (MANIFEST, &["status", "run", "validate", "task add more", "init"][..]),
        (&journal, &["status", "run", "task add more"]),
    ] {
        let text = world.read(file);
        refuses(file, &text, commands);
        world.write(file, &text);
    }
    // These come as new files, as from a colleague's clone.
    for (folder, commands) in [
        (RECORDS, &["status", "run", "validate", "log"]),
        (NOTES, &["memory", "run", "rule list", "trust"]),
    ] {
        let last = files(&world, folder).pop().unwrap();
        let file = format!("{}zzzz.md", &last[..last.len() - "zzzz.md".len()]);
        refuses(&file, &world.read(&last), commands);
        std::fs::remove_file(world.repo.join(file)).unwrap();
    }
    assert!(world.calls().is_empty());
    world.task(&["migrates"]);
    refuses("../lessons.json", &world.read("../lessons.json"), &["memory import ../lessons.json"]);
}
