//! How much of what real commits changed a packet holds, for the bytes that it sends.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use super::cargo;
use crate::Result;
use crate::scratch::output;

const SOURCES: &str = "rs py js ts tsx go java rb c h cc cpp cs";
/// A path with one of these words is no source.
const OTHERS: &str = "test tests spec doc docs example examples bench benches benchmarks";

#[derive(clap::Args)]
pub(crate) struct Lines {
    /// Git repositories, which are left as they are
    #[arg(required = true)]
    repositories: Vec<PathBuf>,
    /// How many commits to take from each, newest first
    #[arg(long, default_value_t = 80)]
    commits: usize,
    /// A build of omh-attention's `packet` example [default: a release build]
    #[arg(long, value_name = "PATH")]
    packet: Option<PathBuf>,
}

/// A file, and the old lines that a hunk replaces. An insertion has an empty range.
type Hunk<'a> = (&'a str, RangeInclusive<u64>);

impl Lines {
    /// It has no target of its own: compare two builds.
    pub(super) fn run(self) -> Result<bool> {
        let packet = self.packet.map_or_else(build, |it| Ok(it.canonicalize()?))?;
        println!("{:16}{:>24}{:>24}", "", "message alone", "with owns");
        println!("{:16}{}", "", "   share   bytes  per KB".repeat(2));
        let mut all = Vec::new();
        for repository in &self.repositories {
            let figures = mean(&measure(&packet, repository, self.commits)?);
            print(&repository.file_name().unwrap_or_default().to_string_lossy(), figures);
            all.push(figures);
        }
        print("mean", mean(&all));
        Ok(true)
    }
}

fn build() -> Result<PathBuf> {
    cargo(&["build", "--release", "--package", "omh-attention", "--example", "packet"])?;
    Ok(crate::target_folder()?.join("release/examples/packet"))
}

/// For each commit, the share and the bytes with the message alone, and then with `owns`.
fn measure(packet: &Path, repository: &Path, commits: usize) -> Result<Vec<[f64; 4]>> {
    let root = tempfile::tempdir()?;
    let (tree, store) = (root.path().join("tree"), root.path().join("store"));
    output(Command::new("git").args(["clone", "--shared"]).arg(repository).arg(&tree))?;
    let git = |args: &[&str]| output(Command::new("git").args(args).current_dir(&tree));
    let filter = ["--min-parents=1", "--no-merges", "--no-renames", "--max-count=3000"];
    let log = git(&[&["log", "--name-status", "--format=%x00%H"], &filter[..]].concat())?;
    let mut figures = Vec::new();
    for (commit, files) in log.split('\0').filter_map(changed_sources).take(commits) {
        let parent = format!("{commit}^");
        let mut hunks = Vec::new();
        for &file in &files {
            let diff = git(&["diff", "--no-color", "--unified=0", &parent, commit, "--", file])?;
            hunks.extend(diff.lines().filter_map(old_lines).map(|lines| (file, lines)));
        }
        // A partial clone may lack some of an old tree's files.
        if hunks.is_empty() || git(&["checkout", "--force", "--detach", &parent]).is_err() {
            continue;
        }
        let message = git(&["log", "-1", "--format=%B", commit])?;
        let message: Vec<_> = message.lines().filter(|line| !line.contains("-by: ")).collect();
        let ask = |owns: &[&str]| -> Result<_> {
            let mut command = Command::new(packet);
            command.current_dir(&tree).arg(&store).arg(message.join("\n")).args(owns);
            Ok(score(&serde_json::from_str(&output(&mut command)?)?, &hunks))
        };
        let folders = files.iter().map(|file| file.rsplit_once('/').map_or(".", |it| it.0));
        let (alone, owned) = (ask(&[])?, ask(&folders.collect::<Vec<_>>())?);
        figures.push([alone.0, alone.1, owned.0, owned.1]);
    }
    if figures.is_empty() {
        return Err(format!("no commit of {} changes 1 to 3 sources", repository.display()).into());
    }
    Ok(figures)
}

/// The commit and its source files, if it edits one to three and adds or deletes none.
fn changed_sources(entry: &str) -> Option<(&str, Vec<&str>)> {
    let (commit, changes) = entry.split_once('\n')?;
    let listed = |list: &str, word: &str| list.split(' ').any(|it| it.eq_ignore_ascii_case(word));
    let sources = changes.lines().filter_map(|line| line.split_once('\t')).filter(|(_, path)| {
        path.rsplit_once('.').is_some_and(|(_, extension)| listed(SOURCES, extension))
            && !path.split(['/', '.', '_', '-']).any(|word| listed(OTHERS, word))
    });
    let files: Vec<_> =
        sources.map(|(how, path)| (how == "M").then_some(path)).collect::<Option<_>>()?;
    (1..=3).contains(&files.len()).then_some((commit, files))
}

/// Reads `@@ -12,3 +12,4 @@`. An insertion after line 12 gives `13..=12`.
fn old_lines(header: &str) -> Option<RangeInclusive<u64>> {
    let (old, _) = header.strip_prefix("@@ -")?.split_once(' ')?;
    let (start, count) = old.split_once(',').unwrap_or((old, "1"));
    let (start, count): (u64, u64) = (start.parse().ok()?, count.parse().ok()?);
    Some(if count == 0 { start + 1..=start } else { start..=start + count - 1 })
}

/// The percentage of hunks that lie wholly in a span, and the bytes. A prompt gives each span its
/// path and reason, so those count too.
fn score(packet: &Value, hunks: &[Hunk<'_>]) -> (f64, f64) {
    let items = packet["items"].as_array().into_iter().flatten();
    let spans = items.flat_map(|item| {
        item["spans"].as_array().into_iter().flatten().map(move |span| (item, span))
    });
    let held = hunks.iter().filter(|(file, lines)| {
        spans.clone().any(|(item, span)| {
            item["path"] == *file
                && span["start"].as_u64() <= Some(*lines.start())
                && span["end"].as_u64() >= Some(*lines.end())
        })
    });
    let share = 100.0 * held.count() as f64 / hunks.len() as f64;
    let texts = spans.flat_map(|(item, span)| [&item["path"], &item["reason"], &span["text"]]);
    (share, texts.filter_map(Value::as_str).map(str::len).sum::<usize>() as f64)
}

fn mean(rows: &[[f64; 4]]) -> [f64; 4] {
    std::array::from_fn(|at| rows.iter().map(|row| row[at]).sum::<f64>() / rows.len() as f64)
}

fn print(name: &str, figures: [f64; 4]) {
    let cells = figures.chunks(2).map(|two| {
        format!("{:8.1}{:8.0}{:8.2}", two[0], two[1], 1000.0 * two[0] / two[1].max(1.0))
    });
    println!("{name:16}{}", cells.collect::<String>());
}
