//! `cargo xtask dist`: the packages of a release, for the kind of machine that it runs on.

mod packages;
mod trial;

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use crate::scratch::output;
use crate::{Result, repository, target_folder};

const TOOLS: [&str; 3] = ["wheel==0.48.0", "cargo-zigbuild==0.24.1", "ziglang==0.15.2"];
/// That of CentOS 7, and the oldest that Rust supports.
const GLIBC: &str = "2.17";

#[derive(clap::Args)]
pub(crate) struct Dist {
    /// Pack this binary as it is, to try the packaging [default: a build for old systems too]
    #[arg(long, value_name = "PATH")]
    omh: Option<PathBuf>,
}

/// What each packaging system calls this kind of machine.
struct Platform {
    rust: String,
    wheel: String,
    npm_os: &'static str,
    npm_cpu: &'static str,
}

impl Platform {
    fn here(is_portable: bool) -> Result<Self> {
        let wheel = match (OS, ARCH) {
            ("linux", "x86_64" | "aarch64") if is_portable => {
                format!("manylinux_{}_{ARCH}", GLIBC.replace('.', "_"))
            }
            ("linux", "x86_64" | "aarch64") => format!("linux_{ARCH}"),
            ("macos", "x86_64") => "macosx_10_12_x86_64".into(),
            ("macos", "aarch64") => "macosx_11_0_arm64".into(),
            _ => return Err(format!("omh has no packages for {OS} on {ARCH}").into()),
        };
        let (system, npm_os) =
            if OS == "linux" { ("unknown-linux-gnu", "linux") } else { ("apple-darwin", "darwin") };
        let npm_cpu = if ARCH == "x86_64" { "x64" } else { "arm64" };
        Ok(Self { rust: format!("{ARCH}-{system}"), wheel, npm_os, npm_cpu })
    }
}

impl Dist {
    pub(crate) fn run(self) -> Result<ExitCode> {
        let (target, platform) = (target_folder()?, Platform::here(self.omh.is_none())?);
        let uses_zig = self.omh.is_none() && OS == "linux";
        let tools =
            install(&target.join("dist-tools"), if uses_zig { &TOOLS } else { &TOOLS[..1] })?;
        let omh = match self.omh {
            Some(given) => given.canonicalize()?,
            None => build(&platform, uses_zig.then_some(&tools), &target)?,
        };
        let out = target.join("dist");
        if out.exists() {
            fs::remove_dir_all(&out)?;
        }
        fs::create_dir_all(&out)?;
        packages::archive(&omh, &platform, &out)?;
        packages::wheel(&omh, &platform, &out, &tools)?;
        packages::npm(&omh, &platform, &out)?;
        for package in fs::read_dir(&out)? {
            let package = package?.path();
            trial::install_and_use(&package, &tools)?;
            println!("{} installs and works", package.display());
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Installs `packages` from PyPI into `folder`, and gives the folder of their programs.
fn install(folder: &Path, packages: &[&str]) -> Result<PathBuf> {
    let bin = folder.join("bin");
    if !bin.join("pip").exists() {
        output(Command::new("python3").args(["-m", "venv"]).arg(folder))?;
    }
    output(Command::new(bin.join("pip")).args(["install", "--quiet"]).args(packages))?;
    Ok(bin)
}

/// Builds the binary. Zig can link against an older glibc than the machine has.
fn build(platform: &Platform, zig: Option<&PathBuf>, target: &Path) -> Result<PathBuf> {
    let mut command =
        Command::new(zig.map_or(env!("CARGO").into(), |it| it.join("cargo-zigbuild")));
    match zig {
        Some(tools) => command.env("CARGO_ZIGBUILD_PYTHON_PATH", tools.join("python")).args([
            "zigbuild",
            "--target",
            &format!("{}.{GLIBC}", platform.rust),
        ]),
        None => command.args(["build", "--target", &platform.rust]),
    };
    command.args(["--release", "--locked", "--package", "omh-cli"]).current_dir(repository());
    output(command.stderr(Stdio::inherit()))?;
    Ok(target.join(&platform.rust).join("release/omh"))
}
