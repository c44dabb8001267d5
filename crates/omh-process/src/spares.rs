//! Sandboxes made ahead for shell commands that recur, since making one costs more than a shell.
//!
//! A spare is the same command, held at its first word until a line arrives on its input.

use std::collections::{BTreeSet, VecDeque};
use std::ffi::OsString;
use std::fs::{File, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::confine::{Request, Rules};
use crate::environment::Environment;
use crate::local::Started;

/// How many commands are remembered. A round has about six.
const REMEMBERED: usize = 12;
const HOLD: &str = "read -r omh_release || exit; unset omh_release; ";

/// The latest commands, oldest first.
#[derive(Clone, Default)]
pub(crate) struct Spares(Arc<Mutex<VecDeque<Known>>>);

struct Known {
    key: Key,
    spare: Option<Spare>,
}

/// All that a shell's sandbox is made from.
#[derive(PartialEq)]
struct Key {
    args: Vec<OsString>,
    dir: PathBuf,
    env: Environment,
    rules: Rules,
}

struct Spare {
    started: Started,
    /// A mount stays with its folder, not with the folder's name. Each is held open, so that no
    /// other can take its inode.
    folders: Vec<(PathBuf, File)>,
}

impl Spares {
    /// Releases the spare for `request`, or else has `start` start it.
    pub(crate) fn start<E>(
        &self,
        request: &Request<'_>,
        rules: &Rules,
        start: impl Fn(&Request<'_>) -> Result<Started, E>,
    ) -> Result<Started, E> {
        let Some(held) = held(request) else { return start(request) };
        let Request { args, dir, env, .. } = *request;
        let key =
            Key { args: args.into(), dir: dir.into(), env: env.clone(), rules: rules.clone() };
        let known = self.take(&key);
        let recurs = known.is_some();
        let started = match known.and_then(|it| it.spare?.release()) {
            Some(started) => started,
            None => start(request)?,
        };
        let spare = recurs.then(|| {
            let folders = open_folders(rules.iter().map(|(path, _)| path).chain([dir]))?;
            Some(Spare { started: start(&Request { args: &held, ..*request }).ok()?, folders })
        });
        let mut all = self.lock();
        all.push_back(Known { key, spare: spare.flatten() });
        if all.len() > REMEMBERED {
            all.pop_front();
        }
        Ok(started)
    }

    fn take(&self, key: &Key) -> Option<Known> {
        let mut all = self.lock();
        let at = all.iter().position(|it| it.key == *key)?;
        all.remove(at)
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<Known>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Spare {
    /// `None` if it has ended, or its mounts no longer say what they did.
    fn release(self) -> Option<Started> {
        let identity = |it: Metadata| (it.dev(), it.ino());
        for (path, folder) in &self.folders {
            if identity(path.metadata().ok()?) != identity(folder.metadata().ok()?) {
                return None;
            }
        }
        rustix::io::write(&self.started.pipes.stdin, b"\n").ok()?;
        Some(self.started)
    }
}

/// The arguments under which the request waits, if it is a shell command.
fn held(request: &Request<'_>) -> Option<Vec<OsString>> {
    let [flag, script, rest @ ..] = request.args else { return None };
    let mut waiting = OsString::from(HOLD);
    waiting.push(script);
    (request.program == "/bin/sh" && flag == "-c")
        .then(|| [&[flag.clone(), waiting], rest].concat())
}

/// `paths` and everything above them. `None` unless all are folders.
fn open_folders<'a>(paths: impl Iterator<Item = &'a Path>) -> Option<Vec<(PathBuf, File)>> {
    let all: BTreeSet<_> = paths.flat_map(Path::ancestors).collect();
    let open = |path: &Path| Some((path.into(), path.is_dir().then(|| File::open(path))?.ok()?));
    all.into_iter().map(open).collect()
}
