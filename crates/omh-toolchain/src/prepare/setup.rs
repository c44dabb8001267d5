//! Running the set-up command when, and only when, its result is out of date.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use omh_core::Fault;
use omh_process::{Ending, Env, Job, find_program};

use super::error::{At, PrepareError};
use super::inputs::{inputs, is_manifest};
use super::listing::{INSTALLED, Listing};
use super::python::Python;
use super::slot::Slot;
use super::stamp::{Fingerprint, Stamp};
use crate::detect::{self, Survey};
use crate::files;

/// Package managers, with how to get each.
const MANAGERS: &[(&str, &str)] = &[
    ("npm", "Install Node.js, which comes with npm"),
    ("pnpm", "Install it with `npm install -g pnpm`"),
    ("yarn", "Install it with `corepack enable` or `npm install -g yarn`"),
    ("bun", "Install it with `npm install -g bun`"),
    ("python3", "Install Python"),
    ("uv", "Install it with `pipx install uv`"),
    ("poetry", "Install it with `pipx install poetry`"),
];

pub(super) async fn run_if_stale(
    slot: &Slot<'_>,
    survey: &Survey,
    listing: Listing,
    python: &Python,
    env: impl Fn() -> Env,
) -> Result<(), PrepareError> {
    let mut stamp = Stamp::load(&slot.state);
    let is_current = command(slot, survey).is_some_and(|command| {
        stamp.inputs.contains(&inputs(slot, &command, &listing))
            && stamp.outputs.iter().all(|path| slot.tree.join(path).symlink_metadata().is_ok())
            && stamp.installed == installed(slot, &stamp, python)
    });
    if is_current {
        return Ok(());
    }
    python.renew(slot)?;
    files::remove(&slot.prefix()).at(&slot.prefix())?;
    if command(slot, survey).is_none() && stamp.inputs.is_empty() && stamp.outputs.is_empty() {
        return Ok(());
    }

    // From here until it has succeeded, the stamp vouches for nothing.
    stamp.inputs.clear();
    stamp.save(&slot.state)?;
    // A dependency that was dropped must not linger. Cargo looks after its own folder.
    let old = stamp.outputs.iter().filter(|path| *path != "target").map(PathBuf::from);
    slot.remove_untracked(&old.collect::<Vec<_>>()).await?;
    stamp.outputs.clear();
    stamp.save(&slot.state)?;

    // The old outputs may have held a lock file, so the tree is read afresh.
    let (survey, before) = (detect::survey(slot.host, &slot.tree), Listing::of(&slot.tree));
    let Some(command) = command(slot, &survey) else { return Ok(()) };
    let found = inputs(slot, &command, &before);
    let manifests = read_manifests(slot, &before);
    let result = run(slot, &survey, &command, env()).await;
    restore(manifests)?;

    let after = Listing::of(&slot.tree);
    stamp.outputs = created(&before, &after);
    if result.is_ok() {
        let next = self::command(slot, &detect::survey(slot.host, &slot.tree));
        stamp.inputs = vec![found, inputs(slot, &next.unwrap_or(command), &after)];
        stamp.installed = installed(slot, &stamp, python);
    }
    stamp.save(&slot.state)?;
    result
}

fn command(slot: &Slot<'_>, survey: &Survey) -> Option<String> {
    slot.request.setup.clone().or_else(|| survey.setup()).filter(|it| !it.trim().is_empty())
}

async fn run(
    slot: &Slot<'_>,
    survey: &Survey,
    command: &str,
    env: Env,
) -> Result<(), PrepareError> {
    let path = env.iter().find(|(name, _)| name == "PATH").and_then(|(_, value)| value.clone());
    let needed: Vec<_> = match slot.request.setup {
        Some(_) => command.split_whitespace().take(1).collect(),
        None => survey.installs().map(|install| install.program).collect(),
    };
    needed.iter().try_for_each(|program| require(program, command, path.as_ref()))?;

    let mut job = Job::shell(command, &slot.tree);
    job.log.clone_from(&slot.request.log);
    job.env = env;
    // Nobody is there to answer a question, and checks need the development dependencies.
    job.env.push(("CI".into(), Some("true".into())));
    if slot.host.var("NODE_ENV").is_some_and(|value| value == "production") {
        job.env.push(("NODE_ENV".into(), None));
    }
    let exit = slot.run_in_sight(job, command).await?;
    let ending = match exit.ending {
        Ending::Exited(0) => return Ok(()),
        Ending::Exited(code) => format!("exited with code {code}"),
        Ending::Signalled(signal) => format!("ended by signal {signal}"),
        Ending::Exceeded(_) => "did not finish".into(),
        _ => format!("stopped at its time limit of {:?}", slot.request.timeout),
    };
    let output = format!("{}\n[{ending}]", exit.output.trim_end()).trim_start().to_owned();
    Err(PrepareError::Setup { command: command.to_owned(), output })
}

fn require(program: &str, command: &str, path: Option<&OsString>) -> Result<(), Fault> {
    match MANAGERS.iter().find(|(name, _)| *name == program) {
        Some((_, cure)) if path.and_then(|path| find_program(program, path)).is_none() => {
            Err(Fault::new(
                format!("the set-up command `{command}` needs {program}, which is not on PATH"),
                format!("{cure}, or give another command as `setup` in the manifest."),
            ))
        }
        _ => Ok(()),
    }
}

fn read_manifests(slot: &Slot<'_>, listing: &Listing) -> Vec<(PathBuf, Vec<u8>)> {
    let manifests = listing.sources.iter().filter(|it| is_manifest(it) && !slot.is_checkout());
    let read = |path: PathBuf| files::bytes(&path).ok().map(|bytes| (path, bytes));
    manifests.filter_map(|path| read(slot.tree.join(path))).collect()
}

/// Installers reformat manifests and rewrite lock files, which would pass for an agent's change.
fn restore(manifests: Vec<(PathBuf, Vec<u8>)>) -> Result<(), Fault> {
    for (path, bytes) in manifests {
        if files::real(&path) == path && files::bytes(&path).is_ok_and(|now| now != bytes) {
            std::fs::write(&path, bytes).at(&path)?;
        }
    }
    Ok(())
}

/// A fingerprint of the installed packages, which an agent or a check may have changed.
fn installed(slot: &Slot<'_>, stamp: &Stamp, python: &Python) -> String {
    let mut open = python.site_packages(slot);
    for output in stamp.outputs.iter().map(|path| slot.tree.join(path)) {
        open.extend(files::site_packages(&output));
        open.extend(files::is_venv(&output).then(|| output.join("bin")));
        open.extend((files::name(&output) == "node_modules").then_some(output));
    }
    open.push(slot.prefix());
    let mut fingerprint = Fingerprint::default();
    let users = python.borrowed().into_iter().flat_map(|it| files::children(it.join("bin")));
    users.for_each(|program| fingerprint.add(&program, b""));
    while let Some(folder) = open.pop() {
        for path in files::children(&folder) {
            // Tools keep their caches in the other hidden folders.
            let name = files::name(&path);
            if name == "__pycache__" || name.starts_with('.') && ![".bin", ".pnpm"].contains(&name)
            {
                continue;
            }
            let Ok(facts) = path.symlink_metadata() else { continue };
            // A change time cannot be set back, but moves with each hard link from a shared cache.
            let changed = match facts.nlink() {
                _ if facts.is_dir() => (0, 0),
                1 => (facts.ctime(), facts.ctime_nsec()),
                _ => (facts.mtime(), facts.mtime_nsec()),
            };
            fingerprint.add(&path, format!("{changed:?}").as_bytes());
            open.extend(facts.is_dir().then_some(path));
        }
    }
    fingerprint.finish()
}

/// The topmost new paths, and the folders of dependencies, which an install that was killed may
/// have begun.
fn created(before: &Listing, after: &Listing) -> Vec<String> {
    let mut paths: Vec<&PathBuf> = Vec::new();
    let [before, after] = [before, after].map(|it| BTreeSet::from_iter(&it.entries));
    for path in after {
        let is_new = !before.contains(path) || INSTALLED.contains(&files::name(path));
        if is_new && !paths.last().is_some_and(|parent| path.starts_with(parent)) {
            paths.push(path);
        }
    }
    paths.iter().filter_map(|path| path.to_str()).map(str::to_owned).collect()
}
