//! Cargo packages and workspaces.

use std::path::PathBuf;

use super::Project;
use super::project::texts;
use crate::files;
use crate::host::Host;

pub(super) fn detect(host: &Host, project: &mut Project) {
    if !project.has_manifest() {
        return;
    }
    let manifest = project.manifest("Cargo.toml");
    let workspace = &manifest["workspace"];
    project.members = texts(&workspace["members"]).map(Into::into).collect();
    let scope = if workspace.is_object() { " --workspace" } else { "" };
    project.checks.insert("test".into(), format!("cargo test{scope}"));

    let has_lints = [&manifest, workspace].iter().any(|table| table["lints"]["clippy"].is_object());
    if !has_lints && !project.has(&["clippy.toml", ".clippy.toml"]) {
        return;
    }
    if has_command(host, "clippy") {
        project
            .checks
            .insert("lint".into(), format!("cargo clippy{scope} --all-targets -- -D warnings"));
    } else {
        project.note_absent("Cargo.toml", "lint", "clippy");
    }
}

/// Whether Cargo has this command. rustup puts a `cargo-clippy` and a `cargo-fmt` on `PATH`
/// whether or not their components are installed.
pub(super) fn has_command(host: &Host, verb: &str) -> bool {
    let name = format!("cargo-{verb}");
    let is_installed = |program: PathBuf| {
        let rustup = host.dir("RUSTUP_HOME", ".rustup");
        let mut toolchains = rustup.iter().flat_map(|dir| files::children(dir.join("toolchains")));
        !["clippy", "fmt", "miri"].contains(&verb)
            || !program.with_file_name("rustup").exists()
            || toolchains.any(|toolchain| toolchain.join("bin").join(&name).exists())
    };
    let built_in = ["test", "check", "build", "doc", "bench", "run", "package", "publish"];
    host.has_every_tool || built_in.contains(&verb) || host.program(&name).is_some_and(is_installed)
}
