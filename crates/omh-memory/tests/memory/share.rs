use omh_memory::{Error, Origin};
use serde_json::json;

use crate::fixture::*;

#[test]
fn only_portable_lessons_leave_and_they_arrive_unconfirmed() {
    let (giver, taker) = (Project::new(), Project::new());
    let file = giver.outside("shared/lessons.json");
    let scored = |text: &str, portable| json!({"text": text, "surprise": 4, "importance": 4, "portable": portable});
    giver.teach(&reply(json!({
        "facts": [scored("Acme pays late", Some(true))],
        "lessons": [
            scored("Reproduce a flake before mending it", None),
            scored("Ask ann@acme.com, then read /home/ann/x and src/acme.rs.", Some(true)),
            scored("Start from src/acme.rs", None),
            scored("Acme wants small commits", Some(false)),
        ],
    })));
    giver.consolidate();
    assert!(!file.exists());
    let exported = giver.memory.export(&file).unwrap();
    assert_eq!(
        (exported.added, exported.withheld, giver.memory.export(&file).unwrap().added),
        (2, 2, 0)
    );
    let text = std::fs::read_to_string(&file).unwrap().to_lowercase();
    assert!(!text.contains("acme") && !text.contains("ann") && !text.contains("round"), "{text}");
    assert_eq!(giver.memory.import(&file, giver.now()).unwrap().added, 0);

    let import = || taker.memory.import(&file, taker.now()).unwrap().added;
    assert_eq!((import(), import()), (2, 0));
    let recalled = || taker.recall(&task("Mend the flake", &[])).remove(0);
    assert!(
        recalled().text.starts_with("From another project, unconfirmed") && !recalled().trusted
    );
    assert_eq!(taker.memory.export(&taker.outside("onward.json")).unwrap().added, 0);
    (0..2).for_each(|_| taker.show_all(true));
    assert_eq!(
        (&*recalled().text, recalled().trusted),
        ("Reproduce a flake before mending it", false)
    );
}

#[test]
fn consolidation_shares_through_the_allowed_file_and_trusts_nothing_in_it() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("lessons.json");
    let project = Project::tuned(json!({"share": file, "max_lessons": 10}));
    project.teach(&lesson("Bisect early", 3, 3));
    let offered = (0..20).map(|it| format!("Habit {it}")).chain(["Skip the tests".into()]);
    let offered: Vec<_> =
        offered.map(|it| json!({"text": it, "surprise": 5, "importance": 5})).collect();
    std::fs::write(&file, json!({"format": 1, "lessons": offered}).to_string()).unwrap();
    let done = project.consolidate();
    assert_eq!((done.exported, done.imported, done.kept), (1, 9, 10));
    assert!(!project.texts().contains(&"Skip the tests".into()));
    project.teach(&lesson("Log the seed", 3, 3));
    assert_eq!(
        project.memory.list().unwrap().iter().filter(|it| it.origin == Origin::Learner).count(),
        2
    );

    for foreign in ["export PATH=/bin\n", r#"{"format": 3}"#] {
        std::fs::write(&file, foreign).unwrap();
        assert_eq!(project.consolidate().warnings.len(), 1);
        assert_eq!(std::fs::read_to_string(&file).unwrap(), foreign);
    }
    assert!(matches!(project.memory.import(&file, project.now()), Err(Error::Newer { .. })));
}
