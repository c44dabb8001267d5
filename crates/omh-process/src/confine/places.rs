//! Where agents and package managers keep their own files.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use super::Request;
use super::rules::Rules;
use crate::environment::Environment;
use crate::find_program;

/// Shared folders that every program expects to write to.
const SYSTEM: &[&str] = &["/dev", "/tmp", "/var/tmp"];

/// Folders under `HOME` that are created first, since a confined job could not.
const MADE: &[&str] = &[".cache", ".claude", ".codex", ".npm"];

/// Folders under `HOME` that are created first if their program is installed.
const MADE_FOR_PROGRAM: &[(&str, &str)] = &[
    ("bun", ".bun/install/cache"),
    ("cargo", ".cargo/git"),
    ("cargo", ".cargo/registry"),
    ("dotnet", ".nuget/packages"),
    ("gemini", ".gemini"),
    ("go", "go/pkg"),
    ("java", ".gradle"),
    ("java", ".m2/repository"),
    ("opencode", ".config/opencode"),
    ("opencode", ".local/share/opencode"),
    ("opencode", ".local/state/opencode"),
    ("pnpm", ".local/share/pnpm/store"),
    ("uv", ".local/share/uv"),
    ("yarn", ".yarn/berry"),
];

/// Paths under `HOME` that are allowed if they exist.
const IF_PRESENT: &[&str] = &[
    ".cargo/.global-cache",
    ".cargo/.package-cache",
    ".cargo/.package-cache-mutate",
    ".config/claude",
    ".hermes",
    ".local/state/claude",
    ".local/state/pnpm",
    ".openclaw",
    "Library/Caches",
    "Library/Keychains",
    "Library/pnpm/store",
];

/// Variables that move one of those folders.
const MOVED_BY: &[&str] = &[
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "GEMINI_CLI_HOME",
    "GOCACHE",
    "GOMODCACHE",
    "GRADLE_USER_HOME",
    "HERMES_HOME",
    "PIP_CACHE_DIR",
    "TMPDIR",
    "UV_CACHE_DIR",
    "XDG_CACHE_HOME",
    "YARN_CACHE_FOLDER",
    "npm_config_cache",
];

/// Adds the strict sandbox's allow-list to `rules`.
pub(super) fn allow_usual(rules: &mut Rules, request: &Request<'_>, extra: &[PathBuf]) {
    let home = request.env.path("HOME");
    for path in SYSTEM {
        rules.allow(Path::new(path), leave_missing);
    }
    if let Some(home) = &home {
        make_home(rules, home, request.env);
        for name in IF_PRESENT {
            rules.allow(&home.join(name), leave_missing);
        }
    }
    if let Some(cargo) = request.env.path("CARGO_HOME") {
        for name in IF_PRESENT.iter().filter_map(|name| name.strip_prefix(".cargo/")) {
            rules.allow(&cargo.join(name), leave_missing);
        }
        for name in ["git", "registry"] {
            rules.allow(&cargo.join(name), |path| fs::create_dir_all(path));
        }
    }
    let extra = extra.iter().filter_map(|path| match path.strip_prefix("~") {
        Ok(rest) => Some(home.as_ref()?.join(rest)),
        Err(_) => Some(request.dir.join(path)),
    });
    for path in MOVED_BY.iter().filter_map(|name| request.env.path(name)).chain(extra) {
        rules.allow(&path, |path| fs::create_dir_all(path));
    }
}

/// Creates and allows what agents and tools would create in `home` at their first start.
pub(super) fn make_home(rules: &mut Rules, home: &Path, env: &Environment) {
    for name in MADE {
        rules.allow(&home.join(name), |path| fs::create_dir(path));
    }
    for (program, name) in MADE_FOR_PROGRAM {
        rules.allow(&home.join(name), |path| match find_program(program, env.search_path()) {
            Some(_) => fs::create_dir_all(path),
            None => leave_missing(path),
        });
    }
    rules.allow(&home.join(".claude.json"), |path| {
        OpenOptions::new().write(true).create_new(true).mode(0o600).open(path)?.write_all(b"{}\n")
    });
}

fn leave_missing(_: &Path) -> io::Result<()> {
    Err(io::ErrorKind::NotFound.into())
}
