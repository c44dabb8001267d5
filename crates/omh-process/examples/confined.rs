//! Runs a command that can read the current directory but not change it, for at most ten minutes.
//!
//!     cargo run -p omh-process --example confined -- sh -c 'ls; touch new-file'
//!
//! `CONFINEMENT=landlock` tries that mechanism first.
#![allow(clippy::print_stdout, clippy::print_stderr)]

use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;

use omh_process::{Access, Flow, Job, Launcher, LocalLauncher, Options, Stream};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut options = Options::new(std::env::vars_os());
    options.prefer = std::env::var("CONFINEMENT").ok().map(|name| name.parse()).transpose()?;
    let launcher = LocalLauncher::new(options);

    let mut words = std::env::args_os().skip(1);
    let here = std::env::current_dir()?;
    let mut job = Job::new(words.next().ok_or("usage: confined PROGRAM [ARG...]")?, &here);
    job.args = words.collect();
    job.access = Some(Access::new(vec![here], Vec::new()));
    job.limits.total = Some(Duration::from_secs(600));

    let mut show = |stream: Stream, line: &str| {
        println!("{stream:?}: {line}");
        Flow::Continue
    };
    let exit = launcher.run(job, &mut show).await?;
    eprintln!("{:?} after {:?}, confined by {}", exit.ending, exit.elapsed, launcher.confinement());
    Ok(if exit.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
