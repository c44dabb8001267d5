//! An archive, a wheel and an npm package around one binary.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::Platform;
use crate::scratch::output;
use crate::{Result, repository};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const SUMMARY: &str =
    "Keeps a coding agent working on a project for days, and commits only verified work";

/// Copies the binary, and `files` of the repository, into `folder`.
fn fill(folder: &Path, omh: &Path, files: &[&str]) -> Result<()> {
    fs::create_dir_all(folder)?;
    fs::copy(omh, folder.join("omh"))?;
    for file in files {
        output(Command::new("cp").arg("-R").arg(repository().join(file)).arg(folder))?;
    }
    Ok(())
}

/// The names in it are those that the Action and the metadata for `cargo binstall` expect.
pub(super) fn archive(omh: &Path, platform: &Platform, out: &Path) -> Result<()> {
    let (stage, name) = (tempfile::tempdir()?, format!("omh-v{VERSION}-{}", platform.rust));
    let folder = stage.path().join(&name);
    fill(
        &folder,
        omh,
        &["README.md", "CHANGELOG.md", "LICENSE", "NOTICE", "docs", "integrations"],
    )?;
    output(Command::new(omh).arg("man").arg(folder.join("man")))?;
    fs::create_dir(folder.join("completions"))?;
    for (shell, file) in [("bash", "omh.bash"), ("fish", "omh.fish"), ("zsh", "_omh")] {
        let script = output(Command::new(omh).args(["completions", shell]))?;
        fs::write(folder.join("completions").join(file), script)?;
    }
    let file = out.join(format!("{name}.tar.gz"));
    output(Command::new("tar").arg("-czf").arg(file).arg(&name).current_dir(&stage)).map(drop)
}

pub(super) fn wheel(omh: &Path, platform: &Platform, out: &Path, tools: &Path) -> Result<()> {
    let stage = tempfile::tempdir()?;
    let [data, info] =
        ["data", "dist-info"].map(|it| stage.path().join(format!("omh-{VERSION}.{it}")));
    fill(&data.join("scripts"), omh, &[])?;
    fs::create_dir(&info)?;
    for file in ["LICENSE", "NOTICE"] {
        fs::copy(repository().join(file), info.join(file))?;
    }
    let about = format!("Name: omh\nVersion: {VERSION}\nSummary: {SUMMARY}\nLicense: MIT");
    fs::write(info.join("METADATA"), format!("Metadata-Version: 2.1\n{about}\n"))?;
    let kind = format!("Generator: omh\nRoot-Is-Purelib: false\nTag: py3-none-{}", platform.wheel);
    fs::write(info.join("WHEEL"), format!("Wheel-Version: 1.0\n{kind}\n"))?;
    let mut pack = Command::new(tools.join("wheel"));
    output(pack.arg("pack").arg(stage.path()).arg("--dest-dir").arg(out)).map(drop)
}

pub(super) fn npm(
    omh: &Path,
    Platform { npm_os, npm_cpu, .. }: &Platform,
    out: &Path,
) -> Result<()> {
    let stage = tempfile::tempdir()?;
    fill(stage.path(), omh, &["README.md", "LICENSE", "NOTICE"])?;
    let mut package = json!({
        "name": format!("omh-{npm_os}-{npm_cpu}"), "version": VERSION, "description": SUMMARY,
        "license": "MIT", "bin": {"omh": "omh"}, "os": [npm_os], "cpu": [npm_cpu],
    });
    if *npm_os == "linux" {
        package["libc"] = json!(["glibc"]);
    }
    fs::write(stage.path().join("package.json"), format!("{package:#}\n"))?;
    let mut pack = Command::new("npm");
    output(pack.args(["pack", "--pack-destination"]).arg(out).current_dir(&stage)).map(drop)
}
