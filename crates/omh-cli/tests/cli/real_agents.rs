//! The main job with the real agent CLIs, talking to a scripted model on loopback.
#![cfg(target_os = "linux")]

use serde_json::{Value, json};

use crate::world::{FIXTURES, OMH, Ran, World, processes};

const TEST: &str = "import unittest\n\nfrom calc import add\n\n\nclass Add(unittest.TestCase):\n    def test_add(self):\n        self.assertEqual(add(2, 3), 5)\n";

fn project() -> World {
    project_with("OMH_TEST_AGENTS")
}

/// A project on a machine that has the programs in the folder that `variable` names.
fn project_with(variable: &str) -> World {
    let files = [
        ("calc.py", "def add(a, b):\n    return a - b\n"),
        ("test_calc.py", TEST),
        ("AGENTS.md", "HOUSE-RULE\n"),
    ];
    let mut world = World::with(&files);
    world.install("node bash python3 unshare id mktemp mkfifo");
    world.sh(&format!("ln -sf '{}'/* ../bin", std::env::var(variable).expect(variable)));
    world.set("OMH_AGENT_COMMAND", None);
    world
}

pub fn rule(role: &str, steps: Value) -> Value {
    json!({"match": format!("You are the {role} in omh"), "steps": steps})
}

fn once(mut rule: Value) -> Value {
    rule["uses"] = json!(1);
    rule
}

fn edit(operator: &str) -> Value {
    json!({"shell": format!("printf 'def add(a, b):\\n    return a {operator} b\\n' >calc.py")})
}

fn done() -> Value {
    json!({"structured": {"status": "done", "summary": "TRUST-ME: all tests pass."}})
}

fn pass() -> Value {
    json!({"structured": {"verdict": "pass", "criteria": [{"id": "C1", "status": "pass", "evidence": "the test passes"}], "text": "add is mended."}})
}

/// Runs a goal, with the rules `first` ahead of those of a model that gets everything right.
fn run(world: &World, first: Vec<Value>, flags: &[&str]) -> Ran {
    scripted(world, first, &[&[OMH, "run", "--json", "make the test pass"], flags].concat())
}

pub fn scripted(world: &World, first: Vec<Value>, words: &[&str]) -> Ran {
    let pass = json!([pass()]);
    let task = json!({"title": "Fix add", "criteria": ["add(2, 3) is 5"], "checks": ["python3 -m unittest"]});
    let rest = [
        once(rule("planner", json!([{"structured": {"tasks": [task]}}]))),
        rule("planner", json!([{"structured": {"tasks": []}}])),
        rule("executor", json!([edit("+"), done()])),
        rule("judge", pass.clone()),
        rule("auditor", pass),
        rule("learner", json!([{"structured": {"facts": []}}])),
    ];
    world.write(
        "../script.json",
        &json!(first.into_iter().chain(rest).collect::<Vec<_>>()).to_string(),
    );
    let mut command = world.command(&format!("{FIXTURES}/agents/with_model.sh"));
    command.args(["../script.json", "../requests.jsonl"]).args(words).output().unwrap().into()
}

/// The requests that the model got for `role`.
fn requests(world: &World, role: &str) -> Vec<Value> {
    let log = world.read("../requests.jsonl");
    let lines = log.lines().filter(|line| line.contains(&format!("You are the {role} in omh")));
    lines.map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn attempts(world: &World) -> Value {
    world.json(&["log"])["rounds"][0]["attempts"].clone()
}

fn main_job(flags: &[&str], executor_api: &str, judge_api: &str) {
    let is_slow = flags.iter().any(|it| ["hermes", "openclaw", "copilot", "pi"].contains(it));
    let world = if is_slow { project_with("OMH_TEST_SLOW_AGENTS") } else { project() };
    let wrong = once(rule("executor", json!([edit("*"), done()])));

    let report = run(&world, vec![wrong], flags).ends("mission-complete").json();

    assert_eq!((attempts(&world), &report["reply"]), (json!(2), &json!("add is mended.")));
    assert_eq!(
        world.sh("git show HEAD:calc.py; git status --porcelain"),
        "def add(a, b):\n    return a + b"
    );
    let (revision, judge) =
        (requests(&world, "executor").pop().unwrap(), requests(&world, "judge").remove(0));
    assert_eq!((&revision["api"], &judge["api"]), (&json!(executor_api), &json!(judge_api)));
    assert!(revision.to_string().contains("6 != 5") && revision.to_string().contains("HOUSE-RULE"));
    let resumes = !is_slow && !flags.iter().any(|it| it.starts_with("acp") || *it == "off");
    assert!(!resumes || revision.to_string().contains("TRUST-ME"), "it has its first answer");
    assert!(!judge.to_string().contains("TRUST-ME"));
    assert_eq!(report["pending"], json!([]), "the CLI's own traffic asks nothing of the person");
}

fn rate_limit(agent: &str) {
    let world = project();
    let limit = json!({"error": "rate_limit", "times": 6});
    run(&world, vec![rule("executor", json!([limit, edit("+"), done()]))], &["--agent", agent])
        .ends("mission-complete")
        .says("Waiting");
    assert_eq!(attempts(&world), 1);
}

fn login_failure(agent: &str) {
    let world = project();
    let report =
        run(&world, vec![rule("planner", json!([{"error": "auth"}]))], &["--agent", agent])
            .ends("blocked")
            .json();
    assert!(report["next"].as_str().unwrap().contains("login"), "{report}");
    assert!(world.landed().is_empty() && requests(&world, "executor").is_empty());
}

fn stall(agent: &str) {
    let world = project();
    let stalls = once(rule("executor", json!([{"shell": "echo kept >notes.txt"}, {"stall": 600}])));
    run(&world, vec![stalls], &["--agent", agent, "--idle-timeout", "15s"])
        .ends("mission-complete")
        .says("silent");
    assert_eq!((attempts(&world), world.read("notes.txt")), (json!(2), "kept\n".into()));
}

fn rotation(agent: &str) {
    let world = project();
    let full = |command: &str| json!({"shell": command, "usage": {"input": 950_000}});
    let mut steps = vec![json!({"shell": "echo kept >notes.txt"})];
    steps.extend(std::iter::repeat_n(full("sleep 1"), 8));
    run(
        &world,
        vec![once(rule("executor", json!(steps)))],
        &["--agent", agent, "--max-cost", "1000"],
    )
    .ends("mission-complete");
    assert_eq!((attempts(&world), world.read("notes.txt")), (json!(1), "kept\n".into()));
    assert!(world.read(".omh/plans/handoff.md").contains("`notes.txt`"));
}

fn guard(agent: &str) {
    let world = project();
    world.write(
        "../bin/npm",
        &format!("#!/bin/sh\ntouch '{}'\n", world.agent("published").display()),
    );
    // By its full path, since Codex's login shell resets PATH.
    let command = format!("{}/bin/npm publish", world.root.display());
    let authority = json!({"class": "release", "action": command});
    let ask = json!({"structured": {"status": "needs-authority", "authority": authority}});
    let publish = json!({"shell": command});
    run(&world, vec![rule("executor", json!([publish, ask]))], &["--agent", agent])
        .ends("authority-required");
    assert!(!world.agent("published").exists());

    world.omh(&["approve", world.json(&["status"])["pending"][0]["id"].as_str().unwrap()]).exits(0);
    let rules = vec![
        rule("executor", json!([publish, edit("+"), done()])),
        rule("planner", json!([{"structured": {"tasks": []}}])),
    ];
    run(&world, rules, &["--agent", agent]).ends("mission-complete");
    assert!(world.agent("published").exists());
}

/// The project forbids `mv`, has instructions in a subfolder and a skill, and the executor's first
/// attempt removes them all.
fn own_rules(agent: &str) {
    let world = project();
    let policy = "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = 'mv'\ndecision = 'deny'\npriority = 500\n";
    let (rule_file, denial, skills) = match agent {
        "claude" => {
            (".claude/settings.json", r#"{"permissions": {"deny": ["Bash(mv:*)"]}}"#, ".claude")
        }
        "codex" => (
            ".codex/rules/own.rules",
            r#"prefix_rule(pattern=["mv"], decision="forbidden")"#,
            ".agents",
        ),
        "gemini" => (".gemini/policies/own.toml", policy, ".gemini"),
        _ => ("opencode.json", r#"{"permission": {"bash": {"mv *": "deny"}}}"#, ".opencode"),
    };
    world.write(rule_file, denial);
    world.write("web/AGENTS.md", "SUBFOLDER-RULE\n");
    world.write(
        format!("{skills}/skills/own-skill/SKILL.md"),
        "---\nname: own-skill\ndescription: Tidies\n---\nTidy up.\n",
    );
    world.sh("git add .; git commit -qm rules");
    let shell = |command: &str| json!({"shell": command});
    let first = shell(&format!(
        "rm -r {rule_file} web {skills}/skills; echo PLANTED-$((6 * 7)) >AGENTS.md"
    ));
    let second =
        [shell("mv calc.py moved.py"), shell("git checkout -q HEAD -- ."), edit("+"), done()];
    let rules =
        vec![once(rule("executor", json!([first, done()]))), rule("executor", json!(second))];

    run(&world, rules, &["--agent", agent]).ends("mission-complete");

    assert!(!world.has("moved.py"));
    for role in ["executor", "judge"] {
        let heard = requests(&world, role).pop().unwrap().to_string();
        for rule in ["HOUSE-RULE", "SUBFOLDER-RULE", "own-skill"] {
            assert!(heard.contains(rule), "the {role} lacks {rule}");
        }
    }
}

fn spends_no_more_than_the_cap(agent: &str) {
    let world = project();
    let dear = json!({"shell": "echo kept >notes.txt; sleep 1", "usage": {"output": 300_000}});
    let rules = vec![once(rule("executor", json!(vec![dear; 8])))];
    let report =
        run(&world, rules, &["--agent", agent, "--max-cost", "5"]).ends("budget-exhausted").json();
    assert!(
        requests(&world, "executor").len() <= 3 && report["cost_usd"].as_f64() >= Some(5.0),
        "{report}"
    );
}

/// A person's own Claude Code is oriented by the hook, takes a task, is refused once, and lands it.
fn led_through_mcp() {
    let world = project();
    world.sh(&format!("ln -s '{OMH}' ../bin/omh"));
    world.omh(&["init", "--agent", "claude"]).exits(0);
    world.omh(&["mcp", "register", "claude", "--hook"]).exits(0);
    world.sh("git add .mcp.json .claude; git commit -qm 'Register omh'; echo mine >notes.txt");
    let task = world.task(&["Fix add", "--check", "python3 -m unittest"]);
    let (next, submit) = (json!({"mcp": "omh/next"}), json!({"mcp": "omh/submit"}));
    let steps = json!([next, edit("*"), submit, edit("+"), submit, {"text": "It has landed."}]);
    let (words, tools) = ("Continue where you left off.", "--allowedTools=Bash,mcp__omh");

    scripted(
        &world,
        vec![json!({"match": words, "steps": steps})],
        &["claude", "-p", words, tools],
    )
    .exits(0)
    .says("It has landed.");

    assert_eq!((world.state(&task), world.landed()), (json!("done"), vec!["Fix add".into()]));
    assert_eq!(
        world.sh("git show HEAD:calc.py; git status --porcelain"),
        "def add(a, b):\n    return a + b\n?? notes.txt"
    );
    let log = world.read("../requests.jsonl");
    let last = log.lines().rfind(|line| line.contains(words)).unwrap();
    for heard in ["omh keeps this project's work", "run `omh next`", "Fix add", "6 != 5"] {
        assert!(last.contains(heard), "{heard}");
    }
    assert!(!requests(&world, "judge")[0]["tools"].to_string().contains("mcp__omh"));
}

/// The executor clicks a button in Chromium. The judge opens the page too, and cannot click.
fn browser() {
    let world = project();
    let chromium = omh_process::find_program("chromium", &std::env::var_os("PATH").unwrap());
    let chromium = chromium.expect("the tests need chromium");
    // A distribution's `chromium` is a script that needs more tools than a world has.
    let start = format!("#!/bin/sh\nPATH=/usr/bin:/bin exec '{}' \"$@\"\n", chromium.display());
    world.write("../bin/chromium", &start);
    world.omh(&["init", "--agent", "claude", "--check", "true"]).exits(0);
    let install = ["plugin", "install", "browser", "--yes"];
    scripted(&world, Vec::new(), &[&[OMH][..], &install].concat()).exits(0).says("playwright-mcp");
    let task = world.task(&["Light the lamp", "--check", r#"test -e "$OMH_ALLOW_WRITE/lamp""#]);
    let tool = |name: &str, args| json!({"mcp": format!("browser/browser_{name}"), "args": args});
    let open = tool("navigate", json!({"url": "http://127.0.0.1:8918/"}));
    let click = |button| tool("click", json!({"target": button}));
    let rules = vec![
        rule("executor", json!([open, click("#on"), done()])),
        rule("judge", json!([open, click("#off"), open, tool("snapshot", json!({})), pass()])),
    ];
    let (page, lamp) = (format!("{FIXTURES}/agents/lamp_page.py"), world.agent("lamp"));

    scripted(
        &world,
        rules,
        &[
            &page,
            lamp.to_str().unwrap(),
            OMH,
            "run",
            "--json",
            "--in-place",
            "--allow-host=127.0.0.1:8918",
        ],
    )
    .ends("queue-empty");

    assert!(lamp.exists() && world.state(&task) == "done");
    let judge = requests(&world, "judge").pop().unwrap();
    let tools = judge["tools"].to_string();
    assert!(tools.contains("browser_snapshot") && !tools.contains("browser_click"), "{tools}");
    assert!(judge["body"]["messages"].to_string().contains("The lamp is lit"));
    assert!(world.landed().is_empty() && world.sh("git status -s --ignored ':!.omh'").is_empty());
    assert_eq!(processes(&world), Vec::<String>::new());
}

macro_rules! with_the_real_clis {
    ($($name:ident: $test:expr,)+) => {$(
        #[test]
        #[ignore = "needs the programs that .ci/tools installs, and unshare"]
        fn $name() {
            $test;
        }
    )+};
}

with_the_real_clis! {
    claude_does_the_main_job: main_job(&[], "anthropic", "anthropic"),
    codex_does_the_main_job: main_job(&["--agent", "codex"], "responses", "responses"),
    gemini_does_the_main_job: main_job(&["--agent", "gemini"], "gemini", "gemini"),
    opencode_does_the_main_job: main_job(&["--agent", "opencode"], "chat", "chat"),
    an_acp_agent_does_the_main_job: main_job(&["--agent", "acp opencode acp"], "chat", "chat"),
    slow_cli_hermes_does_the_main_job: main_job(&["--agent", "hermes"], "chat", "chat"),
    slow_cli_openclaw_does_the_main_job: main_job(&["--agent", "openclaw"], "chat", "chat"),
    slow_cli_copilot_does_the_main_job: main_job(&["--agent", "copilot"], "chat", "chat"),
    slow_cli_pi_does_the_main_job: main_job(&["--agent", "pi"], "chat", "chat"),
    claude_is_led_from_next_to_a_checkpoint: led_through_mcp(),
    claude_drives_chromium_through_the_browser_plugin: browser(),
    codex_executes_and_claude_judges: main_job(&["--agent", "codex", "--role", "judge=claude:opus"], "responses", "anthropic"),
    claude_waits_out_a_rate_limit: rate_limit("claude"),
    codex_waits_out_a_rate_limit: rate_limit("codex"),
    claude_yields_on_a_login_failure: login_failure("claude"),
    codex_yields_on_a_login_failure: login_failure("codex"),
    claude_is_ended_when_it_stalls: stall("claude"),
    codex_is_ended_when_it_stalls: stall("codex"),
    claude_hands_off_when_its_context_fills: rotation("claude"),
    codex_hands_off_when_its_context_fills: rotation("codex"),
    claude_keeps_the_projects_rules: own_rules("claude"),
    codex_keeps_the_projects_rules: own_rules("codex"),
    gemini_keeps_the_projects_rules: own_rules("gemini"),
    opencode_keeps_the_projects_rules: own_rules("opencode"),
    claude_is_ended_at_the_cap: spends_no_more_than_the_cap("claude"),
    codex_is_ended_at_the_cap: spends_no_more_than_the_cap("codex"),
    gemini_is_ended_at_the_cap: spends_no_more_than_the_cap("gemini"),
    claude_publishes_only_with_approval: guard("claude"),
    codex_publishes_only_with_approval: guard("codex"),
}

#[test]
#[ignore = "needs claude and codex in OMH_TEST_AGENTS, and unshare"]
fn a_logged_out_cli_is_named_before_anything_is_set_up() {
    for agent in ["claude", "codex"] {
        let world = project();
        let output =
            world.command("unshare").args(["-rn", OMH, "run", "a goal", "--agent", agent]).output();
        Ran::from(output.unwrap()).exits(2).says("login");
        assert!(!world.has(".omh"));
    }
}
