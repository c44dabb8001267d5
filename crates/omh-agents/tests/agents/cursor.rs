//! What omh gives Cursor's CLI. A script stands in for it, so nothing here shows that it obeys.

use omh_agents::{McpServer, installed};
use omh_core::Role;
use serde_json::{Value, json};

use crate::world::{World, ask, assert_told};

#[tokio::test]
async fn only_an_executor_may_write_and_the_user_s_denials_stand() {
    let world = World::new();
    let own = json!({"approvalMode": "unrestricted", "model": {"modelId": "mine"},
                     "permissions": {"allow": ["Shell(rm)"], "deny": ["Read(.env)"]}});
    world.write("home/.cursor/cli-config.json", &own.to_string());
    world.program(
        "cursor-agent",
        r#"echo "$*" >~/args; cat >~/prompt; cp "$CURSOR_CONFIG_DIR/cli-config.json" ~/config
echo '{"type": "result", "result": "done"}'"#,
    );
    assert_eq!(installed(&world.host()), ["cursor"]);
    let agent = world.agent("cursor");
    for (role, mode, denied) in [
        (Role::Executor, "--force", json!(["Read(.env)"])),
        (Role::Judge, "--mode=ask", json!(["Read(.env)", "Write(**)", "Shell(*)"])),
    ] {
        assert_told(&ask(&*agent, &world.call(role, "go")).await, "text done");
        let args = format!("--print --output-format=stream-json --trust {mode}\n");
        assert_eq!((world.read("home/args"), world.read("home/prompt")), (args, "go".into()));
        let config: Value = serde_json::from_str(&world.read("home/config")).unwrap();
        assert_eq!(config["permissions"], json!({"allow": [], "deny": denied}));
        assert!(config["approvalMode"].is_null() && config["model"] == own["model"]);
    }

    let mut call = world.call(Role::Executor, "go");
    call.mcp_servers.push(McpServer::new("lamp", vec!["true".into()]));
    assert_told(&ask(&*agent, &call).await, "fatal `lamp`");
}
