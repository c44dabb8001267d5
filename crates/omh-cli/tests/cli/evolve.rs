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
#[ignore = "slow"]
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
