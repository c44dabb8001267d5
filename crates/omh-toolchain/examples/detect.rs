//! Prints how a project is installed and checked: `cargo run -p omh-toolchain --example detect DIR`.

#![allow(clippy::print_stdout)]

use std::path::PathBuf;
use std::sync::Arc;

use omh_process::{LocalLauncher, Options};
use omh_toolchain::Toolchain;

fn main() {
    let project = PathBuf::from(std::env::args_os().nth(1).unwrap_or_else(|| ".".into()));
    let env: Vec<_> = std::env::vars_os().collect();
    let launcher = Arc::new(LocalLauncher::new(Options::new(env.clone())));
    let found = Toolchain::new(project.clone(), env, launcher).detect(&project);

    println!("setup: {}", found.setup.as_deref().unwrap_or("none"));
    for (name, command) in &found.checks {
        println!("{name}: {command}");
    }
    for note in &found.notes {
        println!("note: {note}");
    }
}
