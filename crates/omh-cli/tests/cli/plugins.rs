//! `omh plugin`, with a small real MCP server whose `press` lights a lamp that `look` reads.

use serde_json::json;

use crate::world::{FIXTURES, MANIFEST, OMH, Ran, World};

/// For a role's script: `call TOOL` lists the lamp server's tools, then calls one.
const CLIENT: &str = r#"
call() {
    [ -n "${OMH_MCP_CONFIG:-}" ] || { echo "no server"; return; }
    python3 - "$1" <<'PY'
import json, os, subprocess, sys
entry = json.load(open(os.environ["OMH_MCP_CONFIG"]))["mcpServers"]["lamp"]
pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
server = subprocess.Popen([entry["command"], *entry["args"]], **pipes)
def ask(method, **params):
    print(json.dumps({"id": 1, "method": method, "params": params}), file=server.stdin, flush=True)
    return json.loads(server.stdout.readline())["result"]
ask("initialize", protocolVersion="2025-06-18")
print([tool["name"] for tool in ask("tools/list")["tools"]], end=" ")
print(ask("tools/call", name=sys.argv[1])["content"][0]["text"])
PY
}
"#;

fn project() -> World {
    let world = World::ready(&[]);
    world.install("python3");
    world
}

fn install_lamp(world: &World, flags: &[&str]) -> Ran {
    let (script, lamp) = (format!("{FIXTURES}/agents/mcp_server.py"), world.agent("the lamp"));
    let server = ["--", "python3", &script, lamp.to_str().unwrap()];
    world.omh(&[&["plugin", "install", "lamp"], flags, &server].concat())
}

/// Has `role` call each of `tools` before it does `then`.
fn calls(world: &World, role: &str, tools: &str, then: &str) {
    let script =
        format!("{CLIENT}for it in {tools}; do call $it; done >\"$dir/{role}.saw\"; {then}");
    world.play(role, &script);
}

fn saw(world: &World, role: &str) -> String {
    world.read(world.agent(&format!("{role}.saw")))
}

#[test]
fn installing_shows_the_command_and_starts_nothing_without_the_person_s_word() {
    let mut world = project();
    let (before, started) = (world.snapshot(), world.agent("started"));
    let server = format!(
        "touch '{}'; exec python3 '{FIXTURES}/agents/mcp_server.py' lamp",
        started.display()
    );
    let install = ["plugin", "install", "lamp", "--", "sh", "-c", &server];
    let on_a_terminal = |world: &World, answer: &str| {
        let typist = "import os, pty, subprocess, sys; ours, its = pty.openpty(); \
            os.write(ours, sys.argv[1].encode()); \
            sys.exit(subprocess.call(sys.argv[2:], stdin=its, stderr=its))";
        let mut python = world.command("python3");
        Ran::from(python.args(["-c", typist, answer, OMH]).args(install).output().unwrap())
    };

    world.omh(&install).exits(2).says("mcp_server.py").says("--yes");
    on_a_terminal(&world, "\n").exits(1).says("Nothing was installed");
    world.set("OMH_ROLE", Some("executor"));
    install_lamp(&world, &["--yes"]).exits(2).says("for people");
    world.set("OMH_ROLE", None);
    assert!(!started.exists() && world.snapshot() == before);

    on_a_terminal(&world, "Y\n").exits(0).says("2 tools; read-only roles get look.");
    assert!(started.exists());
}

#[test]
fn a_plugin_is_listed_replaced_and_removed() {
    let world = project();
    let settings = world.read(MANIFEST);
    install_lamp(&world, &["--yes"]).exits(0);
    install_lamp(&world, &["--yes", "--role", "executor,judge"]).exits(0);

    let list = world.json(&["plugin", "list"]);
    assert_eq!(list["plugins"].as_array().unwrap().len(), 1);
    assert_eq!(list["plugins"][0]["roles"], json!(["executor", "judge"]));
    assert_eq!(list["plugins"][0]["command"][2], json!(world.agent("the lamp")));
    assert!(list["presets"]["browser"].is_string() && list["presets"]["computer-use"].is_string());
    world.omh(&["doctor"]).says("plugin lamp: 2 tools, 1 for read-only roles");

    world.omh(&["plugin", "remove", "lamp"]).exits(0);
    assert_eq!(world.read(MANIFEST), settings);
    world.omh(&["plugin", "remove", "lamp"]).exits(2).says("no plugin called `lamp`");
}

#[test]
fn a_preset_s_bare_name_in_the_manifest_is_enough() {
    for entry in ["computer-use:", "computer-use: {}", "computer-use: { preset: computer-use }"] {
        let world = project();
        world.configure(&format!("plugins:\n  {entry}"));
        install_lamp(&world, &["--yes"]).exits(0);
        world.omh(&["plugin", "list"]).says("npx --yes").says("action=get_screenshot").says("lamp");
    }
}

#[test]
fn each_role_gets_its_own_tools_and_read_only_roles_only_observe() {
    let mut world = project();
    world.set("LAMP_KEY", Some("it's-mine"));
    install_lamp(&world, &["--yes", "--env", "LAMP_KEY"]).exits(0);
    calls(&world, "planner", "look", r#"plan '{"title": "Light the lamp"}'"#);
    calls(&world, "executor", "look", "echo x >x");
    calls(&world, "judge", "press look", "verdict pass pass");

    world.run(&["Some light"]).ends("mission-complete");

    assert_eq!(saw(&world, "planner"), "no server\n");
    assert_eq!(saw(&world, "executor"), "['look', 'press'] LAMP-OFF for executor with it's-mine\n");
    assert_eq!(
        saw(&world, "judge"),
        "['look'] omh refused `press`: this role may only observe.\n\
         ['look'] LAMP-OFF for judge with it's-mine\n"
    );
    assert!(!world.sh("git log -p").contains("it's-mine"));
}

#[test]
fn a_plugin_that_cannot_work_is_refused_with_the_cause() {
    let world = project();
    world.write("server.py", "");
    let before = world.snapshot();
    let cases: [(&[&str], &str); 9] = [
        (&["lamp"], "name a preset: browser, computer-use"),
        (&["My Lamp", "--", "cat"], "needs another name"),
        (&["lamp", "--", "no-such-program"], "does not start"),
        (&["lamp", "--", "sh", "-c", "echo out of order >&2"], "out of order"),
        (&["lamp", "--", "python3", "server.py"], "Give the full path"),
        (&["lamp", "--env", "KEY=value", "--", "cat"], "only each variable's name"),
        (&["lamp", "--env", "UNSET", "--", "cat"], "needs UNSET"),
        (&["lamp", "--observe", "look press", "--", "cat"], "one tool in each"),
        (&["browser"], "no Chromium or Chrome"),
    ];
    for (args, cause) in cases {
        let ran = world.omh(&[&["plugin", "install", "--yes"], args].concat()).says(cause);
        assert_ne!(ran.code, Some(0), "{args:?}");
    }
    install_lamp(&world, &["--yes", "--observe", "lok"]).exits(2).says("no tool `lok`");
    assert_eq!(world.snapshot(), before);
}

#[test]
fn a_broken_plugin_stops_a_run_before_any_model_is_called() {
    let world = project();
    world.task(&["Work"]);
    world.configure("plugins:\n  lamp: { command: sh -c 'touch \"$HOME/started\"' }");

    for reading in [&["plugin", "list"][..], &["status"], &["validate"]] {
        world.omh(reading).exits(0);
    }
    assert!(!world.root.join("home/started").exists());

    world.omh(&["run"]).exits(2).says("`lamp` ended before it answered");
    world.omh(&["doctor"]).exits(1).says("plugin lamp");
    assert!(world.calls().is_empty());
}

#[test]
fn doctor_names_the_tested_versions_and_what_an_agent_lacks() {
    let mut world = World::ready(&[]);
    world.write("../bin/opencode", "#!/bin/sh\necho 99.0.0\n");
    world.set("OMH_AGENT_COMMAND", None);
    let mut ran = world.omh(&["doctor"]).says("omh was tested with").says("no structured replies");
    for (name, version) in omh_agents::tested() {
        ran = ran.says(&format!("{name} {version}"));
    }
}
