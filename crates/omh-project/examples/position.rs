//! Prints what omh reads in a project: `cargo run -p omh-project --example position -- DIR`.
//!
//! A folder with no harness gets one first.

#![allow(clippy::print_stdout, clippy::print_stderr)]

use std::process::ExitCode;

use omh_project::{Error, Project, SetUp};

fn main() -> ExitCode {
    let project = Project::at(std::env::args_os().nth(1).unwrap_or(".".into()).into());
    match print(&project) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}\n{}", error.cure());
            ExitCode::FAILURE
        }
    }
}

fn print(project: &Project) -> Result<(), Error> {
    if !project.is_set_up() {
        project.set_up(&SetUp::default())?;
    }
    println!("{}", serde_json::json!(project.manifest()?));
    println!("{}", project.briefing()?.core_goals);
    for standing in project.ledger()?.tasks {
        println!("{} {}", standing.state, serde_json::json!(standing.task));
    }
    Ok(())
}
