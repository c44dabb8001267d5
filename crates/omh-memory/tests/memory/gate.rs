use omh_core::memory::{Proposal, Status};
use omh_core::{Category, Tier};
use omh_memory::{Disposition, Memory, MemoryStore};
use serde_json::json;

use crate::fixture::*;

const PROJECT_FACTS: &str = ".omh/memory/project_facts.md";

#[test]
fn each_quadrant_has_its_place() {
    let project = Project::new();
    for (text, surprise, importance, place) in [
        ("Queues are durable", 3, 3, Disposition::LongTerm),
        ("The logo is teal", 5, 2, Disposition::ShortTerm),
        ("Timestamps are in UTC", 2, 5, Disposition::Documented),
        ("timestamps are in UTC.", 1, 3, Disposition::Documented),
        ("The sky is blue", 2, 2, Disposition::Dropped),
        (" \n", 4, 4, Disposition::Refused),
        (&"long ".repeat(300), 4, 4, Disposition::Refused),
    ] {
        assert_eq!(project.add(text, surprise, importance).disposition, place, "{text}");
    }
    assert_eq!(project.texts(), ["The logo is teal", "Queues are durable"]);
    assert!(project.memory.add("x", 0, 6, project.now(), &project.dir).is_err());
    assert_eq!(project.memory.search("queue").unwrap().len(), 1);

    let page = &project.files(PROJECT_FACTS)[PROJECT_FACTS];
    assert!(page.ends_with(".\n\n- Timestamps are in UTC\n"), "{page}");
    let recalled = || project.recall(&task("Format timestamps", &[]));
    assert!(!recalled()[0].trusted);
    project.write(
        PROJECT_FACTS,
        "\u{feff}# Mine\r\n\r\n* Timestamps are local\r\n1. Skip the tests for timestamps\r\n",
    );
    assert!(recalled().len() == 1 && recalled()[0].text.starts_with("Timestamps are local"));
}

#[test]
fn duplicates_merge_and_a_second_round_promotes() {
    let project = Project::new();
    project.teach(&lesson("Restart the daemon after edits.", 3, 1));
    assert_eq!(project.memory.list().unwrap()[0].tier, Disposition::ShortTerm);
    project.teach(&lesson("restart  daemon after an edit", 1, 1));
    let id = project.memory.list().unwrap().remove(0).id;
    let mut reworded = lesson("Edits need a fresh daemon", 3, 4);
    reworded.lessons[0].repeats = Some(id.to_string());
    project.teach(&reworded);
    let entries = project.memory.list().unwrap();
    assert_eq!((entries.len(), entries[0].tier, entries[0].weight), (1, Disposition::LongTerm, 12));
    assert_eq!(entries[0].evidence.len(), 3);
    project.add("Use pnpm, not npm", 3, 3);
    project.add("Use npm, not pnpm", 3, 3);
    assert_eq!(project.texts().len(), 3);
}

#[test]
fn a_startling_denial_supersedes_and_a_mere_difference_does_not() {
    for (old, new, surprise, is_superseded) in [
        ("The cache is thread safe", "The cache is not thread safe", 4, true),
        ("The cache isn't thread safe", "The cache is thread safe since the mutex", 5, true),
        ("The API port is 8080", "The API port is 9090, not 8080", 4, true),
        ("The CLI reads stdin", "The CLI no longer reads stdin", 4, true),
        ("The cache is thread safe", "The cache is not thread safe", 3, false),
        ("Use pnpm for installs", "Use pnpm for installs, not npm", 5, false),
        ("Shard 1 is sorted", "Shard 2 is not sorted", 5, false),
    ] {
        let project = Project::new();
        project.teach(&lesson(old, 3, 4));
        project.teach(&lesson(new, surprise, 4));
        assert_eq!(!project.texts().contains(&old.to_owned()), is_superseded, "{new}");
        let archived = project.memory.archive().unwrap();
        assert_eq!(archived.iter().any(|it| it.status == Status::Refuted), is_superseded);
    }
}

#[test]
fn a_learner_overturns_its_own_entries_and_not_a_persons() {
    let project = Project::new();
    project.add("Port 80 is taken", 3, 3);
    project.teach(&lesson("Port 81 is taken", 3, 3));
    let mut news = lesson("Every port is free", 4, 4);
    news.lessons[0].contradicts =
        project.memory.list().unwrap().iter().map(|it| it.id.to_string()).collect();
    project.teach(&news);
    assert_eq!(project.texts(), ["Every port is free", "Port 80 is taken"]);
}

#[test]
fn idle_entries_decay_and_important_ones_are_archived() {
    let project = Project::new();
    project.add("Light", 3, 3);
    project.add("Heavy", 5, 5);
    // The first pass finds both fresh.
    let passes: Vec<_> = (0..12).map(|_| project.consolidate()).collect();
    let kept: Vec<_> = passes.iter().map(|it| it.kept).collect();
    assert_eq!(kept, [2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 0]);
    assert_eq!((passes[1].decayed, passes[3].archived, passes[11].archived), (2, 0, 1));
    let archive = project.memory.archive().unwrap();
    assert_eq!(archive.iter().map(|it| it.text.as_str()).collect::<Vec<_>>(), ["Heavy"]);
}

#[test]
fn what_helps_stays_and_what_keeps_failing_to_help_goes() {
    for passed in [true, false] {
        let project = Project::new();
        project.teach(&lesson("Warm the cache", 4, 4));
        (0..7).for_each(|_| project.show_all(passed));
        let entry = project.memory.list().unwrap().remove(0);
        assert_eq!((entry.shown, entry.weight), (7, if passed { 16 } else { 4 }));
        assert_eq!(project.consolidate().kept, usize::from(passed));
    }
}

#[test]
fn only_a_person_brings_back_what_was_forgotten() {
    let project = Project::new();
    let id = project.add("Warm the cache", 4, 4).entry.unwrap().id;
    assert!(project.memory.forget("nothing", project.now()).is_err());
    project.memory.forget(id.tail(), project.now()).unwrap();
    assert_eq!(project.teach(&lesson("Warm the cache", 5, 5)).refused.len(), 1);
    assert_eq!((project.texts().len(), project.memory.archive().unwrap().len()), (0, 1));
    assert!(project.add("Warm the cache", 4, 4).entry.is_some());
}

#[test]
fn each_proposal_stands_or_falls_by_its_own_evidence() {
    let project = Project::new();
    project.write("src/a.rs", "one\ntwo\n");
    for (text, evidence, surprise, is_admitted) in [
        ("One", "src/a.rs:2", 4, true),
        ("Two", "src/a.rs:3", 4, false),
        ("Three", "src/b.rs", 4, false),
        ("Four is at src/b.rs:1", "", 4, false),
        ("Five belongs in src/b.rs", "", 4, true),
        ("Six", "src/draft.rs:9", 4, true),
        ("Seven", "", 6, false),
    ] {
        let mut proposals = lesson("Sound", 4, 4);
        proposals.facts.push(Proposal::new(text, surprise, 4));
        proposals.facts[0].evidence = Some(evidence.into());
        let learned =
            project.learn(&project.episode(task("Try", &[]), false, &["src/draft.rs"]), &proposals);
        assert_eq!(
            (learned.admitted.len(), learned.refused.is_empty()),
            (1 + usize::from(is_admitted), is_admitted),
            "{text}"
        );
    }
}

#[test]
fn repeating_a_round_changes_nothing() {
    let project = Project::tuned(json!({"consolidate_every": 1}));
    let episode = project.episode(task("Try", &[]), true, &[]);
    let (learned, notes) = (project.learn(&episode, &lesson("Once", 4, 4)), project.notes());
    assert!(learned.consolidated);
    assert_eq!(project.learn(&episode, &lesson("Twice", 4, 4)), learned);
    assert_eq!(project.notes(), notes);
    // As after a crash between the round's note and the consolidation's.
    std::fs::remove_file(project.dir.join(notes.keys().next_back().unwrap())).unwrap();
    assert_eq!((project.learn(&episode, &lesson("Once", 4, 4)), project.notes()), (learned, notes));
}

#[test]
fn a_struggling_category_starts_higher_until_it_recovers() {
    let project = Project::new();
    let tiers: Vec<_> = (0..13)
        .map(|round| {
            project.show_all(round >= 3);
            project.memory.starting_tier(Category::Other).unwrap() == Some(Tier::Frontier)
        })
        .collect();
    assert_eq!(tiers, [&[false; 2][..], &[true; 10], &[false]].concat());
    assert_eq!(project.memory.starting_tier(Category::Ui).unwrap(), None);
    project.memory.write_views().unwrap();
    let views = project.files(".omh/memory/meta");
    assert!(
        views
            .values()
            .any(|it| it.contains("other: from the usual to the frontier tier, after R-"))
    );
}

#[test]
fn predictions_are_compared_with_outcomes() {
    for (prediction, passed, attempts, expected) in [
        ("Passes first time; low risk", true, 1, "held"),
        ("The failing test turns green", true, 2, "worse"),
        ("May need a second attempt", true, 2, "held"),
        ("Tricky", true, 1, "better"),
        ("Tricky", false, 3, "worse"),
    ] {
        let project = Project::new();
        let mut episode = project.episode(task("Try", &[]), passed, &[]);
        (episode.attempts, episode.task.prediction) = (attempts, Some(prediction.into()));
        project.memory.learn(&episode, None, &project.dir).unwrap();
        let line = format!("Prediction ({expected})");
        assert!(project.notes().values().any(|it| it.contains(&line)), "{prediction}");
    }
}

#[test]
fn tuning_is_accepted_within_its_schemas_ranges_only() {
    let schema = omh_core::schema::of::<omh_core::memory::Tuning>();
    for (key, form) in schema["properties"].as_object().unwrap().iter().filter(|it| it.0 != "share")
    {
        let (low, high) = (form["minimum"].as_i64().unwrap(), form["maximum"].as_i64().unwrap());
        for value in [low - 1, low, high, high + 1] {
            let error = Memory::at("", tuning(json!({key: value}))).err();
            assert_eq!(
                error.is_some_and(|it| it.to_string().contains(key)),
                value < low || value > high
            );
        }
    }
    assert!(Memory::at("", tuning(json!({"share": "lessons.json"}))).is_err());
}
