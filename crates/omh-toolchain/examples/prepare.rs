//! Prepares a copy of a project, and prints the environment for it and how long each step took:
//! `cargo run -p omh-toolchain --example prepare CHECKOUT COPY`.

#![allow(clippy::print_stdout)]

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use omh_process::{LocalLauncher, Options};
use omh_toolchain::{Preparation, Toolchain};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut paths = std::env::args_os().skip(1).map(PathBuf::from);
    let (checkout, tree) = paths.next().zip(paths.next()).ok_or("usage: prepare CHECKOUT COPY")?;
    let env: Vec<_> = std::env::vars_os().collect();
    let launcher = Arc::new(LocalLauncher::new(Options::new(env.clone())));
    let toolchain = Toolchain::new(checkout, env, launcher);

    let start = Instant::now();
    let found = toolchain.detect(&tree);
    println!("detected in {:?}: {found:#?}", start.elapsed());

    let beside = tempfile::tempdir()?;
    let slot = Preparation::new(tree, beside.path().join("state"), beside.path().join("scratch"));
    let start = Instant::now();
    let changes = toolchain.prepare(&slot).await?;
    println!("prepared in {:?}: {changes:#?}", start.elapsed());

    let start = Instant::now();
    toolchain.prepare(&slot).await?;
    println!("prepared again in {:?}", start.elapsed());
    Ok(())
}
