//! Puts the last commit of a repository through the gate.
//!
//! `cargo run -p omh-verify --example git_gate -- path/to/repository "cargo test"`
#![allow(clippy::print_stdout)]

mod git;

use std::error::Error;
use std::process::ExitCode;
use std::sync::Arc;

use omh_core::{Check, Id, Sha, Task};
use omh_process::LocalLauncher;
use omh_verify::{Gate, Options};

#[tokio::main]
async fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let repository =
        std::fs::canonicalize(args.next().ok_or("usage: git_gate REPOSITORY [CHECK]...")?)?;
    let checks: Vec<_> = args.map(Check::new).collect();

    let scratch = tempfile::tempdir()?;
    git::git(scratch.path(), &["clone", &repository.to_string_lossy(), "slot"], b"")?;
    let slot =
        Arc::new(git::Slot { dir: scratch.path().join("slot"), scratch: scratch.path().into() });
    let commit = |name| slot.ask(&["rev-parse", name], b"").map(Sha::new);
    let (base, candidate) = (commit("HEAD~")?, commit("HEAD")?);

    let launcher = LocalLauncher::new(omh_process::Options::new(std::env::vars_os()));
    let gate = Gate::new(slot.clone(), slot, Arc::new(launcher), Options::default());
    let task = Task::new(Id::derived('T', 0), "The last commit");
    let report = gate.examine(&base, &candidate, &task, &checks).await?;

    for note in &report.notes {
        println!("note: {note}");
    }
    for finding in &report.findings {
        println!("{}: {}", finding.rule, finding.message);
    }
    Ok(if report.passed() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
