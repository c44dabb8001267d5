//! `omh mcp` over stdio, and telling an agent of it.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::world::{OMH, World};

struct Client(Child, BufReader<ChildStdout>);

impl Client {
    fn connect(world: &World) -> Self {
        let mut command = world.command(OMH);
        command.arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let mut client = Self(child, output);
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        assert_eq!(client.ask("initialize", hello)["result"]["serverInfo"]["name"], "omh");
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, message: Value) {
        writeln!(self.0.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(
            json!({"jsonrpc": "2.0", "id": fastrand::u32(..), "method": method, "params": params}),
        );
        let mut line = String::new();
        self.1.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    fn tools(&mut self) -> Vec<String> {
        let tools = self.ask("tools/list", json!({}))["result"]["tools"].take();
        tools.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap().into()).collect()
    }

    fn try_call(&mut self, name: &str, arguments: Value) -> Value {
        self.ask("tools/call", json!({"name": name, "arguments": arguments}))
    }

    #[track_caller]
    fn call(&mut self, name: &str, arguments: Value) -> Value {
        let reply = self.try_call(name, arguments);
        assert_eq!(reply["result"]["isError"], false, "{reply}");
        serde_json::from_str(reply["result"]["content"][0]["text"].as_str().unwrap()).unwrap()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.0.stdin.take());
        let _ = self.0.wait();
    }
}

#[test]
fn every_tool_works_and_none_approves() {
    let world = World::with(&[("lib.py", "def greet():\n    pass\n")]);
    world.omh(&["init"]).exits(0);
    let task = world.task(&["one"]);
    let fact = "The port is 8123 in tests";
    world.omh(&["memory", "add", fact, "--surprise", "5", "--importance", "5"]).exits(0);
    let mut client = Client::connect(&world);

    let all = "context validate status next submit tasks memory_search remember";
    assert_eq!(client.tools().join(" "), all);
    assert!(client.try_call("approve", json!({}))["error"].is_object());
    assert_eq!(client.try_call("submit", json!({}))["result"]["isError"], true);
    assert_eq!(client.try_call("context", json!({"query": 7}))["result"]["isError"], true);

    assert_eq!(client.call("tasks", json!({}))["tasks"][0]["id"], task);
    assert_eq!(client.call("context", json!({"query": "greet"}))["items"][0]["path"], "lib.py");
    assert_eq!(client.call("memory_search", json!({"query": "port"}))["entries"][0]["text"], fact);
    assert_eq!(client.call("next", json!({}))["task"]["id"], task);
    world.write("one.txt", "o\u{200b}ne\n");
    let findings = client.call("validate", json!({"paths": ["one.txt"]}))["findings"].take();
    assert_eq!(findings[0]["codepoint"], "U+200B");
    assert_eq!(client.call("submit", json!({}))["verdict"], "revise");
    world.write("one.txt", "one\n");
    assert_eq!(client.call("submit", json!({}))["verdict"], "pass");
    assert_eq!(client.call("status", json!({}))["rounds"], 1);
    assert_eq!(world.landed(), ["one"]);

    let rule = json!({"harness_rule": "Run the formatter before the tests", "trigger": "Python files changed",
        "preferred_behavior": "Run `ruff format` and then the tests", "failure_avoided": "A red lint job",
        "verification_cue": "`ruff format --check` passes", "decision_delta": "Format first, where tests came first",
        "scope": "repo", "authority": "explicit-correction", "condition": "asked-to-persist"});
    world.play("learner", &format!("echo '{rule}'"));
    client.call("remember", json!({"text": "always format before you test"}));
    assert_eq!(world.json(&["rule", "list"])["rules"][0]["harness_rule"], rule["harness_rule"]);
}

#[test]
fn inside_a_role_it_only_reads_and_asks() {
    let mut world = World::ready(&[]);
    world.set("OMH_ROLE", Some("executor"));
    let mut client = Client::connect(&world);
    assert_eq!(client.tools(), ["context", "validate", "ask"]);
    assert!(client.try_call("submit", json!({}))["error"].is_object());
}

#[test]
fn registering_keeps_what_the_files_hold_and_the_hook_orients() {
    let world = World::ready(&[]);
    world.task(&["one"]);
    world.write(".mcp.json", "\u{feff}{\"mcpServers\": {\"mine\": {\"command\": \"x\"}}}\r\n");
    world.write(".codex/config.toml", "# mine\nmodel = \"m\"\n");
    world.write("opencode.json", "{ broken");
    world.sh("chmod 664 .mcp.json");

    world.omh(&["mcp", "register"]).exits(0);
    assert!(!world.has(".claude"));
    for _ in 0..2 {
        world.omh(&["mcp", "register", "claude", "--hook"]).exits(0);
        world.omh(&["mcp", "register", "codex"]).exits(0);
    }
    world.omh(&["mcp", "register", "opencode"]).exits(2).says("opencode.json");

    let read = |path| serde_json::from_str::<Value>(&world.read(path)).unwrap();
    let servers = json!({"mine": {"command": "x"}, "omh": {"command": "omh", "args": ["mcp"]}});
    assert_eq!(read(".mcp.json")["mcpServers"], servers);
    assert_eq!(world.repo.join(".mcp.json").metadata().unwrap().mode() & 0o777, 0o664);
    let codex = world.read(".codex/config.toml");
    assert!(codex.starts_with("# mine\n") && codex.matches("[mcp_servers.omh]").count() == 1);
    assert_eq!(world.read("opencode.json"), "{ broken");

    let hooks = read(".claude/settings.json")["hooks"]["SessionStart"].take();
    assert_eq!(hooks.as_array().unwrap().len(), 1);
    let hook = hooks[0]["hooks"][0]["command"].as_str().unwrap();
    assert_eq!(world.sh(hook), "");
    world.install_omh();
    assert!(world.sh(hook).contains("1 task open"));
}

#[test]
#[ignore = "slow"]
fn a_long_call_reports_progress_to_a_client_that_asks() {
    let world = World::ready(&["--check", "sleep 2"]);
    world.task(&["work"]);
    let mut client = Client::connect(&world);
    let first = client.ask("tools/call", json!({"name": "next", "_meta": {"progressToken": 7}}));
    assert_eq!(first["method"], "notifications/progress");
    assert_eq!(first["params"]["progressToken"], 7);
}
