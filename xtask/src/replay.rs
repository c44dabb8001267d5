//! `cargo xtask replay`: a project's real history through `omh check`.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use serde_json::{Value, json};

use crate::Result;
use crate::bench::Binary;
use crate::scratch::output;

#[derive(clap::Args)]
pub(crate) struct Replay {
    /// The repository, which may be bare; it is only read
    repo: PathBuf,
    /// How many commits to check, newest first; merges are left out
    #[arg(long, short = 'n', value_name = "N", default_value_t = 100)]
    commits: usize,
    /// How many of the newest to pass over
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: usize,
    /// Run the project's checks too, which runs its code
    #[arg(long)]
    run: bool,
    /// A check of the project, in place of the detected ones
    #[arg(long, value_name = "CMD")]
    check: Vec<String>,
    #[command(flatten)]
    omh: Binary,
}

impl Replay {
    /// Prints a JSON line for each commit that is stopped, and on stderr the count. It fails only
    /// if a commit got no verdict.
    pub(crate) fn run(self) -> Result<ExitCode> {
        let (omh, root) = (self.omh.path()?, tempfile::tempdir()?);
        let clone = root.path().join("clone");
        let mut cloning = Command::new("git");
        cloning.args(["clone", "--quiet", "--shared", "--no-checkout", "--"]);
        output(cloning.arg(&self.repo).arg(&clone))?;

        let (mut checked, mut stopped, mut broken) = (0, 0, 0);
        for (sha, subject) in commits(&clone, self.offset, self.commits)? {
            let mut command = Command::new(&omh);
            command.current_dir(&clone).env("OMH_HOME", root.path().join("state"));
            command.args(["check", "--json", &format!("{sha}^..{sha}")]);
            command.args((!self.run).then_some("--no-run"));
            let ran = command.args(self.check.iter().map(|it| format!("--check={it}"))).output()?;
            let answer: Value = serde_json::from_slice(&ran.stdout).unwrap_or_default();
            checked += 1;
            match answer["verdict"].as_str() {
                Some("pass") => {}
                Some(_) => {
                    stopped += 1;
                    let findings = &answer["findings"];
                    println!("{}", json!({"sha": sha, "subject": subject, "findings": findings}));
                }
                None => {
                    broken += 1;
                    let error = format!("{}: {}", ran.status, String::from_utf8_lossy(&ran.stderr));
                    println!("{}", json!({"sha": sha, "subject": subject, "error": error}));
                }
            }
        }
        let name = self.repo.display();
        eprintln!("{name}: {stopped} of {checked} commits stopped, {broken} with no verdict");
        Ok(if broken == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// The names and subjects of commits that have exactly one parent.
fn commits(clone: &Path, offset: usize, most: usize) -> Result<Vec<(String, String)>> {
    let mut log = Command::new("git");
    log.current_dir(clone).args(["rev-list", "--no-commit-header", "--format=%H %s"]);
    log.args(["--min-parents=1", "--max-parents=1"]);
    let log = output(log.args([format!("--skip={offset}"), format!("-n{most}")]).arg("HEAD"))?;
    let lines = log.lines().filter_map(|line| line.split_once(' '));
    Ok(lines.map(|(sha, subject)| (sha.into(), subject.into())).collect())
}
