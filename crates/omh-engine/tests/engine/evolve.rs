//! A goal that is met is scored, and raised where that is wanted.

use jiff::Timestamp;
use omh_core::Outcome::{self, AuthorityRequired, MissionComplete};
use omh_core::Role::{Planner, Scorer};
use omh_core::{Decision, Fact, Goal, GoalMode};
use omh_engine::{RunReport, new_id};
use serde_json::{Value, json};

use crate::world::World;

fn scores(score: f64) -> Value {
    let names = ["quality", "completeness", "efficiency", "impact", "goal_fidelity"];
    json!({"scores": Value::from_iter(names.map(|it| (it, score)))})
}

/// Evolves a goal in which each step takes one task, and whose first scoring is `first`.
async fn evolve(first: Value, outcome: Outcome) -> (World, RunReport) {
    let (world, mut goal) = (World::new(), Goal::new(new_id('G', Timestamp::now()), "start"));
    world
        .play(Planner, |it| json!({"tasks": [{"title": it.nth.to_string()}], "covers_goal": true}));
    world.play(Scorer, move |it| if it.nth == 1 { first.clone() } else { scores(0.9) });
    goal.mode = GoalMode::Evolve;
    let report = world.ends(Some(goal), outcome).await;
    (world, report)
}

#[tokio::test(start_paused = true)]
async fn drift_ends_the_evolution_and_a_plain_goal_is_never_scored() {
    let mut reply = scores(0.5);
    reply["next_goal"] = json!("Something else");
    let (world, report) = evolve(reply, MissionComplete).await;
    assert!(report.reason.contains("drift"), "{}", report.reason);
    world.pursue("another", MissionComplete).await;
    assert_eq!((world.calls(Scorer).len(), world.landed().len()), (1, 2));
}

#[tokio::test(start_paused = true)]
async fn a_wider_scope_waits_for_a_person() {
    for (granted, landed) in [(true, 2), (false, 1)] {
        let mut reply = scores(0.8);
        (reply["next_goal"], reply["widens_scope"]) = (json!("Add billing"), json!(true));
        let (world, mut report) = evolve(reply, AuthorityRequired).await;
        assert!(report.summary.contains("Add billing") && world.landed().len() == 1);
        world.record(Fact::Decision(Decision::new(report.pending.remove(0), granted, None)));
        assert!(world.engine.run(None).await.unwrap().outcome.is_done());
        assert_eq!(world.landed().len(), landed);
    }
}
