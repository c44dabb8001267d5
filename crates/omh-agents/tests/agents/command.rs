use std::time::Duration;

use omh_agents::{Answer, Call, Progress};
use omh_core::{Request, Role};

use crate::world::{World, ask, assert_told, retry_after, watch};

async fn run(world: &World, script: &str, call: &Call) -> Answer {
    ask(&*omh_agents::command(script, &world.host()), call).await
}

#[tokio::test]
async fn it_gets_the_contract_s_input() {
    let mut world = World::new();
    world.set("CLAUDECODE", "1");
    let mut call = world.call(Role::Judge, &"漢".repeat(700_000));
    call.model = Some("big".into());
    call.transcript = Some(world.root.join("transcript"));
    let script = r#"head -c 200000 /dev/zero | tr '\0' x; cat > prompt; cp "$OMH_REQUEST" request
        echo; echo "$OMH_ROLE $OMH_MODEL [$CLAUDECODE]""#;
    assert_told(&run(&world, script, &call).await, "text judge big []");
    assert_eq!(world.read("work/tree/prompt"), call.prompt);
    let request: Request = serde_json::from_str(&world.read("work/tree/request")).unwrap();
    assert_eq!(request, call.request);
    assert!(world.read("transcript").contains("judge big"));
}

#[tokio::test]
async fn a_link_left_in_place_of_the_request_is_not_written_through() {
    let world = World::new();
    let call = world.call(Role::Judge, "Go");
    let plant = r#"echo mine > notes; /bin/ln -sf "$PWD/notes" "$OMH_REQUEST" && echo linked"#;
    assert_told(&run(&world, plant, &call).await, "text linked");
    assert_told(&run(&world, r#"cat "$OMH_REQUEST""#, &call).await, "json judge");
    assert_eq!(world.read("work/tree/notes"), "mine\n");
}

#[tokio::test]
async fn each_ending_has_its_kind() {
    let world = World::new();
    let call = world.call(Role::Judge, "Reply like this:\r\n{\"verdict\": \"pass\"}\r\n");
    for (script, wanted) in [
        (r#"printf '\377\376\n{"a": 1}'; echo '{"a": 2}' >&2"#, r#"json {"a":1}"#),
        ("cat; echo hm", "text hm"),
        (r#"cat; echo '{"verdict": "pass"}'"#, "json pass"),
        (
            r#"echo '{"verdict": "pass"}'; echo boom >&2; exit 3"#,
            "crashed code 3 and gave no result:\nboom",
        ),
        ("kill -9 $$", "crashed signal 9"),
        ("echo busy >&2; exit 75", "transient busy"),
        ("echo log in >&2; exit 77", "fatal log in"),
        ("no-such-agent", "fatal no-such-agent"),
    ] {
        assert_told(&run(&world, script, &call).await, wanted);
    }
}

#[tokio::test]
async fn a_wait_and_a_cost_are_read_even_on_failure() {
    let world = World::new();
    let call = world.call(Role::Executor, "");
    for (seconds, wanted) in [("2.5", Some(2500)), ("-1", None), ("1e300", None), ("\"x\"", None)] {
        let usage = r#"{"input_tokens": 7, "output_tokens": -1, "cost_usd": 0.5}"#;
        let script = format!(r#"echo '{{"retry_after_s": {seconds}, "usage": {usage}}}'; exit 75"#);
        let answer = run(&world, &script, &call).await;
        assert_eq!(retry_after(&answer), wanted.map(Duration::from_millis));
        let usage = answer.usage;
        assert_eq!((usage.input_tokens, usage.output_tokens, usage.cost_usd), (7, 0, Some(0.5)));
    }
}

#[tokio::test]
async fn a_reply_is_found_on_either_side_of_a_flood() {
    let world = World::new();
    let call = world.call(Role::Executor, "");
    let (flood, reply) = (r"head -c 100000000 /dev/zero | tr '\0' x; echo", r#"echo '{"a": 1}'"#);
    for script in [format!("{flood}; {reply}"), format!("{reply}; {flood}; {flood}")] {
        assert_told(&run(&world, &script, &call).await, r#"json {"a":1}"#);
    }
}

#[tokio::test]
async fn a_program_that_hangs_is_ended_and_only_a_whole_reply_is_used() {
    let world = World::new();
    let mut call = world.call(Role::Executor, "");
    call.limits.total = None;
    let lingering = r#"echo '{"status": "done"}'; sleep 100000"#;
    assert_told(&run(&world, lingering, &call).await, "json done");

    call.limits.idle = Some(Duration::from_secs(1));
    assert_told(&run(&world, lingering, &call).await, "json done");
    let logging = r#"echo '{"status": "working", "level": "info"}'; sleep 100000"#;
    assert_told(&run(&world, logging, &call).await, "TimedOut idle: true");
}

#[tokio::test]
async fn activity_is_plain_text() {
    let world = World::new();
    let agent = omh_agents::command(r"printf 'reading\033[2J\ta.rs\n{}\n'", &world.host());
    let (_, seen) = watch(&*agent, &world.call(Role::Executor, "")).await;
    assert_eq!(seen, [Progress::Activity("reading [2J a.rs".into())]);
}

#[tokio::test]
async fn preflight_finds_a_plainly_missing_program_and_runs_nothing() {
    let world = World::new();
    world.program("agent", r#"echo ran > "$HOME/ran""#);
    for (line, passes) in [
        ("agent --flag", true),
        ("A=1 anything", true),
        ("cd x && anything", true),
        ("./committed.sh", true),
        ("$TOOL x", true),
        ("~/bin/x", true),
        ("agnet --flag", false),
        ("'/no such/agent' x", false),
        (" ", false),
    ] {
        let found = omh_agents::command(line, &world.host()).preflight().await;
        assert_eq!(found.is_ok(), passes, "{line}");
    }
    assert_eq!(world.read("home/ran"), "");
}
