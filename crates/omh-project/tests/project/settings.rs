use omh_core::{AgentChoice, Check, CheckSetting, Fault, Manifest, Role, When};
use omh_project::{Error, SetUp, read_settings};
use proptest::prelude::*;

use crate::fixture::*;

const CLEAN: &str = "---\nformat: 1\nmodel: 4.5\nchecks:\n  - true\n---\n\n# Notes\n";

fn read(text: &str) -> Result<Manifest, Error> {
    let project = Fixture::empty();
    project.write(MANIFEST, text);
    project.manifest()
}

/// Settings of every shape, which all hold `text`.
pub(crate) fn holding(text: &str) -> Manifest {
    let (mut it, mut check) = (Manifest::default(), Check::new(format!("x{text}")));
    let mut choice = AgentChoice::default();
    choice.model = Some(text.into());
    (it.format, it.setup, it.copy) = (Some(2), Some(text.into()), Some(vec![text.into()]));
    it.roles.extend([(Role::Judge, choice), (Role::Planner, AgentChoice::default())]);
    (it.budgets.cost_usd, it.allow_write) = (Some(2.5), Some(vec![]));
    let plain = CheckSetting(check.clone());
    (check.paths, check.when) = (vec![text.into()], When::Milestone);
    it.checks = Some(vec![plain, CheckSetting(check)]);
    it
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn any_setting_reads_back_as_it_was_stored(first in awkward_text(), second in awkward_text()) {
        let project = Fixture::empty();
        let mut set_up = SetUp::default();
        set_up.manifest = holding(&first);
        project.set_up(&set_up).unwrap();
        prop_assert_eq!(project.manifest().unwrap(), holding(&first));
        project.update_settings(|it| *it = holding(&second)).unwrap();
        prop_assert_eq!(project.manifest().unwrap(), holding(&second));
        prop_assert!(!project.read(MANIFEST).split("\n---\n").next().unwrap().contains("\n#"));
    }
}

#[test]
fn the_manifest_reads_the_same_however_it_was_saved() {
    let expected = read(CLEAN).unwrap();
    assert_eq!(expected.model.as_deref(), Some("4.5"));
    assert_eq!(expected.checks, Some(vec![CheckSetting(Check::new("true"))]));
    let variants = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', " \n\n"),
        format!("\u{feff}{CLEAN}"),
        format!("\n# My settings\n\n{CLEAN}"),
        CLEAN.replace("\n\n# Notes\n", ""),
        CLEAN.replace("checks", "# a comment\nroles:\nbudgets:\nchecks"),
        format!("{CLEAN}\n---\n\n```yaml\nformat: 9\n```\n"),
    ];
    for text in variants {
        assert_eq!(read(&text).unwrap(), expected, "{text:?}");
    }
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let level = |n: u32| format!("a{}: &a{0} [{}]\n", n + 1, format!("*a{n}, ").repeat(9));
    let bomb = format!("a0: &a0 [lol]\n{}", (0..12).map(level).collect::<String>());
    let cases = [
        ("modle: x", 3, "unknown key `modle`; did you mean `model`?"),
        ("budgets:\n  rounds: 3\n  cost: 5", 5, "did you mean `cost_usd`?"),
        ("roles:\n  jugde:\n    model: x", 4, "did you mean `judge`?"),
        ("profile: Writing", 3, "did you mean `writing`?"),
        ("checks:\n  - run: x\n    path: [a]", 5, "did you mean `paths`?"),
        ("zzz: 1", 3, "unknown key `zzz`"),
        ("model: a\nmodel: b", 4, "duplicate key `model`"),
        ("roles:\n  judge: {}\n  judge: {}", 5, "duplicate key `judge`"),
        ("budgets:\n  rounds: many", 4, "is not a whole number"),
        ("budgets:\n  time: 10", 4, "not a length of time"),
        ("budgets:\n  cost_usd: -1", 4, "`-1` is not US dollars"),
        ("budgets:\n  cost_usd: .nan", 4, "is not US dollars"),
        ("name: x\nrotate_at: 5", 4, "rotate_at: 5 is less than"),
        ("checks:\n  - make\n  - ''", 5, "no command"),
        ("checks:\n  - ! grep -q TODO a.txt", 4, "starts with `!`"),
        ("agent: codex\nagent_command: x", 4, "both"),
        ("roles:\n  judge:\n    agent: codex\n    agent_command: x", 6, "both"),
        ("name: a: b", 3, "not allowed"),
        ("<<<<<<< HEAD\nname: a\n=======\nname: b\n>>>>>>> other", 3, "merge conflict"),
        (&format!("copy: {}", "[".repeat(100_000)), 2, "brackets"),
        (&bomb, 0, "aliases"),
    ];
    for (yaml, line, cause) in cases {
        let error = read(&format!("---\nformat: 1\n{yaml}\n---\n")).unwrap_err().to_string();
        let is_at_line = line == 0 || error.starts_with(&format!("{MANIFEST}:{line}: "));
        assert!(is_at_line && error.contains(cause), "{yaml:.60}: {error}");
    }
    let honest = read("---\nroles:\n  judge: &it {model: x}\n  auditor: *it\n---\n").unwrap();
    assert_eq!(honest.roles[&Role::Auditor].model.as_deref(), Some("x"));
}

#[test]
fn a_newer_project_is_refused_untouched() {
    let project = Fixture::new();
    project.write(MANIFEST, "---\nnew_key: [\nformat: 3\n---\n");
    std::fs::remove_file(project.path(".omh/bootloader.md")).unwrap();
    let before = project.files();
    let errors = [
        project.manifest().err(),
        project.ledger().err(),
        project.upgrade().err(),
        project.add_task(&task("a")).err(),
        project.store(&[record(hour(1), goal("g"))]).err(),
        project.set_up(&SetUp::default()).err(),
        project.validate(omh_validator::Validator::new()).err(),
    ];
    for error in errors {
        let fault = Fault::from(error.unwrap());
        assert!(fault.cause.contains("newer omh") && fault.cure.contains("Upgrade"), "{fault}");
    }
    assert_eq!(project.files(), before);
}

#[test]
fn a_lost_manifest_is_never_taken_for_a_new_project() {
    let project = Fixture::new();
    project.happen([goal("g")]);
    for text in ["", "---\n---\n", "---\nformat: 1\n", "format: 1\n"] {
        project.write(MANIFEST, text);
        assert!(project.is_set_up() && project.set_up(&SetUp::default()).is_err(), "{text}");
    }
    std::fs::remove_file(project.path(MANIFEST)).unwrap();
    for error in [project.set_up(&SetUp::default()).err(), project.ledger().err()] {
        assert!(error.unwrap().cure().contains("git restore"));
    }
    let new = Fixture::empty();
    assert!(!new.is_set_up() && matches!(new.manifest(), Err(Error::NotSetUp(_))));
    assert_eq!(new.ledger().unwrap(), omh_project::Ledger::default());
}

#[test]
fn an_update_rewrites_only_the_keys_that_changed() {
    let project = Fixture::new();
    let text = "\u{feff}---\n# mine\nformat:   1\nchecks: # slow\n- echo '#1'\n\n# why\n\
                agent: codex\nname: 'x'\n---\nAgent: body";
    project.write(MANIFEST, text.replace('\n', "\r\n"));
    assert!(!project.update_settings(|it| it.name = Some("x".into())).unwrap());
    assert!(project.update_settings(|it| it.agent_command = Some("sh".into())).is_err());
    let changed = project.update_settings(|it| {
        it.checks = Some(vec![CheckSetting(Check::new("make"))]);
        (it.agent, it.agent_command) = (None, Some("sh a".into()));
    });
    let expected = "\u{feff}---\n# mine\nformat:   1\n# slow\nchecks:\n  - make\n\n# why\n\
                    name: 'x'\nagent_command: sh a\n---\nAgent: body";
    assert_eq!((changed.unwrap(), project.read(MANIFEST)), (true, expected.replace('\n', "\r\n")));
}

#[test]
fn the_users_own_config_is_optional_and_as_strict() {
    let home = Fixture::empty();
    let read = || read_settings(&home.path("config.yaml"));
    assert_eq!(read().unwrap(), Manifest::default());
    for nothing in ["", "# nothing yet\n", "---\n"] {
        home.write("config.yaml", nothing);
        assert_eq!(read().unwrap(), Manifest::default());
    }
    home.write("config.yaml", "\u{feff}agent: codex\r\n");
    assert_eq!(read().unwrap().agent.as_deref(), Some("codex"));
    home.write("config.yaml", "agent: codex\nagent: claude\n");
    assert!(read().unwrap_err().to_string().contains("config.yaml:2: duplicate key"));
}
