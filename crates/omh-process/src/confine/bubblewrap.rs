//! Confinement in namespaces that `bwrap` makes, where only what a job may read is mounted.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::rules::{Right, Rules};
use super::trial::runs_a_shell;
use crate::environment::Environment;
use crate::find_program;

const USUAL_FOLDERS: &str = "/usr/bin:/usr/local/bin:/bin:/run/current-system/sw/bin";
/// Where the proxy is on a job's own loopback. No well-known server uses it.
pub(super) const PROXY_PORT: u16 = 47_913;
/// Where programs expect to write whatever `TMPDIR` says, and the job's own folder for each.
const TEMPORARY: [(&str, &str); 3] = [("/tmp", "tmp"), ("/var/tmp", "tmp"), ("/dev/shm", "shm")];

/// What root keeps: enough to own files and install packages, and nothing with which to mount,
/// trace, make a device, forge a packet or open a file by its handle.
const ROOTS_CAPABILITIES: &str = "CAP_AUDIT_WRITE CAP_CHOWN CAP_DAC_OVERRIDE CAP_FOWNER CAP_FSETID \
    CAP_KILL CAP_NET_BIND_SERVICE CAP_SETFCAP CAP_SETGID CAP_SETUID";

/// A `bwrap` that works here. It does not in many containers, nor without user namespaces.
pub(super) fn probe(env: &Environment) -> Option<PathBuf> {
    let mut found: Vec<_> = [env.search_path(), USUAL_FOLDERS.as_ref()]
        .into_iter()
        .filter_map(|path| find_program("bwrap", path))
        .collect();
    found.dedup();
    found.into_iter().find(|bwrap| {
        let mounts = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"].map(Into::into);
        runs_a_shell(bwrap, [namespaces(Some(&[])), mounts.into()].concat())
    })
}

/// The words that go before a job's own. `ports` are those that it is shown on a loopback of its
/// own; with none it shares the machine's network.
pub(super) fn command(
    bwrap: &Path,
    rules: &Rules,
    own: &Path,
    ports: Option<&[u16]>,
) -> Vec<OsString> {
    let mut words = [vec![bwrap.into()], namespaces(ports)].concat();
    let mut add = |option: &str, paths: &[&Path]| {
        words.extend(
            [OsStr::new(option)]
                .into_iter()
                .chain(paths.iter().map(|it| it.as_os_str()))
                .map(Into::into),
        );
    };
    let (mut mounts, root) = (mounts(rules), Path::new("/"));
    let has_root = mounts.first().is_some_and(|it| it.0 == root);
    if has_root {
        add(if mounts.remove(0).1 == Right::Write { "--bind" } else { "--ro-bind" }, &[root, root]);
    }
    add("--dev", &[Path::new("/dev")]);
    // A /proc of its own hides outside processes, whose `root` links lead past the mounts.
    add("--proc", &[Path::new("/proc")]);
    let is_replaced =
        |it: &&(&str, &str)| rules.right(it.0.as_ref()) == Right::None || it.1 == "shm";
    let temporary: Vec<_> = TEMPORARY.iter().filter(is_replaced).collect();
    temporary.iter().for_each(|(path, name)| add("--bind", &[&own.join(name), path.as_ref()]));

    let mut emptied = vec![Path::new("/dev")];
    emptied.extend((!has_root).then_some(root));
    for (path, right) in mounts {
        let is_covered = path.parent().is_some_and(|it| rules.right(it) > Right::None)
            || temporary.iter().any(|it| path.starts_with(it.0));
        match right {
            Right::Write if path.starts_with("/dev") => add("--dev-bind", &[path, path]),
            Right::Write => add("--bind", &[path, path]),
            Right::Read => add("--ro-bind-try", &[path, path]),
            Right::None if !is_covered => {}
            Right::None if path.is_dir() => {
                add("--tmpfs", &[path]);
                emptied.push(path);
            }
            Right::None => add("--ro-bind", &[Path::new("/dev/null"), path]),
        }
    }
    let is_missing = |link: &Path| {
        rules.right(link) == Right::None && !link.starts_with("/proc") && !link.starts_with("/dev")
    };
    for (link, target) in rules.links.iter().filter(|it| is_missing(it.0)) {
        add("--symlink", &[target, link]);
    }
    rules.passed.iter().filter(|it| is_missing(it)).for_each(|it| add("--dir", &[it]));
    emptied.into_iter().for_each(|path| add("--remount-ro", &[path]));
    add("--", &[]);
    words
}

fn namespaces(ports: Option<&[u16]>) -> Vec<OsString> {
    let mut options = vec!["--die-with-parent", "--unshare-pid", "--unshare-ipc"];
    options.extend(ports.map(|_| "--unshare-net"));
    if rustix::process::geteuid().is_root() {
        options.extend(["--cap-drop", "ALL"]);
        options.extend(ROOTS_CAPABILITIES.split(' ').flat_map(|name| ["--cap-add", name]));
    } else if ports.is_some_and(|it| it.iter().any(|port| *port < 1024)) {
        // Only as the root of its namespace does a job keep a right there.
        options.extend(["--uid", "0", "--gid", "0", "--cap-add", "CAP_NET_BIND_SERVICE"]);
    }
    options.into_iter().map(Into::into).collect()
}

/// The mounts that enforce `rules`, in order.
///
/// A folder that is a mount point cannot be renamed, even once another mount covers it. So the
/// writable folders above protected paths are mounted too, deepest first: each covers the last, and
/// files still move freely among them, which they could not between visible mounts.
fn mounts(rules: &Rules) -> Vec<(&Path, Right)> {
    let mut pins = rules.above_exceptions(Right::Write);
    pins.retain(|pin| rules.iter().all(|(path, _)| path != *pin));
    let mut mounts = Vec::new();
    for (path, right) in rules.iter() {
        let governs = |pin: &Path| {
            rules.iter().filter(|(rule, _)| pin.starts_with(rule)).last() == Some((path, right))
        };
        let own: Vec<_> = pins.iter().rev().filter(|pin| governs(pin)).collect();
        mounts.push((path, right));
        mounts.extend(own.iter().map(|pin| (**pin, Right::Write)));
        // The root cannot be covered.
        mounts.extend((!own.is_empty() && path.parent().is_some()).then_some((path, right)));
    }
    mounts
}
