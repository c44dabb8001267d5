//! Tells a check that could not start from one that ran and failed.

use crate::bar::Reach;
use crate::pattern::{capture, mentions, quoted, re};

/// What a check lacked, going by its `output`. A file or function that only a script asks for
/// may be the very work to be done, so its absence is an ordinary failure.
pub(super) fn obstacle(reach: &Reach, output: &str) -> Option<String> {
    let in_command = |name: &str| mentions(&reach.command, crate::globs::file_name(name));
    output.lines().find_map(|line| {
        let program = re!(
            r"(?:sh|make(?:\[\d+\])?|env|\d+): ['‘]?([^\s:'’]+)['’]?: ",
            r"(?:(?:command )?not found|No such file or directory|Permission denied",
            r"|.*bad interpreter.*|cannot execute.*)$"
        );
        let file = re!(
            r"can't open file '([^']+)'|: \d+: (?:cannot open|Can't open|can't cd to) ([^\s:]+)",
            r"|^Error: Cannot find module '(/[^']+)'$"
        );
        let target = re!(
            r#"Missing script: "?([\w:.-]+)|Command "([^"]+)" not found|Script not found "([^"]+)""#,
            r"|No rule to make target [`']([^']+)'\.|no such (?:sub)?command: `([^`]+)`",
        );
        let project = re!(
            r"(no makefile found|could not find `Cargo.toml`|Could not read package.json",
            r"|could not determine executable to run|go.mod file not found|Failed to spawn: .*",
            r"|is not installed for the toolchain|rustup could not choose a version",
            r"|pyenv: \S+: command not found|pyenv: version .* is not installed)"
        );
        if let Some(name) = capture(program, line) {
            let ours = name.contains('/') && !name.starts_with('/') && !name.contains("bin/");
            let problem = if line.ends_with("denied") { "is not executable" } else { "was not found" };
            (in_command(name) || !(ours || reach.sources_files))
                .then(|| format!("{} {problem}", quoted(name)))
        } else if let Some(name) = capture(re!(r"python[\d.]*: No module named '?([\w.]+)"), line) {
            Some(format!("the Python module {} is not installed", quoted(name)))
        } else if let Some(name) = capture(file, line).or_else(|| capture(target, line)) {
            in_command(name).then(|| format!("{} does not exist", quoted(name)))
        } else {
            capture(project, line).map(quoted)
        }
    })
}
