use omh_core::{Amendment, Ask, Fact, Pending, Stakes, TaskState, Verdict};

use crate::fixture::*;

fn a(verdict: Verdict) -> Fact {
    round(planned("g", "a"), verdict)
}

/// Task `a` is the planner's, and `b` is a person's that comes after it.
fn started() -> Fixture {
    let (project, mut b) = (Fixture::new(), task("b"));
    b.after = vec![id('T', "a")];
    project.happen([goal("g"), Fact::Plan(vec![planned("g", "a")].into())]);
    project.add_task(&b).unwrap();
    project
}

#[test]
fn records_decide_where_a_task_stands() {
    use Verdict::{Blocked, Escalate, Pass};
    let retry = || Fact::Retry(id('T', "a"));
    let drop = || Fact::Drop(Box::new(planned("g", "a")));
    let ask = |text| Fact::Request(question(text, Some("a")));
    let decide = |text, granted| decision(question(text, Some("a")), granted);
    let cases = [
        (vec![], "a=ready b=inbox", "", 0),
        (vec![a(Pass)], "a=done b=ready", "", 0),
        (vec![a(Pass), a(Blocked), drop(), ask("x"), goal("h")], "a=done b=ready", "", 0),
        (vec![a(Pass), retry()], "a=ready b=inbox", "", 0),
        (vec![a(Blocked)], "a=blocked b=inbox", "it failed", 0),
        (vec![a(Escalate), ask("x")], "a=blocked b=inbox", "waits for a person", 1),
        (vec![ask("x"), decide("x", true)], "a=ready b=inbox", "", 0),
        (vec![ask("x"), ask("y"), decide("x", true)], "a=blocked b=inbox", "waits for a person", 1),
        (vec![ask("x"), decide("x", false)], "a=blocked b=inbox", "denied: because", 0),
        (vec![ask("x"), retry()], "a=ready b=inbox", "", 0),
        (vec![ask("x"), drop()], "a=obsolete b=blocked", "dropped", 0),
        (vec![drop(), decide("x", true)], "a=obsolete b=blocked", "dropped", 0),
        (vec![drop(), retry()], "a=ready b=inbox", "", 0),
        (vec![ask("x"), goal("g")], "a=blocked b=inbox", "waits for a person", 1),
        (vec![ask("x"), goal("h")], "a=obsolete b=blocked", "its goal was superseded", 0),
        (vec![a(Blocked), audit("g", false)], "a=blocked b=inbox", "it failed", 0),
        (
            vec![ask("x"), audit("g", true)],
            "a=obsolete b=blocked",
            "its goal was proven without it",
            0,
        ),
    ];
    for (number, (facts, states, reason, pending)) in cases.into_iter().enumerate() {
        let project = started();
        project.happen(facts);
        let ledger = project.ledger().unwrap();
        let found = ledger.tasks[0].reason.clone().unwrap_or_default();
        assert_eq!(
            (&*project.states(), &*found, ledger.pending.len()),
            (states, reason, pending),
            "{number}"
        );
        assert_eq!(project.reopened().ledger().unwrap(), ledger, "{number}, from the cache");
        let uncached = omh_project::Project::at(project.dir().to_owned());
        assert_eq!(uncached.ledger().unwrap(), ledger, "{number}, from the files");
    }
}

#[test]
fn a_person_may_tick_or_delete_a_line_but_not_undo_a_record() {
    let project = started();
    project.happen([Fact::Request(question("x", Some("a")))]);
    let open = project.read(QUEUE);
    project.write(QUEUE, open.replace("[ ] a", "[x] a"));
    assert_eq!(project.states(), "a=done b=ready");
    assert_eq!(project.ledger().unwrap().pending, []);

    project.write(QUEUE, &open[open.find("- [ ] b").unwrap()..]);
    assert_eq!(project.states(), "b=ready");

    project.happen([a(Verdict::Pass)]);
    assert_eq!(project.states(), "b=ready a=done");
    project.write(QUEUE, open);
    assert_eq!(project.states(), "a=done b=ready");
}

#[test]
fn only_a_granted_amendment_widens_the_task() {
    let mut amendment = Amendment::default();
    amendment.changes_tests = vec!["tests/**".into()];
    let request = Pending::new(id('Q', "x"), Some(id('T', "a")), Ask::Amendment(amendment));
    for (granted, globs) in [(true, 1), (false, 0)] {
        let project = started();
        project.happen([Fact::Request(request.clone()), decision(request.clone(), granted)]);
        let it = project.ledger().unwrap().tasks.remove(0);
        assert_eq!(
            (it.task.changes_tests.len(), it.task.stakes, it.decisions.len()),
            (globs, Stakes::Normal, 1)
        );
    }
}

#[test]
fn only_a_plan_with_tasks_after_the_block_is_a_replan() {
    let project = started();
    let steps = [
        (a(Verdict::Blocked), false),
        (Fact::Plan(vec![].into()), false),
        (Fact::Plan(vec![planned("g", "c")].into()), true),
        (a(Verdict::Blocked), false),
    ];
    for (fact, expected) in steps {
        project.happen([fact]);
        assert_eq!(project.ledger().unwrap().tasks[0].replanned, expected);
    }
}

#[test]
fn answers_questions_and_audits_belong_to_their_goal() {
    let project = started();
    let (x, y) = (question("x", None), question("y", None));
    project.happen([Fact::Request(x.clone()), Fact::Request(y), decision(x, true)]);
    project.happen([audit("g", false), audit("other", true), goal("g")]);
    let it = project.ledger().unwrap();
    assert_eq!((it.answers.len(), it.pending.len(), it.audit.is_some()), (1, 1, true));

    project.happen([goal("h")]);
    let it = project.ledger().unwrap();
    assert_eq!((it.answers.len(), it.pending.len(), it.audit.is_some()), (0, 0, false));
    assert_eq!(it.goal.unwrap().text, "h");
    project.happen([audit("h", true)]);
    assert_eq!(project.ledger().unwrap().goal, None);
}

#[test]
fn a_long_history_lists_few_tasks_and_forgets_none() {
    let project = Fixture::new();
    let passed = |n: i64| record(hour(n), round(task(&format!("n{n}")), Verdict::Pass));
    project.store(&(0..250).map(passed).collect::<Vec<_>>()).unwrap();
    project.append(QUEUE, &format!("- [ ] n0 ({})\n", id('T', "n0")));
    let ledger = project.reopened().ledger().unwrap();
    assert_eq!((ledger.round_count, ledger.rounds.len(), ledger.tasks.len()), (250, 200, 201));
    assert_eq!((&*ledger.rounds[0].title, ledger.tasks[0].state), ("n50", TaskState::Done));
    let all = project.rounds().unwrap();
    assert_eq!((&all[50..], Some(all[0].at)), (&*ledger.rounds, ledger.first_round));
    project.store(&[record(hour(300), Fact::Retry(id('T', "n0")))]).unwrap();
    assert_eq!(project.reopened().ledger().unwrap().tasks[0].state, TaskState::Ready);
}
