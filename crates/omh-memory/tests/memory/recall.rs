use omh_core::Role;
use omh_memory::{Kind, MemoryStore, Scope};
use serde_json::json;

use crate::fixture::*;

#[test]
fn a_lesson_of_round_1_reaches_a_related_task_50_rounds_later_in_a_fresh_clone() {
    let project = Project::new();
    project.write("src/billing/invoice.py", "a\nb\n");
    let first = task("Add the invoice parser", &["src/billing/**"]);
    let first = project.episode(first, true, &["src/billing/invoice.py", "README.md"]);
    let proposals =
        json!({"facts": [{"text": "Amounts are whole cents.", "surprise": 3, "importance": 3}]});
    assert_eq!(project.learn(&first, &reply(proposals)).admitted, ["Amounts are whole cents."]);
    let consolidations = (2..=51).filter(|number| {
        let (title, file) = (format!("Write page {number}"), format!("pages/{number}.txt"));
        let episode = project.episode(task(&title, &[]), true, &[&file, "README.md"]);
        project.learn(&episode, &lesson(&format!("Page {number} has a footer"), 3, 2)).consolidated
    });
    assert_eq!(consolidations.collect::<Vec<_>>(), [20, 40]);
    project.commit();

    let clone = Project::clone_of(&project.dir);
    for (title, owns, is_related) in [
        ("Fix rounding in invoices", &[][..], true),
        ("Show the amount due", &[], true),
        ("Add refunds", &["src/billing/refund.py"], true),
        ("Tidy up", &["./src/billing/"], true),
        ("Speed up parseInvoice", &[], true),
        ("Add a dark theme", &[], false),
        ("Add the login form", &["src/**"], false),
        ("Write tests and fix the file", &["**", "*.py"], false),
        ("Describe the colours", &["README.md"], false),
    ] {
        let texts: Vec<_> =
            clone.recall(&task(title, owns)).into_iter().map(|it| it.text).collect();
        assert_eq!(texts, ["Amounts are whole cents."][..is_related.into()], "{title}");
    }
}

#[test]
fn a_goal_a_changed_file_and_text_without_spaces_recall_too() {
    let project = Project::new();
    project.learn(
        &project.episode(task("Tune eviction", &[]), true, &["lru.rs"]),
        &lesson("Measure twice", 4, 4),
    );
    project.add("請求書の金額は整数です", 4, 4);
    let recall = |text, paths: &[&str]| {
        let (mut scope, paths) = (Scope::new(Role::Planner, None, &project.dir), strings(paths));
        (scope.text, scope.paths) = (text, &paths);
        project
            .memory
            .recall(&scope)
            .unwrap()
            .iter()
            .map(|it| (it.kind, it.trusted))
            .collect::<Vec<_>>()
    };
    assert_eq!(recall("make evictions faster", &[]), [(Kind::Lesson, false)]);
    assert_eq!(recall("paint it blue", &["lru.rs"]), [(Kind::Lesson, false)]);
    assert_eq!(recall("金額を表示", &[]), [(Kind::Fact, true)]);
    assert_eq!(recall("paint it blue", &["ui.rs"]), []);
}

#[test]
fn recall_is_bounded_and_keeps_a_place_for_an_earlier_failure() {
    let project = Project::new();
    for number in 0..12 {
        project.add(&format!("Webhook {number} is signed"), 5, 5);
    }
    let mut failed = project.episode(task("Retry deliveries", &[]), false, &["hooks.go"]);
    failed.failures = strings(&["TestRetry timed out"]);
    failed.task.prediction = Some("Passes at once, with no retries".into());
    project.memory.learn(&failed, None, &project.dir).unwrap();

    let recalled = project.recall(&task("Sign webhooks", &["hooks.go"]));
    assert_eq!((recalled.len(), recalled[7].kind), (8, Kind::Warning));
    assert!(recalled[7].text.contains("timed out") && recalled[7].text.contains("prediction"));
    assert_eq!(recalled[7].reason, "comes from work on hooks.go");
    assert_eq!(project.recall(&failed.task).len(), 1);
    assert_eq!(project.recall(&task("Paint it blue", &["ui.go"])), []);
}

#[test]
fn a_fact_is_stale_once_its_file_changes_or_goes() {
    let project = Project::new();
    project.write("conf/db.toml", "pool = 4\n");
    project.add("The pool size is set in conf/db.toml:1.", 4, 4);
    let said = || project.recall(&task("Raise the pool size", &[])).remove(0).text;
    project.write("conf/db.toml", "pool = 4\r\n");
    assert!(!said().contains("stale"));
    project.write("conf/db.toml", "workers = 4\n");
    assert!(said().contains("stale: conf/db.toml has changed"));
    std::fs::remove_file(project.dir.join("conf/db.toml")).unwrap();
    assert!(said().contains("stale: conf/db.toml has gone"));
    assert!(project.memory.list().unwrap()[0].stale);
    assert_eq!(project.consolidate().stale.len(), 1);
}

#[test]
fn the_world_model_says_how_sure_it_is() {
    let project = Project::new();
    for (status, kind, label) in [
        ("assumed", Kind::Fact, "Assumed"),
        ("open", Kind::Fact, "Open question"),
        ("refuted", Kind::Warning, "Refuted"),
    ] {
        let fact = json!({"text": "Sharding speeds up search", "surprise": 4, "importance": 4, "status": status});
        project.teach(&reply(json!({"facts": [fact]})));
        let recalled = project.recall(&task("Shard the index", &[]));
        assert_eq!((recalled.len(), recalled[0].kind), (1, kind));
        assert!(recalled[0].text.starts_with(label));
    }
    project.memory.write_views().unwrap();
    let views = project.files(".omh/memory/long_term.md");
    assert!(views.values().any(|it| it.contains("## Refuted\n\n- Sharding speeds up search\n")));
}
