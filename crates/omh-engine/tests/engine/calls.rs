//! How few calls the work takes, and what each is told of the others.

use std::sync::{Arc, Mutex};

use omh_agents::Failure;
use omh_core::Fault;
use omh_core::Outcome::{MissionComplete, QueueEmpty};
use omh_core::Role::{Auditor, Executor, Judge, Learner, Planner};
use omh_engine::Controls;
use serde_json::{Value, json};

use crate::world::{Turn, World};

fn covering(titles: &[&str]) -> Value {
    let tasks: Vec<_> = titles.iter().map(|it| json!({"title": it, "milestone": "All"})).collect();
    json!({"tasks": tasks, "covers_goal": true})
}

fn refuses_once(turn: &Turn<'_>) -> Value {
    match turn.nth {
        1 => json!({"verdict": "revise", "findings": ["Empty input crashes"]}),
        _ => turn.verdict("pass", "pass"),
    }
}

#[tokio::test(start_paused = true)]
async fn a_line_in_the_queue_takes_two_calls() {
    let world = World::with_task(|it| it.criteria.clear());
    world.run(QueueEmpty).await;
    assert_eq!(world.roles(), "executor judge");
}

#[tokio::test(start_paused = true)]
async fn a_goal_of_one_task_takes_three_and_the_judge_proves_the_goal() {
    let world = World::new();
    let mut plan = covering(&["one"]);
    plan["criteria"] = json!(["It is quick", "a goal"]);
    world.plan(&[plan]);
    world.play(Judge, |it| {
        let mut verdict = it.verdict("pass", "pass");
        (verdict["text"], verdict["remarks"]) = (json!("You have it."), json!(["It breaks v1."]));
        verdict
    });
    let report = world.pursue("a goal", MissionComplete).await;
    assert_eq!((&*world.roles(), &*report.reply), ("planner executor judge", "You have it."));
    assert!(report.summary.contains("It breaks v1."), "{}", report.summary);
    let asked = world.calls(Judge).remove(0).request.task.unwrap().criteria;
    let asked: Vec<_> = asked.iter().map(|it| format!("{} {}", it.id, it.text)).collect();
    assert_eq!(asked, ["C1 one", "C2 a goal", "C3 It is quick"]);
    assert!(world.project.ledger().unwrap().milestones[0].done);
}

#[tokio::test(start_paused = true)]
async fn a_goal_of_several_tasks_takes_two_for_each_and_two_more() {
    for count in [2, 3, 10] {
        let (world, titles) = (World::new(), Vec::from_iter((0..count).map(|n| format!("t{n}"))));
        world.plan(&[covering(&titles.iter().map(String::as_str).collect::<Vec<_>>())]);
        world.pursue("a goal", MissionComplete).await;
        assert_eq!(world.roles(), format!("planner {}auditor", "executor judge ".repeat(count)));
        let audit = world.calls(Auditor).remove(0).prompt;
        assert!(audit.contains("```diff") && audit.contains("t0"), "{audit}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_judge_that_leaves_the_goal_unproven_does_not_end_it() {
    let answer = |id, status| json!({"id": id, "status": status});
    for (on_goal, expected) in [
        (None, "planner executor judge auditor"),
        (Some("fail"), "planner executor judge planner executor judge planner auditor"),
        (Some("unproven"), "planner executor judge planner executor judge planner auditor"),
    ] {
        let world = World::new();
        world.plan(&[covering(&["one"]), json!({"tasks": [{"title": "two"}]})]);
        world.play(Judge, move |it| {
            let more = on_goal.filter(|_| it.nth == 1).map(|it| answer("C2", it));
            json!({"verdict": "pass", "criteria": Vec::from_iter(more.into_iter().chain([answer("C1", "pass")]))})
        });
        world.pursue("a goal", MissionComplete).await;
        assert_eq!(world.roles(), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn work_that_lands_after_the_judges_word_brings_an_auditor() {
    let world = World::new();
    world.plan(&[covering(&["one"])]);
    let project = world.project.clone();
    world.play(Executor, move |it| {
        let late = omh_core::Task::new(omh_core::Id::derived('T', 1), "late");
        (it.nth == 1).then(|| project.add_task(&late).unwrap());
        it.writes(it.title(), "done")
    });
    world.pursue("a goal", MissionComplete).await;
    assert_eq!(world.roles(), "planner executor judge executor judge auditor");
}

#[derive(Default)]
struct Inbox(Mutex<Option<String>>);

impl Controls for Inbox {
    fn drain(&self, hear: &mut dyn FnMut(String) -> Result<(), Fault>) -> Result<(), Fault> {
        self.0.lock().unwrap().take().map_or(Ok(()), hear)
    }
}

#[tokio::test(start_paused = true)]
async fn what_a_person_says_after_the_plan_reaches_the_planner() {
    let (mut world, inbox) = (World::new(), Arc::new(Inbox::default()));
    world.engine.controls = inbox.clone();
    world.plan(&[covering(&["one"])]);
    world.play(Executor, move |it| {
        *inbox.0.lock().unwrap() = Some("Add a manual too".into());
        it.writes("one", "done")
    });
    world.pursue("a goal", MissionComplete).await;
    assert!(world.calls(Planner)[1].prompt.contains("Add a manual too"));
}

#[tokio::test(start_paused = true)]
async fn what_is_known_is_passed_on_and_no_executors_word_reaches_a_judge() {
    let world = World::new();
    let mut plan = covering(&["one", "two"]);
    plan["tasks"][0]["notes"] = json!("PLANNED");
    world.plan(&[plan]);
    world.play(Executor, |it| {
        it.writes(it.title(), &it.nth.to_string());
        json!({"status": "done", "summary": format!("SAID-{}", it.nth)})
    });
    world.play(Judge, refuses_once);
    world.pursue("a goal", MissionComplete).await;
    assert_eq!(
        world.roles(),
        "planner executor judge executor judge learner executor judge auditor"
    );
    let [executor, judge, learner, auditor] =
        [Executor, Judge, Learner, Auditor].map(|it| world.calls(it));
    assert!(executor[0].prompt.contains("PLANNED") && executor[1].prompt.contains("SAID-1"));
    assert!(executor[2].prompt.contains("SAID-2") && learner[0].prompt.contains("SAID-2"));
    assert!(judge[1].prompt.contains("Empty input crashes"));
    assert!(judge.iter().chain(&auditor).all(|it| !it.prompt.contains("SAID-")));

    let fixed = executor[0].prompt.split("## The task").next().unwrap();
    assert!(
        fixed.contains("already-done|") && executor.iter().all(|it| it.prompt.starts_with(fixed))
    );
}

#[tokio::test(start_paused = true)]
async fn a_long_goal_reaches_the_executor_and_the_judge_whole() {
    let (world, goal) = (World::new(), format!("{0} MIDDLE {0}", "word ".repeat(4000)));
    world.plan(&[covering(&["one", "two"])]);
    world.pursue(&goal, MissionComplete).await;
    assert!([Executor, Judge].iter().all(|it| world.calls(*it)[0].prompt.contains(goal.trim())));
}

#[tokio::test(start_paused = true)]
async fn a_revision_goes_on_with_the_executors_conversation_while_it_has_room() {
    for (fill, resumes) in [(0.3, true), (0.6, false)] {
        let world = World::with_task(|_| {});
        world.add("other", |_| {});
        world.resumes(fill);
        world.play(Judge, refuses_once);
        world.run(QueueEmpty).await;
        let calls = world.calls(Executor);
        assert_eq!(
            Vec::from_iter(calls.iter().map(|it| it.resume.is_some())),
            [false, resumes, false]
        );
        assert!(calls[1].prompt.contains("Empty input crashes"));
        assert_eq!(calls[1].prompt.contains("You are the executor"), !resumes);
        assert!(world.calls(Judge).iter().all(|it| it.resume.is_none()));
    }
}

#[tokio::test(start_paused = true)]
async fn a_conversation_that_is_lost_costs_no_attempt() {
    let world = World::with_task(|_| {});
    world.resumes(0.1);
    world.play(Judge, refuses_once);
    world.play_or_fail(Executor, |it| match it.call.resume {
        Some(_) => Err(Failure::Crashed { message: "no such session".into() }),
        None => Ok(it.writes("work", &it.nth.to_string())),
    });
    world.run(QueueEmpty).await;
    let last = world.calls(Executor).remove(2);
    assert!(last.request.attempt == 2 && last.prompt.starts_with("You are the executor"));
}

#[tokio::test(start_paused = true)]
async fn a_malformed_reply_is_mended_in_its_conversation_or_else_shown_to_a_fresh_call() {
    for resumes in [true, false] {
        let world = World::with_task(|_| {});
        resumes.then(|| world.resumes(0.1));
        world.play(Judge, |it| match it.nth {
            1 => json!({"verdict": "splendid", "findings": ["MY-WORDS"]}),
            _ => it.verdict("pass", "pass"),
        });
        world.run(QueueEmpty).await;
        let again = world.calls(Judge).remove(1);
        assert!(again.prompt.contains("at /verdict"), "{}", again.prompt);
        assert_eq!(
            (again.resume.is_some(), again.prompt.contains("MY-WORDS")),
            (resumes, !resumes)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn the_agents_take_turns_at_tries() {
    let (mut world, state) = (World::with_task(|_| {}), tempfile::tempdir().unwrap());
    world.add_agent(state.path());
    world.engine.policy.tries = 3;
    world.play(Executor, |it| it.writes("work", "wrong"));
    world.run(QueueEmpty).await;

    let record = world.project.record(&world.project.ledger().unwrap().rounds[0].id).unwrap();
    let tries =
        record.round().unwrap().tries.iter().map(|it| (it.agent.as_str(), it.chosen.is_some()));
    assert_eq!(
        tries.collect::<Vec<_>>(),
        [("script (none)", false), ("other (none)", true), ("script (none)", false)]
    );
    assert_eq!(world.repo.state().tip()["work"], "done");
}
