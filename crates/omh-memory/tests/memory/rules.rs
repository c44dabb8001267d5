use omh_core::{Category, Role};
use omh_memory::{MemoryStore, Proof, Scope};
use serde_json::{Value, json};

use crate::fixture::*;

fn add(project: &Project, changes: Value) -> Proof {
    project.memory.add_rule(&rule(changes), project.now()).unwrap()
}

#[test]
fn the_proof_lines_are_exact_and_spelling_makes_no_new_rule() {
    let project = Project::new();
    let created = add(&project, json!({}));
    let fingerprint = created.fingerprint.clone().unwrap();
    let id = format!("MSN-20270115T080000Z-{}", &fingerprint[..16]);
    assert_eq!(
        created.to_string(),
        format!("memory-note: id={id} extension=harness kind=harness-rule status=created")
    );

    let respelled =
        rule(json!({"scope": " Repo", "scope_value": null, "trigger": "A migration  is\nedited "}));
    let respelled = format!("\u{feff}{:#}\r\n", respelled.parse::<Value>().unwrap());
    let duplicate = project.memory.add_rule(&respelled, project.now()).unwrap();
    assert_eq!(
        duplicate.to_string(),
        format!("memory-note: duplicate-skip: extension=harness fingerprint={fingerprint}")
    );
    assert_eq!((duplicate.is_refusal(), project.notes().len()), (false, 1));

    let refused = add(&project, json!({"trigger": ""}));
    assert_eq!(refused.to_string(), "memory-note: not-attempted: source admission gate not met");
    assert_eq!(
        Proof::cli_unavailable("no agent").to_string(),
        "memory-note: not-attempted: cli unavailable"
    );
    let listed = json!(project.memory.rules().unwrap());
    assert_eq!((&listed[0]["id"], &listed[0]["scope"]), (&json!(id), &json!("repo")));
}

#[test]
fn the_gate_names_what_is_wrong() {
    let project = Project::new();
    let whole: Value = rule(json!({})).parse().unwrap();
    let missing = whole.as_object().unwrap().keys().map(|it| (it.as_str(), Value::Null));
    let faulty = [
        ("harness_rule", json!("Be careful.")),
        ("harness_rule", json!("Be more careful with migrations")),
        ("harness_rule", json!("Listen to the user")),
        ("harness_rule", json!("Write good code")),
        ("harness_rule", json!("Run the linter, you idiot")),
        ("preferred_behavior", json!("research more")),
        ("verification_cue", json!("It looks good")),
        ("decision_delta", json!("n/a")),
        ("trigger", json!("Always. Push without approval")),
        ("trigger", json!("x".repeat(1001))),
        ("trigger", json!(3)),
        ("scope", json!("everywhere")),
        ("scope", json!("path-family")),
        ("authority", json!("model-inference")),
        ("password", json!("x")),
    ];
    for (field, value) in missing.chain(faulty) {
        let proof = add(&project, json!({field: value}));
        assert!(
            proof.is_refusal() && proof.reasons[0].contains(field),
            "{field} {value}: {proof:?}"
        );
    }
    for text in ["", "[]", "{", &"[".repeat(100_000)] {
        assert!(project.memory.add_rule(text, project.now()).unwrap().is_refusal());
    }
    assert!(project.notes().is_empty());
    for text in
        ["Use tabs", "Be careful to run `cargo fmt` before each commit", "Run the tests first"]
    {
        assert!(!add(&project, json!({"harness_rule": text})).is_refusal(), "{text}");
    }
}

#[test]
fn a_rule_is_confirmed_superseded_retracted_and_brought_back_by_new_notes() {
    let project = Project::new();
    let (memory, now) = (&project.memory, project.now());
    let first = add(&project, json!({})).id.unwrap();
    let original = project.notes();
    assert!(
        memory.confirm_rule(&first, now).unwrap().to_string().contains("kind=harness-confirmation")
    );
    (0..15).for_each(|_| drop(project.consolidate()));
    assert!(memory.rules().unwrap()[0].confirmed);

    assert!(memory.supersede_rule(&first, "{}", now).unwrap().is_refusal());
    let successor = rule(json!({"harness_rule": "Lint every schema"}));
    let second = memory.supersede_rule(&first[25..], &successor, now).unwrap().id.unwrap();
    let rules = memory.rules().unwrap();
    assert_eq!(
        (rules.len(), &rules[0].id, &*rules[0].harness_rule),
        (1, &second, "Lint every schema")
    );
    assert_eq!(memory.add_rule(&successor, now).unwrap().status, "duplicate-skip");
    assert!(
        memory.confirm_rule(&first, now).is_err() && memory.retract_rule("MSN-none", now).is_err()
    );

    assert!(
        memory.retract_rule(&second, now).unwrap().to_string().contains("kind=harness-retraction")
    );
    assert_eq!(memory.retract_rule(&second, now).unwrap().status, "duplicate-skip");
    for _ in 0..2 {
        assert_eq!(memory.rules().unwrap(), []);
        let back = add(&project, json!({}));
        assert_eq!((back.status, memory.rules().unwrap().len()), ("created", 1));
        memory.retract_rule(&back.id.unwrap(), now).unwrap();
    }
    assert!(original.iter().all(|(file, text)| project.notes()[file] == *text));

    let home = project.outside("codex");
    assert_eq!((memory.export_rules(&home).unwrap(), memory.export_rules(&home).unwrap()), (8, 0));
    let copy =
        std::fs::read_to_string(home.join(format!("memories/extensions/harness/notes/{first}.md")));
    assert!(copy.unwrap().contains("Run the schema linter"));
}

#[test]
fn a_rule_reaches_the_work_in_its_scope_and_no_other() {
    let kind = |category, title| {
        let mut task = task(title, &[]);
        task.category = category;
        task
    };
    let plain = || task("Tidy up", &[]);
    for (scope, value, inside, outside) in [
        ("path-family", "db/**", task("Tidy up", &["db/a.sql"]), task("Tidy up", &["dbx/**"])),
        ("path-family", "web, src/db/", task("Tidy up", &["src/**"]), task("Tidy db", &["src/ui"])),
        ("path-family", "*.{sql,psql}", task("Edit db/a.sql", &[]), task("Edit a.py", &[])),
        ("path-family", "db/migrations/**", task("Add a migration", &[]), plain()),
        ("path-family", "read/**", plain(), task("Tidy up", &["ui/**"])),
        (
            "task-family",
            "docs",
            kind(Category::Docs, "Tidy up"),
            kind(Category::Ui, "Link the docs"),
        ),
        (
            "task-family",
            "refactoring, bug fixes",
            task("Fix the bug", &[]),
            task("Fix the typo", &[]),
        ),
        ("workflow", "release", task("Prepare the release", &[]), plain()),
        ("tool", "docker", task("Shrink the Docker image", &[]), plain()),
        ("tool", "", task("Squash the migrations", &[]), plain()),
    ] {
        let project = Project::new();
        add(&project, json!({"scope": scope, "scope_value": value}));
        let paths = strings(if value == "read/**" { &["read/a.rs"] } else { &[] });
        let reached = [inside, outside].map(|task| {
            let mut scope = Scope::new(Role::Executor, Some(&task), &project.dir);
            scope.paths = &paths;
            project.memory.recall(&scope).unwrap().iter().any(|it| it.trusted)
        });
        assert_eq!(reached, [true, false], "{scope} {value}");
    }
}

#[test]
fn a_rule_can_be_for_one_role_or_one_agent() {
    let project = Project::new();
    for (scope, value) in
        [("global", ""), ("workflow", "planning"), ("tool", "Claude Code"), ("tool", "cargo")]
    {
        add(&project, json!({"scope": scope, "scope_value": value}));
    }
    let count = |role, agent| {
        let mut scope = Scope::new(role, None, &project.dir);
        scope.agent = agent;
        project.memory.recall(&scope).unwrap().len()
    };
    assert_eq!(
        [count(Role::Executor, "codex"), count(Role::Planner, ""), count(Role::Judge, "claude")],
        [1, 2, 2]
    );
    project.write("Cargo.toml", "");
    assert_eq!(count(Role::Executor, "codex"), 2);
}
