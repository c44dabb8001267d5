//! Confinement by read-only mounts, in namespaces that `bwrap` makes.

use std::ffi::OsString;
use std::io::{self, ErrorKind, PipeReader, Read};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use super::rules::Rules;
use super::{FalseStart, Plan, Request, runs_a_shell};
use crate::environment::Environment;
use crate::{Ending, Exit, find_program};

const USUAL_FOLDERS: &str = "/usr/bin:/usr/local/bin:/bin:/run/current-system/sw/bin";

/// What root keeps: enough to own files and install packages, and nothing with which to mount,
/// trace, make a device or open a file by its handle.
const ROOTS_CAPABILITIES: &[&str] = &[
    "CAP_AUDIT_WRITE",
    "CAP_CHOWN",
    "CAP_DAC_OVERRIDE",
    "CAP_FOWNER",
    "CAP_FSETID",
    "CAP_KILL",
    "CAP_NET_BIND_SERVICE",
    "CAP_NET_RAW",
    "CAP_SETFCAP",
    "CAP_SETGID",
    "CAP_SETUID",
];

/// A `bwrap` that works here. It does not in many containers, nor without user namespaces.
pub(super) fn probe(env: &Environment) -> Option<PathBuf> {
    let mut found: Vec<_> = [env.search_path(), USUAL_FOLDERS.as_ref()]
        .into_iter()
        .filter_map(|path| find_program("bwrap", path))
        .collect();
    found.dedup();
    found.into_iter().find(|bwrap| {
        let mut options = options(&Rules::everywhere(true));
        // This refuses a version too old to report.
        options.extend(["--json-status-fd".into(), "1".into()]);
        runs_a_shell(bwrap, options)
    })
}

pub(super) fn plan(bwrap: &Path, request: &Request<'_>, rules: &Rules) -> io::Result<Plan> {
    let (status, report) = io::pipe()?;
    rustix::io::ioctl_fionbio(&status, true)?;
    let mut options = options(rules);
    options.extend(["--json-status-fd".into(), report.as_raw_fd().to_string().into()]);
    options.extend(["--chdir".into(), request.dir.into()]);
    let mut plan = request.wrapped(bwrap, options);
    plan.setup.inherit = Some(report.into());
    plan.setup.wrapped = true;
    plan.held.status = Some(status);
    Ok(plan)
}

fn options(rules: &Rules) -> Vec<OsString> {
    let mut options: Vec<OsString> = vec!["--die-with-parent".into(), "--unshare-pid".into()];
    if rustix::process::geteuid().is_root() {
        options.extend(["--cap-drop".into(), "ALL".into()]);
        options
            .extend(ROOTS_CAPABILITIES.iter().flat_map(|name| ["--cap-add".into(), name.into()]));
    }
    for (path, writable) in mounts(rules) {
        let kind = if writable { "--dev-bind" } else { "--ro-bind" };
        options.extend([kind.into(), path.into(), path.into()]);
    }
    // A /proc of its own hides outside processes, whose `root` links lead past the mounts.
    options.extend(["--proc".into(), "/proc".into()]);
    options
}

/// The mounts that enforce `rules`, in order.
///
/// A folder that is a mount point cannot be renamed, even once another mount covers it. So the
/// folders above protected paths are mounted too, deepest first: each covers the last, and files
/// still move freely among them, which they could not between visible mounts.
fn mounts(rules: &Rules) -> Vec<(&Path, bool)> {
    let mut pins = rules.above_protected();
    pins.retain(|pin| rules.iter().all(|(path, _)| path != *pin));
    let mut mounts = Vec::new();
    for (path, writable) in rules.iter() {
        let governs = |pin: &Path| {
            rules.iter().filter(|(rule, _)| pin.starts_with(rule)).last() == Some((path, writable))
        };
        let pins = pins.iter().rev().filter(|pin| governs(pin)).map(|&pin| (pin, true));
        // Nothing can be mounted before the root.
        if path.parent().is_none() {
            mounts.push((path, writable));
            mounts.extend(pins);
        } else {
            mounts.extend(pins);
            mounts.push((path, writable));
        }
    }
    mounts
}

/// Bubblewrap exits with 1 when it fails, as a failed check does, but reports an exit code only
/// for a program that it started.
pub(super) fn false_start(mut status: PipeReader, exit: &Exit) -> Option<FalseStart> {
    if !matches!(exit.ending, Ending::Exited(1) | Ending::Aborted) {
        return None;
    }
    let said = exit.output.trim().strip_prefix("bwrap: ")?;
    let mut report = Vec::new();
    // An error here is only a pipe that is empty but still open.
    let _ = status.read_to_end(&mut report);
    if String::from_utf8_lossy(&report).contains("\"exit-code\"") {
        return None;
    }
    Some(match said.strip_prefix("execvp ").and_then(|rest| rest.rsplit(": ").next()) {
        Some("No such file or directory") => FalseStart::Program(ErrorKind::NotFound.into()),
        Some(reason) => FalseStart::Program(io::Error::other(reason)),
        None => FalseStart::Sandbox(said.to_owned()),
    })
}
