//! What the last reset made of a slot, kept beside the tree for a later process.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use omh_core::Sha;

use crate::error::At;
use crate::{Result, wire};

/// The file is this line, then NUL-separated fields whose first byte says what they are.
const FORMAT: &[u8] = b"omh slot 1\n";

#[derive(Clone, Default)]
pub(super) struct State {
    /// `None` while a reset is under way.
    pub(super) commit: Option<Sha>,
    /// What the slot's index holds, as long as there is a `commit`.
    pub(super) files: Option<Sha>,
    pub(super) copied: BTreeSet<PathBuf>,
    pub(super) submodules: BTreeSet<PathBuf>,
}

impl State {
    /// A file that cannot be read means a slot that was never reset.
    pub(super) fn load(dir: &Path) -> Self {
        let bytes = fs::read(dir.join("state")).unwrap_or_default();
        let mut state = Self::default();
        for field in wire::fields(bytes.strip_prefix(FORMAT).unwrap_or_default()) {
            match field {
                [b'H', name @ ..] => state.commit = Some(Sha::new(String::from_utf8_lossy(name))),
                [b'F', name @ ..] => state.files = Some(Sha::new(String::from_utf8_lossy(name))),
                [b'C', path @ ..] => drop(state.copied.insert(wire::path(path))),
                [b'S', path @ ..] => drop(state.submodules.insert(wire::path(path))),
                _ => {}
            }
        }
        state
    }

    /// Gives the state, and leaves it on the disk without its commit.
    pub(super) fn disclaim(dir: &Path) -> Result<Self> {
        let (state, file) = (Self::load(dir), dir.join("state"));
        if state.commit.is_some() {
            let length = state.lists().len() as u64;
            File::options().write(true).open(&file).and_then(|it| it.set_len(length)).at(file)?;
        }
        Ok(state)
    }

    pub(super) fn save(&self, dir: &Path) -> Result<()> {
        let (lists, file) = (self.lists(), dir.join("state"));
        let names = [(b"F", &self.files), (b"H", &self.commit)].into_iter();
        let claim =
            fields(names.filter_map(|(kind, it)| Some((kind, it.as_ref()?.as_str().as_bytes()))));
        if fs::read(&file).ok().as_ref() != Some(&lists) {
            omh_store::Writer::quick().write(&file, lists).at(&file)?;
        }
        File::options().append(true).open(&file).and_then(|mut it| it.write_all(&claim)).at(file)
    }

    /// The file up to its claim, which comes last so that it can be cut off in one step.
    fn lists(&self) -> Vec<u8> {
        let copied = self.copied.iter().map(|path| (b"C", wire::bytes(path)));
        let submodules = self.submodules.iter().map(|path| (b"S", wire::bytes(path)));
        [FORMAT, &fields(copied.chain(submodules))].concat()
    }
}

fn fields<'a>(values: impl Iterator<Item = (&'a [u8; 1], &'a [u8])>) -> Vec<u8> {
    values.flat_map(|(kind, value)| [kind, value, b"\0"].concat()).collect()
}
