//! A worker, the server or the run goes away, and nothing is lost, landed twice or paid twice.

use super::team::{Temporal, project};
use crate::world::{Running, World, wait_until};

const HELD: &str = r#"echo '{"usage": {"cost_usd": 1}}'; hold work; echo work >one.txt
echo '{"status": "done", "usage": {"cost_usd": 2}}'"#;

/// A run whose one attempt is under way on a worker.
struct UnderWay {
    run: Running,
    worker: Running,
    machine: World,
    world: World,
    server: Temporal,
}

fn under_way() -> UnderWay {
    let (server, world) = (Temporal::start(), project(&[]));
    world.small_task("one");
    let machine = world.machine();
    machine.play("executor", HELD);
    let (worker, mut run) = (machine.work_for(&server, &[]), world.run_with(&server, &[]));
    machine.reach("work", &mut run);
    wait_until("the first cost", || world.omh(&["status"]).stdout.contains("$1.00"));
    UnderWay { run, worker, machine, world, server }
}

#[test]
#[ignore = "needs Temporal"]
fn the_job_of_a_killed_worker_goes_to_another_and_what_it_spent_counts() {
    let UnderWay { run, worker, machine, world, server } = under_way();
    let other = world.machine();
    let _other = other.work_for(&server, &[]);
    drop(worker);

    let report = run.finish().ends("queue-empty").says("has lost an attempt at one").json();
    assert_eq!((world.landed(), other.executor_calls()), (vec!["one".into()], 1));
    assert_eq!(report["cost_usd"], 1.0);
    machine.see_agent_end();
}

#[test]
#[ignore = "needs Temporal"]
fn a_late_worker_lands_nothing() {
    let UnderWay { run, mut worker, machine, world, server } = under_way();
    worker.signal("STOP");
    let other = world.machine();
    let _other = other.work_for(&server, &[]);
    run.finish().ends("queue-empty");
    machine.release("work");
    worker.signal("CONT");
    worker.wait_for("Gave back an attempt");

    wait_until("its reply to go", || !world.remote_refs().contains("refs/omh/jobs"));
    world.run_with(&server, &[]).finish().ends("queue-empty");
    assert_eq!((world.landed(), world.read("one.txt")), (vec!["one".into()], "one\n".into()));
}

#[test]
#[ignore = "needs Temporal"]
fn what_a_worker_finishes_while_the_run_is_down_is_not_paid_for_again() {
    let UnderWay { run, mut worker, machine, world, server } = under_way();
    drop(run);
    machine.release("work");
    worker.wait_for("Gave back an attempt");

    world.run(&[]).ends("queue-empty").says(&format!("uses {} too", server.address));
    assert_eq!((world.landed(), machine.executor_calls()), (vec!["one".into()], 1));
    assert_eq!(world.json(&["status"])["cost_usd"], 2.0);
}

#[test]
#[ignore = "needs Temporal"]
fn what_a_worker_finishes_while_the_server_is_down_is_not_paid_for_again() {
    for loses_its_data in [false, true] {
        let UnderWay { run, mut worker, machine, world, mut server } = under_way();
        server.kill();
        machine.release("work");
        worker.wait_for("Gave back an attempt");
        if loses_its_data {
            server.home.sh("rm db*");
        }
        server.restart();

        assert_eq!(run.finish().ends("queue-empty").json()["cost_usd"], 2.0);
        assert_eq!((world.landed(), machine.executor_calls()), (vec!["one".into()], 1));
    }
}

#[test]
#[ignore = "needs Temporal"]
fn stop_reaches_the_worker_of_a_killed_run_and_no_server_is_needed_to_go_on() {
    let UnderWay { run, worker: _worker, machine, world, mut server } = under_way();
    drop(run);
    world.omh(&["stop"]).exits(0).says("called back");
    machine.see_agent_end();

    server.kill();
    world.run(&[]).ends("queue-empty").says("made again here");
    assert_eq!((world.landed(), world.executor_calls()), (vec!["one".into()], 1));
}

#[test]
#[ignore = "needs Temporal"]
fn a_result_that_the_remote_refuses_is_told_of_and_kept() {
    let UnderWay { mut run, worker: _worker, machine, world, server } = under_way();
    world.write("../forge/project.git/hooks/pre-receive", "#!/bin/sh\n! grep /result\n");
    machine.release("work");
    run.wait_for("keeps trying to give back an attempt at one");
    world.omh(&["stop"]).exits(0);
    run.finish().ends("cancelled").says("`omh run --temporal ");

    world.sh("rm ../forge/project.git/hooks/pre-receive");
    world.run_with(&server, &[]).finish().ends("queue-empty");
    assert_eq!((world.landed(), machine.executor_calls()), (vec!["one".into()], 1));
}

#[test]
#[ignore = "needs Temporal"]
fn a_worker_that_cannot_work_ends_a_run_only_if_it_is_the_only_one() {
    let rows = [
        ("exit 77", "not logged in"),
        (r#"echo '{"usage": {"cost_usd": 2}}'; sleep 600"#, "a higher --max-cost"),
        (r#"echo '{"retry_after_s": 600}'; exit 75"#, "rate-limited"),
    ];
    let server = Temporal::start();
    for (script, words) in rows {
        let world = project(&[]);
        let (broken, sound) = (world.machine(), world.machine());
        world.small_task("one");
        broken.play("executor", &format!(r#"[ ! -e "$dir/wait" ] || hold first; {script}"#));
        let _broken = broken.work_for(&server, &["--max-cost", "1"]);
        if words != "rate-limited" {
            world.run_with(&server, &[]).finish().ends("blocked").says(words);
        }

        broken.write(broken.agent("wait"), "");
        let mut run = world.run_with(&server, &[]);
        broken.reach("first", &mut run);
        let _sound = sound.work_for(&server, &[]);
        wait_until("both workers", || world.workers().len() == 2);
        broken.release("first");
        run.finish().ends("queue-empty").says("Other workers take the jobs of");
        assert_eq!((world.landed(), sound.executor_calls()), (vec!["one".into()], 1));
    }
}

#[test]
#[ignore = "needs Temporal"]
fn checks_go_to_the_worker_that_has_their_tool() {
    let (server, world) = (Temporal::start(), project(&["--check", "rare-tool"]));
    let (lacking, having) = (world.machine(), world.machine());
    having.write("../bin/rare-tool", "#!/bin/sh\n");
    for title in ["a", "b", "c"] {
        world.small_task(title);
    }
    let _lacking = lacking.work_for(&server, &[]);
    world.run_with(&server, &[]).finish().says("cannot start");
    assert!(world.landed().is_empty());

    let _having = having.work_for(&server, &[]);
    world.run_with(&server, &[]).finish().ends("queue-empty");
    assert_eq!(world.landed().len(), 3);
}
