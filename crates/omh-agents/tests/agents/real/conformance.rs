//! The conformance cases on the real CLIs, and what else every adapter must carry through.

use std::time::Duration;

use omh_agents::McpServer;
use omh_core::Role;
use omh_process::Access;
use serde_json::{Value, json};

use super::{Real, on, on_all};
use crate::conformance::{Case, ENDLESS};
use crate::world::{assert_told, fixtures};

fn model() -> Value {
    let rule =
        |case: Case, steps: Value| json!({"match": format!("CASE-{case:?}"), "steps": steps});
    let usage = |input, cached, output| json!({"input": input, "cached": cached, "output": output});
    json!([
        rule(Case::Success, json!([{"structured": {"verdict": "pass"}}])),
        rule(
            Case::ToolCall,
            json!([{"shell": "echo hi > out.txt", "usage": usage(1000, 4000, 50)},
                                    {"text": "Wrote out.txt.", "usage": usage(200, 5000, 30)}])
        ),
        rule(Case::Prose, json!([{"text": "Looks fine to me."}])),
        rule(Case::RateLimit, json!([{"error": "rate_limit"}])),
        rule(Case::Login, json!([{"error": "auth"}])),
        rule(Case::Overflow, json!([{"error": "overflow"}])),
        rule(Case::Stall, json!([{"stall": 600}])),
        rule(Case::Cancel, json!([{"shell": ENDLESS}])),
    ])
}

// CI has the recordings for all, and Claude Code's and Codex's failures in `failures`.
on!(
    [
        gemini,
        slow_cli_opencode,
        slow_cli_claude,
        slow_cli_codex,
        #[cfg(feature = "acp")]
        slow_cli_acp,
        slow_cli_hermes,
        slow_cli_openclaw,
        slow_cli_copilot,
        slow_cli_pi
    ],
    conforms,
    model()
);
async fn conforms(real: Real) {
    use Case::*;
    let agent = real.world.agent(real.cli);
    let patience = Duration::from_secs(if real.cli == "openclaw" { 60 } else { 8 });
    // OpenClaw rests a key that was refused, so that comes last.
    for case in [Success, ToolCall, Prose, Overflow, Stall, Cancel, RateLimit, Login] {
        println!("{case:?}");
        case.check(&*agent, &real.world, patience).await;
    }
    assert_eq!(real.world.read("work/tree/out.txt"), "hi\n");
}

on_all!(
    the_prompt_the_guard_and_the_servers_arrive,
    json!([{"match": "EXECUTE", "steps": [
               {"shell": "printf '%s\\t\"%s\"\\n' \"$OMH_ROLE\" \\\n\t'é' > allowed"},
               {"shell": "touch forbidden"}, {"mcp": "desk-lamp/press"}, {"text": "done"}]},
           {"steps": [{"mcp": "desk-lamp/look"}, {"text": "seen"}]}])
);
async fn the_prompt_the_guard_and_the_servers_arrive(real: Real) {
    let world = &real.world;
    let script = fixtures().join("mcp_server.py").display().to_string();
    let lamp = world.root.join("work/scratch/$HOME {env:HOME}").display().to_string();
    let mut server = McpServer::new("desk-lamp", vec!["python3".into(), script, lamp]);
    server.env.push(("LAMP_KEY".into(), "it's-secret".into()));
    // Longer than an argument may be, and full of what CLIs take for a file or a command.
    let diff = "/help !{id} {{args}} $HOME\n@@ -1 +1 @@\n+@README.md a@b.c \\@\n  @cached\n";
    let prompt = format!("EXECUTE\n{diff}{}END", "word ".repeat(30_000));
    let confined = |role, prompt| {
        let mut call = world.call(role, prompt);
        let writable = vec![call.dir.clone(), call.scratch.clone()];
        let access = call.access.insert(Access::new(vec![world.root.join("work")], writable));
        access.readable.push(fixtures());
        call.mcp_servers.push(server.clone());
        call
    };

    let mut call = confined(Role::Executor, &prompt);
    let refuses =
        "import json, sys; sys.exit('forbidden' in json.load(sys.stdin)['tool_input']['command'])";
    call.guard = Some(format!("python3 -c {}", shlex::try_quote(refuses).unwrap()));
    let answer = real.ask(&call).await;
    assert_told(&answer, "text done");
    assert_eq!(world.read("work/tree/allowed"), "executor\t\"é\"\n");
    assert!(!real.exists("work/tree/forbidden"));
    assert!(real.exists("work/scratch/$HOME {env:HOME}"), "{}", real.last_request()["tools"]);
    assert_eq!(answer.denied.len(), usize::from(real.cli != "openclaw"), "{:?}", answer.denied);
    let sent = |text: &str| {
        let text = json!(text).to_string();
        real.requests().iter().any(|it| it.to_string().contains(text.trim_matches('"')))
    };
    assert!(sent(&prompt));
    if matches!(real.cli, "copilot" | "pi") {
        assert!(sent("omh did not allow this command."), "the model hears why");
    }

    assert_told(&real.ask(&confined(Role::Judge, "JUDGE")).await, "text seen");
    assert!(sent("LAMP-ON for judge with it's-secret"));
}
