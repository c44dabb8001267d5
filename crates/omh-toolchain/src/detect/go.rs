//! Go modules and workspaces.

use super::Project;
use super::project::quote;
use crate::host::Host;

const GOLANGCI: &[&str] = &[".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json"];

pub(super) fn detect(host: &Host, project: &mut Project) {
    if !project.has_manifest() {
        return;
    }
    let packages = packages(&project.text("go.work"));
    project.members =
        packages.split(' ').map(|it| it.replace("/...", "")).filter(|it| it != ".").collect();
    let golangci = project.has(GOLANGCI) && host.has("golangci-lint");
    let lint = if golangci { "golangci-lint run" } else { "go vet" };
    project.checks.insert("test".into(), format!("go test {packages}"));
    project.checks.insert("lint".into(), format!("{lint} {packages}"));
}

/// `./...` stops at a module's edge, so each module that a workspace uses is named.
fn packages(work: &str) -> String {
    let mut in_block = false;
    let mut patterns = Vec::new();
    for line in work.lines().filter_map(|line| line.split("//").next()).map(str::trim) {
        let module = match line.strip_prefix("use").filter(|_| !in_block).map(str::trim) {
            Some("(") => {
                in_block = true;
                continue;
            }
            Some(module) => module,
            None if line == ")" => {
                in_block = false;
                continue;
            }
            None if in_block => line,
            None => continue,
        };
        match module.trim_matches('"').trim_start_matches("./").trim_end_matches('/') {
            "." => patterns.push("./...".to_owned()),
            dir if dir.is_empty() || dir.starts_with('/') || dir.starts_with("..") => {}
            dir => patterns.push(quote(&format!("./{dir}/..."))),
        }
    }
    if patterns.is_empty() { "./...".to_owned() } else { patterns.join(" ") }
}
