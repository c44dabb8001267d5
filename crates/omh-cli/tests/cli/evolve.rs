//! `--evolve`: a goal that is met is scored and raised, until the scores level off.

use crate::world::World;

/// A world in which each goal takes one task.
fn evolving(scorer: &str) -> World {
    let world = World::ready(&[]);
    world.play("researcher", r#"echo "{\"text\": \"ADVICE-$nth\"}""#);
    world.play(
        "planner",
        r#"if [ $((nth % 2)) = 0 ]; then echo '{"tasks": []}'
        else echo "{\"tasks\": [{\"title\": \"step $nth\", \"criteria\": [\"c\"]}]}"; fi"#,
    );
    world.play("scorer", scorer);
    world
}

#[test]
fn the_goal_is_raised_until_three_scorings_gain_nothing() {
    let world = evolving(r#"scores "0.$((nth == 1 ? 7 : 8))" "\"next_goal\": \"RAISED-$nth\"""#);

    world.run(&["--evolve", "start", "--max-rounds", "2"]).ends("budget-exhausted");
    world.run(&["--evolve", "start", "--max-rounds", "1"]).ends("budget-exhausted");
    world.run(&[]).ends("mission-complete").says("plateau");

    assert_eq!((world.prompts("scorer").len(), world.landed().len()), (5, 5));
    assert_eq!(world.prompts("researcher").len(), 3);
    let plans = world.prompts("planner");
    assert!(plans[0].contains("ADVICE-3") && plans[2].contains("RAISED-1"));
    let calls = world.calls().len();
    world.run(&[]).exits(0);
    assert_eq!((world.calls().len(), world.sh("git status --porcelain")), (calls, String::new()));
}

#[test]
fn drift_ends_the_evolution_and_a_plain_goal_is_never_scored() {
    let world = evolving(r#"scores 0.5 '"next_goal": "Something else"'"#);
    world.run(&["--evolve", "start"]).ends("mission-complete").says("drift");
    world.run(&["another"]).ends("mission-complete");
    assert_eq!((world.prompts("scorer").len(), world.landed().len()), (1, 2));
}

#[test]
fn a_wider_scope_waits_for_a_person() {
    for (decision, landed) in [("approve", 2), ("deny", 1)] {
        let world = evolving(
            r#"if [ "$nth" = 1 ]; then scores 0.8 '"next_goal": "Add billing", "widens_scope": true'
            else scores 0.9; fi"#,
        );
        world.run(&["--evolve", "start"]).ends("authority-required").says("Add billing");
        assert_eq!(world.landed().len(), 1);

        world.omh(&[decision, &world.request("authority")]).exits(0);
        world.run(&[]).exits(0);
        assert_eq!(world.landed().len(), landed);
    }
}
