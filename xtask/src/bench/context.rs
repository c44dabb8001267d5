//! The search index against ripgrep, on the sources of this workspace's dependencies.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use super::{Timing, cargo, median, time, validate};
use crate::Result;

const FILES: usize = 5000;
const ROUNDS: usize = 15;
/// The most that a warm query may take, as a multiple of ripgrep's time.
const WARM_TARGET: f64 = 2.0;
const COLD_SECONDS: f64 = 10.0;
const COLD_MEGABYTES: f64 = 300.0;
/// The most that ten times the files may cost, as a multiple.
const GROWTH_TARGET: f64 = 12.0;

const DESCRIBED: &str = "retry the connection when a read times out";
const TASK: &str = "Report an error when the header is truncated

- Parsing a buffer shorter than its declared length returns `UnexpectedEof`
- The message names the offset, and existing callers of `read_exact` keep working

thread 'decode::truncated_header' panicked at src/decode.rs:88:14:
range end index 16 out of range for slice of length 9
test result: FAILED. 41 passed; 1 failed; 0 ignored; finished in 0.31s";
const QUERIES: [(&str, &str); 5] = [
    ("described", DESCRIBED),
    ("task", TASK),
    ("symbol", "ThreadPoolBuilder"),
    ("users", "what uses ThreadPoolBuilder"),
    ("no match", "zyxwv qwrtp"),
];

pub(super) fn run() -> Result<bool> {
    cargo(&["build", "--release", "--package", "omh-attention", "--example", "context"])?;
    let metadata = cargo(&["metadata", "--format-version=1", "--filter-platform=host-tuple"])?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let target = metadata["target_directory"].as_str().ok_or("cargo named no target folder")?;
    let program = Path::new(target).join("release/examples/context");
    let mut sources = validate::sources(&metadata);
    // Tables of megabytes are rare in projects, and would only slow ripgrep.
    sources.retain(|path| path.metadata().is_ok_and(|meta| meta.len() < 200_000));
    sources.sort();
    if sources.len() < FILES {
        return Err(format!("the dependencies have fewer than {FILES} source files").into());
    }
    let sources: Vec<_> =
        (0..FILES).map(|at| sources[at * sources.len() / FILES].clone()).collect();

    let (small, large) = (measure(&program, &sources, 1)?, measure(&program, &sources, 10)?);
    let (cold, warm) = (large.cold.wall / small.cold.wall, large.warm.wall / small.warm.wall);
    let memory = large.megabytes / small.megabytes;
    println!("ten times the files: cold {cold:.1}, warm {warm:.1}, memory {memory:.1} times");
    println!(
        "targets: warm {WARM_TARGET} times ripgrep, cold {COLD_SECONDS} s and {COLD_MEGABYTES} MB, growth {GROWTH_TARGET} times"
    );
    Ok(small.worst_ratio <= WARM_TARGET
        && small.cold.wall <= COLD_SECONDS
        && small.megabytes <= COLD_MEGABYTES
        && cold.max(warm).max(memory) <= GROWTH_TARGET)
}

struct Figures {
    cold: Timing,
    megabytes: f64,
    /// Of the described query.
    warm: Timing,
    worst_ratio: f64,
}

fn measure(program: &Path, sources: &[PathBuf], copies: usize) -> Result<Figures> {
    let root = tempfile::tempdir()?;
    let (tree, store) = (root.path().join("tree"), root.path().join("store"));
    let bytes = fill(&tree, sources, copies)?;
    println!("{} files, {} MB; median of {ROUNDS} runs", copies * sources.len(), bytes / 1_000_000);
    // The index reads a file again for as long as its times are too fresh to trust.
    std::thread::sleep(Duration::from_secs(2));
    std::env::set_current_dir(&tree)?;
    let ask = |text| [program.as_os_str(), store.as_os_str(), OsStr::new(text)];

    let megabytes = peak_megabytes(&ask(DESCRIBED))?;
    fs::remove_dir_all(&store)?;
    let cold = time(&ask(DESCRIBED))?;
    println!("  cold index {:7.2} s  wall {:7.2} s  CPU  {megabytes:.0} MB", cold.wall, cold.cpu);

    let ripgrep = ["rg", "--no-config", "--count", "timeout", "."].map(OsStr::new);
    let compare = |name: &str, text, prepare: &dyn Fn(usize) -> Result<()>| -> Result<_> {
        // The two take turns, so that other load on the machine falls on both alike.
        let rounds = (0..ROUNDS).map(|round| {
            prepare(round)?;
            Ok((time(&ask(text))?, time(&ripgrep)?))
        });
        let (ours, theirs): (Vec<_>, Vec<_>) = rounds.collect::<Result<_>>()?;
        let (ours, theirs) = (median(&ours), median(&theirs));
        let ratio = ours.wall / theirs.wall;
        let [wall, cpu, rg_wall, rg_cpu] =
            [ours.wall, ours.cpu, theirs.wall, theirs.cpu].map(|s| s * 1e3);
        println!(
            "  {name:10} {wall:7.0} ms wall {cpu:7.0} ms CPU  {ratio:.2} of ripgrep's {rg_wall:.0} ms ({rg_cpu:.0} CPU)"
        );
        Ok((ours, ratio))
    };
    let warm = QUERIES.map(|(name, text)| compare(name, text, &|_| Ok(())));
    let warm = warm.into_iter().collect::<Result<Vec<_>>>()?;
    compare("3 edits", DESCRIBED, &|round| {
        for file in 0..3 {
            let text = fs::read(&sources[round * 3 + file])?;
            fs::write(tree.join(format!("edited{file}.rs")), text)?;
        }
        Ok(())
    })?;
    std::env::set_current_dir(crate::repository())?;
    let worst_ratio = warm.iter().map(|(_, ratio)| *ratio).fold(0.0, f64::max);
    Ok(Figures { cold, megabytes, warm: warm[0].0, worst_ratio })
}

/// Ends each copy differently, since the index would keep equal files only once.
fn fill(tree: &Path, sources: &[PathBuf], copies: usize) -> Result<usize> {
    let mut bytes = 0;
    for copy in 0..copies {
        for (number, source) in sources.iter().enumerate() {
            let destination = tree.join(copy.to_string()).join(source.strip_prefix("/")?);
            let destination =
                PathBuf::from(destination.to_string_lossy().replace("/.cargo/", "/cargo/"));
            let mut text = fs::read(source)?;
            text.extend(format!("\n// copy{copy}x{number}\n").bytes());
            fs::create_dir_all(destination.parent().unwrap_or(tree))?;
            bytes += text.len();
            fs::write(destination, text)?;
        }
    }
    Ok(bytes)
}

fn peak_megabytes(command: &[&OsStr]) -> Result<f64> {
    const SCRIPT: &str = "import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
unit = 1 if sys.platform == 'darwin' else 1024
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit / 1e6)";
    let output = Command::new("python3").args(["-c", SCRIPT]).args(command).output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok(String::from_utf8(output.stdout)?.trim().parse()?)
}
