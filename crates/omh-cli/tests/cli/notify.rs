//! The manifest's command that calls the person.

use serde_json::Value;

use crate::world::World;

#[test]
fn the_command_hears_of_a_question_a_yield_and_the_finish() {
    let world = World::ready(&[]);
    world.grant(&format!("notify: cat >>{}", world.agent("notices").display()));
    world.play("planner", r#"if [ "$nth" = 1 ]; then echo '{"tasks": [], "questions": ["Which $(colour)?"]}'; else echo '{"tasks": []}'; fi"#);

    world.run(&["paint it"]).ends("authority-required");
    let request = world.request("question");
    world.omh(&["answer", &request, "blue"]).exits(0);
    world.run(&[]).ends("mission-complete");

    let notices = world.read(world.agent("notices"));
    let notices: Vec<Value> = notices.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    let events: Vec<_> = notices.iter().map(|it| it["event"].as_str().unwrap()).collect();
    assert_eq!(events, ["decision", "yielded", "finished"]);
    assert!(notices[0]["text"].as_str().unwrap().contains("Which $(colour)?"));
    assert_eq!(notices[0]["pending"][0]["id"], request);
    assert_eq!(notices[2]["outcome"], "mission-complete");
}

#[test]
fn a_failing_command_is_reported_and_changes_no_outcome() {
    let world = World::ready(&[]);
    world.grant("notify: echo NO-PHONE; exit 1");
    world.task(&["one"]);
    world.run(&[]).ends("queue-empty").says("NO-PHONE");
    assert_eq!(world.landed(), ["one"]);
}
