//! Confinement by Landlock, which can only allow: a path is kept from a job by allowing all its
//! neighbours, and those of each folder above it. [`seccomp`](super::seccomp) guards the network.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreatedAttr, RulesetError, Scope,
};
use rustix::fs::{FileType, Mode, OFlags};
use rustix::thread::{CapabilitySet, capabilities, set_capabilities};

use super::rules::{Right, Rules};
use super::seccomp;
use crate::folders::children;
use crate::helper::protocol::{Plan, own_program};

const DEVICES: &str = "full null ptmx pts random shm tty urandom zero";

pub(super) fn probe() -> bool {
    ruleset().and_then(Ruleset::create).is_ok()
}

pub(super) fn gaps() -> Vec<&'static str> {
    let strict = || Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let gaps = [
        (true, "jobs share the machine's ports, /dev/shm and terminals"),
        (true, "they can see the names of all files, and change their modes and times"),
        (strict().handle_access(AccessFs::Truncate).is_err(), "they can truncate your files"),
        (strict().scope(Scope::Signal).is_err(), "they can signal your processes"),
        (!seccomp::can_watch(), "they can reach the whole network"),
    ];
    gaps.into_iter().filter(|it| it.0).map(|it| it.1).collect()
}

/// The second version is required, because the first refuses every rename between folders.
fn ruleset() -> Result<Ruleset, RulesetError> {
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_write(ABI::V2) | AccessFs::ReadFile)?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::Truncate | AccessFs::ResolveUnix)?
        .scope(Scope::Signal | Scope::AbstractUnixSocket)
}

/// `ports` are those of the machine's that the job may reach; with none, it may reach anything.
pub(super) fn enclose(plan: &mut Plan, rules: &Rules, ports: Option<Vec<u16>>) {
    let mut grants = vec![("/proc".into(), Right::Read), (own_program(), Right::Read)];
    grants.extend(DEVICES.split(' ').map(|it| (Path::new("/dev").join(it), Right::Write)));
    for right in [Right::Read, Right::Write] {
        let mixed = rules.above_exceptions(right);
        for (path, _) in rules.iter().filter(|it| it.1 >= right) {
            grants.extend(parts(path, right, rules, &mixed).into_iter().map(|it| (it, right)));
        }
    }
    let writable = grants.iter().filter(|it| it.1 == Right::Write).map(|it| it.0.clone());
    plan.watched = Some(seccomp::Reach { ports, folders: writable.collect() });
    plan.job.landlock = Some(grants);
    plan.counted.push("/dev/shm".into());
}

/// `path`, or if it is one of the `mixed` folders above an exception, the rest of what it holds.
fn parts(path: &Path, right: Right, rules: &Rules, mixed: &BTreeSet<&Path>) -> Vec<PathBuf> {
    if !mixed.contains(path) {
        return vec![path.into()];
    }
    // What a link leads to has a rule of its own, or must not have one.
    let entries =
        children(path).into_iter().filter(|it| rules.right(it) >= right && !it.is_symlink());
    entries.flat_map(|it| parts(&it, right, rules, mixed)).collect()
}

/// Puts this process under `grants`. What cannot be opened is left out.
pub(crate) fn restrict(grants: &[(PathBuf, Right)]) -> io::Result<()> {
    let mut ruleset = ruleset().and_then(Ruleset::create).map_err(io::Error::other)?;
    for (path, right) in grants {
        let Ok(file) = rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty()) else {
            continue;
        };
        let is_folder = FileType::from_raw_mode(rustix::fs::fstat(&file)?.st_mode).is_dir();
        let devices = AccessFs::MakeBlock | AccessFs::MakeChar;
        let changes: BitFlags<AccessFs> = match right {
            Right::Write if is_folder => {
                AccessFs::from_write(ABI::V3) & !devices | AccessFs::ResolveUnix
            }
            Right::Write => AccessFs::WriteFile | AccessFs::Truncate | AccessFs::ResolveUnix,
            _ => BitFlags::EMPTY,
        };
        ruleset = ruleset
            .add_rule(PathBeneath::new(file, changes | AccessFs::ReadFile))
            .map_err(io::Error::other)?;
    }
    ruleset.restrict_self().map_err(io::Error::other)?;

    // As under bubblewrap. Since no program can gain rights now, root does not get the rest back.
    let kept = CapabilitySet::AUDIT_WRITE
        | CapabilitySet::CHOWN
        | CapabilitySet::DAC_OVERRIDE
        | CapabilitySet::FOWNER
        | CapabilitySet::FSETID
        | CapabilitySet::KILL
        | CapabilitySet::NET_BIND_SERVICE
        | CapabilitySet::SETGID
        | CapabilitySet::SETUID;
    let mut sets = capabilities(None)?;
    for set in [&mut sets.effective, &mut sets.permitted, &mut sets.inheritable] {
        *set &= kept;
    }
    Ok(set_capabilities(None, sets)?)
}
