//! Doubt fails closed: what counts as a pass, and what follows a refusal.

use omh_core::Outcome::{Blocked, QueueEmpty};
use omh_core::Role::{Challenger, Executor, Judge, Planner, Refiner};
use omh_core::{Fact, Stakes, Tier};
use serde_json::json;

use crate::world::World;

#[tokio::test(start_paused = true)]
async fn no_doubtful_verdict_is_a_pass() {
    let judged = |verdict, second| {
        let criteria = json!([{"id": "C1", "status": "pass"}, {"id": "C2", "status": second}]);
        json!({"verdict": verdict, "criteria": criteria})
    };
    for (reply, calls, lands) in [
        (judged("pass", "pass"), 1, true),
        (json!("Looks good: PASS"), 2, false),
        (json!(format!("I would say {} if it were right.", judged("pass", "pass"))), 2, false),
        (json!({"verdict": "pass"}), 2, false),
        (json!({"verdict": "pass", "criteria": [{"id": "C1", "status": "pass"}]}), 2, false),
        (json!({"verdict": "approve"}), 2, false),
        (judged("pass", "unproven"), 3, false),
        (judged("pass", "fail"), 3, false),
        (judged("revise", "pass"), 3, false),
        (judged("blocked", "fail"), 1, false),
    ] {
        let (world, given) = (World::with_task(|_| {}), reply.clone());
        world.play(Judge, move |_| given.clone());
        world.run(if lands { QueueEmpty } else { Blocked }).await;
        assert_eq!(
            (world.landed().len(), world.calls(Judge).len()),
            (lands.into(), calls),
            "{reply}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn an_invalid_reply_gets_one_retry_that_shows_the_error() {
    let world = World::with_task(|_| {});
    world.play(Judge, |it| it.verdict(if it.nth == 1 { "splendid" } else { "pass" }, "pass"));
    world.run(QueueEmpty).await;
    assert!(world.calls(Judge)[1].prompt.contains("splendid"));
    assert_eq!(world.calls(Executor).len(), 1);
}

#[tokio::test(start_paused = true)]
async fn work_that_no_judge_could_read_is_judged_again_without_being_redone() {
    let world = World::new();
    let task = world.add("work", |_| {});
    world.play(Judge, |it| if it.nth <= 2 { json!("Hm.") } else { it.verdict("pass", "pass") });
    world.run(Blocked).await;
    world.record(Fact::Retry(task));
    world.run(QueueEmpty).await;
    assert_eq!((world.landed().len(), world.calls(Executor).len()), (1, 1));
}

#[tokio::test(start_paused = true)]
async fn work_that_fails_the_gate_reaches_no_judge_and_the_same_failure_brings_more_help() {
    let world = World::with_task(|_| {});
    world.add("other", |_| {});
    world.play(Executor, |it| {
        it.writes(it.title(), if it.title() == "work" { "wrong" } else { "done" })
    });
    world.run(Blocked).await;

    let executors = world.calls(Executor);
    let tiers: Vec<_> = executors[..3].iter().map(|it| it.tier).collect();
    assert_eq!(tiers, [Tier::Middle, Tier::Middle, Tier::Frontier]);
    assert!(
        executors[1].prompt.contains("It is wrong.")
            && executors[2].prompt.contains("Look closely.")
    );
    assert_eq!((world.calls(Refiner).len(), world.calls(Judge).len()), (1, 1));
    assert_eq!(
        (world.landed(), &*world.repo.state().kept[0]["work"]),
        (vec!["other".into()], "wrong")
    );
}

#[tokio::test(start_paused = true)]
async fn high_stakes_bring_a_challenger_whose_findings_reach_the_judge_whole() {
    let finding = format!("start {} end", "x".repeat(20_000));
    let (world, reply) =
        (World::with_task(|it| it.stakes = Stakes::High), json!({"findings": [finding]}));
    world.add("plain", |_| {});
    world.play(Challenger, move |_| reply.clone());
    world.run(QueueEmpty).await;
    assert!(world.calls(Judge)[0].prompt.contains(&finding));
    assert_eq!(world.calls(Challenger).len(), 1);
}

#[tokio::test(start_paused = true)]
async fn the_planner_can_widen_a_task_without_using_an_attempt_and_silence_refuses() {
    for (reply, lands) in
        [(json!({"amend": {"owns": ["work"]}}), true), (json!({"tasks": []}), false)]
    {
        let world = World::with_task(|it| it.owns = vec!["other".into()]);
        world.play(Executor, |it| json!(format!("TRUST-ME {}", it.writes("work", "stray"))));
        world.play(Planner, move |_| reply.clone());
        world.run(if lands { QueueEmpty } else { Blocked }).await;
        let asked = &world.calls(Planner)[0].prompt;
        assert!(asked.contains("+stray") && !asked.contains("TRUST-ME"));
        assert_eq!(world.calls(Executor).len(), if lands { 1 } else { 3 });
    }
}

#[tokio::test(start_paused = true)]
async fn an_executor_may_give_up_and_is_then_not_judged() {
    let world = World::with_task(|_| {});
    world.play(Executor, |_| json!({"status": "blocked", "summary": "No such file."}));
    assert!(world.run(Blocked).await.summary.contains("No such file."));
    assert_eq!((world.calls(Executor).len(), world.calls(Judge).len()), (1, 0));
}
