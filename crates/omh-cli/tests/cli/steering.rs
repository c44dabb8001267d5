//! A person's word takes effect once, and as meant.

use serde_json::json;

use crate::world::World;

fn pending(world: &World) -> Vec<String> {
    let all = world.json(&["status"])["pending"].take();
    all.as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap().into()).collect()
}

#[test]
#[ignore = "slow"]
fn every_answer_reaches_the_roles_as_an_answer() {
    let world = World::ready(&[]);
    let questions: Vec<_> = (0..22).map(|it| format!("May I delete table {it}?")).collect();
    let [first, second] =
        [&questions[..11], &questions[11..]].map(|it| json!({"tasks": [], "questions": it}));
    world.play("planner", &format!(r#"case $nth in 1) echo '{first}' ;; 2) echo '{second}' ;; *) echo '{{"tasks": []}}' ;; esac"#));
    for _ in 0..2 {
        world.run(&["Tidy up"]).ends("authority-required");
        pending(&world)
            .iter()
            .for_each(|id| _ = world.omh(&["answer", id, "No."]).exits(0).says("Answered"));
    }
    world.run(&[]).ends("mission-complete");
    let prompt = world.prompts("planner").pop().unwrap();
    assert!(
        questions.iter().all(|it| prompt.contains(&format!("Question: `{it}`\n  Answer: No."))),
        "{prompt}"
    );
    assert!(!prompt.contains("Approved"));
}

#[test]
fn a_message_is_kept_until_a_role_has_acted_on_it_and_then_no_longer() {
    let world = World::ready(&[]);
    let waiting = || world.json(&["status"])["messages"].take();
    world.omh(&["say", "Use tabs"]).exits(0);
    world
        .play("planner", "case $nth in 1) exit 77 ;; 2) hold plan ;; esac; echo '{\"tasks\": []}'");
    world.run(&["Tidy up"]).ends("blocked");
    let run = world.spawn_until("plan", &[]);
    world.omh(&["stop"]).exits(0);
    run.finish().ends("cancelled");
    assert_eq!(waiting(), json!(["Use tabs"]));
    world.run(&[]).ends("mission-complete");
    assert!(world.prompts("planner")[2].contains("Use tabs"));

    // What only a judge has heard is still to be acted on.
    world.play("executor", r#"[ $nth = 2 ] || hold work; touch "$title""#);
    world.task(&["a"]);
    let run = world.spawn_until("work", &[]);
    world.omh(&["say", "Be brief"]).exits(0);
    world.release("work");
    run.finish().ends("queue-empty");
    assert_eq!(waiting(), json!(["Be brief"]));
    world.task(&["b"]);
    world.run(&[]).ends("queue-empty");
    let prompts = world.prompts("executor");
    assert!(prompts[1].contains("Be brief") && !prompts.concat().contains("Use tabs"));
    assert_eq!(waiting(), json!([]));
}

#[test]
fn of_two_decisions_on_one_request_one_wins() {
    let world = World::ready(&[]);
    let tasks = ["a", "b", "c", "d"].map(|it| world.task(&[it, "--needs", "release:npm publish"]));
    world.run(&[]).ends("authority-required");
    let requests = pending(&world);
    for (request, task) in requests.iter().zip(&tasks).take(3) {
        let world = &world;
        let codes = std::thread::scope(|scope| {
            let both = ["approve", "deny"]
                .map(|word| scope.spawn(move || world.omh(&[word, request]).code));
            both.map(|it| it.join().unwrap().unwrap())
        });
        assert!(codes == [0, 2] || codes == [2, 0], "{codes:?}");
        assert_eq!(world.state(task), if codes[0] == 0 { "ready" } else { "blocked" });
    }

    let clone = world.cloned();
    clone.omh(&["status"]).exits(0);
    world.omh(&["deny", &requests[3]]).exits(0);
    clone.omh(&["approve", &requests[3]]).exits(0);
    clone.sh("git fetch -q; git status -s");
    clone.omh(&["task", "add", "e"]).exits(0);
    assert_eq!(clone.state(&tasks[3]), "blocked");
}

#[test]
fn a_request_shows_its_reason_and_outlasts_a_retry() {
    let world = World::ready(&[]);
    let authority = json!({"class": "spending", "action": "buy a domain"});
    let reply = json!({"status": "needs-authority", "summary": "The site needs a name", "authority": authority});
    world.play("executor", &format!("echo '{reply}'"));
    let task = world.task(&["a"]);
    world.run(&[]).ends("authority-required").says("The site needs a name");
    ["status", "report"].iter().for_each(|it| _ = world.omh(&[it]).says("The site needs a name"));
    world.omh(&["task", "retry", &task]).exits(2).says("waits for your decision");
    world.omh(&["deny", &world.request("authority")]).exits(0);
    assert_eq!(world.json(&["task", "retry", &task])["state"], "ready");
}
