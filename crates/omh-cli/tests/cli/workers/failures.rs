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

    world.run_with(&server, &[]).finish().ends("queue-empty");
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
