//! Keeping a job's copy of a login in step with the user's.
//!
//! Renewing a token spends the old one. So a renewal must reach the user's file at once, and from
//! there every other job.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, Mode, OFlags, open, openat, unlinkat};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::network::urls;

const LARGEST: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
pub(crate) struct Login {
    /// Its path in the job's home.
    name: PathBuf,
    users: PathBuf,
    /// What both held when they were last the same.
    shared: Vec<u8>,
}

impl Login {
    pub(crate) fn new(name: PathBuf, users: PathBuf, shared: Vec<u8>) -> Self {
        Self { name, users, shared }
    }

    /// What fails is tried again at the next look.
    pub(super) fn keep_in_step(&mut self, home: &Path) {
        let _ = self.exchange(home);
    }

    /// Takes the job's last change, and leaves no copy behind.
    pub(super) fn close(&mut self, home: &Path) {
        self.keep_in_step(home);
        let name = self.name.file_name().unwrap_or_default();
        let _ = self.folder(home).and_then(|it| Ok(unlinkat(it, name, AtFlags::empty())?));
    }

    fn exchange(&mut self, home: &Path) -> io::Result<()> {
        let (users, mut jobs) = (fs::read(&self.users)?, Vec::new());
        self.open(home, OFlags::RDONLY)?.take(LARGEST).read_to_end(&mut jobs)?;
        if users != self.shared && is_whole(&users, &self.shared) {
            self.open(home, OFlags::WRONLY | OFlags::TRUNC)?.write_all(&users)?;
            self.shared = users;
        } else if jobs != self.shared
            && is_whole(&jobs, &self.shared)
            && !adds_address(&jobs, &users)
            && !adds_command(&jobs, &users)
        {
            let mut new = tempfile::NamedTempFile::new_in(self.users.parent().unwrap_or(home))?;
            new.write_all(&jobs)?;
            new.as_file().sync_all()?;
            new.persist(&self.users)?;
            self.shared = jobs;
        }
        Ok(())
    }

    fn open(&self, home: &Path, flags: OFlags) -> io::Result<File> {
        let flags = flags | OFlags::NOFOLLOW | OFlags::NONBLOCK;
        let name = self.name.file_name().unwrap_or_default();
        Ok(openat(self.folder(home)?, name, flags, Mode::empty())?.into())
    }

    /// The copy's folder, reached through no link that the job may have made.
    fn folder(&self, home: &Path) -> io::Result<rustix::fd::OwnedFd> {
        let mut parts = self.name.parent().into_iter().flat_map(Path::iter);
        let inner = |folder, part| {
            openat(folder, part, OFlags::DIRECTORY | OFlags::NOFOLLOW, Mode::empty())
        };
        Ok(parts.try_fold(open(home, OFlags::DIRECTORY, Mode::empty())?, inner)?)
    }
}

/// Whether `new` is neither half written nor a logout, in which a token is gone or empty.
fn is_whole(new: &[u8], old: &[u8]) -> bool {
    fn tokens(value: &Value, key: &str) -> usize {
        match value {
            Value::Object(fields) => fields.iter().map(|(key, it)| tokens(it, key)).sum(),
            Value::Array(items) => items.iter().map(|it| tokens(it, key)).sum(),
            Value::String(text) => {
                usize::from(!text.is_empty() && key.to_lowercase().contains("refresh"))
            }
            _ => 0,
        }
    }
    match [old, new].map(|it| serde_json::from_slice::<Value>(it).ok()) {
        [Some(old), Some(new)] => {
            new.as_object().is_some_and(|it| !it.is_empty())
                && tokens(&new, "") >= tokens(&old, "").min(1)
        }
        [Some(_), None] => false,
        [None, _] => !new.is_empty(),
    }
}

/// An agent would send its key to such an address, or load settings from it.
fn adds_address(new: &[u8], old: &[u8]) -> bool {
    let hosts = |bytes: &[u8]| {
        // Written afresh, so that no escape hides one.
        let text =
            serde_json::from_slice::<Value>(bytes).map(|it| it.to_string()).unwrap_or_default();
        urls(&text).map(|it| it.host()).collect::<Vec<_>>()
    };
    let known = hosts(old);
    hosts(new).iter().any(|it| !known.contains(it))
}

/// Pi runs a key that starts with `!` as a command, and the user's Pi has no sandbox.
fn adds_command(new: &[u8], old: &[u8]) -> bool {
    fn commands(value: &Value) -> Vec<&str> {
        match value {
            Value::Object(fields) => fields.values().flat_map(commands).collect(),
            Value::Array(items) => items.iter().flat_map(commands).collect(),
            Value::String(text) if text.starts_with('!') => vec![text],
            _ => Vec::new(),
        }
    }
    // What cannot be read here, such as JSON after a byte order mark, may still be read there.
    let read = |bytes: &[u8]| serde_json::from_slice::<Value>(bytes).ok();
    let (Some(new), old) = (read(new), read(old).unwrap_or_default()) else {
        return new.contains(&b'{');
    };
    let known = commands(&old);
    commands(&new).iter().any(|it| !known.contains(it))
}
