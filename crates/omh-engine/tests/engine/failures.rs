//! What is done about a call that fails, and about a budget that runs out.

use std::time::Duration;

use omh_agents::Failure;
use omh_core::Fault;
use omh_core::Outcome::{Blocked, BudgetExhausted, QueueEmpty};
use omh_core::Role::{Executor, Judge};
use tokio::time::Instant;

use crate::world::World;

fn transient(minutes: u64) -> Failure {
    Failure::Transient {
        message: "Overloaded".into(),
        retry_after: Some(Duration::from_mins(minutes)),
    }
}

#[tokio::test(start_paused = true)]
async fn a_rate_limit_is_waited_out_unless_that_outlasts_the_time_budget() {
    for (minutes, outcome, waited) in [(2, QueueEmpty, 2), (600, BudgetExhausted, 0)] {
        let (world, start) = (World::with_task(|_| {}), Instant::now());
        world.play_or_fail(Executor, move |it| {
            if it.nth == 1 { Err(transient(minutes)) } else { Ok(it.writes("work", "done")) }
        });
        world.run(outcome).await;
        assert_eq!(start.elapsed().as_secs() / 60, waited);
        assert!(world.calls(Executor).iter().all(|it| it.request.attempt == 1));
    }
}

#[tokio::test(start_paused = true)]
async fn an_agent_that_cannot_work_ends_the_run_and_the_next_one_goes_on_from_there() {
    let logged_out = Failure::Fatal(Fault::new("Not logged in.", "Log in."));
    for (failure, calls) in [(logged_out, 1), (Failure::Crashed { message: "Boom".into() }, 3)] {
        let (world, said) = (World::with_task(|_| {}), failure.to_string());
        world.play_or_fail(Judge, move |_| Err(failure.clone()));
        let report = world.run(Blocked).await;
        assert!(report.reason.contains(&said[..4]), "{}", report.reason);
        assert_eq!(world.calls(Judge).len(), calls);

        world.play(Judge, |it| it.verdict("pass", "pass"));
        world.run(QueueEmpty).await;
        assert_eq!((world.landed().len(), world.calls(Executor).len()), (1, 1));
    }
}

#[tokio::test(start_paused = true)]
async fn a_full_context_hands_over_within_the_attempt_but_not_for_ever() {
    for (full, outcome, calls) in [(2, QueueEmpty, 3), (99, Blocked, 11)] {
        let world = World::with_task(|_| {});
        world.play_or_fail(Executor, move |it| {
            if it.nth <= full { Err(Failure::ContextFull) } else { Ok(it.writes("work", "done")) }
        });
        let report = world.run(outcome).await;
        assert_eq!(report.summary.contains("too large"), outcome == Blocked);
        let executors = world.calls(Executor);
        assert_eq!((executors.len(), executors[calls - 1].request.attempt), (calls, 1));
        assert!(executors[1].prompt.contains("An earlier context"));
    }
}

#[tokio::test(start_paused = true)]
async fn no_call_starts_once_the_money_is_spent_and_none_is_paid_for_twice() {
    let mut world = World::with_task(|_| {});
    world.engine.budget.cost_usd = Some(1.0);
    assert_eq!(
        (world.run(BudgetExhausted).await.cost_usd, world.roles()),
        (1.0, "executor".into())
    );
    world.run(QueueEmpty).await;
    assert_eq!((world.landed().len(), world.roles()), (1, "executor judge".into()));
}

#[tokio::test(start_paused = true)]
async fn the_limit_of_rounds_holds_for_each_run() {
    let mut world = World::new();
    world.engine.budget.rounds = Some(2);
    ["a", "b", "c"].iter().for_each(|it| drop(world.add(it, |_| {})));
    assert_eq!(world.run(BudgetExhausted).await.rounds, 2);
    assert_eq!(world.run(QueueEmpty).await.rounds, 1);
}
