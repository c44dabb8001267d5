//! An executor's questions to a stronger model.

use crate::world::{OMH, World};

#[test]
fn an_executor_gets_three_answers_an_attempt_and_their_cost_is_counted() {
    let world = World::ready(&["--check", "! grep -q wrong *.txt"]);
    world.task(&["work", "--criterion", "c"]);
    world.play("executor", &format!(r#"echo DRAFT >draft.md
        for n in 1 2 3 4; do '{OMH}' ask "WHY $n?" >>"$dir/heard" 2>&1; echo "exit $?" >>"$dir/heard"; done
        if [ "$attempt" = 1 ]; then echo wrong; else echo right; fi >work.txt"#));
    world.play(
        "advisor",
        r#"echo "{\"text\": \"Saw $(cat draft.md)\", \"usage\": {\"cost_usd\": 0.5}}""#,
    );

    let report = world.run(&[]).ends("queue-empty").json();

    let heard = world.read(world.agent("heard"));
    assert_eq!(heard.matches("Saw DRAFT\nexit 0").count(), 6, "{heard}");
    assert_eq!(heard.matches("at most 3 questions").count(), 2, "{heard}");
    assert_eq!(report["cost_usd"], 3.0);
    assert!(world.prompts("advisor")[1].contains("WHY 2?"));
    assert!(world.prompts("executor")[0].contains(" ask "));
    world.omh(&["status"]).says("advisor");
}

#[test]
fn a_failing_advisor_costs_the_executor_nothing_and_nobody_else_may_ask() {
    let world = World::ready(&[]);
    world.task(&["work", "--criterion", "c"]);
    world.play("executor", &format!("'{OMH}' ask why 2>work.txt; true"));
    world.play("advisor", "echo no json");
    world.play("judge", &format!(r#"'{OMH}' ask why 2>"$dir/judge"; verdict pass pass"#));

    world.run(&[]).ends("queue-empty");

    assert!(world.read("work.txt").contains("Go on without it"));
    assert!(world.read(world.agent("judge")).contains("is for an executor"));
    world.omh(&["ask", "why"]).exits(2);
}
