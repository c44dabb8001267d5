//! `omh status` and the dashboard's first screen, after 10,000 rounds against after 10.

use std::fmt::Write as _;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use jiff::{SignedDuration, Timestamp};
use omh_core::Id;
use serde_json::Value;

use super::{middle, release_omh};
use crate::{Result, repository};

const SIZES: [i64; 2] = [10, 10_000];
const MINUTES_A_ROUND: i64 = 5;
const SAMPLES: usize = 21;
/// The most that the longer history may cost, as a multiple.
const TARGET: f64 = 2.0;

pub(super) fn run(omh: Option<PathBuf>) -> Result<bool> {
    let omh = omh.map_or_else(release_omh, |it| Ok(it.canonicalize()?))?;
    let (young, old) = (Project::with(SIZES[0], &omh)?, Project::with(SIZES[1], &omh)?);
    let both = [&young, &old];
    println!("{:<36}{:>8} rounds{:>8} rounds   ratio", "", SIZES[0], SIZES[1]);
    compare("the first status, with no cache", &[young.status()?, old.status()?]);

    let statuses = both.iter().cycle().take(2 * SAMPLES).map(|it| it.status());
    let status = compare("omh status", &statuses.collect::<Result<Vec<_>>>()?);

    let moved = both.iter().cycle().take(2 * SAMPLES).map(|it| {
        it.sh("git commit -q --allow-empty -m mine")?;
        it.status()
    });
    let moved = compare("the same, after a commit of yours", &moved.collect::<Result<Vec<_>>>()?);

    let pages = [young.serve()?, old.serve()?];
    let mut node = Command::new("node");
    node.arg(repository().join("fixtures/web/stopwatch.mjs"));
    let drawn = output(node.args(pages.iter().cycle().take(2 * SAMPLES).map(|it| &it.url)))?;
    let drawn = drawn.lines().map(|it| Ok(it.parse()?)).collect::<Result<Vec<_>>>()?;
    let screen = compare("the first screen, in Chromium", &drawn);
    println!("target: {TARGET} times, for all but the first");
    Ok(status.max(moved).max(screen) <= TARGET)
}

/// Prints the medians of `seconds`, which alternate between the two sizes, and gives their ratio.
fn compare(what: &str, seconds: &[f64]) -> f64 {
    let [few, many] = [0, 1].map(|at| 1000.0 * middle(seconds[at..].iter().step_by(2).copied()));
    println!("{what:<36}{few:>12.1} ms{many:>12.1} ms{:>8.2}", many / few);
    many / few
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    if !output.status.success() {
        let (program, said) = (command.get_program(), String::from_utf8_lossy(&output.stderr));
        return Err(format!("{} failed: {said}", program.display()).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

struct Project {
    root: tempfile::TempDir,
    omh: PathBuf,
    rounds: i64,
}

struct Page {
    server: Child,
    url: String,
}

impl Drop for Page {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

impl Project {
    /// One round is really run, and the others are its copies: a record and a checkpoint each.
    fn with(rounds: i64, omh: &Path) -> Result<Self> {
        let project = Self { root: tempfile::tempdir()?, omh: omh.to_owned(), rounds };
        for folder in ["repo", "bin", "agent/prompts"] {
            fs::create_dir_all(project.at(folder))?;
        }
        // A PATH of its own, so that omh finds no real agent.
        let link = r#"for it in git sh cat grep rm sed tr; do ln -s "$(command -pv $it || command -v $it)" .; done"#;
        output(Command::new("sh").args(["-ec", link]).current_dir(project.at("bin")))?;
        let play = repository().join("fixtures/agents/play.sh");
        let agent = format!("sh '{}' '{}'", play.display(), project.at("agent").display());
        project.sh(
            "git config --global user.name Pat; git config --global user.email pat@example.com
                    git init -q -b main; git commit -q --allow-empty -m first",
        )?;
        project.omh(&["init", "--agent-command", &agent, "--check", "true"])?;
        project.omh(&["task", "add", "Send the next page in a Link header"])?;
        project.omh(&["run"])?;
        fs::write(project.at("history"), project.history()?)?;
        project.sh("git fast-import --quiet <../history; git reset -q --hard; git config gc.auto 0; rm -r ../state")?;
        Ok(project)
    }

    /// The further rounds, as input for `git fast-import`.
    fn history(&self) -> Result<String> {
        let first = self.omh(&["log"])?["rounds"][0].take();
        let field = |name: &str| first[name].as_str().ok_or("the first round is incomplete");
        let (round, task, ended) = (field("id")?, field("task")?, field("at")?);
        let record = self.sh(&format!("cat .omh/logs/*/{round}.md"))?;
        let (mut stream, mut at) = (String::new(), ended.parse::<Timestamp>()?);
        stream += "reset refs/heads/main\nfrom refs/heads/main^0\n";
        for number in 1..self.rounds.unsigned_abs() {
            at += SignedDuration::from_mins(MINUTES_A_ROUND);
            let [new_round, new_task] = ['R', 'T'].map(|it| Id::new(it, at, number).to_string());
            let copy = record.replace(round, &new_round).replace(task, &new_task);
            let copy = copy.replace(ended, &at.to_string());
            let message = format!("feat: more\n\nOmh-Task: {new_task}\nOmh-Round: {new_round}\n");
            let (second, day) = (at.as_second(), at.strftime("%F"));
            let data = |text: &str| format!("data {}\n{text}", text.len());
            writeln!(
                stream,
                "commit refs/heads/main\ncommitter Pat <pat@example.com> {second} +0000"
            )?;
            writeln!(stream, "{}M 644 inline .omh/logs/{day}/{new_round}.md", data(&message))?;
            writeln!(stream, "{}", data(&copy))?;
        }
        Ok(stream)
    }

    /// In seconds.
    fn status(&self) -> Result<f64> {
        let start = Instant::now();
        let status = self.omh(&["status"])?;
        if status["rounds"] != self.rounds || status["latest"][5]["checkpoint"].is_null() {
            return Err(format!("the status is not that of {} rounds", self.rounds).into());
        }
        Ok(start.elapsed().as_secs_f64())
    }

    fn serve(&self) -> Result<Page> {
        let mut command = self.command(&self.omh);
        let server = command.arg("web").stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let mut page = Page { server, url: String::new() };
        let stdout = page.server.stdout.take().ok_or("omh has no output")?;
        page.url = BufReader::new(stdout).lines().next().ok_or("omh printed no address")??;
        Ok(page)
    }

    fn at(&self, path: &str) -> PathBuf {
        self.root.path().join(path)
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.at("repo")).env_clear().env("PATH", self.at("bin"));
        command.env("HOME", self.root.path()).env("OMH_HOME", self.at("state"));
        command
    }

    fn omh(&self, args: &[&str]) -> Result<Value> {
        Ok(serde_json::from_str(&output(self.command(&self.omh).args(args).arg("--json"))?)?)
    }

    fn sh(&self, script: &str) -> Result<String> {
        output(self.command(Path::new("/bin/sh")).args(["-ec", script]))
    }
}
