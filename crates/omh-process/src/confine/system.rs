//! The part of the machine that every job can read.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::folders::children;

/// Neither `/run` nor the whole of `/var` is here, since daemons have their sockets there.
pub(super) const FOLDERS: &[&str] = &[
    "/bin",
    "/etc",
    "/gnu/store",
    "/lib",
    "/lib32",
    "/lib64",
    "/libx32",
    "/nix/store",
    "/opt",
    "/run/current-system",
    "/sbin",
    "/snap",
    "/sys",
    "/usr",
    "/var/cache/fontconfig",
    "/var/lib/ca-certificates",
    "/var/lib/dpkg",
    "/var/lib/gems",
    "/var/lib/texmf",
    "/etc/resolv.conf",
    "/etc/localtime",
    // macOS
    "/Applications",
    "/Library",
    "/System/Library",
    "/System/Cryptexes",
    "/private/var/db/timezone",
    "/private/var/select",
    "/System/Volumes/Preboot/Cryptexes",
];

pub(crate) fn is_system(path: &Path) -> bool {
    // These can hold projects and homes, in which a program must still be looked for.
    let shared = ["/opt", "/usr/home", "/usr/src"];
    FOLDERS.iter().any(|it| path.starts_with(it)) && !shared.iter().any(|it| path.starts_with(it))
}

/// What only root can read of the system's settings, such as passwords and host keys.
pub(super) fn roots_secrets() -> Vec<PathBuf> {
    let (mut secrets, mut open) = (Vec::new(), Vec::new());
    open.extend(rustix::process::geteuid().is_root().then(|| PathBuf::from("/etc")));
    while let Some(path) = open.pop() {
        match path.symlink_metadata() {
            Ok(facts) if facts.mode() & 0o004 == 0 && facts.len() > 0 => secrets.push(path),
            Ok(facts) if facts.is_dir() => open.extend(children(&path)),
            _ => {}
        }
    }
    secrets
}
