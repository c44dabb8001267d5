use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use omh_core::Profile;
use omh_project::{SetUp, check_set_up};

use crate::fixture::*;

pub(crate) fn plan(profile: Option<Profile>, new_project: bool) -> SetUp {
    let mut it = SetUp::default();
    (it.new_project, it.touch_instructions, it.year) = (new_project, true, 2031);
    (it.manifest.profile, it.holder) = (profile, "Ada Lovelace".into());
    it
}

#[test]
fn each_kind_of_project_gets_its_own_files_once() {
    let software = "docs/PRD.md docs/ROADMAP.md scripts/test.sh .github/workflows/ci.yml";
    let cases = [
        (None, false, ""),
        (Some(Profile::Software), false, ""),
        (Some(Profile::Research), false, "docs/BRIEF.md docs/OUTLINE.md docs/SOURCES.md"),
        (None, true, software),
        (Some(Profile::Writing), true, "docs/BRIEF.md docs/OUTLINE.md docs/DRAFT.md"),
        (Some(Profile::Operations), true, "docs/OPERATING_BRIEF.md docs/RUNBOOK.md"),
        (Some(Profile::Mixed), true, "docs/BRIEF.md docs/PRD.md"),
        (Some(Profile::Other), true, ""),
    ];
    for (profile, is_new, own) in cases {
        let project = Fixture::empty();
        let mut outside = project.set_up(&plan(profile, is_new)).unwrap().outside;
        let basics = if is_new { "README.md LICENSE .gitignore" } else { "" };
        let all = format!("{own} {basics} AGENTS.md CLAUDE.md");
        let mut expected: Vec<_> = all.split_whitespace().collect();
        expected.sort_unstable();
        outside.sort();
        let files = project.files();
        assert_eq!(outside, expected);
        assert!(files.keys().filter(|it| !it.starts_with(".omh/")).eq(&outside));
        assert_eq!(project.findings(), [""; 0]);

        assert_eq!(project.set_up(&plan(profile, is_new)).unwrap().outside, [""; 0]);
        assert_eq!(project.files(), files);
        // A set-up that was cut short before its last file is made again.
        fs::remove_file(project.path(MANIFEST)).unwrap();
        assert_eq!(project.set_up(&plan(profile, is_new)).unwrap().outside.len(), outside.len());
        assert_eq!(project.files(), files);
    }
}

#[test]
fn a_persons_files_are_kept_and_links_are_left_alone() {
    let (project, mine) = (Fixture::empty(), b"# Caf\xe9\r\nMy rules");
    project.write("AGENTS.md", mine);
    fs::set_permissions(project.path("AGENTS.md"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("AGENTS.md", project.path("CLAUDE.md")).unwrap();
    project.write("docs/BRIEF.md", "Mine.");
    let written = project.set_up(&plan(Some(Profile::Writing), false)).unwrap();

    assert_eq!(written.outside, ["docs/OUTLINE.md", "docs/DRAFT.md", "AGENTS.md"]);
    let agents = fs::read(project.path("AGENTS.md")).unwrap();
    assert!(agents.starts_with(&[mine, &b"\r\n\r\n<!-- omh:begin -->\r\n"[..]].concat()));
    assert_eq!(project.path("AGENTS.md").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert!(project.path("CLAUDE.md").is_symlink());
    assert_eq!(project.read("docs/BRIEF.md"), "Mine.");
}

#[test]
fn git_sees_nothing_of_a_local_set_up() {
    let (project, mut plan) = (Fixture::empty(), plan(Some(Profile::Research), true));
    plan.manifest.local = Some(true);
    project.git(&["init", "-q"]);
    project.set_up(&plan).unwrap();
    project.happen([goal("g")]);
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    assert_eq!((project.findings(), project.upgrade().unwrap()), (vec![], vec![]));
}

#[test]
fn a_licence_is_filled_in_or_refused_before_anything_is_written() {
    let cases = [
        (None, "Copyright (c) 2031 Ada Lovelace. All rights reserved."),
        (Some("mit"), "Copyright (c) 2031 Ada Lovelace\n\nPermission is hereby granted"),
        (Some("MIT-0"), "Copyright 2031 Ada Lovelace\n"),
        (Some("ISC"), "Copyright 2031 Ada Lovelace\n"),
        (Some("0BSD"), "Copyright (C) 2031 Ada Lovelace\n"),
        (Some("BSD-3-Clause"), "Copyright (c) 2031 Ada Lovelace.\n"),
        (Some("Apache-2.0"), "Version 2.0, January 2004"),
    ];
    let mut plan = plan(None, true);
    for (id, line) in cases {
        let project = Fixture::empty();
        plan.manifest.license = id.map(str::to_owned);
        project.set_up(&plan).unwrap();
        assert!(project.read("LICENSE").contains(line), "{id:?}");
    }
    let project = Fixture::empty();
    plan.manifest.license = Some("Apache2".into());
    assert!(check_set_up(&plan).unwrap_err().to_string().contains("did you mean `Apache-2.0`"));
    assert!(project.set_up(&plan).is_err() && project.files().is_empty());
}

#[test]
fn hidden_characters_in_what_a_person_typed_are_refused() {
    let with = |change: fn(&mut SetUp)| {
        let mut it = SetUp::default();
        change(&mut it);
        check_set_up(&it)
    };
    assert!(with(|it| it.about = Some("a\u{202e}b".into())).is_err());
    assert!(with(|it| it.manifest.name = Some("a\u{200b}b".into())).is_err());
    assert!(with(|it| it.manifest.setup = Some("make\u{a0}all".into())).is_err());
    assert!(with(|it| it.about = Some("Café, 漢字\nand more".into())).is_ok());
}

#[test]
fn a_new_projects_test_command_runs_the_tests_that_it_gains() {
    let unittest =
        "import unittest\nclass T(unittest.TestCase):\n  def test(self): assert 1 == N\n";
    let npm = r#"{"scripts": {"test": "sh scripts/test.sh && test 1 = N"}}"#;
    let cases = [
        ("tests/a b.sh", "test 1 = N"),
        ("tests/test_a.py", unittest),
        ("test/a.test.js", "require('node:test')('a', () => require('node:assert').equal(1, N))"),
        ("package.json", npm),
        ("Makefile", "test:\n\tsh scripts/test.sh\n\ttest 1 = N\n"),
    ];
    for (file, text) in cases {
        let project = Fixture::empty();
        let command = project.set_up(&plan(None, true)).unwrap().checks.remove(0);
        assert_eq!(project.manifest().unwrap().checks.unwrap()[0].0.run, command);
        assert!(project.read(".github/workflows/ci.yml").contains(&command));
        let passes =
            || project.command("sh").args(["-c", &command]).output().unwrap().status.success();
        assert!(passes());
        for (number, expected) in [("1", true), ("22", false)] {
            project.write(file, text.replace('N', number));
            assert_eq!(passes(), expected, "{file}");
        }
    }
}

#[test]
fn the_briefing_holds_what_people_wrote_and_no_boilerplate() {
    let project = Fixture::new();
    let bare = project.briefing().unwrap();
    assert_eq!((&*bare.core_goals, &*bare.roadmap), ("", ""));
    assert!(bare.evidence.contains("tests"));
    project.append(".omh/goals/core_goals.md", "Never use floats.\r\n<!-- hm -->\r\n<!-- so -->");
    assert_eq!(project.briefing().unwrap().core_goals, "# Core goals\n\nNever use floats.");
    project.write(".omh/goals/task_roadmap.md", "# M\n<<<<<<< HEAD\n");
    assert!(project.briefing().unwrap_err().to_string().contains("task_roadmap.md:2"));

    let (project, mut plan) = (Fixture::empty(), plan(None, false));
    (plan.charter.profile, plan.charter.milestones) =
        (Some(Profile::Research), vec!["A survey".into()]);
    plan.charter.non_goals = vec!["Forecasts".into()];
    assert_eq!(project.set_up(&plan).unwrap().outside, ["AGENTS.md", "CLAUDE.md"]);
    let it = project.briefing().unwrap();
    assert_eq!(it.core_goals, "# Core goals\n\n## Non-goals\n\n- Forecasts");
    assert!(it.roadmap.ends_with("- A survey") && it.evidence.contains("source"));
}

#[test]
fn an_upgrade_replaces_older_generated_pages_and_no_others() {
    let project = Fixture::new();
    let (fresh, older, missing) = (project.files(), ".omh/bootloader.md", ".omh/logs/README.md");
    assert_eq!((project.upgrade().unwrap(), project.files()), (vec![], fresh.clone()));

    let newer = "<!-- omh:generated edition 999. -->\n";
    project.write(older, "<!-- omh:generated edition 0. -->\r\nOld rules.\r\n");
    project.write(".omh/orchestration/loop.md", "My own page.\n");
    project.write(".omh/memory/surprise_gate.md", newer);
    fs::remove_file(project.path(missing)).unwrap();
    assert_eq!(project.upgrade().unwrap(), [older, missing, MANIFEST]);
    let files = project.files();
    assert!(files[older] == fresh[older] && files[missing] == fresh[missing]);
    assert_eq!(project.read(".omh/memory/surprise_gate.md"), newer);
    assert_eq!(project.upgrade().unwrap(), [""; 0]);
    let migrations = project.manifest().unwrap().migrations;
    assert!(migrations.len() == 1 && migrations[0].contains(older), "{migrations:?}");
}
