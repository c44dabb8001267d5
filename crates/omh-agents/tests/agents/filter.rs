//! The filter that leaves a role only a server's observing tools.

use omh_agents::{Route, ToolFilter};
use serde_json::{Value, json};

fn call(name: &str, arguments: Value) -> String {
    json!({"id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}})
        .to_string()
}

fn passes(filter: &ToolFilter, line: &str) -> bool {
    matches!(filter.inbound(line), Route::Server(_))
}

fn listed(filter: &mut ToolFilter, tools: Value) -> Value {
    let line = filter.outbound(json!({"id": 1, "result": {"tools": tools}}).to_string());
    serde_json::from_str::<Value>(&line).unwrap()["result"]["tools"].take()
}

#[test]
fn a_rule_holds_a_tool_to_its_conditions() {
    let rules = ["look", "do action=see|zoom", "open url=http://*|https://* save=", "odd nonsense"];
    let mut filter = ToolFilter::new(rules.map(Into::into).into());
    for (name, arguments, wanted) in [
        ("look", json!(null), true),
        ("Look", json!({}), false),
        ("press", json!({}), false),
        ("do", json!({"action": "zoom"}), true),
        ("do", json!({"action": "click"}), false),
        ("do", json!({"action": ["see"]}), false),
        ("do", json!({}), false),
        ("open", json!({"url": "https://example.com"}), true),
        ("open", json!({"url": "javascript:buy()"}), false),
        ("open", json!({"url": "https://example.com", "save": "file"}), false),
        ("odd", json!({}), false),
    ] {
        assert_eq!(passes(&filter, &call(name, arguments.clone())), wanted, "{name} {arguments}");
    }
    let tools = json!([{"name": "open", "description": "Opens."}, {"name": "look"},
                       {"name": "press", "annotations": {"readOnlyHint": true}}]);
    let told = "Opens. You may call it only with url=http://*|https://* and no save.";
    assert_eq!(
        listed(&mut filter, tools),
        json!([{"name": "open", "description": told}, {"name": "look"}])
    );
}

#[test]
fn with_no_rules_the_server_s_latest_mark_decides() {
    let mut filter = ToolFilter::new(Vec::new());
    let look = |mark| json!({"name": "look", "annotations": {"readOnlyHint": mark}});
    assert!(!passes(&filter, &call("look", json!({}))));
    assert_eq!(listed(&mut filter, json!([look(true), {"name": "press"}])), json!([look(true)]));
    assert!(
        passes(&filter, &call("look", json!({}))) && !passes(&filter, &call("press", json!({})))
    );
    listed(&mut filter, json!([look(false)]));
    assert!(!passes(&filter, &call("look", json!({}))));
}

#[test]
fn a_call_in_another_form_does_not_reach_the_server() {
    let filter = ToolFilter::new(vec!["look".into()]);
    let press = call("press", json!({}));
    for line in [
        format!("[{press}]"),
        format!("{} {press}", call("look", json!({}))),
        press.replace(r#""id":1,"#, ""),
        press.replace("tools/call", "tools/run"),
        r#"{"id": 1, "method": ["tools/call"]}"#.into(),
    ] {
        assert!(!passes(&filter, &line), "{line}");
    }
    let doubled =
        r#"{"id": 1, "method": "tools/call", "params": {"name": "press", "name": "look"}}"#;
    assert!(matches!(filter.inbound(doubled), Route::Server(line) if !line.contains("press")));
    for line in [r#"{"method": "notifications/initialized"}"#, r#"{"id": 0, "result": {}}"#] {
        assert!(passes(&filter, line), "{line}");
    }
}
