//! Reads a file's imports.

use super::paths;
use super::words::in_name;

/// More lines than any one import statement has.
const LONGEST_STATEMENT: usize = 100;
pub(super) const SCRIPTS: &str = "js jsx mjs cjs ts tsx mts cts vue svelte";
pub(super) const HEADERS: &str = "c h cc cpp cxx hh hpp hxx m mm";

/// One imported name.
#[derive(Debug)]
pub(super) struct Import {
    /// With `/` between its parts, and starting with `.` when it is relative to the file's folder.
    pub(super) module: String,
    /// Counted from 0.
    pub(super) line: usize,
}

pub(super) fn of(path: &str, text: &str) -> Vec<Import> {
    let extension = paths::extension(path);
    let read: fn(&str) -> Vec<String> = match extension {
        "py" | "pyi" => python,
        "rs" => rust,
        "go" => go,
        "java" | "kt" | "scala" => java,
        "rb" | "rake" => ruby,
        _ if paths::listed(SCRIPTS, extension) => script,
        _ if paths::listed(HEADERS, extension) => include,
        _ => return Vec::new(),
    };
    let mut imports = Vec::new();
    let mut lines = text.lines().map(str::trim_ascii).enumerate();
    while let Some((line, first)) = lines.next() {
        let close = match extension {
            "py" | "pyi" if first.starts_with("from ") && first.contains(" import (") => Some(')'),
            "go" if first.starts_with("import (") => Some(')'),
            "rs" if rust_item(first).starts_with("use ") => Some(';'),
            _ => None,
        };
        let modules = match close.filter(|&close| !first.contains(close)) {
            None => read(first),
            Some(close) => {
                let mut statement = first.to_owned();
                for (_, next) in lines.by_ref().take(LONGEST_STATEMENT) {
                    statement.extend(["\n", next]);
                    if next.contains(close) {
                        break;
                    }
                }
                read(&statement)
            }
        };
        imports.extend(modules.into_iter().map(|module| Import { module, line }));
    }
    imports
}

fn python(statement: &str) -> Vec<String> {
    let (base, names) = match statement.strip_prefix("from ") {
        Some(rest) => rest.split_once(" import ").unwrap_or_default(),
        None => ("", statement.strip_prefix("import ").unwrap_or_default()),
    };
    let dotted = base.trim().trim_start_matches('.');
    let up = match base.trim().len() - dotted.len() {
        0 => String::new(),
        dots => format!("./{}", "../".repeat(dots - 1)),
    };
    let names = names.lines().filter_map(|line| line.split('#').next());
    let names = names.flat_map(|line| line.split([',', '(', ')']));
    let names = names.filter_map(|name| name.split_whitespace().next());
    let join = |name| format!("{dotted}.{name}").trim_start_matches('.').replace('.', "/");
    names.map(|name| format!("{up}{}", join(name))).collect()
}

fn rust_item(line: &str) -> &str {
    line.strip_prefix("pub").and_then(|rest| rest.split_once(' ')).map_or(line, |(_, item)| item)
}

fn rust(statement: &str) -> Vec<String> {
    let item = rust_item(statement);
    if let Some(name) = item.strip_prefix("mod ").and_then(|rest| rest.strip_suffix(';')) {
        return vec![format!("self/{name}")];
    }
    let Some(tree) = item.strip_prefix("use ") else { return Vec::new() };
    let (mut modules, mut open) = (Vec::new(), vec![String::new()]);
    for piece in tree.split_inclusive(['{', '}', ',', ';']).take(4 * LONGEST_STATEMENT) {
        let name = piece.trim_start().split(|c| !in_name(c) && c != ':').next().unwrap_or_default();
        let full = open.last().cloned().unwrap_or_default() + &name.replace("::", "/");
        if piece.ends_with('{') {
            open.push(full);
        } else if !name.is_empty() {
            modules.push(full.trim_end_matches("/self").trim_matches('/').to_owned());
        }
        if piece.ends_with('}') {
            open.pop();
        }
    }
    modules
}

fn go(statement: &str) -> Vec<String> {
    let rest = statement.strip_prefix("import ").unwrap_or_default();
    rest.lines().filter_map(quoted).map(str::to_owned).collect()
}

fn java(line: &str) -> Vec<String> {
    let name = line.strip_prefix("import ").map(|rest| rest.trim_start_matches("static "));
    let name = name.and_then(|name| name.split([';', ' ']).next());
    name.map(|name| name.replace('.', "/")).into_iter().collect()
}

fn ruby(line: &str) -> Vec<String> {
    let up = if line.starts_with("require_relative") { "./" } else { "" };
    let name = (line.starts_with("require") || line.starts_with("autoload")).then(|| quoted(line));
    name.flatten().map(|name| format!("{up}{name}")).into_iter().collect()
}

fn script(line: &str) -> Vec<String> {
    if !line.contains(['"', '\'']) || line.starts_with(['/', '*']) {
        return Vec::new();
    }
    let is_statement = ["import", "export", "}"].iter().any(|start| line.starts_with(start));
    let after = ["require(", "import("].iter().find_map(|call| Some(line.split_once(call)?.1));
    let from = || line.split_once(" from ").map(|(_, rest)| rest).or(line.strip_prefix("import "));
    let name = after.or_else(|| from().filter(|_| is_statement)).and_then(quoted);
    // `@/` and `~/` are the usual names for the top of the sources.
    let name = name.map(|name| name.trim_start_matches("@/").trim_start_matches("~/"));
    name.map(str::to_owned).into_iter().collect()
}

fn include(line: &str) -> Vec<String> {
    let rest = line.strip_prefix('#').and_then(|rest| rest.trim_start().strip_prefix("include"));
    let name = rest.and_then(|rest| rest.split(['"', '<', '>']).nth(1));
    name.map(str::to_owned).into_iter().collect()
}

fn quoted(text: &str) -> Option<&str> {
    text.split(['"', '\'']).nth(1).filter(|name| !name.is_empty())
}
