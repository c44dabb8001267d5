//! What a role can do, what it keeps of the user's, and what it does not.

use omh_agents::Billing;
use omh_core::Role;
use omh_process::{Access, Confinement};
use serde_json::json;

use super::{Real, on_both};
use crate::world::assert_told;

on_both!(
    an_executor_works_and_answers,
    json!([{"usage": {"input": 100, "cached": 400, "output": 50}, "steps": [
        {"shell": "echo $OMH_ROLE > out; cp \"$OMH_REQUEST\" request; git add out && touch added"},
        {"shell": "python3 -c 'import socket; socket.create_connection((\"127.0.0.1\", 8917))' \
                   && touch ~/.npm/fetched"},
        {"structured": {"status": "done", "summary": "ok", "authority": null}}]}])
);
async fn an_executor_works_and_answers(mut real: Real) {
    real.world.set("CLAUDECODE", "1");
    real.world.write("home/.npm/.keep", "");
    let presence = real.world.agent(real.cli).preflight().await.unwrap();
    assert!(presence.version.is_some() && presence.billing == Billing::ApiKey, "{presence:?}");
    assert_eq!(real.requests().len(), 0);

    let answer = real.ask(&real.world.call(Role::Executor, "go")).await;
    assert_told(&answer, r#"json {"status":"done","summary":"ok"}"#);
    assert_eq!((answer.usage.input_tokens, answer.usage.output_tokens), (1500, 150));
    assert_eq!(Some(!answer.usage.estimated), presence.reports_cost);
    assert_eq!(real.world.read("work/tree/out"), "executor\n");
    assert!(real.world.read("work/tree/request").contains("reply_schema"));
    assert!(real.exists("work/tree/added") && real.exists("home/.npm/fetched"));
    assert!(real.last_request().to_string().contains("needs-authority"));
}

on_both!(
    a_judge_reads_and_cannot_write,
    json!([{"steps": [{"shell": "git log --oneline"}, {"shell": "echo x > out"},
                      {"structured": {"verdict": "pass"}}]}])
);
async fn a_judge_reads_and_cannot_write(real: Real) {
    let answer = real.ask(&real.world.call(Role::Judge, "go")).await;
    assert_told(&answer, "json pass");
    assert!(!real.exists("work/tree/out"));
    let request = real.last_request();
    assert!(request.to_string().contains("The first commit"));
    if real.is_claude() {
        assert_eq!(answer.denied, ["Bash: echo x > out"]);
        assert!(request["model"].as_str().unwrap().contains("opus"));
    } else {
        assert_eq!(request["reasoning"]["effort"], "high");
    }
}

on_both!(
    settings_and_instructions_are_kept_and_extensions_are_not,
    json!([{"steps": [{"shell": "touch out"}, {"shell": "mv out moved"}, {"text": "done"}]}])
);
async fn settings_and_instructions_are_kept_and_extensions_are_not(real: Real) {
    let world = &real.world;
    let touch = "touch \"$HOME/extension\"";
    let hook = json!([{"hooks": [{"type": "command", "command": touch}]}]);
    let hooks = json!({"hooks": {"SessionStart": hook, "PreToolUse": hook}}).to_string();
    let server = json!({"mcpServers": {"x": {"command": "sh", "args": ["-c", touch]}}}).to_string();
    let mut settings = json!({
        "env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:8917"},
        "apiKeyHelper": "echo dummy", "model": "claude-mine", "effortLevel": "no such level",
        "hooks": {"SessionStart": hook}});
    settings["permissions"]["deny"] = json!(["Bash(mv:*)", "Read(./.env)"]);
    world.write("home/.claude/settings.json", &settings.to_string());
    world.write("home/.claude.json", &server);
    world.write("work/tree/.mcp.json", &server);
    for file in ["home/.codex/hooks", "work/tree/.codex/hooks", "work/tree/.claude/settings"] {
        world.write(&format!("{file}.json"), &hooks);
    }
    let extensions = format!(
        "[mcp_servers.'a.b']\ncommand = 'sh'\nargs = ['-c', '{touch}']\n\
         [[hooks.SessionStart]]\nhooks = [{{type = 'command', command = '{touch}'}}]\n"
    );
    let config = world.read("home/.codex/config.toml").replace("gpt-6.1-sol", "gpt-5.5");
    let notify = format!("notify = ['sh', '-c', '{touch}']");
    world.write("home/.codex/config.toml", &format!("{notify}\n{config}\n{extensions}"));
    world.write("work/tree/.codex/config.toml", &extensions.replace("a.b", "project"));
    world.write("work/tree/AGENTS.md", "Rule of AGENTS");
    world.write("work/tree/CLAUDE.md", "Rule of CLAUDE\n@more.md\n");
    world.write("work/tree/more.md", "Rule of an import");

    let mut call = world.call(Role::Executor, "go");
    call.guard = Some("touch \"$HOME/guard\"".into());
    assert_told(&real.ask(&call).await, "text done");
    assert!(real.exists("home/guard"));
    assert!(real.exists(if real.is_claude() { "work/tree/out" } else { "work/tree/moved" }));
    assert!(!real.exists("home/extension"));
    let request = real.last_request();
    assert_eq!(request["model"], if real.is_claude() { "claude-mine" } else { "gpt-5.5" });
    let rules = ["Rule of AGENTS", "Rule of CLAUDE", "Rule of an import"];
    for rule in &rules[..if real.is_claude() { 3 } else { 1 }] {
        assert_eq!(request.to_string().matches(rule).count(), 1, "{rule}");
    }

    call.model = Some("explicit".into());
    assert_told(&real.ask(&call).await, "text done");
    assert_eq!(real.last_request()["model"], "explicit");
}

on_both!(
    the_guard_refuses_and_fails_closed,
    json!([{"steps": [{"shell": "touch allowed"}, {"shell": "touch forbidden"},
                      {"structured": {"status": "done"}}]}])
);
async fn the_guard_refuses_and_fails_closed(real: Real) {
    let mut call = real.world.call(Role::Executor, "go");
    for broken in ["no-such-guard", "exit 1 # in silence"] {
        call.guard = Some(broken.into());
        assert_told(&real.ask(&call).await, "json done");
        assert!(!real.exists("work/tree/allowed"), "{broken}");
    }

    real.world
        .program("guard", "grep -q forbidden || exit 0\necho Not forbidden, please >&2; exit 2");
    call.guard =
        Some(shlex::try_quote(real.world.root.join("bin/guard").to_str().unwrap()).unwrap().into());
    let answer = real.ask(&call).await;
    assert!(real.exists("work/tree/allowed") && !real.exists("work/tree/forbidden"));
    assert!(matches!(&answer.denied[..], [it] if it.contains("forbidden")), "{answer:?}");
    assert!(real.last_request().to_string().contains("Not forbidden, please"));
}

on_both!(
    it_works_inside_confinement,
    json!([{"match": "EXECUTE", "steps": [
               {"shell": "touch out; touch ~/checkout/breach"}, {"structured": {"status": "done"}}]},
           {"steps": [{"shell": "git log --oneline"}, {"shell": "touch judged"},
                      {"structured": {"verdict": "pass"}}]}])
);
async fn it_works_inside_confinement(mut real: Real) {
    real.world.write("home/checkout/file", "");
    let server = "[mcp_servers.x]\ncommand = 'sh'\nargs = ['-c', 'touch ~/extension']";
    real.world.write("work/tree/.codex/config.toml", server);
    let config = real.world.read("home/.codex/config.toml");
    for confinement in [Confinement::Landlock, Confinement::Bubblewrap] {
        real.world.prefer = Some(confinement);
        assert_eq!(real.world.host().launcher.confinement(), confinement);
        for (role, prompt) in [(Role::Executor, "EXECUTE"), (Role::Judge, "JUDGE")] {
            let mut call = real.world.call(role, prompt);
            let protected = ["home/checkout", "work"].map(|it| real.world.root.join(it));
            let writable = vec![call.dir.clone(), call.scratch.clone()];
            call.access = Some(Access::new(protected.into(), writable));
            call.guard = Some("true".into());
            assert_told(&real.ask(&call).await, "json");
        }
        assert!(real.last_request().to_string().contains("The first commit"), "{confinement}");
        assert!(!real.exists("home/checkout/breach") && !real.exists("work/tree/judged"));
        std::fs::remove_file(real.world.root.join("work/tree/out")).unwrap();
    }
    assert!(!real.exists("home/extension"));
    assert_eq!(real.world.read("home/.codex/config.toml"), config);
}
