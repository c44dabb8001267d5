//! `--forever`: no round limit, and waiting at no cost.

use crate::world::{QUEUE, Running, World, wait_until};

fn rests(running: &Running, times: usize) {
    wait_until("a rest", || running.stderr().matches("omh waits for a task").count() >= times);
}

#[test]
fn it_demands_a_budget() {
    let world = World::ready(&[]);
    let before = world.snapshot();
    world.run(&["--forever"]).exits(2).says("--max-cost");
    assert_eq!(world.snapshot(), before);
    world.run(&["--forever", "--max-time", "1s"]).ends("budget-exhausted");
}

#[test]
fn with_nothing_to_do_it_calls_no_model_until_a_task_comes() {
    let world = World::ready(&[]);
    let running = world.spawn(&["--forever", "--max-cost", "5"]);
    rests(&running, 1);
    assert!(world.calls().is_empty() && !running.stderr().contains("30 rounds"));
    assert_eq!(world.json(&["status"])["state"], "running");

    world.task(&["one"]);
    rests(&running, 2);
    world.write(QUEUE, &(world.read(QUEUE) + "- [ ] two\n"));
    rests(&running, 3);
    world.omh(&["stop"]).exits(0);

    assert_eq!(running.finish().ends("cancelled").json()["rounds"], 2);
    assert_eq!(world.landed(), ["one", "two"]);
    assert!(world.prompts("planner").is_empty());
}

#[test]
fn a_daily_budget_outlives_the_run_and_is_waited_out() {
    let world = World::ready(&[]);
    ["one", "two", "three"].iter().for_each(|it| _ = world.task(&[it]));
    world.grant(&format!("notify: cat >>{}", world.agent("notices").display()));
    world.play("judge", r#"verdict pass pass | sed 's/^{/{"usage": {"cost_usd": 1}, /'"#);
    for _ in 0..2 {
        let running = world.spawn(&["--forever", "--daily", "--max-cost", "2"]);
        wait_until("the wait", || running.stderr().contains("is used up"));
        world.omh(&["stop"]).exits(0);
        running.finish().ends("cancelled");
        assert_eq!(world.landed(), ["one", "two"]);
    }
    assert_eq!(world.read(world.agent("notices")).matches("budget-exhausted").count(), 2);
    world.run(&["--max-cost", "2"]).ends("queue-empty");
}

#[test]
fn the_planner_hears_how_each_strategy_ended() {
    let world = World::ready(&[]);
    world.play(
        "planner",
        r#"case $nth in
        1) echo '{"strategy": "BRUTE-FORCE", "tasks": [{"title": "never"}]}' ;;
        2) echo '{"strategy": "BY-HALVES", "tasks": [{"title": "one"}]}' ;;
        *) echo '{"tasks": []}' ;; esac"#,
    );
    world.play("executor", r#"if [ "$title" = never ]; then echo '{"status": "blocked"}'; else echo work >one.txt; fi"#);

    let running = world.spawn(&["finish", "--forever", "--max-cost", "5"]);
    rests(&running, 1);

    let last = &world.prompts("planner")[2];
    let outcome = |name: &str| last.lines().find(|it| it.contains(name)).unwrap_or(last).to_owned();
    assert!(outcome("BRUTE-FORCE").contains("0 of 1 task landed"), "{last}");
    assert!(outcome("BY-HALVES").contains("1 of 1 task landed"), "{last}");
}

#[test]
fn work_that_could_not_land_does_once_the_person_says_so() {
    let world = World::ready(&[]);
    world.write("one.txt", "mine\n");
    world.task(&["one"]);
    let running = world.spawn(&["--forever", "--max-cost", "5"]);
    rests(&running, 1);
    assert!(running.stderr().contains("`omh say TEXT` has it try again"));

    world.sh("rm one.txt");
    world.omh(&["say", "go"]).exits(0);
    rests(&running, 2);
    world.omh(&["stop"]).exits(0);

    let summary = running.finish().json()["summary"].to_string();
    assert!(summary.contains("1 checkpoint") && !summary.contains("Not landed"), "{summary}");
}
