//! The Agent Client Protocol, against five agents' recorded sessions and some odd ones.

use omh_agents::{Answer, Call, McpServer};
use omh_core::Role;
use serde_json::{Value, json};

use crate::stand_in::{acp_script, recording};
use crate::world::{World, ask, assert_told};

fn session(name: &str) -> Vec<Value> {
    let text = recording(&format!("acp/{name}.jsonl"));
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The answer, and what the client sent.
async fn play(role: Role, messages: &[Value], tune: impl Fn(&mut Call)) -> (Answer, Vec<Value>) {
    let world = World::new();
    world.write("script", &acp_script(messages, false));
    let mut call = world.call(role, "go");
    tune(&mut call);
    let answer = ask(&*world.agent(r#"acp sh "$HOME/../script""#), &call).await;
    let sent = world.read("home/sent");
    (answer, sent.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
}

/// A session that opens, has `middle` in it, and ends well.
fn around(middle: &[(&str, Value)]) -> Vec<Value> {
    let mut messages = session("gemini");
    let middle = middle.iter().map(|(from, it)| json!({"from": from, "message": it}));
    messages.splice(5..messages.len() - 1, middle);
    messages
}

#[tokio::test]
async fn each_agent_s_session_gives_its_reply_and_usage() {
    for (name, input, cost) in [
        ("claude", 10_200, Some(0.0125)),
        ("codex", 10_200, None),
        ("gemini", 10_200, None),
        ("hermes", 10_200, None),
        ("opencode", 5_200, Some(0.0048)),
    ] {
        let (answer, _) = play(Role::Executor, &session(name), |_| {}).await;
        assert_told(&answer, "text Wrote out.txt.");
        let reported = Some(answer.usage.cost_usd.unwrap()).filter(|_| !answer.usage.estimated);
        assert_eq!((answer.usage.input_tokens, reported), (input, cost), "{name}");
    }
}

#[tokio::test]
async fn permission_goes_by_the_role_and_the_guard() {
    let shell =
        |command| json!({"kind": "execute", "title": "Shell", "rawInput": {"command": command}});
    for (role, tool, wanted) in [
        (Role::Executor, shell("make"), "once"),
        (Role::Executor, shell("forbidden"), "no"),
        (Role::Executor, json!({"kind": "execute", "title": "forbidden"}), "no"),
        (Role::Executor, json!({"kind": "edit"}), "once"),
        (Role::Executor, json!({"kind": "switch_mode"}), "no"),
        (Role::Judge, json!({"kind": "read"}), "once"),
        (Role::Judge, json!({"kind": "edit", "title": "lamp"}), "no"),
        (Role::Judge, shell("make"), "no"),
        (Role::Judge, json!({"kind": "other", "title": "mcp__lamp__look"}), "once"),
        (Role::Judge, json!({"kind": "other", "title": "mcp__clamp__press"}), "no"),
    ] {
        let options = [("allow_always", "always"), ("allow_once", "once"), ("reject_once", "no")];
        let options = options.map(|(kind, id)| json!({"kind": kind, "optionId": id}));
        let params = json!({"toolCall": tool, "options": options});
        let request = json!({"id": "p", "method": "session/request_permission", "params": params});
        let (answer, sent) =
            play(role, &around(&[("agent", request), ("client", json!({}))]), |call| {
                call.guard = Some("case $(cat) in *forbidden*) exit 2; esac".into());
                call.mcp_servers.push(McpServer::new("lamp", vec!["lamp".into()]));
            })
            .await;
        assert_eq!(sent[3]["result"]["outcome"]["optionId"], wanted, "{role} {tool}");
        assert_eq!(answer.denied.len(), usize::from(wanted == "no"));
    }
}

#[tokio::test]
async fn an_unknown_request_is_answered_and_the_call_goes_on() {
    let request = json!({"id": 3, "method": "fs/write_text_file", "params": {}});
    let (answer, sent) =
        play(Role::Judge, &around(&[("agent", request), ("client", json!({}))]), |_| {}).await;
    assert_eq!((answer.result.is_ok(), &sent[3]["error"]["code"]), (true, &json!(-32601)));
}

#[tokio::test]
async fn a_named_model_is_chosen_or_the_call_stops() {
    for (name, method) in
        [("gemini", "session/set_model"), ("opencode", "session/set_config_option")]
    {
        for (key, wanted) in [("result", "text Wrote"), ("error", "fatal cannot use the model")] {
            let mut messages = session(name);
            let response = json!({"from": "agent", "message": {"id": 4, key: {}}});
            messages.splice(4..4, [json!({"from": "client"}), response]);
            messages.truncate(if key == "error" { 6 } else { usize::MAX });
            let (answer, sent) =
                play(Role::Executor, &messages, |it| it.model = Some("m".into())).await;
            assert_told(&answer, wanted);
            assert_eq!(sent[2]["method"], method);
        }
    }
}

#[tokio::test]
async fn the_budget_and_the_rotation_mark_bind_between_tools() {
    let update =
        |it: Value| ("agent", json!({"method": "session/update", "params": {"update": it}}));
    let cost = json!({"amount": 2, "currency": "USD"});
    let messages = around(&[
        update(json!({"sessionUpdate": "usage_update", "used": 80, "size": 100, "cost": cost})),
        update(json!({"sessionUpdate": "tool_call", "status": "completed"})),
    ]);
    for (budget, mark, wanted) in
        [(1.0, 0.9, "BudgetSpent"), (3.0, 0.7, "ContextFull"), (3.0, 0.9, "text")]
    {
        let tune = |call: &mut Call| (call.budget_usd, call.rotate_at) = (Some(budget), Some(mark));
        assert_told(&play(Role::Executor, &messages, tune).await.0, wanted);
    }
}

#[tokio::test]
async fn preflight_names_the_agent_or_what_is_wrong() {
    let world = World::new();
    let greeting = acp_script(&session("gemini")[..2], false);
    world.program("fine", &greeting);
    world.program("newer", &greeting.replace(r#""protocolVersion":1"#, r#""protocolVersion":2"#));
    let preflight = async |name| world.agent(name).preflight().await.map_err(|it| it.cause);
    assert_eq!(preflight("ACP:fine").await.unwrap().version.unwrap(), "gemini-cli 0.72.0");
    assert!(preflight("acp newer").await.unwrap_err().contains("version 2"));
    assert!(preflight("acp absent --acp").await.unwrap_err().contains("not found"));
    assert!(omh_agents::named("acp", &world.host()).err().unwrap().cause.contains("command"));
}
