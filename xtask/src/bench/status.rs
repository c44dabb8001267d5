//! `omh status` and the dashboard's first screen, after 10,000 rounds against after 10.

use std::fmt::Write as _;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use jiff::{SignedDuration, Timestamp};
use omh_core::Id;

use super::middle;
use crate::scratch::{Scratch, output};
use crate::{Result, repository};

const SIZES: [i64; 2] = [10, 10_000];
const MINUTES_A_ROUND: i64 = 5;
const SAMPLES: usize = 21;
/// The most that the longer history may cost, as a multiple.
const TARGET: f64 = 2.0;

pub(super) fn run(omh: &Path) -> Result<bool> {
    let (young, old) = (Project::with(SIZES[0], omh)?, Project::with(SIZES[1], omh)?);
    let both = [&young, &old];
    println!("{:<36}{:>8} rounds{:>8} rounds   ratio", "", SIZES[0], SIZES[1]);
    compare("the first status, with no cache", &[young.status()?, old.status()?]);

    let statuses = both.iter().cycle().take(2 * SAMPLES).map(|it| it.status());
    let status = compare("omh status", &statuses.collect::<Result<Vec<_>>>()?);

    let moved = both.iter().cycle().take(2 * SAMPLES).map(|it| {
        it.place.sh("git commit -q --allow-empty -m mine")?;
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

struct Project {
    place: Scratch,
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
        let project = Self { place: Scratch::with_files(0, omh)?, rounds };
        project.place.omh(&["task", "add", "Send the next page in a Link header"])?;
        project.place.omh(&["run"])?;
        fs::write(project.place.at("history"), project.history()?)?;
        project.place.sh("git fast-import --quiet <../history; git config gc.auto 0")?;
        project.place.omh(&["end"])?;
        project.place.sh("rm -r ../state")?;
        Ok(project)
    }

    /// The further rounds, as input for `git fast-import`.
    fn history(&self) -> Result<String> {
        let first = self.place.omh(&["log"])?["rounds"][0].take();
        let field = |name: &str| first[name].as_str().ok_or("the first round is incomplete");
        let (round, task, ended) = (field("id")?, field("task")?, field("at")?);
        let record = self.place.sh(&format!("cat .omh/logs/*/{round}.md"))?;
        let (mut stream, mut at) = (String::new(), ended.parse::<Timestamp>()?);
        for branch in ["main", "omh-state"] {
            writeln!(stream, "reset refs/heads/{branch}\nfrom refs/heads/{branch}^0")?;
        }
        for number in 1..self.rounds.unsigned_abs() {
            at += SignedDuration::from_mins(MINUTES_A_ROUND);
            let [new_round, new_task] = ['R', 'T'].map(|it| Id::new(it, at, number).to_string());
            let copy = record.replace(round, &new_round).replace(task, &new_task);
            let copy = copy.replace(ended, &at.to_string());
            let message = format!("feat: more\n\nOmh-Task: {new_task}\nOmh-Round: {new_round}\n");
            let (second, day) = (at.as_second(), at.strftime("%F"));
            let data = |text: &str| format!("data {}\n{text}", text.len());
            for branch in ["main", "omh-state"] {
                let committer = format!("committer Pat <pat@example.com> {second} +0000");
                write!(stream, "commit refs/heads/{branch}\n{committer}\n{}", data(&message))?;
            }
            writeln!(stream, "M 644 inline .omh/logs/{day}/{new_round}.md")?;
            writeln!(stream, "{}", data(&copy))?;
        }
        Ok(stream)
    }

    /// In seconds.
    fn status(&self) -> Result<f64> {
        let start = Instant::now();
        let status = self.place.omh(&["status"])?;
        if status["rounds"] != self.rounds || status["latest"][5]["checkpoint"].is_null() {
            return Err(format!("the status is not that of {} rounds", self.rounds).into());
        }
        Ok(start.elapsed().as_secs_f64())
    }

    fn serve(&self) -> Result<Page> {
        let mut command = self.place.command();
        let server = command.arg("web").stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let mut page = Page { server, url: String::new() };
        let stdout = page.server.stdout.take().ok_or("omh has no output")?;
        page.url = BufReader::new(stdout).lines().next().ok_or("omh printed no address")??;
        Ok(page)
    }
}
