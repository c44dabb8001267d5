//! The validator against ripgrep, on the sources of this workspace's dependencies.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{cargo, median, time};
use crate::Result;

const TREE_BYTES: u64 = 200_000_000;
const ROUNDS: usize = 9;
/// The most that the validator may take, as a multiple of ripgrep's time.
const TARGET: f64 = 2.0;
const EXTENSIONS: [&str; 9] = ["rs", "md", "toml", "c", "h", "py", "js", "sh", "yml"];

/// The characters that the validator's hidden-character rules look for.
const HIDDEN: &str = r"[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}\x{2800}--[\t\n\r ]]";

pub(super) fn run() -> Result<bool> {
    cargo(&["build", "--release", "--package", "omh-validator", "--example", "xtask"])?;
    let metadata = cargo(&["metadata", "--format-version=1", "--filter-platform=host-tuple"])?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let target =
        Path::new(metadata["target_directory"].as_str().ok_or("cargo named no target folder")?);
    let program = target.join("release/examples/xtask");

    let tree = tempfile::tempdir()?;
    let (files, bytes) = fill(tree.path(), &sources(&metadata))?;
    println!("{files} files, {} MB; median of {ROUNDS} runs", bytes / 1_000_000);

    let validator = [program.as_os_str(), OsStr::new("validate"), tree.path().as_os_str()];
    let mut ripgrep = ["rg", "--no-config", "--hidden", "--line-number", "--column", HIDDEN]
        .map(OsStr::new)
        .to_vec();
    ripgrep.push(tree.path().as_os_str());
    // The two take turns, so that other load on the machine falls on both alike.
    let rounds = (0..ROUNDS).map(|_| Ok((time(&validator)?, time(&ripgrep)?)));
    let (ours, theirs): (Vec<_>, Vec<_>) = rounds.collect::<Result<_>>()?;
    let (ours, theirs) = (median(&ours), median(&theirs));

    let (wall, cpu) = (ours.wall / theirs.wall, ours.cpu / theirs.cpu);
    println!("validator  {:.2} s wall  {:.2} s CPU", ours.wall, ours.cpu);
    println!("ripgrep    {:.2} s wall  {:.2} s CPU", theirs.wall, theirs.cpu);
    println!("ratio      {wall:.2}   wall  {cpu:.2}   CPU  (target: at most {TARGET})");
    Ok(wall <= TARGET && cpu <= TARGET)
}

/// The source files of every package from a registry.
pub(super) fn sources(metadata: &Value) -> Vec<PathBuf> {
    let packages = metadata["packages"].as_array().into_iter().flatten();
    packages
        .filter(|package| package["source"].is_string())
        .filter_map(|package| Path::new(package["manifest_path"].as_str()?).parent())
        .flat_map(|folder| {
            ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten()
        })
        .map(ignore::DirEntry::into_path)
        .filter(|path| {
            path.is_file() && EXTENSIONS.iter().any(|one| path.extension() == Some(OsStr::new(one)))
        })
        .collect()
}

/// Copies all the sources into the tree as often as it takes, and counts the files and bytes.
fn fill(tree: &Path, sources: &[PathBuf]) -> Result<(usize, u64)> {
    let (mut files, mut bytes) = (0_usize, 0);
    if sources.is_empty() {
        return Err("cargo listed no dependency sources".into());
    }
    while bytes < TREE_BYTES {
        let copy = tree.join(files.to_string());
        for source in sources {
            let destination = copy.join(source.strip_prefix("/")?);
            fs::create_dir_all(destination.parent().unwrap_or(&copy))?;
            bytes += fs::copy(source, destination)?;
            files += 1;
        }
    }
    Ok((files, bytes))
}
