//! What workers do when nothing goes wrong.

use serde_json::json;

use super::team::{Temporal, project};
use crate::world::{FIXTURES, World, wait_until};

#[test]
#[ignore = "needs Temporal"]
fn a_worker_makes_the_attempts_and_runs_the_checks_and_only_the_run_lands() {
    let (server, world) = (Temporal::start(), project(&["--check", "only-on-workers"]));
    world.small_task("TITLE");
    let mut run = world.run_with(&server, &[]);
    run.wait_for("No worker of this project is at");
    world.omh(&["status"]).says("none is there");

    let machine = world.machine();
    machine.write("../bin/only-on-workers", "#!/bin/sh\n! grep WRONG ./*.txt\n");
    machine.play(
        "executor",
        r#"if [ "$attempt" = 1 ]; then echo WRONG; else hold second; echo CODE; fi >TITLE.txt
        echo '{"status": "done", "summary": "SUMMARY", "usage": {"cost_usd": 1}}'"#,
    );
    let before = machine.sh("git rev-parse HEAD");
    let worker = machine.work_for(&server, &[]);
    machine.reach("second", &mut run);
    let is_shown =
        || world.workers().iter().any(|it| it["doing"] == json!(["an attempt at TITLE"]));
    wait_until("the status", is_shown);
    world.omh(&["status"]).says(world.workers()[0]["name"].as_str().unwrap());
    machine.release("second");

    assert_eq!(run.finish().ends("queue-empty").json()["cost_usd"], 2.0);
    assert_eq!((world.landed(), world.read("TITLE.txt")), (vec!["TITLE".into()], "CODE\n".into()));
    assert_eq!(world.calls(), ["judge 2", "learner 2"]);
    assert_eq!(machine.calls(), ["executor 1", "executor 2"]);
    assert!(machine.prompts("executor")[1].contains("WRONG"));
    assert_eq!(machine.sh("git rev-parse HEAD; git status --porcelain"), before);
    assert!(!world.remote_refs().contains("refs/omh/jobs"), "{}", world.remote_refs());
    let stored = |word| server.home.sh(&format!("cat db* | grep -ac {word} || true")) != "0";
    assert_eq!(["jobs/", "TITLE", "CODE", "SUMMARY"].map(stored), [true, false, false, false]);

    machine.omh(&["stop"]).exits(0);
    worker.finish().exits(0).says("The worker has stopped");
}

#[test]
fn workers_need_an_approved_remote_and_a_server() {
    let address = format!("127.0.0.1:{}", super::team::free_port());
    let world = project(&[]);
    world.omh(&["run", "--temporal", &address]).exits(2).says("cannot be used");
    world.machine().omh(&["worker", "--temporal", &address]).exits(2).says("cannot be used");
    World::ready(&[]).omh(&["worker", "--temporal", &address]).exits(2).says("--remote");
    world.omh(&["run", "--temporal", &address, "--in-place"]).exits(2).says("--in-place");
}

/// Four tasks, of which three pass while the remote holds up the push of the first.
fn land_together(check: &str) -> (World, String) {
    let (server, world) = (Temporal::start(), project(&["--check", check]));
    for title in ["a", "b", "c", "d"] {
        world.small_task(title);
    }
    world.play(
        "judge",
        r#"touch "$dir/judged-$title"
        until [ "$(echo "$dir"/judged-* | grep -o judged- | grep -c .)" = 4 ]; do sleep 0.05; done
        until [ "$title" = a ] || [ -e "$dir/pushing" ]; do sleep 0.05; done
        verdict pass pass; touch "$dir/passed-$title""#,
    );
    let hook = format!(
        "#!/bin/sh\ncd {:?}; grep -q heads/main && [ -e passed-a ] && [ ! -e pushing ] || exit 0
        touch pushing; until [ -e passed-b -a -e passed-c -a -e passed-d ]; do sleep 0.05; done; sleep 3",
        world.agent("")
    );
    world.write("../forge/project.git/hooks/pre-receive", &hook);
    let machine = world.machine();
    let _worker = machine.work_for(&server, &["--jobs", "4"]);
    let said = world.run_with(&server, &[]).finish().stderr;
    (world, said)
}

#[test]
#[ignore = "needs Temporal"]
fn work_that_waits_to_land_is_verified_together() {
    let (world, said) = land_together("true");
    assert_eq!(world.sh("echo *.txt"), "a.txt b.txt c.txt d.txt", "{said}");
    assert_eq!(world.landed().len(), 4);
    assert!(said.contains("checks of a batch of 3") && !said.contains("split"), "{said}");
}

#[test]
#[ignore = "needs Temporal"]
fn a_batch_that_fails_is_split_and_what_breaks_it_stays_out() {
    let (world, said) = land_together("[ ! -e b.txt ] || [ ! -e c.txt ]");
    let files = world.sh("echo *.txt");
    assert!(
        ["a.txt b.txt d.txt", "a.txt c.txt d.txt"].contains(&files.as_str()),
        "{files}\n{said}"
    );
    assert!(said.contains("A batch of 3 does not pass, and is split."), "{said}");
}

#[test]
#[ignore = "needs Temporal"]
fn tries_are_made_on_several_workers_at_once() {
    let (server, world) = (Temporal::start(), project(&["--check", "! grep wrong ./*.txt"]));
    world.small_task("one");
    let machines = [("wrong", 1), ("right", 2)].map(|(text, cost)| {
        let machine = world.machine();
        let reply = json!({"status": "done", "usage": {"cost_usd": cost}});
        machine.play("executor", &format!("hold try; echo {text} >one.txt; echo '{reply}'"));
        (machine.work_for(&server, &[]), machine)
    });
    let mut run = world.run_with(&server, &["--tries", "2"]);
    machines.iter().for_each(|it| it.1.reach("try", &mut run));
    machines.iter().for_each(|it| it.1.release("try"));

    assert_eq!(run.finish().ends("queue-empty").json()["cost_usd"], 3.0);
    assert_eq!(world.read("one.txt"), "right\n");
    let mut tries = crate::tries::costs_and_choice(&world).as_array().unwrap().clone();
    tries.sort_by_key(ToString::to_string);
    assert_eq!(tries, [json!([1.0, false]), json!([2.0, true])]);
}

#[test]
#[ignore = "needs Temporal"]
fn the_commands_of_the_manuals_page_land_a_task() {
    let (server, world) = (Temporal::start(), project(&[]));
    world.small_task("one");
    let page = crate::docs::blocks(format!("{FIXTURES}/../docs/workers.md").as_ref());
    let typed = page.into_iter().flat_map(|it| it.commands);
    let typed: Vec<_> = typed.map(|it| it.replace("localhost:7233", &server.address)).collect();
    let words = |at: usize| typed[at].split(' ').skip(1).collect::<Vec<_>>();
    assert_eq!(typed.len(), 3);

    let machine = world.machine();
    let mut worker = machine.spawn_command(&words(0));
    worker.wait_for("takes 2 attempts at a time");
    world.omh(&words(1)).exits(0).says("origin");
    world.omh(&words(2)).exits(0).says("1 checkpoint");
}
