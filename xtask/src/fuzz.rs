//! Runs the targets in `xtask/fuzz` under libFuzzer.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use crate::{Result, repository};

const TARGETS: [&str; 4] = ["queue", "test-output", "streams", "replies"];

#[derive(clap::Args)]
pub(crate) struct Fuzz {
    /// The one to run [default: all]
    #[arg(value_parser = TARGETS)]
    only: Option<String>,
    /// How long to run each
    #[arg(long, default_value_t = 60)]
    seconds: u32,
}

impl Fuzz {
    /// Keeps each target's corpus, and any input that breaks it, in `target/fuzz`.
    pub(crate) fn run(self) -> Result<ExitCode> {
        let built = std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into());
        let built = repository().join(built);
        let (program, mut code) = (build(&built)?, ExitCode::SUCCESS);
        for target in TARGETS.iter().filter(|it| self.only.as_ref().is_none_or(|only| only == *it))
        {
            let corpus = built.join("fuzz").join(target);
            std::fs::create_dir_all(&corpus)?;
            // The queue is flushed to disk at each change, which only memory makes quick.
            let scratch = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir())?;
            let status = Command::new(&program)
                .args([".", "-max_len=8192", "-timeout=20", "-verbosity=0", "-print_final_stats=1"])
                .arg(format!("-max_total_time={}", self.seconds))
                .arg(format!("-artifact_prefix={}-", corpus.display()))
                .env("OMH_FUZZ", target)
                .env("TMPDIR", scratch.path())
                .current_dir(&corpus)
                .status()?;
            println!("{target}: {}", if status.success() { "nothing found" } else { "FAILED" });
            code = if status.success() { code } else { ExitCode::FAILURE };
        }
        Ok(code)
    }
}

fn build(built: &Path) -> Result<PathBuf> {
    // With the whole workspace's features, the dependencies are those that the tests built.
    let status = Command::new(env!("CARGO"))
        .args(["build", "--workspace", "--bin=omh-fuzz"])
        .arg("--features=omh-fuzz/fuzz,libfuzzer-sys/link_libfuzzer")
        .env("RUSTC_WORKSPACE_WRAPPER", repository().join("xtask/fuzz/instrument.sh"))
        .current_dir(repository())
        .status()?;
    if status.success() { Ok(built.join("debug/omh-fuzz")) } else { Err("the build failed".into()) }
}
