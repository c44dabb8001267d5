//! Stand-in CLIs that replay what the real ones printed.

use std::time::Duration;

use omh_agents::{Answer, Progress};
use omh_core::Role;
use serde_json::json;

use crate::world::{World, assert_told, fixtures, retry_after, watch};

fn recording(name: &str) -> String {
    std::fs::read_to_string(fixtures().join(format!("{name}.jsonl"))).unwrap()
}

/// Has the agent that `name` starts with run `script`, with `events` in the file `$E`.
async fn play(name: &str, events: &str, script: &str) -> (Answer, Vec<Progress>) {
    let (mut world, cli) = (World::new(), name.split('/').next().unwrap());
    world.write("events", events);
    world.set("E", world.root.join("events"));
    world.program(cli, script);
    let mut call = world.call(Role::Executor, "go");
    call.limits.idle = Some(Duration::from_secs(4));
    watch(&*world.agent(cli), &call).await
}

async fn replay(name: &str) -> (Answer, Vec<Progress>) {
    play(name, &recording(name), r#"cat "$E""#).await
}

#[tokio::test]
async fn each_recording_has_its_kind() {
    for (name, wanted) in [
        ("claude/success", "text Wrote out.txt."),
        ("claude/structured", r#"json "verdict":"pass""#),
        ("claude/prose", "text Looks fine to me."),
        ("claude/bad-schema", r#"json {"verdict":"maybe"}"#),
        ("claude/429-recovered", "text Done after two retries."),
        ("claude/429", "transient rate_limit"),
        ("claude/429-long", "transient 429"),
        ("claude/429-usage-limit", "transient 5-hour limit"),
        ("claude/529", "transient overloaded"),
        ("claude/401", "fatal claude auth login"),
        ("claude/overflow", "ContextFull"),
        ("claude/budget", "BudgetSpent"),
        ("claude/max-turns", "crashed maximum number of turns"),
        ("codex/success", "text Wrote out.txt."),
        ("codex/structured", r#"json "verdict":"pass""#),
        ("codex/prose", "text Looks fine to me."),
        ("codex/429", "transient 429"),
        ("codex/429-usage-limit", "transient usage limit"),
        ("codex/500", "transient high demand"),
        ("codex/401", "fatal codex login"),
        ("codex/overflow", "ContextFull"),
    ] {
        assert_told(&replay(name).await.0, wanted);
    }
}

#[tokio::test]
async fn usage_counts_cached_input_once_and_activity_is_shown() {
    for (name, cost) in [("claude/success", Some(0.0041)), ("codex/success", Some(0.3204))] {
        let (Answer { usage, .. }, seen) = replay(name).await;
        assert_eq!((usage.input_tokens, usage.output_tokens, usage.cost_usd), (10200, 80, cost));
        assert!(seen.contains(&Progress::Activity("Bash: echo hi > out.txt".into())), "{seen:?}");
        assert!(seen.ends_with(&[Progress::Usage(usage), Progress::Answered]), "{seen:?}");
        assert_eq!((usage.cached_tokens, usage.estimated), (9000, name == "codex/success"));
    }
    assert_eq!(replay("claude/budget").await.0.usage.cost_usd, Some(1.0002));
}

#[tokio::test]
async fn a_subscription_limit_gives_its_reset_time() {
    let reset = jiff::Timestamp::now().as_second() + 7200;
    let events = recording("claude/429-usage-limit").replace("1798243200", &reset.to_string());
    let wait = retry_after(&play("claude", &events, r#"cat "$E""#).await.0).unwrap();
    assert!((6600..=7200).contains(&wait.as_secs()), "{wait:?}");

    let overloaded = events.replace("\"api_error_status\":429", "\"api_error_status\":529");
    assert_eq!(retry_after(&play("claude", &overloaded, r#"cat "$E""#).await.0), None);

    let events = recording("codex/429-usage-limit").replace("2026", "2999");
    let wait = retry_after(&play("codex", &events, r#"cat "$E""#).await.0).unwrap();
    assert!(wait > Duration::from_secs(86400));
}

#[tokio::test]
async fn gemini_s_invalid_stream_has_its_reason() {
    let error = json!({"type": "error", "severity": "error", "message": "Invalid stream: empty"});
    let events = format!("{error}\n{}\n", json!({"type": "result", "status": "error"}));
    assert_told(&play("gemini", &events, r#"cat "$E""#).await.0, "crashed Invalid stream: empty");
}

#[tokio::test]
async fn codex_s_prose_is_sorted() {
    for (message, wanted) in [
        ("Quota exceeded. Check your plan and billing details.", "fatal Add credit"),
        ("Your refresh token was revoked. Please log out and sign in again.", "fatal codex login"),
        (
            "The 'x' model is not supported when using Codex with a ChatGPT account.",
            "fatal --model",
        ),
        ("Selected model is at capacity. Please try a different model.", "transient capacity"),
        ("stream disconnected before completion", "transient disconnected"),
        ("something new", "crashed something new"),
    ] {
        let event = json!({"type": "turn.failed", "error": {"message": message}});
        assert_told(&play("codex", &event.to_string(), r#"cat "$E""#).await.0, wanted);
    }
}

async fn odd_endings(name: &str, through_tool_call: usize) {
    let events = recording(name);
    let start = format!(r#"head -n {through_tool_call} "$E""#);
    let run = async |script: &str| play(name, &events, script).await.0;
    let slow_tool = format!(r#"{start}; echo note >&2; sleep 6; cat "$E""#);
    let noisy = r#"printf '\377\n{"type": "new"}\n[1]\n'; cat "$E"; sleep 1000"#;
    let (slow, noisy, silent) = tokio::join!(run(&slow_tool), run(noisy), run("sleep 1000"));
    assert_told(&slow, "text Wrote out.txt.");
    assert_told(&noisy, "text Wrote out.txt.");
    assert_told(&silent, "TimedOut idle: true");
    assert_told(&run(&start).await, "crashed code 0 and gave no result");
    assert_told(&run("echo out of memory >&2; exit 1").await, "crashed out of memory");
    assert_told(&run("echo error: unknown option >&2; exit 1").await, "fatal npm install");
}

#[tokio::test]
async fn a_running_tool_is_not_silence_and_a_lingering_cli_has_answered() {
    tokio::join!(odd_endings("claude/success", 2), odd_endings("codex/success", 3));
}

#[tokio::test]
async fn a_remark_before_further_work_is_not_codex_s_answer() {
    let events = recording("codex/structured") + &recording("codex/success");
    let script = r#"n=0; while read -r line; do
        n=$((n + 1)); case $n in 1|2|3|7|8|10) printf '%s\n' "$line"; esac; done < "$E""#;
    assert_eq!(play("codex", &events, script).await.0.result, Ok(Default::default()));
}

#[tokio::test]
async fn a_call_cut_short_is_not_free() {
    let (answer, _) = play("claude", &recording("claude/success"), r#"head -n 4 "$E""#).await;
    assert_told(&answer, "crashed");
    assert_eq!(answer.usage.input_tokens, 10200);
    assert!((0.002..0.01).contains(&answer.usage.cost_usd.unwrap()));
}
