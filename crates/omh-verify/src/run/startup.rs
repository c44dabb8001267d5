//! Tells a check that could not start from one that ran and failed.
//!
//! A file, module or function that only a script asks for may be the very work to be done, so its
//! absence is an ordinary failure.

use crate::bar::Reach;
use crate::globs::file_name;
use crate::pattern::{capture, mentions, quoted, re};

/// What a check lacked, going by its `output`.
pub(super) fn obstacle(check: &Reach, output: &str) -> Option<String> {
    let project = re!(
        r"(no makefile found|could not find `Cargo.toml`|Could not read package.json",
        r"|could not determine executable to run|go.mod file not found|Failed to spawn: .*",
        r"|is not installed for the toolchain|rustup could not choose a version",
        r"|pyenv: \S+: command not found|pyenv: version .* is not installed)"
    );
    output
        .lines()
        .find_map(|line| {
            (program(check, line).or_else(|| module(check, line)).or_else(|| target(check, line)))
                .or_else(|| capture(project, line).map(quoted))
        })
        .or_else(|| compiler(output, false))
}

/// The compiler that a build lacked. Packages that need none may have passed their tests.
pub(super) fn compiler(output: &str, has_passes: bool) -> Option<String> {
    let absent = re!(
        r#"(cgo: C compiler "[^"]*" not found|\S+ requires cgo|linker `[^`]*` not found"#,
        r"|No CMAKE_\w+_COMPILER could be found|No compiler is provided in this environment)"
    );
    // With no C compiler Go turns cgo off, and says no more than this.
    let no_file = re!("(build constraints exclude all Go files)");
    let said = capture(absent, output).or(capture(no_file, output).filter(|_| !has_passes))?;
    Some(format!("a compiler that it needs was not found ({})", quoted(said)))
}

/// The lines of `output` that say that a program or a module is missing.
pub(super) fn wants(output: &str) -> impl Iterator<Item = &str> {
    let want = re!(
        r"(?:: (?:command )?not found|^\S*(?:make|env)\S*: .*: No such file or directory)$",
        r"|No module named |Cannot find (?:module|package) |\bspawn(?:Sync)? \S+ ENOENT"
    );
    output.lines().map(str::trim).filter(|line| want.is_match(line))
}

fn program(check: &Reach, line: &str) -> Option<String> {
    let complaint = re!(
        r"(?:sh|make(?:\[\d+\])?|env|\d+): ['‘]?([^\s:'’]+)['’]?: ",
        r"(?:(?:command )?not found|No such file or directory|Permission denied",
        r"|.*bad interpreter.*|cannot execute.*)$"
    );
    let name = capture(complaint, line)?;
    let is_run = check.uses(&[file_name(name)])
        || (re!(r"not found$|env: ").is_match(line) && mentions(&check.text, name));
    let is_the_projects = name.contains('/') && !name.starts_with('/') && !name.contains("bin/");
    let may_be_the_work = is_the_projects || (check.sources_files && !is_tool(name));
    let problem = if line.ends_with("denied") { "is not executable" } else { "was not found" };
    (is_run && (is_in_command(check, name) || !may_be_the_work))
        .then(|| format!("{} {problem}", quoted(name)))
}

fn module(check: &Reach, line: &str) -> Option<String> {
    let name = capture(re!(r"python[\d.]*: No module named '?([\w.]+)"), line)?;
    (is_in_command(check, name) || is_tool(name))
        .then(|| format!("the Python module {} is not installed", quoted(name)))
}

fn target(check: &Reach, line: &str) -> Option<String> {
    let complaint = re!(
        r"can't open file '([^']+)'|: 0: (?:cannot|Can't) open ([^\s:]+)|can't cd to (\S+)",
        r"|^Error: Cannot find module '(/[^']+)'$|No rule to make target [`']([^']+)'\.",
        r#"|Missing script: "?([\w:.-]+)|(?:Command|Script not found) "([^"]+)"(?: not found|$)"#,
        r"|no such (?:sub)?command: `([^`]+)`",
    );
    let name = capture(complaint, line).filter(|name| is_in_command(check, name))?;
    Some(format!("{} does not exist", quoted(name)))
}

fn is_in_command(check: &Reach, name: &str) -> bool {
    mentions(&check.command, file_name(name))
}

fn is_tool(name: &str) -> bool {
    let tool = re!(
        r"test|lint|runner|jest|mocha|ruff|mypy|flake8|black|coverage",
        r"|^(python[\d.]*|[tn]ox|uv|poetry|node|p?npm|npx|yarn|tsc|cargo|go|make)$"
    );
    tool.is_match(name)
}
