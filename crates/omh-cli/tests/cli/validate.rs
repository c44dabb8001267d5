//! `omh validate` and `omh schema`.

use serde_json::{Value, json};

use crate::world::{MANIFEST, QUEUE, World};

#[test]
fn paths_are_checked_where_omh_was_never_set_up_and_nothing_is_written() {
    let world = World::bare();
    world.write("docs/a.md", "fine\r\né\u{200b}x &#x202e;\n");
    world.write("persian.txt", "می\u{200c}خواهم\n");

    let report = world.omh(&["validate", ".", "--json"]).exits(1).json();

    let found = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| (it["line"].clone(), it["column"].clone(), it["codepoint"].clone()));
    assert_eq!(json!(found.collect::<Vec<_>>()), json!([[2, 2, "U+200B"], [2, 5, "U+202E"]]));
    world.omh(&["validate", "docs"]).exits(1).says("docs/a.md:2:2").says("ZERO WIDTH SPACE");
    world
        .omh(&["validate", "docs", "--format", "github"])
        .exits(1)
        .says("::error file=docs/a.md,line=2");
    assert_eq!(
        world.omh(&["validate", "docs", "--format", "sarif"]).exits(1).json()["version"],
        "2.1.0"
    );
    world.omh(&["-C", "docs", "validate", "../persian.txt"]).exits(0);
    world.omh(&["validate", "persian.txt", "--strict"]).exits(1);
    world.omh(&["validate", "missing"]).exits(2).says("missing");
    assert!(!world.has(".omh") && !world.root.join("state").exists());
}

#[test]
#[ignore = "slow"]
fn a_fault_in_the_harness_is_found_and_blocks_a_run() {
    let cases = [
        ("rm .omh/goals/core_goals.md", "core_goals.md"),
        ("echo '{{MISSION}}' >>.omh/goals/core_goals.md", "placeholder"),
        ("echo '[gone](gone.md)' >>.omh/architecture.md", "gone.md"),
        ("printf -- '- [ ] a\\342\\200\\213b\\n' >>.omh/goals/todo.md", "U+200B"),
        (
            "printf -- '- [ ] a\\n  - after: T-00000000000000\\n' >>.omh/goals/todo.md",
            "T-00000000000000",
        ),
        (
            "sed -i.bak s/blocked/passed/ .omh/logs/*/R-*; rm .omh/logs/*/*.bak; echo >>$(echo .omh/logs/*/R-*)",
            "edited",
        ),
    ];
    for (damage, finding) in cases {
        let world = World::ready(&[]);
        world.task(&["work"]);
        world.run(&[]).ends("queue-empty");
        world.task(&["more"]);
        let calls = world.calls();
        world.sh(damage);
        world.omh(&["validate"]).exits(1).says(finding);
        world.omh(&["run"]).exits(2).says(finding);
        assert_eq!(world.calls(), calls, "{damage}");
    }
}

#[test]
fn a_person_can_allow_a_finding_by_path_and_rule() {
    let world = World::ready(&[]);
    world.task(&["work"]);
    world.play("executor", "mkdir -p samples; printf 'a\\342\\200\\256b' >samples/rtl.js");
    world.run(&[]).ends("blocked").says("U+202E");
    world.write("samples/own.js", "a\u{202e}b");
    let rule = world.omh(&["validate", "samples", "--json"]).exits(1).json()["findings"][0]["rule"]
        .clone();

    world.configure(&format!("allow:\n  - path: samples/**\n    rule: {rule}"));

    world.omh(&["-C", "samples", "validate", "."]).exits(0);
    world.task(&["again"]);
    world.run(&[]).ends("blocked");
    assert_eq!(world.landed(), ["again"]);
}

#[test]
fn commands_that_only_read_run_nothing_from_the_manifest() {
    let mut world = World::with(&[]);
    let mark = format!("touch '{}'", world.agent("ran").display());
    world.set("OMH_AGENT_COMMAND", None);
    world.omh(&["init", "--agent-command", &mark, "--check", &mark, "--setup", &mark]).exits(0);
    world.configure(&format!("launcher: {mark}"));
    world.write(QUEUE, &format!("- [ ] work\n  - check: {mark}\n"));
    for command in [&["status"][..], &["validate"], &["log"], &["task", "list"]] {
        world.omh(command).exits(0);
    }
    assert!(!world.agent("ran").exists() && world.read(MANIFEST).contains("agent_command"));
}

#[test]
fn every_schema_is_valid_and_what_omh_writes_fits_them() {
    let world = World::ready(&[]);
    let mut schemas = std::collections::BTreeMap::new();
    for name in world.json(&["schema"])["schemas"].as_array().unwrap() {
        let schema = world.json(&["schema", name.as_str().unwrap()]);
        assert!(schema["$id"].as_str().unwrap().ends_with(":v2"));
        schemas
            .insert(name.as_str().unwrap().to_owned(), jsonschema::validator_for(&schema).unwrap());
    }
    world.omh(&["schema", "nothing"]).exits(2);
    world.play("planner", r#"plan '{"title": "work"}'"#);
    world.play("executor", "touch work.txt; cp \"$OMH_REQUEST\" \"$dir/request\"");
    world.run(&["a goal"]).ends("mission-complete");

    let fits = |name: &str, text: &str| {
        schemas[name]
            .validate(&serde_json::from_str::<Value>(text).unwrap())
            .map_err(|it| it.to_string())
    };
    assert_eq!(fits("request", &world.read(world.agent("request"))), Ok(()));
    for line in world.sh("cat ../state/projects/*/journal.jsonl").lines().skip(1) {
        assert_eq!(fits("event", line), Ok(()));
    }
    for record in world.sh("git ls-files '.omh/logs/*/*.md'").lines() {
        let text = world.read(record);
        assert_eq!(
            fits("record", text.rsplit_once("```json").unwrap().1.trim_end().trim_end_matches('`')),
            Ok(())
        );
    }
    assert!(fits("record", "{}").is_err());
}
