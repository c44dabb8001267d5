//! `cargo xtask bench`, and what its benchmarks share.

mod check;
mod context;
mod jobs;
mod lines;
mod rounds;

mod status;
mod validate;
mod workers;

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

use crate::{Result, repository, target_folder};

#[derive(clap::Subcommand)]
pub(crate) enum Benchmark {
    /// Time a round on 10 and 10,000 files, and late against early; measure omh's memory
    Rounds(rounds::Rounds),
    /// Time `omh check --no-run` against ripgrep, on a change of 50 files in 10,000
    Check(Binary),
    /// Time the search index against ripgrep on 5,000 and 50,000 files
    Context,
    /// Measure the share of real commits' changed lines that a packet holds, for its bytes
    Lines(lines::Lines),
    /// Time `omh status` and the dashboard's first screen after 10,000 rounds against 10
    Status(Binary),
    /// Time 8 independent tasks with 4 jobs against 1
    Jobs(Binary),
    /// Time 64 independent tasks with 8 workers against 1; needs `temporal` on PATH
    Workers(Binary),
    /// Time the validator against ripgrep on 200 MB of source text
    Validate,
}

#[derive(clap::Args)]
pub(crate) struct Binary {
    /// The omh binary to use [default: a release build]
    #[arg(long, value_name = "PATH")]
    omh: Option<PathBuf>,
}

impl Binary {
    pub(crate) fn path(self) -> Result<PathBuf> {
        self.omh.map_or_else(release_omh, |it| Ok(it.canonicalize()?))
    }
}

impl Benchmark {
    /// Fails when the benchmark misses its target.
    pub(crate) fn run(self) -> Result<ExitCode> {
        let meets_target = match self {
            Self::Rounds(rounds) => rounds.run()?,
            Self::Check(binary) => check::run(&binary.path()?)?,
            Self::Context => context::run()?,
            Self::Lines(lines) => lines.run()?,
            Self::Status(binary) => status::run(&binary.path()?)?,
            Self::Jobs(binary) => jobs::run(&binary.path()?)?,
            Self::Workers(binary) => workers::run(&binary.path()?)?,
            Self::Validate => validate::run()?,
        };
        Ok(if meets_target { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// Runs cargo in this repository and returns its standard output.
fn cargo(args: &[&str]) -> Result<String> {
    let output = Command::new(env!("CARGO"))
        .args(args)
        .current_dir(repository())
        .stderr(Stdio::inherit())
        .output()?;
    if !output.status.success() {
        return Err(format!("`cargo {}` failed", args.join(" ")).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

/// Builds the binary as it is released, and gives its path.
fn release_omh() -> Result<PathBuf> {
    cargo(&["build", "--release", "--package", "omh-cli"])?;
    Ok(target_folder()?.join("release/omh"))
}

/// In seconds.
#[derive(Clone, Copy)]
struct Timing {
    wall: f64,
    cpu: f64,
}

/// Times a search, which exits with 0 or 1 when it works. Its output is thrown away.
fn time(command: &[&OsStr]) -> Result<Timing> {
    // Through a pipe, since a searcher may stop early on seeing that it writes to /dev/null.
    const SCRIPT: &str = r#""$@" >&2; code=$?; times; exit $code"#;
    let start = Instant::now();
    let output = Command::new("sh").args(["-c", SCRIPT, "sh"]).args(command).output()?;
    let wall = start.elapsed().as_secs_f64();
    if !matches!(output.status.code(), Some(0 | 1)) {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(format!(
            "{} failed: {}",
            command[0].display(),
            said.lines().last().unwrap_or_default()
        )
        .into());
    }
    // The last line holds the children's user and system time, as in `0m1.25s 0m0.10s`.
    let times = String::from_utf8(output.stdout)?.replace(',', ".");
    let mut cpu = 0.0;
    for part in times.lines().last().unwrap_or_default().split_whitespace() {
        let (minutes, seconds) =
            part.trim_end_matches('s').split_once('m').ok_or("unexpected output from `times`")?;
        cpu += minutes.parse::<f64>()? * 60.0 + seconds.parse::<f64>()?;
    }
    Ok(Timing { wall, cpu })
}

fn median(timings: &[Timing]) -> Timing {
    let each = timings.iter();
    Timing { wall: middle(each.clone().map(|it| it.wall)), cpu: middle(each.map(|it| it.cpu)) }
}

fn middle(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
