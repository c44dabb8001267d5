//! The variables that keep a slot's commands away from the checkout and from other slots.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use omh_process::Env;
use serde_json::Value;

use super::caches;
use super::python::Python;
use super::slot::Slot;
use crate::detect::{Ecosystem, Project, Survey};
use crate::files;

/// Variables that tie a tool to the place where omh was started.
const TIES: &[&str] = &[
    "INIT_CWD",
    "npm_config_local_prefix",
    "UV_PROJECT",
    "UV_PROJECT_ENVIRONMENT",
    "UV_WORKING_DIR",
];

/// Variables that send uv and Poetry to an environment of the user's.
const ENVIRONMENTS: &[&str] = &["VIRTUAL_ENV", "UV_SYSTEM_PYTHON"];

/// Variables that send what is installed for a whole user to the slot's own prefix.
const INSTALL_PLACES: &[(&str, &str)] = &[
    ("CARGO_INSTALL_ROOT", ""),
    ("GOBIN", "bin"),
    ("PYTHONUSERBASE", ""),
    ("UV_TOOL_BIN_DIR", "bin"),
    ("UV_TOOL_DIR", "uv"),
];

/// Variables that send what tools write while they run to a scratch folder.
const OUTPUT_PLACES: &[(&str, &str)] = &[
    ("CARGO_TARGET_DIR", "target"),
    ("COVERAGE_FILE", "coverage"),
    ("HYPOTHESIS_STORAGE_DIRECTORY", "hypothesis"),
    ("MYPY_CACHE_DIR", "mypy"),
    ("RUFF_CACHE_DIR", "ruff"),
];

pub(super) fn build(slot: &Slot<'_>, survey: &Survey, python: &Python) -> Env {
    let mut env = Env::new();
    let mut unset = |names: &[&str]| {
        let present = names.iter().filter(|name| slot.host.var(name).is_some());
        env.extend(present.map(|name| (name.into(), None)));
    };
    if !slot.is_checkout() {
        unset(TIES);
    }
    if python.replaces_users_venv() {
        unset(ENVIRONMENTS);
    }
    if python.is_managed() {
        unset(&["CONDA_PREFIX", "POETRY_ACTIVE"]);
    }
    let mut set = |name: &str, value: OsString| {
        env.retain(|(known, _)| known != name);
        env.push((name.into(), Some(value).filter(|value| !value.is_empty())));
    };

    set("PATH", join(path(slot, survey, python)));
    set("PYTHONPYCACHEPREFIX", caches::bytecode_dir(slot).into());
    set("PYTHONPATH", join(python.hook(slot).into_iter().chain(imports(slot, "PYTHONPATH"))));
    for name in ["NODE_PATH", "MYPYPATH"].into_iter().filter(|it| slot.host.var(it).is_some()) {
        set(name, join(imports(slot, name)));
    }
    for (name, folder) in INSTALL_PLACES.iter().filter(|_| !slot.is_checkout()) {
        set(name, slot.prefix().join(folder).components().collect::<PathBuf>().into());
    }
    if let Some(venv) = python.venv(slot) {
        set("VIRTUAL_ENV", venv.into());
    }
    if survey.of(Ecosystem::Python).next().is_some() && !slot.is_checkout() {
        set("POETRY_VIRTUALENVS_CREATE", "true".into());
        set("POETRY_VIRTUALENVS_IN_PROJECT", "true".into());
    }
    if survey.of(Ecosystem::Node).next().is_some() {
        // Corepack would otherwise wait for an answer, and write its choice into package.json.
        set("COREPACK_ENABLE_DOWNLOAD_PROMPT", "0".into());
        set("COREPACK_ENABLE_AUTO_PIN", "0".into());
    }
    if survey.of(Ecosystem::Go).next().is_some() {
        set("GOFLAGS", go_flags(slot));
    }
    let own = if slot.tree.join("Cargo.toml").exists() { &slot.tree } else { &slot.scratch };
    if shares_cargo_dir(slot, "target-dir") || has_unignored_target(slot, survey) {
        set("CARGO_TARGET_DIR", own.join("target").into());
    }
    if shares_cargo_dir(slot, "build-dir") {
        set("CARGO_BUILD_BUILD_DIR", own.join("target").into());
    }
    if slot.request.is_read_only {
        OUTPUT_PLACES.iter().for_each(|(name, it)| set(name, slot.scratch.join(it).into()));
        set("UV_NO_SYNC", "1".into());
        let mut options = slot.host.var("PYTEST_ADDOPTS").map(OsString::from).unwrap_or_default();
        let cache = format!("cache_dir={}", slot.scratch.join("pytest").display());
        options.push(format!(" -o {}", shlex::try_quote(&cache).unwrap_or_default()));
        set("PYTEST_ADDOPTS", options);
    }
    env
}

fn path(slot: &Slot<'_>, survey: &Survey, python: &Python) -> Vec<PathBuf> {
    // Relative, so that each project of a tree finds its own tools after its `cd`.
    let nested = survey.of(Ecosystem::Node).any(|project| !project.folder.is_empty());
    let mut dirs = Vec::from_iter(nested.then(|| PathBuf::from("node_modules/.bin")));
    let has_own = |it: &Project| !it.folder.is_empty() && it.install.is_some();
    dirs.extend(survey.of(Ecosystem::Python).any(has_own).then(|| ".venv/bin".into()));
    dirs.push(slot.tree.join("node_modules/.bin"));
    dirs.push(slot.tree.join(".venv/bin"));
    dirs.extend(python.bin(slot));
    dirs.extend((!slot.is_checkout()).then(|| slot.prefix().join("bin")));

    let replaced = slot.host.active_venv().filter(|_| python.replaces_users_venv());
    let replaced = replaced.map(|venv| venv.join("bin"));
    let mut inherited = slot.host.list("PATH");
    if inherited.is_empty() {
        inherited = ["/usr/local/bin", "/usr/bin", "/bin"].map(PathBuf::from).into();
    }
    for dir in inherited.into_iter().filter(|dir| Some(files::real(dir)) != replaced) {
        // Tools that the user keeps in an ignored folder stay; what a build makes does not.
        let is_built = |dir: &Path| dir.starts_with("target") || dir.ends_with("node_modules/.bin");
        let moved = slot.host.in_checkout(&dir);
        let moved = moved.filter(|inside| is_built(inside) || slot.tree.join(inside).is_dir());
        dirs.push(moved.map_or(dir, |inside| slot.tree.join(inside)));
    }
    dirs
}

/// An import path that leads into the slot wherever it led to the checkout's code. That holds for
/// a folder that the slot lacks, too: falling back would hide its removal.
fn imports(slot: &Slot<'_>, variable: &str) -> Vec<PathBuf> {
    let moved = |dir: PathBuf| match slot.host.in_checkout(&dir) {
        Some(inside) if !inside.ends_with("site-packages") => slot.tree.join(inside),
        _ => dir,
    };
    slot.host.list(variable).into_iter().map(moved).collect()
}

/// A list like `PATH`. A folder whose name holds the separator cannot be in one.
fn join(dirs: impl IntoIterator<Item = PathBuf>) -> OsString {
    let dirs = dirs.into_iter().map(|dir| dir.components().collect::<PathBuf>());
    std::env::join_paths(dirs.filter(|dir| std::env::join_paths([dir]).is_ok())).unwrap_or_default()
}

/// The user's flags, and one that turns off the cache of test results, which does not see what a
/// test's child processes read.
fn go_flags(slot: &Slot<'_>) -> OsString {
    let saved = || {
        let config = match cfg!(target_os = "macos") {
            true => Path::new(slot.host.var("HOME")?).join("Library/Application Support"),
            false => slot.host.dir("XDG_CONFIG_HOME", ".config")?,
        };
        let text = files::text(slot.host.var("GOENV").map_or(config.join("go/env"), Into::into));
        text.lines().find_map(|line| line.strip_prefix("GOFLAGS=")).map(OsString::from)
    };
    let mut flags = slot.host.var("GOFLAGS").map(Into::into).or_else(saved).unwrap_or_default();
    flags.push(if flags.is_empty() { "-count=1" } else { " -count=1" });
    flags
}

/// Whether a variable or a configuration file sends Cargo's output outside the tree. Cargo tells
/// trees apart only by the times of their files, so it would take another tree's build for this one's.
fn shares_cargo_dir(slot: &Slot<'_>, key: &str) -> bool {
    let leaves =
        |dir: &Path| dir.is_absolute() || dir.components().any(|it| it == Component::ParentDir);
    let variables: &[_] = match key {
        "target-dir" => &["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"],
        _ => &["CARGO_BUILD_BUILD_DIR"],
    };
    let configures = |config: PathBuf| {
        ["config.toml", "config"].iter().any(|name| {
            let table: Value = toml::from_str(&files::text(config.join(name))).unwrap_or_default();
            let dir = table["build"][key].as_str().map(Path::new);
            dir.is_some_and(|dir| leaves(dir) || !config.starts_with(&slot.tree))
        })
    };
    let above = slot.tree.ancestors().map(|dir| dir.join(".cargo"));
    let below = files::folders(&slot.tree).into_iter().map(|dir| dir.join(".cargo"));
    let mut configs = above.chain(below).chain(slot.host.dir("CARGO_HOME", ".cargo"));
    let named =
        variables.iter().filter_map(|name| slot.host.var(name)).any(|it| leaves(it.as_ref()));
    !slot.is_checkout() && (named || configs.any(configures))
}

/// Whether a Cargo project below the top would build into a folder that git sees.
fn has_unignored_target(slot: &Slot<'_>, survey: &Survey) -> bool {
    let ignores = |dir: &Path| files::text(dir.join(".gitignore")).contains("target");
    let mut nested = survey.of(Ecosystem::Cargo).filter(|project| !project.folder.is_empty());
    nested.any(|project| !ignores(&project.dir) && !ignores(&slot.tree))
}
