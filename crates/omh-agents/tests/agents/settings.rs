//! Finding agents, and what is made of the user's settings.

use omh_agents::{Billing, installed, named};
use omh_core::{Role, Tier, schema};
use serde_json::{Value, json};

use crate::world::{World, ask, assert_told};

#[tokio::test]
async fn agents_are_found_by_name_and_on_the_path() {
    let world = World::new();
    assert!(installed(&world.host()).is_empty());
    let missing = world.agent(" Claude-Code ");
    assert!(missing.preflight().await.unwrap_err().cure.contains("npm install"));
    assert_told(&ask(&*missing, &world.call(Role::Judge, "")).await, "fatal not installed");

    world.program("codex", "echo Missing optional dependency >&2; exit 1");
    world.program("claude", "");
    assert_eq!(installed(&world.host()), ["claude", "codex"]);
    assert!(world.agent("codex").preflight().await.unwrap_err().cause.contains("optional"));
    assert!(named("cluade", &world.host()).err().unwrap().cure.contains("Did you mean `claude`?"));
}

#[test]
fn the_user_s_model_wins_over_the_tiers() {
    let world = World::new();
    let labels = |name| Tier::ALL.iter().map(|it| world.agent(name).model(*it)).collect::<Vec<_>>();
    assert_eq!(labels("claude"), ["haiku", "sonnet", "opus"]);
    assert_eq!(labels("codex")[2], "default (high effort)");
    world.write("home/.claude/settings.json", "\u{feff}{\"model\": \"mine\"}\r\n");
    world.write("home/.codex/config.toml", "model = 'mine'\r\nmodel_reasoning_effort = 'max'\r\n");
    assert_eq!(labels("claude"), ["mine"; 3]);
    assert_eq!(labels("codex"), ["mine (max effort)"; 3]);
}

#[test]
fn broken_settings_are_named_and_not_quoted() {
    let world = World::new();
    for (name, file, text) in [
        ("claude", "settings.json", "{\n\"key\": hush}"),
        ("codex", "config.toml", "\nkey = \"hush"),
    ] {
        world.write(&format!("home/.{name}/{file}"), text);
        let cause = named(name, &world.host()).err().unwrap().cause;
        assert!(
            cause.contains(file) && cause.contains("line 2") && !cause.contains("hush"),
            "{cause}"
        );
    }
}

#[tokio::test]
async fn only_a_conclusive_logout_fails_preflight() {
    use Billing::{ApiKey, Subscription, Unknown};
    let out = r#"{"loggedIn": false, "authMethod": "none", "apiProvider": "firstParty"}"#;
    let plan = r#"{"loggedIn": true, "authMethod": "claude.ai", "apiProvider": "firstParty"}"#;
    let cloud = r#"{"loggedIn": true, "authMethod": "third_party", "apiProvider": "bedrock"}"#;
    let own = "model_provider = 'own'\n[model_providers.own]\nenv_key = 'OWN_KEY'";
    for (name, status, config, variable, wanted) in [
        ("claude", out, "", "X", None),
        ("claude", out, "", "ANTHROPIC_BASE_URL", Some(Unknown)),
        ("claude", plan, "", "X", Some(Subscription)),
        ("claude", plan, "", "ANTHROPIC_AUTH_TOKEN", Some(Unknown)),
        ("claude", cloud, "", "X", Some(ApiKey)),
        ("claude", "error: unknown option", "", "X", Some(Unknown)),
        ("codex", "Not logged in", "", "X", None),
        ("codex", "Not logged in", "", "CODEX_API_KEY", Some(ApiKey)),
        ("codex", "Not logged in", "model_provider = 'ollama'", "X", Some(Unknown)),
        ("codex", "Not logged in", own, "OWN_KEY", Some(ApiKey)),
        ("codex", "Logged in using ChatGPT", own, "X", None),
        ("codex", "Logged in using ChatGPT", "", "X", Some(Subscription)),
        ("codex", "API key configured - ***", "", "X", Some(ApiKey)),
    ] {
        let mut world = World::new();
        world.set(variable, "dummy");
        world.write("home/.codex/config.toml", config);
        world.program(
            name,
            &format!(r#"[ "$1" = --version ] && echo cli 2.1.301 || echo '{status}'"#),
        );
        let found = world.agent(name).preflight().await.ok();
        assert_eq!(found.as_ref().map(|it| it.billing), wanted, "{name}: {status}, {variable}");
        assert!(found.is_none_or(|it| it.version.as_deref() == Some("2.1.301")));
    }
}

#[tokio::test]
async fn an_old_claude_code_is_not_asked_for_its_login() {
    let world = World::new();
    world.program("claude", r#"[ "$1" = --version ] && echo 2.1.300 || echo > "$HOME/logged out""#);
    let billing = async || world.agent("claude").preflight().await.unwrap().billing;
    assert_eq!(billing().await, Billing::Unknown);
    world.write("home/.claude/.credentials.json", r#"{"claudeAiOauth": {}}"#);
    assert_eq!(billing().await, Billing::Subscription);
    assert!(!world.exists("home/logged out"));
}

#[tokio::test]
async fn secrets_stay_off_the_command_line_and_out_of_the_scratch_folder() {
    let world = World::new();
    let settings = json!({"env": {"ANTHROPIC_API_KEY": "hush"}, "apiKeyHelper": "echo hush"});
    world.write("home/.claude/settings.json", &settings.to_string());
    let config = "model_provider = 'p'\nmodel_providers.p.experimental_bearer_token = 'hush'";
    world.write("home/.codex/config.toml", config);
    for name in ["claude", "codex"] {
        world.program(name, r#"echo "$@" > args"#);
        ask(&*world.agent(name), &world.call(Role::Executor, "the prompt")).await;
        let args = world.read("work/tree/args");
        assert!(args.contains("json") && !args.contains("hush") && !args.contains("the prompt"));
        let left = world.root.join("work/scratch").read_dir().unwrap().flatten();
        let mut left: Vec<_> = left.map(|it| it.file_name()).collect();
        left.sort();
        assert_eq!(left, ["conversation", "request.json"]);
    }
}

fn assert_strict(schema: &Value) {
    let allowed = "description type enum anyOf items properties required additionalProperties";
    assert!(schema.as_object().unwrap().keys().all(|key| allowed.contains(key)), "{schema}");
    let properties = schema["properties"].as_object();
    if let Some(properties) = properties {
        assert_eq!(schema["required"], properties.keys().cloned().collect::<Value>());
        assert_eq!(schema["additionalProperties"], false);
    }
    let choices = schema["anyOf"].as_array().into_iter().flatten().chain(schema.get("items"));
    properties.into_iter().flat_map(|it| it.values()).chain(choices).for_each(assert_strict);
}

#[tokio::test]
async fn codex_gets_every_reply_s_schema_in_strict_form() {
    let world = World::new();
    let script =
        r#"for arg; do [ "$last" = --output-schema ] && cat "$arg"; last=$arg; done > sent"#;
    world.program("codex", script);
    let sent = async |schema| {
        let mut call = world.call(Role::Judge, "");
        call.request.reply_schema = schema;
        ask(&*world.agent("codex"), &call).await;
        serde_json::from_str::<Value>(&world.read("work/tree/sent")).ok()
    };
    for name in schema::names().filter(|it| it.ends_with("-reply") || *it == "judgment") {
        assert_strict(&sent(schema::named(name).unwrap()).await.expect(name));
    }
    let text = json!({"type": "string"});
    let properties = json!({"title": {"type": "string", "minLength": 1}, "default": text});
    let strict = sent(json!({"type": "object", "properties": properties, "required": ["title"]}));
    let wanted = json!({"title": text, "default": {"anyOf": [text, {"type": "null"}]}});
    assert_eq!(strict.await.unwrap()["properties"], wanted);
    assert_eq!(sent(json!({"type": "object"})).await, None);
}
