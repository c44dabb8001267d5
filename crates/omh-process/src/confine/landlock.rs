//! Confinement by Landlock, which can only allow: a path is protected by allowing all its
//! neighbours, and those of each folder above it.

use std::collections::BTreeSet;
use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;

use landlock::{
    ABI, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetError, Scope,
};
use rustix::fs::{FileType, Mode, OFlags};

use super::rules::{Rules, resolve};
use super::{Plan, Request, places};

/// General folders under `HOME`, created first when a job could not create them.
const MADE_IN_HOME: &[&str] = &[".config", ".local"];

pub(super) fn probe() -> bool {
    ruleset().is_ok()
}

/// The second version is required, because the first refuses every rename between folders.
fn ruleset() -> Result<RulesetCreated, RulesetError> {
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_write(ABI::V2))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::Truncate)?
        .scope(Scope::Signal)?
        .create()
}

pub(super) fn plan(request: &Request<'_>, mut rules: Rules) -> io::Result<Plan> {
    let mut plan = request.unconfined();
    let takes_no_new_files =
        |rules: &Rules, dir: &Path| rules.above_protected().contains(&*resolve(dir));

    if let Some(home) = request.env.path("HOME").filter(|home| takes_no_new_files(&rules, home)) {
        places::make_home(&mut rules, &home, request.env);
        for name in MADE_IN_HOME {
            rules.allow(&home.join(name), |path| std::fs::create_dir(path));
        }
    }
    let temp = request.env.path("TMPDIR").unwrap_or_else(|| "/tmp".into());
    if takes_no_new_files(&rules, &temp) {
        let scratch = tempfile::Builder::new().prefix("job-").tempdir_in(temp)?;
        plan.command.env.insert("TMPDIR".into(), scratch.path().into());
        plan.held.scratch = Some(scratch);
    }

    let mut ruleset = ruleset().map_err(io::Error::other)?;
    let mixed = rules.above_protected();
    for (path, _) in rules.iter().filter(|(_, writable)| *writable) {
        allow(&mut ruleset, path, &rules, &mixed)?;
    }
    let ruleset: Option<OwnedFd> = ruleset.into();
    plan.setup.ruleset = Some(ruleset.ok_or(io::ErrorKind::Unsupported)?);
    Ok(plan)
}

/// Allows `path`, or if it is one of the `mixed` folders above a protected path, the rest of what
/// it holds. What cannot be listed or opened is left out, and so stays read-only.
fn allow(
    ruleset: &mut RulesetCreated,
    path: &Path,
    rules: &Rules,
    mixed: &BTreeSet<&Path>,
) -> io::Result<()> {
    if mixed.contains(path) {
        let entries = path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        return entries
            .filter(|entry| rules.allows(entry))
            .try_for_each(|entry| allow(ruleset, &entry, rules, mixed));
    }
    let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let Ok(file) = rustix::fs::open(path, flags, Mode::empty()) else { return Ok(()) };
    let Ok(stat) = rustix::fs::fstat(&file) else { return Ok(()) };
    let rights: BitFlags<AccessFs> = match FileType::from_raw_mode(stat.st_mode) {
        // What a link leads to has a rule of its own, or must not have one.
        FileType::Symlink => return Ok(()),
        FileType::Directory => AccessFs::from_write(ABI::V3) & !AccessFs::MakeBlock,
        _ => AccessFs::WriteFile | AccessFs::Truncate,
    };
    ruleset.add_rule(PathBeneath::new(file, rights)).map_err(io::Error::other)?;
    Ok(())
}
