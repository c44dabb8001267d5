//! Asks an installed agent a read-only question about the current folder. It spends tokens.
//!
//! `cargo run -p omh-agents --example ask -- claude "What does this project do?"`
#![allow(clippy::print_stdout, clippy::print_stderr)]

use std::env;
use std::sync::Arc;

use omh_agents::{Call, Host};
use omh_core::{Id, Request, Role};
use omh_process::{LocalLauncher, Options};
use serde_json::json;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (Some(name), Some(question)) = (env::args().nth(1), env::args().nth(2)) else {
        return Err("usage: ask AGENT QUESTION".into());
    };
    let launcher = LocalLauncher::new(Options::new(env::vars_os()));
    let agent = omh_agents::named(&name, &Host::new(Arc::new(launcher), env::vars_os().collect()))?;
    eprintln!("{:?}", agent.preflight().await?);

    let schema = json!({"type": "object", "properties": {"text": {"type": "string"}}});
    let request = Request::new(Role::Advisor, Id::derived('r', 1), schema);
    let scratch = tempfile::tempdir()?;
    let call = Call::new(request, question, env::current_dir()?, scratch.path().into());
    let answer = agent.call(&call, &|progress| eprintln!("{progress:?}")).await;
    println!("{}", answer.result?.text);
    Ok(())
}
