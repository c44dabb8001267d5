use std::fs;
use std::os::unix::fs::symlink;

use omh_validator::Validator;

use crate::fixture::*;
use crate::records::failure;
use crate::setup::plan;

const GOALS: &str = ".omh/goals/core_goals.md";

#[test]
fn each_fault_is_one_finding_at_its_line() {
    let secret = format!("\n{}", secret());
    let cases = [
        (GOALS, "\npay\u{200b}ment", "2 zero-width"),
        (GOALS, &secret, "2 secret"),
        (GOALS, "\nThe mission is {{MISSION}}.", "2 placeholder"),
        (GOALS, "\nSee [this](nowhere.md).", "2 broken-link"),
        (GOALS, "\n<<<<<<< HEAD\n", "2 conflict-marker"),
        (QUEUE, "\n<<<<<<< HEAD\n", "2 conflict-marker"),
        (QUEUE, "- [ ] a\n  - after: b\n", "2 queue"),
        (QUEUE, "- [ ] a\n  - after: a\n", "2 queue"),
        (QUEUE, "\n- [ ] a\u{200b}\n", "2 zero-width"),
        (MANIFEST, "---\nformat: 1\nmodle: x\n---\n", "3 manifest"),
        (MANIFEST, "---\nname: x\n---\n", "1 manifest"),
        (MANIFEST, "", "1 manifest"),
        (".omh/prompts/judge.md", "\n\u{200b}", "2 zero-width"),
        (".omh/logs/2031-01-01/R-1m5k0c9qz7h3xw.md", "torn", "1 record"),
        ("AGENTS.md", "\u{200b}x\n<!-- omh:begin -->\nx\u{200b}\n<!-- omh:end -->", "3 zero-width"),
    ];
    for (file, text, expected) in cases {
        let project = Fixture::new();
        project.write(file, text);
        assert_eq!(project.findings(), [format!("{file}:{expected}")]);
    }
}

#[test]
fn ordinary_writing_passes() {
    let project = Fixture::empty();
    project.set_up(&plan(None, true)).unwrap();
    project.append(
        GOALS,
        "\nTODO: <b>TBD</b>, {{ user.name }}, `{{NAME}}`, α ≤ 5 μs, Привет.\n\nTitle\n=======\n",
    );
    project.append(GOALS, "[one](../../README.md), [two](README.md), [web](https://example.com)\n");
    project.append(QUEUE, "- [ ] Fill {{NAME}} in [the guide](docs/guide.md)\n");
    project.write(".omh/prompts/judge.md", "{{TASK}}");
    project.write(".omh/goals/.todo.md.swp", b"\xff\xfe");
    symlink("me@host.1", project.path(".omh/goals/.#todo.md")).unwrap();
    project.append("CLAUDE.md", "My\u{a0}own text");
    assert_eq!(project.findings(), [""; 0]);
}

#[test]
fn a_missing_file_is_found_and_set_up_restores_it() {
    let project = Fixture::new();
    for file in project.files().into_keys().filter(|it| it != MANIFEST) {
        fs::remove_file(project.path(&file)).unwrap();
        assert!(project.findings().contains(&format!("{file}:1 missing-file")), "{file}");
        project.set_up(&Default::default()).unwrap();
        assert_eq!(project.findings(), [""; 0]);
    }
}

#[test]
fn a_link_is_a_finding_and_nothing_is_written_through_it() {
    for link in [QUEUE, ".omh/goals", ".omh"] {
        let project = Fixture::new();
        fs::rename(project.path(link), project.path("elsewhere")).unwrap();
        symlink(project.path("elsewhere"), project.path(link)).unwrap();
        let before = project.files();
        assert_eq!(project.findings(), [format!("{link}:1 symlink")]);
        assert!(project.add_task(&task("a")).is_err());
        assert_eq!(project.files(), before);
    }
}

#[test]
fn the_manifest_can_allow_a_finding() {
    let project = Fixture::new();
    project.write(GOALS, "pay\u{200b}ment");
    let allow = format!("---\nformat: 1\nallow:\n  - path: {GOALS}\n    rule: zero-width\n---\n");
    project.write(MANIFEST, allow);
    assert_eq!(project.findings(), [""; 0]);
}

#[test]
fn the_cache_hides_neither_a_changed_record_nor_a_stricter_finding() {
    let project = Fixture::new();
    let family = "\u{1f468}\u{200d}\u{1f469}\u{200d}\u{1f467}";
    project.store(&[failure(1, task("a"), "x"), failure(2, task("b"), family)]).unwrap();
    assert_eq!(project.findings(), [""; 0]);
    assert!(!project.validate(Validator::new().strict(true)).unwrap().is_clean());

    let file = project.files().into_keys().find(|it| it.contains("/R-")).unwrap();
    project.write(&file, project.read(&file).replace(": 0.25", ": -0.25"));
    assert!(project.findings()[0].ends_with(" record"), "a negative cost does not fit the schema");
}
