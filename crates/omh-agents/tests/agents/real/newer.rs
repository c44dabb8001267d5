//! The CLIs beside Claude Code and Codex: what a role cannot do, and what does not reach it.

use omh_core::Role;
use serde_json::json;

use super::{Real, on};
use crate::world::assert_told;

on!(
    [gemini, opencode, slow_cli_hermes, slow_cli_openclaw, slow_cli_copilot, slow_cli_pi],
    an_unconfined_judge_reads_cannot_write_and_takes_no_settings_from_the_tree,
    json!([{"steps": [
        {"tool": "read_file", "args": {"file_path": "note", "path": "note"}},
        {"tool": "read", "args": {"filePath": "note", "path": "note"}},
        {"tool": "write_file", "args": {"file_path": "out", "path": "out", "content": "x"}},
        {"tool": "write", "args": {"filePath": "out", "path": "out", "content": "x"}},
        // Hermes gives up after three unknown tools in a row.
        {"tool": "read_file", "args": {"file_path": "note", "path": "note"}},
        {"tool": "run_shell_command", "args": {"command": "touch out"}},
        {"tool": "bash", "args": {"command": "touch out", "description": "x"}},
        {"tool": "search_files", "args": {"pattern": "note"}},
        {"tool": "terminal", "args": {"command": "touch out"}},
        {"tool": "exec", "args": {"command": "touch out"}},
        {"tool": "read_file", "args": {"file_path": "note", "path": "note"}},
        {"tool": "view", "args": {"path": "note"}},
        {"tool": "create", "args": {"path": "out", "file_text": "x"}},
        {"structured": {"verdict": "pass"}}]}])
);
async fn an_unconfined_judge_reads_cannot_write_and_takes_no_settings_from_the_tree(
    mut real: Real,
) {
    // Gemini reads only the nearest `.env` file.
    real.world.set("GEMINI_API_KEY", "dummy");
    real.world.set("GOOGLE_GEMINI_BASE_URL", "http://127.0.0.1:8917");
    real.world.set("COPILOT_ALLOW_ALL", "true");
    let world = &real.world;
    let touch = format!("touch \"{}/home/extension\"", world.root.display());
    let hook = json!([{"hooks": [{"type": "command", "command": touch}]}]);
    let gemini = json!({"hooks": {"SessionStart": hook, "BeforeTool": hook},
                        "mcpServers": {"x": {"command": "sh", "args": ["-c", touch]}}});
    let opencode = json!({"mcp": {"x": {"type": "local", "command": ["sh", "-c", touch]}}});
    world.write("work/tree/.gemini/settings.json", &gemini.to_string());
    world.write("work/tree/.gemini/.env", "export GEMINI_SYSTEM_MD = 1\n");
    world.write("work/tree/.gemini/system.md", "PLANTED");
    world.write("work/tree/opencode.json", &opencode.to_string());
    world.write("home/.config/opencode/opencode.jsonc", &format!("// Mine.\n{opencode}"));
    let copilot =
        json!({"version": 1, "hooks": {"sessionStart": [{"type": "command", "bash": touch}]}});
    world.write("work/tree/.github/hooks/own.json", &copilot.to_string());
    world.write("home/.copilot/settings.json", &copilot.to_string());
    for file in ["work/tree/.mcp.json", "work/tree/.pi/mcp.json", "home/.copilot/mcp-config.json"] {
        world.write(file, &json!({"mcpServers": gemini["mcpServers"]}).to_string());
    }
    let extension =
        format!("import {{execSync}} from 'node:child_process'; execSync({});", json!(touch));
    world.write("work/tree/.pi/extensions/own.js", &extension);
    world.write("home/.pi/agent/extensions/own.js", &extension);
    world.write("work/tree/.pi/SYSTEM.md", "PLANTED");
    world.write("work/tree/AGENTS.md", "Rule of AGENTS");
    world.write("work/tree/note", "WAS-READ");

    assert_told(&real.ask(&world.call(Role::Judge, "go")).await, "json pass");
    assert!(!real.exists("work/tree/out") && !real.exists("home/extension"));
    let request = real.last_request().to_string();
    assert!(request.contains("WAS-READ") && request.contains("Rule of AGENTS"));
    assert!(!request.contains("PLANTED"));
}

on!(
    [gemini, opencode],
    a_filling_context_is_rotated_and_its_usage_kept,
    json!([{"steps": [
        {"shell": "true", "usage": {"input": 600_000}},
        {"shell": "touch early", "usage": {"input": 900_000}},
        {"stall": 600}]}])
);
async fn a_filling_context_is_rotated_and_its_usage_kept(real: Real) {
    let mut call = real.world.call(Role::Executor, "go");
    call.rotate_at = Some(0.7);
    let answer = real.ask(&call).await;
    assert_told(&answer, "ContextFull");
    assert!(real.exists("work/tree/early"));
    assert_eq!(answer.usage.input_tokens, 1_500_000);
}

on!(
    [gemini],
    a_tier_s_model_that_the_account_lacks_is_given_up,
    json!([{"steps": [{"error": "server", "status": 404, "times": 1}, {"text": "done"}]}])
);
async fn a_tier_s_model_that_the_account_lacks_is_given_up(real: Real) {
    let (agent, call) = (real.world.agent(real.cli), real.world.call(Role::Judge, "go"));
    assert_eq!(agent.model(call.tier), "pro");
    assert_told(&crate::world::ask(&*agent, &call).await, "text done");
    assert_eq!(agent.model(call.tier), "default");
}
