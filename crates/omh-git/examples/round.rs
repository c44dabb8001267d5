//! Takes a scratch repository through rounds of work, and prints the median time of each step.
//!
//! `cargo run -p omh-git --example round -- FILES`
#![allow(clippy::print_stdout)]

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use omh_git::{Git, Landed, Landing, SlotOptions};
use omh_process::{LocalLauncher, Options};

const ROUNDS: usize = 15;

#[derive(Default)]
struct Times(BTreeMap<&'static str, Vec<Duration>>);

impl Times {
    async fn of<T>(&mut self, step: &'static str, work: impl Future<Output = T>) -> T {
        let start = Instant::now();
        let outcome = work.await;
        self.0.entry(step).or_default().push(start.elapsed());
        outcome
    }
}

fn fill(root: &Path, files: usize) -> std::io::Result<()> {
    fs::create_dir_all(root)?;
    for n in 0..files {
        let dir = root.join((n / 50).to_string());
        fs::create_dir_all(&dir)?;
        fs::write(dir.join(format!("{n}.txt")), format!("line of file {n}\n").repeat(100))?;
    }
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let number = |at| std::env::args().nth(at).map_or(Ok(10), |arg| arg.parse());
    let dir = tempfile::tempdir()?;
    let env: Vec<_> = std::env::vars_os().filter(|(name, _)| name == "PATH").collect();
    let git = Git::new(env.clone(), Arc::new(LocalLauncher::new(Options::new(env))));
    let repository = git.create(dir.path().join("project")).await?;
    let slot = repository.slot(dir.path().join("slot"), SlotOptions::new("main"));

    let (mut times, mut parent) = (Times::default(), None);
    let mut base = repository.empty_commit().await?;
    for round in 0..ROUNDS {
        times.of("reset", slot.reset(&base)).await?;
        if round == 0 {
            fill(slot.tree(), number(1)?)?;
        }
        fs::write(slot.tree().join("work.txt"), format!("round {round}\n"))?;
        let candidate = times.of("capture", slot.capture(&base)).await?.commit;
        times.of("diff", repository.diff(&base, &candidate)).await?;

        let mut landing = Landing::new("main", parent, format!("Finish round {round}"));
        landing.code = Some(candidate);
        base = match times.of("land", repository.land(&landing)).await? {
            Landed::At(commit) => commit,
            other => return Err(format!("round {round} did not land: {other:?}").into()),
        };
        parent = Some(base.clone());
    }
    for (step, mut times) in times.0 {
        times.sort();
        println!("{step:8} {:.0?}", times[ROUNDS / 2]);
    }
    Ok(())
}
