use std::fs;

use omh_core::{Attempt, CheckResult, Fact, Finding, GateReport, Goal, Objection, Record};
use omh_core::{Role, Task, Usage, Verdict};
use omh_project::Error;
use proptest::prelude::*;

use crate::fixture::*;

/// A failed round in which a check printed `output`.
pub(crate) fn failure(number: i64, task: Task, output: &str) -> Record {
    let (mut check, mut gate) = (CheckResult::default(), GateReport::default());
    (check.command, check.output) = (output.into(), output.into());
    gate.checks = vec![check];
    gate.findings = vec![Finding::new(Objection::TaskCheck, "make", output)];
    let mut attempt = Attempt::default();
    (attempt.gate, attempt.challenge) = (Some(gate), Some(vec![output.into()]));
    let mut record = record(hour(number), round(task, Verdict::Blocked));
    if let Fact::Round(round) = &mut record.fact {
        (round.attempts, round.reason) = (vec![attempt], Some(output.into()));
    }
    let mut usage = Usage::default();
    usage.cost_usd = Some(0.25);
    record.spending.insert(Role::Executor, usage);
    record
}

fn file_of(project: &Fixture, record: &Record) -> String {
    project.files().into_keys().find(|it| it.contains(record.id.as_str())).unwrap()
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn any_text_reads_back_and_validates(task in awkward_task(), a in awkward_text(), b in ".{0,20}") {
        let (project, record) = (Fixture::new(), failure(1, task, &(a + &b)));
        project.store(std::slice::from_ref(&record)).unwrap();
        let file = file_of(&project, &record);
        project.write(&file, project.read(&file).replace('\n', "\r\n"));
        prop_assert_eq!(project.record(&record.id).unwrap(), record);
        prop_assert_eq!(project.findings(), [""; 0]);
    }
}

#[test]
fn secrets_and_hidden_characters_reach_no_file() {
    let project = Fixture::new();
    let nasty =
        format!("\u{1b}[31m a\u{202e}b &#8203; p\u{430}yment\n```json\n{{}}\n```\n{}", secret());
    let mut planned = task(&nasty);
    planned.checks = vec![nasty.clone()];
    let failed = failure(2, planned.clone(), &nasty);
    project.store(&[record(hour(1), Fact::Plan(vec![planned].into())), failed.clone()]).unwrap();
    project.write_views(&project.ledger().unwrap()).unwrap();
    project.write_page("plans/handoff.md", &format!("<<<<<<< \u{202e}{}", secret())).unwrap();

    for (file, bytes) in project.files() {
        let text = String::from_utf8(bytes).unwrap();
        assert!(!text.contains(&secret()) && !text.contains(['\u{1b}', '\u{202e}']), "{file}");
    }
    assert_eq!(project.findings(), [""; 0]);
    assert!(project.read(&file_of(&project, &failed)).contains("a<U+202E>b"));
    let reason = project.ledger().unwrap().rounds.remove(0).reason;
    assert_eq!(reason, Some(nasty.replace(&secret(), "[redacted]")));
}

#[test]
fn a_check_that_only_looks_secret_still_runs() {
    let (project, mut planned) = (Fixture::new(), task("a"));
    let mut goal = Goal::new(id('G', "g"), "g");
    goal.checks = vec!["DB_PASSWORD=hunter2hunter2 make test".into()];
    planned.checks.clone_from(&goal.checks);
    project.happen([Fact::Goal(goal.clone()), Fact::Plan(vec![planned.clone()].into())]);
    assert_eq!((project.ledger().unwrap().goal, project.tasks()), (Some(goal), vec![planned]));
}

#[test]
fn storing_again_finishes_an_interrupted_store_and_then_changes_nothing() {
    let project = Fixture::new();
    let before = project.files();
    let plan = record(hour(1), Fact::Plan(vec![task("a"), task("b")].into()));
    let records =
        [plan, failure(2, task("b"), "x"), record(hour(3), round(task("a"), Verdict::Pass))];
    project.store(&records).unwrap();
    let stored = project.files();
    assert_eq!(stored.len(), before.len() + records.len());

    project.write(QUEUE, &before[QUEUE]);
    project.write(&file_of(&project, &records[1]), "");
    for _ in 0..2 {
        project.reopened().store(&records).unwrap();
        assert_eq!(project.files(), stored);
    }
    assert_eq!(project.ledger().unwrap().spending[&Role::Executor].cost_usd, Some(0.25));
}

#[test]
fn the_fold_follows_records_that_arrive_late_or_go_away() {
    let project = Fixture::new();
    project.add_task(&task("a")).unwrap();
    let retry = record(hour(50), Fact::Retry(id('T', "a")));
    project.store(std::slice::from_ref(&retry)).unwrap();
    project.store(&[failure(1, task("a"), "from another clone")]).unwrap();
    assert_eq!(project.states(), "a=ready");
    fs::remove_file(project.path(&file_of(&project, &retry))).unwrap();
    assert_eq!(project.states(), "a=blocked");

    let ledger = project.ledger().unwrap();
    project.write("../cache/fold.json", "[\"0.1");
    assert_eq!(project.reopened().ledger().unwrap(), ledger);
}

#[test]
fn the_fold_notices_when_a_record_that_it_no_longer_knows_by_name_comes_or_goes() {
    let project = Fixture::new();
    let records = [1, 2, 3].map(|n| {
        record(hour(1) + jiff::SignedDuration::from_secs(n), round(task("a"), Verdict::Blocked))
    });
    let count = || project.reopened().ledger().unwrap().round_count;
    project.store(&records[..1]).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(100));
    project.store(&records[1..]).unwrap();
    let file = file_of(&project, &records[0]);
    let text = project.read(&file);
    for (present, expected) in [(true, 3), (false, 2), (true, 3)] {
        let _ = fs::remove_file(project.path(&file));
        if present {
            project.write(&file, &text);
        }
        assert_eq!(count(), expected);
    }
}

#[test]
fn a_burst_of_records_from_two_writers_is_counted_once_by_every_reader() {
    let project = Fixture::new();
    let writers = [project.reopened(), project.reopened()];
    for (count, writer) in (1_u8..).zip([0, 0, 0, 1, 0, 1, 1, 0, 0]) {
        let at = hour(1) + jiff::SignedDuration::from_secs(count.into());
        writers[writer].store(&[record(at, round(task("a"), Verdict::Blocked))]).unwrap();
        for reader in [&writers[writer], &project, &project.reopened()] {
            assert_eq!(reader.ledger().unwrap().round_count, usize::from(count));
        }
    }
}

#[test]
fn a_settled_folder_is_not_read_again_until_it_changes() {
    let (project, first) = (Fixture::new(), failure(1, task("a"), "x"));
    project.store(std::slice::from_ref(&first)).unwrap();
    let file = file_of(&project, &first);
    let folder = fs::File::open(project.path(&file).parent().unwrap()).unwrap();
    folder.set_modified(std::time::UNIX_EPOCH).unwrap();
    project.reopened().ledger().unwrap();

    let text = project.read(&file);
    project.write(&file, "");
    assert_eq!(project.reopened().ledger().unwrap().rounds.len(), 1);
    assert_eq!(project.findings(), [format!("{file}:1 record")]);
    project.write(&file, text);
    project.reopened().store(&[failure(2, task("a"), "y")]).unwrap();
    assert_eq!(project.ledger().unwrap().rounds.len(), 2);
}

#[test]
fn a_damaged_record_is_named_with_its_remedy() {
    let (project, record) = (Fixture::new(), failure(1, task("a"), "x"));
    project.store(std::slice::from_ref(&record)).unwrap();
    let file = file_of(&project, &record);
    let text = project.read(&file);
    let renamed = text.replace(record.id.as_str(), id('R', "other").as_str());
    for damaged in ["", &text[..text.len() - 40], &text.replace("blocked", "bent"), &renamed] {
        fs::remove_file(project.path(&file)).unwrap();
        project.write(&file, damaged);
        let error = project.ledger().unwrap_err();
        assert!(error.to_string().starts_with(&file) && error.cure().contains("omh end"));
        assert!(!error.is_io());
    }
    project.write(&file, text.replace("\"format\": 2", "\"format\": 3").replace("blocked", "new"));
    assert!(matches!(project.ledger(), Err(Error::Newer { format: 3, .. })));
    project.write(&file, text);
    assert_eq!(project.ledger().unwrap().rounds[0].cost_usd, Some(0.25));
    assert!(matches!(project.record(&id('R', "none")), Err(Error::NoRecord(_))));
}

#[test]
fn pages_and_prompts_stay_in_their_folders() {
    let project = Fixture::new();
    for path in ["../x.md", "/x.md", "plans/../../x.md", "harness_manifest.md", "logs/x.md"] {
        assert!(project.write_page(path, "x").is_err(), "{path}");
    }
    project.write_page("plans/handoff.md", "Go on here.").unwrap();
    assert!(project.read(".omh/plans/handoff.md").contains("\nGo on here.\n"));

    project.write(".omh/prompts/judge.md", "\u{feff}Be stern.\r\n");
    assert_eq!(project.prompt("judge").unwrap().as_deref(), Some("Be stern.\n"));
    assert_eq!(project.prompt("planner").unwrap(), None);
    assert!(project.prompt("../setup").is_err());
}
