//! Measures what a job costs: starting, cancelling, and a flood of output.
//!
//!     cargo run -p omh-process --example measure
#![allow(clippy::print_stdout)]

use std::error::Error;
use std::time::{Duration, Instant};

use omh_process::{Access, Confinement, Job, Launcher, LocalLauncher, Options, Sandbox};

const STARTS: u32 = 200;
const FLOODS: [(&str, &str); 2] = [
    ("lines of 80 bytes", "yes $(printf %079d 0) | head -c 1000000000"),
    ("one line", "head -c 1000000000 /dev/zero"),
];

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let temp = tempfile::tempdir()?;
    let job = |script: &str| {
        let mut job = Job::shell(script, temp.path());
        job.access =
            Some(Access::new(vec!["a/checkout".into(), "state".into()], vec!["state/slot".into()]));
        job
    };
    for confinement in [Confinement::None, Confinement::Landlock, Confinement::Bubblewrap] {
        let mut options = Options::new(std::env::vars_os());
        options.prefer = Some(confinement);
        if confinement == Confinement::None {
            options.sandbox = Sandbox::Off;
        }
        let launcher = LocalLauncher::new(options);
        println!("{}", launcher.confinement());

        let start = Instant::now();
        for _ in 0..STARTS {
            launcher.run(job(":"), &mut ()).await?;
        }
        println!("  an empty job: {:.1?}", start.elapsed() / STARTS);

        let (start, wait) = (Instant::now(), Duration::from_millis(200));
        let _ =
            tokio::time::timeout(wait, launcher.run(job("trap '' TERM; sleep 9"), &mut ())).await;
        println!(
            "  cancelling a job that ignores SIGTERM: {:.0?}",
            start.elapsed().saturating_sub(wait)
        );

        for (shape, script) in FLOODS {
            let (mut flood, log) = (job(script), tempfile::NamedTempFile::new()?);
            flood.log = Some(log.path().into());
            println!("  1 GB logged, {shape}: {:.1?}", launcher.run(flood, &mut ()).await?.elapsed);
        }
    }
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    println!("{}", status.lines().find(|line| line.starts_with("VmHWM")).unwrap_or_default());
    Ok(())
}
