//! Where agents and package managers keep their own files.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use super::Request;
use super::rules::Rules;

/// Shared folders that every program expects to write to.
const SYSTEM: &[&str] = &["/dev", "/tmp", "/var/tmp"];

/// Folders under `HOME` that are created first, since a confined job could not.
const MADE_IN_HOME: &[&str] = &[".cache", ".claude", ".codex", ".npm"];

/// Paths under `HOME` that are allowed if they exist.
const IN_HOME: &[&str] = &[
    ".config/claude",
    ".config/opencode",
    ".gemini",
    ".hermes",
    ".local/share/opencode",
    ".local/state/claude",
    ".local/state/opencode",
    ".openclaw",
    ".bun/install/cache",
    ".cargo/.global-cache",
    ".cargo/.package-cache",
    ".cargo/.package-cache-mutate",
    ".gradle",
    ".local/share/pnpm/store",
    ".local/share/uv",
    ".local/state/pnpm",
    ".m2/repository",
    ".nuget/packages",
    ".yarn/berry",
    "Library/Caches",
    "Library/Keychains",
    "Library/pnpm/store",
];

/// Caches under `HOME` that are created if their tool's own folder exists.
const MADE_BESIDE_TOOL: &[&str] = &[".cargo/git", ".cargo/registry", "go/pkg"];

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
        make_home(rules, home);
        for name in IN_HOME {
            rules.allow(&home.join(name), leave_missing);
        }
        for name in MADE_BESIDE_TOOL {
            rules.allow(&home.join(name), |path| fs::create_dir(path));
        }
    }
    if let Some(cargo) = request.env.path("CARGO_HOME") {
        for name in IN_HOME.iter().filter_map(|name| name.strip_prefix(".cargo/")) {
            rules.allow(&cargo.join(name), leave_missing);
        }
        for name in MADE_BESIDE_TOOL.iter().filter_map(|name| name.strip_prefix(".cargo/")) {
            rules.allow(&cargo.join(name), |path| fs::create_dir(path));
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

/// Creates and allows what agents would create in `home` at their first start.
pub(super) fn make_home(rules: &mut Rules, home: &Path) {
    for name in MADE_IN_HOME {
        rules.allow(&home.join(name), |path| fs::create_dir(path));
    }
    rules.allow(&home.join(".claude.json"), |path| {
        OpenOptions::new().write(true).create_new(true).mode(0o600).open(path)?.write_all(b"{}\n")
    });
}

fn leave_missing(_: &Path) -> io::Result<()> {
    Err(io::ErrorKind::NotFound.into())
}
