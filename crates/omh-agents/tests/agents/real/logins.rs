//! Which tokens Copilot and Pi get, and which they do not.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use omh_agents::{Call, named};
use omh_core::Role;
use omh_process::Access;
use serde_json::json;

use super::{Real, on};
use crate::world::{World, assert_told};

const GITHUB: &str = "127.0.0.1:8919";

fn call(world: &World, is_confined: bool) -> Call {
    let mut call = world.call(Role::Executor, "go");
    let writable = vec![call.dir.clone(), call.scratch.clone()];
    let mut access = Access::new(vec![world.root.join("work")], writable);
    access.hosts.push(GITHUB.parse().unwrap());
    // As `--allow-env` would.
    access.variables.extend(["GH_TOKEN".into(), "GITHUB_TOKEN".into()]);
    call.access = is_confined.then_some(access);
    call
}

/// Stands in for GitHub, and gives the headers that it hears. It limits a token that has `busy` in
/// it, and refuses the others.
fn github() -> Arc<Mutex<String>> {
    let (listener, heard) = (TcpListener::bind(GITHUB).unwrap(), Arc::<Mutex<String>>::default());
    let log = heard.clone();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: String = lines.take_while(|it| !it.is_empty()).collect();
            let status = if head.contains("busy") { 429 } else { 401 };
            log.lock().unwrap().push_str(&head);
            let _ = write!(stream, "HTTP/1.1 {status} No\r\nconnection: close\r\n\r\n{{}}");
        }
    });
    heard
}

on!([slow_cli_copilot], it_logs_in_with_its_own_token_and_never_the_forge_s, json!([]));
async fn it_logs_in_with_its_own_token_and_never_the_forge_s(mut real: Real) {
    let heard = github();
    let take = || std::mem::take(&mut *heard.lock().unwrap());
    real.world.env.retain(|it| !it.0.to_string_lossy().starts_with("COPILOT"));
    for name in ["COPILOT_API_URL", "COPILOT_DEBUG_GITHUB_API_URL"] {
        real.world.set(name, format!("http://{GITHUB}"));
    }
    real.world.set("GH_TOKEN", "gho_forge");
    real.world.set("GITHUB_TOKEN", "gho_forge");
    real.world.program("gh", "echo gho_forge");

    for is_confined in [false, true] {
        assert_told(&real.ask(&call(&real.world, is_confined)).await, "fatal not logged in");
        assert!(!take().contains("gho_forge"));
    }

    let user = json!({"host": "https://github.com", "login": "a"});
    let login = json!({"lastLoggedInUser": user, "loggedInUsers": [user],
                       "authTokens": {"https://github.com:a:github": {"token": "gho_stored"}}});
    real.world.write("home/.copilot/config.json", &format!("// Managed.\n{login}"));
    assert_told(&real.ask(&call(&real.world, true)).await, "fatal not logged in");
    let said = take();
    assert!(said.contains("gho_stored") && !said.contains("gho_forge"), "{said}");

    real.world.write("home/.copilot/config.json", &login.to_string().replace("stored", "busy"));
    assert_told(&real.ask(&call(&real.world, true)).await, "transient 429");
    take();

    real.world.set("COPILOT_GITHUB_TOKEN", "github_pat_busy");
    assert_told(&real.ask(&call(&real.world, true)).await, "transient 429");
    let said = take();
    assert!(said.contains("github_pat_busy") && !said.contains("gho_"), "{said}");
    assert!(!said.contains("POST /mcp"), "GitHub's MCP server is off: {said}");

    real.world.set("COPILOT_GITHUB_TOKEN", "gho_forge");
    assert!(named("copilot", &real.world.host()).err().unwrap().cause.contains("GH_TOKEN"));
}

on!(
    [slow_cli_copilot],
    its_shell_has_no_token,
    json!([{"steps": [{"shell": "env >seen"}, {"text": "done"}]}])
);
async fn its_shell_has_no_token(mut real: Real) {
    real.world.set("GH_TOKEN", "gho_forge");
    real.world.set("COPILOT_PROVIDER_API_KEY", "own-key");
    assert_told(&real.ask(&call(&real.world, false)).await, "text done");
    let seen = real.world.read("work/tree/seen");
    assert!(seen.contains("OMH_ROLE") && !seen.contains("gho_forge") && !seen.contains("own-key"));
}

on!([slow_cli_pi], it_finds_its_stored_login, json!([{"steps": [{"text": "done"}]}]));
async fn it_finds_its_stored_login(mut real: Real) {
    real.world.env.retain(|it| it.0 != "OPENAI_API_KEY");
    let world = &real.world;
    assert_told(&real.ask(&call(world, true)).await, "fatal not logged in");

    let login = json!({"scripted": {"type": "api_key", "key": "dummy"}});
    world.write("home/.pi/agent/auth.json", &login.to_string());
    for is_confined in [false, true] {
        assert_told(&real.ask(&call(world, is_confined)).await, "text done");
    }

    let mut unknown = call(world, true);
    unknown.model = Some("no-such-thing".into());
    assert_told(&real.ask(&unknown).await, "fatal cannot use the model");
}
