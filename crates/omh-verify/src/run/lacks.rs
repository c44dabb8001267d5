//! What a failing check says is missing, and whether the slot or the code is to blame.

use std::collections::BTreeSet;

use omh_core::Fault;

use super::{Context, Run};
use crate::Origin;
use crate::diff::Snapshot;
use crate::globs::file_name;
use crate::pattern::{listed, quoted, re};

/// The modules and files that `output` says are missing, as paths.
fn files(output: &str) -> BTreeSet<String> {
    let module = re!(r"No module named '?([\w.]+)|cannot import name '(\w+)' from '([\w.]+)'");
    let file = re!(
        r#"(?:Cannot find (?:module|package)|Failed to (?:load url|resolve import)) ['"]?([^\s'"]+)"#,
        r#"|No such file or directory: '([^']+)'|ENOENT: [^']*'([^']+)'"#,
        r#"|file not found for module `(\w+)`|couldn't read `?([^\s`:]+)|cannot open (\S+?):"#,
        r#"|([^\s:'"]+): (?i:no such file)|can't open file '([^']+)'"#
    );
    let modules = module.captures_iter(output).map(|it| match it.get(1) {
        Some(module) => module.as_str().replace('.', "/"),
        None => format!("{}/{}", it[3].replace('.', "/"), &it[2]),
    });
    let files = file.captures_iter(output).filter_map(|it| it.iter().skip(1).flatten().next());
    let files = files.map(|it| re!(r"^(\.\.?/)+").replace(it.as_str(), "").into_owned());
    modules.chain(files).collect()
}

/// The modules, files, functions and types that `output` says are missing, by their own names.
pub(crate) fn names(output: &str) -> BTreeSet<String> {
    let item = re!(
        r"undefined: (?:\w+\.)?(\w+)|cannot find \w+ `(\w+)`|no `(\w+)` in|no \w+ named `(\w+)`",
        r"|export named '(\w+)'|has no attribute '(\w+)'"
    );
    let items = item.captures_iter(output).filter_map(|it| it.iter().skip(1).flatten().next());
    let files = files(output).into_iter().map(|path| file_name(&path).to_owned());
    items.map(|it| it.as_str().to_owned()).chain(files).collect()
}

/// The git-ignored files at `origin` that `run` failed for want of.
pub(crate) async fn ignored_files(
    context: &Context,
    origin: Origin,
    run: &Run,
    tracked: &Snapshot,
) -> Result<Vec<String>, Fault> {
    let wanted = files(&run.output);
    if run.passed() || wanted.is_empty() {
        return Ok(Vec::new());
    }
    let is_tracked_folder = |dir: &str| {
        let next = tracked.entries.range(dir.to_owned()..).next();
        dir.is_empty() || (dir.ends_with('/') && next.is_some_and(|it| it.0.starts_with(dir)))
    };
    let is_wanted = |path: &String| {
        let module =
            re!(r"(/(__init__|index|mod))?(\.(py|rs|rb|json|node|[cm]?[jt]sx?)|\.[\w.-]*so)$")
                .replace(path, "");
        [path.as_str(), &module].into_iter().filter(|it| !it.is_empty()).any(|form| {
            wanted.iter().any(|name| {
                form.strip_suffix(name.as_str()).is_some_and(is_tracked_folder)
                    || (name.starts_with('/') && name.ends_with(&format!("/{form}")))
                    || (path.ends_with(".py") && crate::globs::folder(path) == name)
            })
        })
    };
    Ok(context.bench.ignored(origin).await?.into_iter().filter(is_wanted).collect())
}

/// Fails if `run` of a project's check is red for want of something that no change would supply.
pub(crate) async fn refuse_a_bare_slot(
    context: &Context,
    command: &str,
    run: &Run,
    tracked: &mut Snapshot,
) -> Result<(), Fault> {
    let (command, output) = (quoted(command), run.output.trim_end());
    let ignored = ignored_files(context, Origin::Base, run, tracked).await?;
    if !ignored.is_empty() {
        return Err(Fault::new(
            format!(
                "The check {command} fails in a fresh clone for want of {}, which your checkout \
                 has and git ignores.\n{output}",
                listed(ignored)
            ),
            "In .omh/harness_manifest.md, name it under `copy`, or give a `setup` command that \
             makes it. Or commit it.",
        ));
    }
    // With some tests passing, what is missing may be optional.
    if run.passed() || run.tests.as_ref().is_some_and(|it| it.counts.passed > 0) {
        return Ok(());
    }
    match uninstalled(context, run, tracked).await? {
        None => Ok(()),
        Some((package, manifest)) => Err(Fault::new(
            format!(
                "The check {command} runs no test, since {}, which {} asks for, is not \
                 installed.\n{output}",
                quoted(&package),
                quoted(&manifest)
            ),
            "Install it, or give a `setup` command in .omh/harness_manifest.md that does.",
        )),
    }
}

/// A package that `run` lacked, with the file that lists it as a dependency.
async fn uninstalled(
    context: &Context,
    run: &Run,
    tracked: &mut Snapshot,
) -> Result<Option<(String, String)>, Fault> {
    let missing =
        re!(r"No module named '(\w+)'|Cannot find (?:module|package) '((?:@[\w.-]+/)?\w[\w.-]*)");
    let missing: BTreeSet<_> = (missing.captures_iter(&run.output))
        .filter_map(|it| Some(it.get(1).or(it.get(2))?.as_str()))
        .collect();
    if missing.is_empty() {
        return Ok(None);
    }
    let is_manifest = re!(
        r"(^|/)(package\.json|pyproject\.toml|setup\.(py|cfg)|Pipfile|[^/]*requirements[^/]*(/[^/]+)?\.(txt|in))$"
    );
    let manifests: Vec<_> =
        tracked.entries.keys().filter(|it| is_manifest.is_match(it)).cloned().collect();
    tracked.load(context.trees.as_ref(), &manifests).await?;
    let plain = |name: &str| name.to_lowercase().replace('_', "-");
    // A requirement starts a line or a string, and what follows is a version or nothing.
    let requirement = re!(
        r#"(?m)(?:^\s*|["'])([@\w][\w./-]*)\s*(?:[<>=~!]=|[<>\[;]|["']\s*[,\]:]|["']?$|= *["{])"#
    );
    let own_name = re!(r#"(?m)\bname"?\s*[=:]\s*["']?([^"'\s,]+)"#);
    for package in missing {
        let wanted = plain(package);
        let is_it = |name: &str| {
            [&*wanted, &format!("py{wanted}"), &format!("python-{wanted}")].contains(&&*plain(name))
        };
        let names = |pattern: &regex::Regex, path: &str| {
            pattern.captures_iter(tracked.text(path)).any(|it| is_it(&it[1]))
        };
        if !manifests.iter().any(|path| names(own_name, path))
            && let Some(manifest) = manifests.iter().find(|path| names(requirement, path))
        {
            return Ok(Some((package.to_owned(), manifest.clone())));
        }
    }
    Ok(None)
}
