//! What a round costs when the agent takes no time: beside a peer, late against early, and in memory.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::{Binary, middle};
use crate::scratch::{Scratch, output};
use crate::{Result, repository};

const GOAL: &str = "Write the numbered files, one in each round.";
/// How many files, how many turns each harness takes, and the largest share of the peer's time.
/// Short rounds are the noisier.
const SIZES: [(usize, usize, f64); 2] = [(10, 5, 0.9), (10_000, 1, 0.3)];
const SHORT_RUN: usize = 31;
const LONG_RUN: usize = 1001;
const LATE_TO_EARLY: f64 = 1.5;
const MEGABYTES: f64 = 100.0;

#[derive(clap::Args)]
pub(crate) struct Rounds {
    #[command(flatten)]
    omh: Binary,
    /// Time LongHorizon-Harness too: its `lh-harness`, from `pip install lh-harness==0.1.8`
    #[arg(long, value_name = "PATH")]
    peer: Option<PathBuf>,
}

impl Rounds {
    pub(super) fn run(self) -> Result<bool> {
        let (omh, mut holds) = (self.omh.path()?, true);
        for (files, turns, share) in SIZES {
            println!("{files} files");
            let (mut shares, mut megabytes) = (Vec::new(), 0.0_f64);
            for _ in 0..turns {
                let ours = Trial::new(&omh, files, SHORT_RUN)?.with_omh()?;
                println!("  omh: {ours}");
                megabytes = megabytes.max(ours.megabytes);
                let Some(peer) = &self.peer else { break };
                let theirs = Trial::new(&omh, files, SHORT_RUN)?.with_peer(peer)?;
                println!("  the peer: {theirs}");
                shares.push(mean(&ours.rounds) / mean(&theirs.rounds));
            }
            holds &= meets("peak memory in MB", megabytes, MEGABYTES);
            holds &= median_meets("share of the peer's time", shares, share);
        }
        println!("{} rounds", LONG_RUN - 1);
        let (long, tenth) = (Trial::new(&omh, SIZES[0].0, LONG_RUN)?.with_omh()?, LONG_RUN / 10);
        let rounds = &long.rounds;
        let (early, late) = (mean(&rounds[..tenth]), mean(&rounds[rounds.len() - tenth..]));
        println!("  omh: {long}");
        println!("  the first {tenth} took {early:.3} s each, and the last {late:.3} s");
        Ok(holds & meets("late against early", late / early, LATE_TO_EARLY))
    }
}

fn median_meets(what: &str, figures: Vec<f64>, target: f64) -> bool {
    figures.is_empty() || meets(&format!("median {what}"), middle(figures.into_iter()), target)
}

fn meets(what: &str, figure: f64, target: f64) -> bool {
    println!("  {what}: {figure:.2} (target: at most {target})");
    figure <= target
}

/// From one call of an executor to the next.
struct Round {
    /// Less what the agent's own process takes.
    seconds: f64,
    prompt_bytes: usize,
}

fn mean(rounds: &[Round]) -> f64 {
    rounds.iter().map(|it| it.seconds).sum::<f64>() / rounds.len() as f64
}

struct Measured {
    rounds: Vec<Round>,
    megabytes: f64,
}

impl std::fmt::Display for Measured {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [tenth, last] = [9, self.rounds.len() - 1].map(|at| self.rounds[at].prompt_bytes);
        let seconds = mean(&self.rounds);
        write!(
            f,
            "{seconds:.3} s a round; prompts of {tenth} bytes in round 10, {last} in the last"
        )
    }
}

/// A repository, and an agent that has so many files written in it.
struct Trial {
    place: Scratch,
    agent: PathBuf,
    rounds: usize,
}

impl Trial {
    fn new(omh: &Path, files: usize, rounds: usize) -> Result<Self> {
        let place = Scratch::bare(files, omh)?;
        // The name under which the peer looks for it.
        let (agent, log) = (place.at("bin/claude"), place.at("agent/calls"));
        let python =
            output(Command::new("python3").args(["-c", "import sys; print(sys.executable)"]))?;
        let script = repository().join("fixtures/agents/instant.py");
        let (python, script, calls) = (python.trim(), script.display(), log.display());
        fs::write(
            &agent,
            format!("#!/bin/sh\nexec '{python}' -SI '{script}' '{calls}' {rounds} \"$@\"\n"),
        )?;
        fs::set_permissions(&agent, fs::Permissions::from_mode(0o755))?;
        fs::write(log, "")?;
        Ok(Self { place, agent, rounds })
    }

    fn with_omh(&self) -> Result<Measured> {
        let agent = format!("'{}'", self.agent.display());
        self.place.omh(&["init", "--agent-command", &agent, "--check", "true"])?;
        self.measure(self.place.command().args(["run", GOAL]))
    }

    fn with_peer(&self, peer: &Path) -> Result<Measured> {
        let mut command = self.place.inside(Path::new("/usr/bin/unshare"));
        command.env("PATH", format!("{}:/usr/bin:/bin", self.place.at("bin").display()));
        // With no network, since it would ask for updates.
        command.arg("-rn").arg(std::path::absolute(peer)?).env("LANG", "C.UTF-8");
        self.measure(command.args([
            "run",
            "--task",
            GOAL,
            "--agent",
            "claude_code",
            "--no-dashboard",
        ]))
    }

    fn measure(&self, command: &mut Command) -> Result<Measured> {
        let said = self.place.at("said");
        command.args(["--max-rounds", &(self.rounds + 1).to_string()]);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(fs::File::create(&said)?);
        let (mut child, mut megabytes) = (command.spawn()?, 0.0);
        while child.try_wait()?.is_none() {
            megabytes = peak_megabytes(child.id()).unwrap_or(megabytes);
            std::thread::sleep(Duration::from_millis(50));
        }
        let rounds = self.rounds_in_log()?;
        if !child.wait()?.success() || rounds.len() + 1 != self.rounds {
            return Err(format!("the run fell short: {}", fs::read_to_string(said)?).into());
        }
        Ok(Measured { rounds, megabytes })
    }

    fn rounds_in_log(&self) -> Result<Vec<Round>> {
        let mut own = f64::MAX;
        for _ in 0..20 {
            let start = Instant::now();
            output(Command::new(&self.agent).arg("--version"))?;
            own = own.min(start.elapsed().as_secs_f64());
        }
        let (mut rounds, mut before) = (Vec::<Round>::new(), None);
        for line in fs::read_to_string(self.place.at("agent/calls"))?.lines() {
            let [role, bytes, at] = *line.split(' ').collect::<Vec<_>>() else { continue };
            let at: f64 = at.parse()?;
            if let (Some(round), Some(before)) = (rounds.last_mut(), before.replace(at)) {
                round.seconds += at - before - own;
            }
            rounds.extend(
                role.ends_with("executor").then_some(Round { seconds: 0.0, prompt_bytes: 0 }),
            );
            if let Some(round) = rounds.last_mut() {
                round.prompt_bytes += bytes.parse::<usize>()?;
            }
        }
        // The last one holds the calls that close the run.
        rounds.pop();
        Ok(rounds)
    }
}

/// The most that the process has had resident so far, as Linux tells it.
fn peak_megabytes(process: u32) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kibibytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    Some(kibibytes.parse::<f64>().ok()? * 1024.0 / 1e6)
}
