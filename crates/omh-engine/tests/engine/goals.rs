//! What happens between rounds: planning, auditing, and asking a person.

use omh_core::Outcome::{AuthorityRequired, Blocked, MissionComplete, NoProgress, QueueEmpty};
use omh_core::Role::{Auditor, Executor, Planner};
use omh_core::{Authority, AuthorityClass, Decision, Fact, Priority};
use serde_json::json;

use crate::world::World;

#[tokio::test(start_paused = true)]
async fn tasks_are_taken_by_priority_once_those_before_them_are_done() {
    let world = World::new();
    let first = world.add("first", |it| it.priority = Priority::Low);
    world.add("waits", |it| (it.after, it.priority) = (vec![first], Priority::Critical));
    world.add("urgent", |it| it.priority = Priority::High);
    world.run(QueueEmpty).await;
    assert_eq!(world.landed(), ["urgent", "first", "waits"]);
    assert!(world.calls(Planner).is_empty() && world.calls(Auditor).is_empty());
}

#[tokio::test(start_paused = true)]
async fn an_unreadable_audit_is_no_finished_goal() {
    let world = World::new();
    world.play(Auditor, |_| json!("All done."));
    world.pursue("a goal", Blocked).await;
    world.play(Auditor, |it| it.verdict("pass", "pass"));
    world.run(MissionComplete).await;
}

#[tokio::test(start_paused = true)]
async fn what_an_audit_finds_missing_becomes_a_task() {
    let world = World::new();
    world.plan(&[json!({"tasks": [{"title": "one"}]})]);
    world.play(Auditor, |it| match it.nth {
        1 => json!({"verdict": "revise", "findings": ["Empty input crashes"]}),
        _ => it.verdict("pass", "pass"),
    });
    world.pursue("a goal", MissionComplete).await;
    assert_eq!(world.landed(), ["one", "Put right: Empty input crashes"]);
}

#[tokio::test(start_paused = true)]
async fn plans_from_which_nothing_lands_come_to_an_end() {
    let world = World::new();
    world.play(Planner, |it| json!({"tasks": [{"title": format!("idea {}", it.nth)}]}));
    world.play(Executor, |_| json!({"status": "blocked"}));
    world.pursue("a goal", NoProgress).await;
    assert_eq!(world.calls(Planner).len(), 3);
}

#[tokio::test(start_paused = true)]
async fn a_task_that_needs_authority_waits_alone_and_runs_only_if_it_is_given() {
    for (granted, outcome, landed) in [(true, QueueEmpty, 2), (false, Blocked, 1)] {
        let needed = Authority::new(AuthorityClass::Release, "publish it");
        let world = World::with_task(|it| it.authority = Some(needed));
        world.add("other", |_| {});
        let request = world.run(AuthorityRequired).await.pending.remove(0);
        assert_eq!(world.landed(), ["other"]);

        world.record(Fact::Decision(Decision::new(request, granted, None)));
        world.run(outcome).await;
        assert_eq!(world.landed().len(), landed);
    }
}

#[tokio::test(start_paused = true)]
async fn a_planner_that_repeats_what_is_stuck_ends_the_run() {
    let world = World::new();
    world.play(Planner, |_| json!({"tasks": [{"title": "same"}]}));
    world.play(Executor, |_| json!({"status": "blocked"}));
    assert_eq!(world.pursue("a goal", NoProgress).await.rounds, 1);
}

#[tokio::test(start_paused = true)]
async fn the_planner_hears_why_a_task_is_blocked_and_may_replace_it() {
    for replaces in [true, false] {
        let world = World::new();
        let plans = ["big", "small"].map(|it| json!({"tasks": [{"title": it}]}));
        world.plan(&plans[..if replaces { 2 } else { 1 }]);
        world.play(Executor, |it| match it.title() {
            "big" => json!({"status": "blocked", "summary": "It needs a licence key."}),
            title => it.writes(title, "done"),
        });
        let report = world.pursue("a goal", if replaces { MissionComplete } else { Blocked }).await;
        assert!(world.calls(Planner)[1].prompt.contains("It needs a licence key."));
        if replaces {
            assert_eq!(world.landed(), ["small"]);
            world.run(QueueEmpty).await;
        } else {
            assert_eq!(world.roles(), "planner executor planner");
            assert!(report.reply.contains("It needs a licence key."), "{}", report.reply);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_goal_that_is_met_beside_a_persons_blocked_task_says_so() {
    let world = World::new();
    let task = world.add("mine", |_| {});
    world.play(Executor, |_| json!({"status": "blocked"}));
    world.play(Auditor, |it| {
        let mut verdict = it.verdict("pass", "pass");
        verdict["text"] = json!("All is done.");
        verdict
    });
    let report = world.pursue("a goal", MissionComplete).await;
    assert!(report.reply.contains("1 task cannot go on"), "{}", report.reply);
    assert!(report.next.contains(&format!("omh task retry {task}")));
    let task = world.project.ledger().unwrap().task(&task).unwrap().task.clone();
    world.record(Fact::Drop(Box::new(task)));
    assert_eq!(world.pursue("another", MissionComplete).await.reply, "All is done.");
}
