//! Cargo packages and workspaces.

use super::Project;
use crate::files;
use crate::host::Host;

pub(super) fn detect(host: &Host, project: &mut Project) {
    if !project.has_manifest() {
        return;
    }
    let manifest = project.manifest("Cargo.toml");
    let workspace = &manifest["workspace"];
    let scope = if workspace.is_object() { " --workspace" } else { "" };
    project.checks.insert("test", format!("cargo test{scope}"));

    let has_lints = [&manifest, workspace].iter().any(|table| table["lints"]["clippy"].is_object());
    if !has_lints && !project.has(&["clippy.toml", ".clippy.toml"]) {
        return;
    }
    if host.has_every_tool || has_clippy(host) {
        project.checks.insert("lint", format!("cargo clippy{scope} --all-targets -- -D warnings"));
    } else {
        project.note_absent("Cargo.toml", "lint", "clippy");
    }
}

/// rustup puts a `cargo-clippy` on `PATH` whether or not the component is installed.
fn has_clippy(host: &Host) -> bool {
    host.program("cargo-clippy").is_some_and(|program| {
        let rustup = host.dir("RUSTUP_HOME", ".rustup");
        let mut toolchains = rustup.iter().flat_map(|dir| files::children(dir.join("toolchains")));
        !program.with_file_name("rustup").exists()
            || toolchains.any(|toolchain| toolchain.join("bin/cargo-clippy").exists())
    })
}
