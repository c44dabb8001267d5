//! What the result of a set-up command depends on.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use omh_core::re;
use serde_json::{Value, json};

use super::listing::Listing;
use super::slot::Slot;
use super::stamp::Fingerprint;
use crate::detect::is_aside;
use crate::files;

/// The files that decide what the detected commands install.
const INPUTS: &str = "package.json package-lock.json npm-shrinkwrap.json .npmrc pnpm-lock.yaml \
    pnpm-workspace.yaml .pnpmfile.cjs yarn.lock .yarnrc .yarnrc.yml bun.lock bun.lockb \
    bunfig.toml pyproject.toml setup.py setup.cfg uv.lock uv.toml poetry.lock poetry.toml \
    .python-version";

/// Further files on which a command of the user's may depend.
const OTHER_INPUTS: &str = "Cargo.toml Cargo.lock go.mod go.sum Gemfile Gemfile.lock \
    composer.json composer.lock Pipfile Pipfile.lock pdm.lock pixi.lock environment.yml mix.lock \
    pom.xml build.gradle build.gradle.kts constraints.txt";

/// What a manifest says of its package that changes nothing of what is installed.
const DESCRIPTIVE: &str = "version description keywords author authors contributors maintainers \
    license readme homepage repository bugs urls funding classifiers categories documentation files \
    main module types typings exports browser sideEffects jest ava xo eslintConfig prettier";
/// The tools whose settings in `pyproject.toml` have a say in an install.
const BUILD_TOOLS: &str = "uv poetry pdm hatch flit setuptools setuptools_scm maturin scikit-build";

pub(super) fn is_manifest(file: &Path) -> bool {
    is_listed(INPUTS, files::name(file))
}

fn is_listed(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|it| it == name)
}

/// A fingerprint of `command` and of the files on which its result depends.
pub(super) fn inputs(slot: &Slot<'_>, command: &str, listing: &Listing) -> String {
    let text = |path: &Path| files::text(slot.tree.join(path));
    // The scripts and lists that the command names count, and the lists that those name.
    let mut paths = named(command, Path::new(""), listing);
    for _ in 0..2 {
        let inner =
            paths.iter().flat_map(|it| named(&text(it), it.parent().unwrap_or(it), listing));
        paths.extend(Vec::from_iter(inner.filter(|it| is_requirements(it))));
    }
    let tops = ["package.json", "pyproject.toml", "pnpm-workspace.yaml", "setup.py", "setup.cfg"];
    let said = paths
        .iter()
        .map(|it| text(it))
        .chain(tops.map(|it| dependencies(slot, it.as_ref(), command)));
    let said: String = said.chain([command.to_owned()]).collect();
    // What lies with the documents or the examples counts only where something refers to it.
    let is_in_use = |file: &Path| {
        let top = file.iter().next().and_then(|it| it.to_str()).unwrap_or_default();
        !is_aside(top) || re!(r"[\w.-]+").find_iter(&said).any(|it| it.as_str() == top)
    };
    let is_input = |file: &&PathBuf| {
        let name = files::name(file);
        let is_other = slot.request.setup.is_some() && is_listed(OTHER_INPUTS, name);
        let is_list =
            is_requirements(file) && (slot.request.setup.is_some() || command.contains("pip"));
        let is_compiled =
            installs_package(command) && re!(r"\.(pyx|pxd|c|cc|cpp|h|hpp|rs)$").is_match(name);
        let is_patch = name.ends_with(".patch") && file.iter().any(|part| part == "patches");
        is_patch || (is_manifest(file) || is_other || is_list || is_compiled) && is_in_use(file)
    };
    // A lock file at the top counts even if it is ignored.
    let top = listing.entries.iter().filter(|path| path.parent() == Some(Path::new("")));
    let others: Vec<_> = listing.sources.iter().chain(top).filter(is_input).collect();

    let mut fingerprint = Fingerprint::default();
    fingerprint.add("", command.as_bytes());
    for path in BTreeSet::from_iter(paths.iter().copied().chain(others)) {
        // A command that names a manifest may make any use of it.
        let is_whole = paths.contains(path);
        fingerprint.add(
            path,
            (if is_whole { text(path) } else { dependencies(slot, path, command) }).as_bytes(),
        );
    }
    fingerprint.finish()
}

/// The sources that `text`, which lies in `dir`, names.
fn named<'a>(text: &str, dir: &Path, listing: &'a Listing) -> BTreeSet<&'a PathBuf> {
    let words = text.split(|c: char| c.is_whitespace() || ";&|()<>'\"".contains(c));
    let words = words.map(str::to_owned).chain(shlex::split(text).unwrap_or_default());
    let source = |word: String| {
        let name = if word == "make" { "Makefile" } else { word.trim_start_matches("./") };
        listing.source(name).or_else(|| listing.source(&omh_core::globs::join(dir.to_str()?, name)))
    };
    words.filter_map(source).collect()
}

fn is_requirements(file: &Path) -> bool {
    re!(r"(requirem|constraints).*\.txt$").is_match(&file.to_string_lossy())
}

/// Whether `command` records the project's own version and programs among the installed packages.
fn installs_package(command: &str) -> bool {
    re!(r#"pip3? install (.* )?['"]?\.(['"\[ )]|$)|poetry install"#).is_match(command)
}

/// What the file at `path` says of dependencies. Of a file in an unknown format, that is all of it.
fn dependencies(slot: &Slot<'_>, path: &Path, command: &str) -> String {
    let (text, name) = (files::text(slot.tree.join(path)), files::name(path));
    let parsed: Option<Value> = match name {
        "package.json" | "package-lock.json" | "npm-shrinkwrap.json" => {
            serde_json::from_str(&text).ok()
        }
        "pyproject.toml" | "Cargo.toml" | "Cargo.lock" | "uv.lock" => toml::from_str(&text).ok(),
        _ => None,
    };
    let Some(mut all) = parsed else { return text };
    let keeps_version = name == "pyproject.toml" && installs_package(command);
    let describes = |key: &str| is_listed(DESCRIPTIVE, key) && !(key == "version" && keeps_version);
    for table in ["", "/project", "/package", "/workspace/package", "/tool/poetry"] {
        retain(all.pointer_mut(table), |key| !describes(key));
    }
    retain(all.get_mut("tool"), |tool| is_listed(BUILD_TOOLS, tool));
    // Of the scripts, only those count that an install runs, or that those or the command may.
    let runs_scripts = re!(r"\brun\b|build|gen").is_match(command)
        || all["scripts"]
            .as_object()
            .is_some_and(|it| it.keys().any(|it| re!(r"install$|prepare$").is_match(it)));
    retain(Some(&mut all), |key| key != "scripts" || runs_scripts);
    // A lock file lists the project's own packages too.
    for (folder, package) in
        all.get_mut("packages").and_then(Value::as_object_mut).into_iter().flatten()
    {
        retain(Some(package), |key| folder.contains("node_modules") || !describes(key));
    }
    for package in all.get_mut("package").and_then(Value::as_array_mut).into_iter().flatten() {
        let is_own = re!(r#"^null$|"(editable|virtual)""#).is_match(&package["source"].to_string());
        retain(Some(package), |key| !is_own || key != "version");
    }
    all.as_object_mut().into_iter().for_each(|it| it.retain(|_, it| *it != json!({})));
    all.to_string()
}

fn retain(table: Option<&mut Value>, keeps: impl Fn(&str) -> bool) {
    table.and_then(Value::as_object_mut).into_iter().for_each(|it| it.retain(|key, _| keeps(key)));
}
