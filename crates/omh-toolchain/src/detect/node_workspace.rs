//! The packages of a Node workspace.

use std::path::Path;

use omh_core::globs::Globs;
use omh_core::re;

use super::ci::{texts, yaml};
use super::folders::below;
use crate::files;

/// The folders of the members of the workspace in `dir`, relative to it.
pub(super) fn members(dir: &Path) -> Vec<String> {
    let (package, pnpm) =
        (files::json(&dir.join("package.json")), yaml(&dir.join("pnpm-workspace.yaml")));
    let listed = package["workspaces"].as_array().or(package["workspaces"]["packages"].as_array());
    let listed = listed.into_iter().flatten().filter_map(|it| it.as_str());
    let patterns: Vec<_> = listed.chain(texts(&pnpm["packages"])).collect();
    let excluded = Globs::new(patterns.iter().filter_map(|it| it.strip_prefix('!')));
    let included = Globs::new(patterns.iter().filter(|it| !it.starts_with('!')));
    let is_member = |inner: &str| {
        (included.is_empty() || included.covers(inner))
            && !excluded.covers(inner)
            && dir.join(inner).join("package.json").exists()
    };
    let is_entered = |it: &Path| !files::name(it).starts_with('.') && !it.ends_with("node_modules");
    below(dir, is_entered, is_member)
}

/// Whether this argument has a package manager run a script in each member.
pub(super) fn is_recursive(argument: &str) -> bool {
    re!(r"^(-r|-ws|--recursive|(--)?workspaces)$").is_match(argument)
}

/// Whether `script` does nothing but run the members' tests.
pub(super) fn only_tests_members(script: &str) -> bool {
    let plain = re!(r"^(p?npm|yarn|run|test|foreach|-A|--all|--if-present|--color|--parallel)$");
    let mut words = script.split_whitespace();
    words.clone().any(is_recursive) && words.all(|it| is_recursive(it) || plain.is_match(it))
}
