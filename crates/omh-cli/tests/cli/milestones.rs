//! The roadmap, its audits, and the documents that a checkpoint outdates.

use serde_json::{Value, json};

use crate::world::World;

fn roadmap(world: &World) -> String {
    world.sh("cat .omh/*/task_roadmap.md")
}

#[test]
fn a_milestone_is_ticked_only_by_an_audit_whose_findings_become_tasks() {
    let world = World::ready(&[]);
    world.play("planner", r#"case $nth in
        1) echo '{"milestones": ["Parse", "Print"], "tasks": [{"title": "parser", "criteria": ["c"], "milestone": "Parse", "core_goal": "Read input"}]}' ;;
        *) echo '{"tasks": []}' ;; esac"#);
    world.play("executor", r#"echo work >"$nth.txt""#);
    world.play(
        "auditor",
        r#"if [ -f 2.txt ]; then verdict pass pass; else verdict revise fail "EMPTY-INPUT crashes"; fi"#,
    );

    world.run(&["build it", "--max-rounds", "1"]).ends("budget-exhausted");
    assert!(roadmap(&world).contains("- [ ] Parse\n- [ ] Print"), "{}", roadmap(&world));

    world.run(&[]).ends("mission-complete");
    assert!(roadmap(&world).contains("- [x] Parse\n- [ ] Print"), "{}", roadmap(&world));
    let tasks = world.json(&["task", "list", "--all"])["tasks"].as_array().unwrap().clone();
    assert!(tasks.len() > 1 && tasks.iter().all(|it| it["milestone"] == "Parse"), "{tasks:?}");
    assert!(tasks.iter().all(|it| it["core_goal"] == "Read input"), "{tasks:?}");
    assert!(world.prompts("executor")[1].contains("EMPTY-INPUT"));
    let audits = world.prompts("auditor");
    assert!(audits[0].contains("one milestone") && !audits[2].contains("one milestone"));
    assert_eq!(world.sh("git status --porcelain"), "");
}

fn with_edit(edit: Value, check: &str) -> World {
    let world = World::with(&[("docs/architecture.md", "# Design\r\n\r\nIt has one part.\r\n")]);
    world.omh(&["init", "--check", check]).exits(0);
    world.task(&["second"]);
    let criteria = json!([{"id": "C1", "status": "pass"}]);
    let reply = json!({"verdict": "pass", "criteria": criteria, "documents": [edit]});
    world.play("judge", &format!("echo '{reply}'"));
    world
}

#[test]
fn the_judges_edit_of_a_document_lands_in_the_checkpoint_that_outdates_it() {
    let edit = json!({"path": "docs/architecture.md", "old": "one part", "new": "two parts"});
    let world = with_edit(edit, "true");

    let checkpoint = world.run(&[]).ends("queue-empty").json()["checkpoints"][0].clone();

    assert_eq!(world.read("docs/architecture.md"), "# Design\r\n\r\nIt has two parts.\r\n");
    let files = world.sh(&format!("git show --name-only {}", checkpoint.as_str().unwrap()));
    assert!(files.contains("docs/architecture.md") && files.contains("second.txt"), "{files}");
    assert!(world.prompts("judge")[0].contains("- docs/architecture.md"));
}

#[test]
#[ignore = "slow"]
fn an_edit_that_is_no_documents_or_fails_the_gate_is_left_out_and_the_work_lands() {
    let edits = [
        json!({"path": "README.md", "new": "Mine now."}),
        json!({"path": ".omh/harness_manifest.md", "new": "Mine now."}),
        json!({"path": "docs/architecture.md", "old": "absent", "new": "Mine now."}),
        json!({"path": "docs/architecture.md", "old": "one part", "new": "Mine now."}),
    ];
    for edit in edits {
        let world = with_edit(edit.clone(), "grep -q 'one part' docs/architecture.md");
        world.run(&[]).ends("queue-empty").says("not edited");
        assert_eq!(world.landed(), ["second"]);
        assert!(!world.read(edit["path"].as_str().unwrap()).contains("Mine now."), "{edit}");
    }
}
