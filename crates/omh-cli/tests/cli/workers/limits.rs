//! Budgets, `pause` and `stop` reach a worker, and nothing else of the run's does.

use super::team::{Temporal, free_port, project};
use crate::world::{FIXTURES, World};

#[test]
#[ignore = "needs Temporal"]
fn pause_stop_and_the_budget_end_a_workers_call_and_keep_its_files() {
    let (server, world) = (Temporal::start(), project(&[]));
    world.small_task("one");
    let machine = world.machine();
    machine.play(
        "executor",
        r#"echo "$nth" >>one.txt
        case $nth in 1 | 2) hold "call$nth" ;; 3) echo '{"usage": {"cost_usd": 9}}'; sleep 600 ;; esac"#,
    );
    let _worker = machine.work_for(&server, &[]);
    let mut run = world.run_with(&server, &[]);
    machine.reach("call1", &mut run);
    world.omh(&["pause"]).exits(0);
    machine.see_agent_end();
    world.omh(&["resume"]).exits(0);
    machine.reach("call2", &mut run);
    world.omh(&["stop"]).exits(0);
    run.finish().ends("cancelled");
    machine.see_agent_end();

    let ran = world.run_with(&server, &["--max-cost", "5"]).finish().ends("budget-exhausted");
    assert_eq!(ran.json()["cost_usd"], 9.0);
    machine.see_agent_end();
    world.run_with(&server, &[]).finish().ends("queue-empty");
    assert_eq!(world.read("one.txt"), "1\n2\n3\n4\n");
}

#[test]
#[ignore = "needs Temporal"]
fn a_job_reads_only_what_the_worker_itself_allows() {
    let (server, world) = (Temporal::start(), project(&[]));
    let mut machine = world.machine();
    machine.write("../home/diary", "DIARY\n");
    machine.set("MY_TOKEN", Some("TOKEN"));
    let diary = format!("{}/home/diary", machine.root.display());
    machine.play("executor", &format!(r#"{{ cat {diary}; echo "$MY_TOKEN"; }} >"$title.txt""#));
    let grants = ["--allow-read", &diary, "--allow-env", "MY_TOKEN"];

    let worker = machine.work_for(&server, &[]);
    let check = format!("! cat {diary}");
    world.task(&["closed", "--check", &check]);
    let flags = [&grants[..], &["--sandbox", "off"]].concat();
    world.run_with(&server, &flags).finish().ends("queue-empty");
    assert_eq!(world.read("closed.txt"), "\n");
    machine.omh(&["stop"]).exits(0);
    worker.finish();

    let _worker = machine.work_for(&server, &grants);
    world.task(&["open"]);
    world.run_with(&server, &[]).finish().ends("queue-empty");
    assert_eq!(world.read("open.txt"), "DIARY\nTOKEN\n");
}

#[test]
#[ignore = "needs Temporal"]
fn a_secret_that_an_executor_writes_never_reaches_the_remote() {
    let (server, world) = (Temporal::start(), project(&[]));
    world.task(&["one"]);
    let machine = world.machine();
    let token = ["ghp", "_x7Kq2LmN9pRs4TuV8wYz1AbC5dEf3GhJ6kMn"];
    machine.play(
        "executor",
        &format!("echo one >one.txt; [ $attempt != 1 ] || echo {}''{} >key", token[0], token[1]),
    );
    let _worker = machine.work_for(&server, &[]);
    world.run_with(&server, &[]).finish().ends("queue-empty");

    assert!(machine.prompts("executor")[1].contains("with a secret were undone"));
    let objects = world.on_remote("cat-file --batch-all-objects --batch");
    assert!(objects.contains("one.txt") && !objects.contains(&token.concat()));
}

#[test]
#[ignore = "needs Temporal"]
fn tls_and_an_api_key_are_set_as_for_temporals_own_tools() {
    let (mut server, mut world) = (Temporal::start(), project(&[]));
    let (front, port) = (World::bare(), free_port().to_string());
    front.install("node openssl");
    front.sh(
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=front \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE",
    );
    let script = format!("{FIXTURES}/remote/temporal_front.mjs");
    let mut proxy = front.spawn_program(&["node", &script, &port, &server.address, "KEY"]);
    proxy.wait_for("listening");
    server.address = format!("127.0.0.1:{port}");
    let certificate = front.repo.join("cert.pem").display().to_string();

    let refused = |world: &World| world.omh(&["run", "--temporal", &server.address]).exits(2);
    world.set("TEMPORAL_API_KEY", Some("wrong"));
    refused(&world).says("certificate");
    world.set("TEMPORAL_TLS_SERVER_CA_CERT_PATH", Some(&certificate));
    refused(&world).says("Wrong key");
    world.set("TEMPORAL_API_KEY", Some("KEY"));

    let machine = world.machine();
    let profile = format!(
        "[profile.default]\napi_key = 'KEY'\n[profile.default.tls]\nserver_ca_cert_path = '{certificate}'\n"
    );
    machine.write("../home/.config/temporalio/temporal.toml", &profile);
    machine
        .play("executor", r#"cat ~/.config/temporalio/temporal.toml >one.txt; echo one >>one.txt"#);
    world.play("judge", r#"[ -z "$TEMPORAL_API_KEY" ] && verdict pass pass"#);
    let _worker = machine.work_for(&server, &[]);
    world.small_task("one");
    world.run_with(&server, &[]).finish().ends("queue-empty");
    assert_eq!(world.read("one.txt"), "one\n");
}

#[test]
#[ignore = "needs Temporal"]
fn the_budget_of_a_killed_run_does_not_end_the_next() {
    let (server, world) = (Temporal::start(), project(&[]));
    world.small_task("one");
    let machine = world.machine();
    let costly = r#"{ hold work; echo '{"usage": {"cost_usd": 3}}'; sleep 600; }"#;
    machine.play("executor", &format!("[ $nth != 1 ] || {costly}; touch one.txt"));
    let mut worker = machine.work_for(&server, &[]);
    let mut run = world.run_with(&server, &["--max-cost", "2"]);
    machine.reach("work", &mut run);
    drop(run);
    machine.release("work");
    worker.wait_for("Gave back an attempt");
    assert_eq!(world.run_with(&server, &[]).finish().ends("queue-empty").json()["cost_usd"], 3.0);
}
