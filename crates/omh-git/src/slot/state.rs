//! What the last reset made of a slot, kept beside the tree for a later process.

use std::collections::BTreeSet;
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
    pub(super) copied: BTreeSet<PathBuf>,
    pub(super) submodules: BTreeSet<PathBuf>,
}

impl State {
    /// A file that cannot be read means a slot that was never reset.
    pub(super) fn load(dir: &Path) -> Self {
        let bytes = std::fs::read(dir.join("state")).unwrap_or_default();
        let mut state = Self::default();
        for field in wire::fields(bytes.strip_prefix(FORMAT).unwrap_or_default()) {
            match field {
                [b'H', name @ ..] => state.commit = Some(Sha::new(String::from_utf8_lossy(name))),
                [b'C', path @ ..] => drop(state.copied.insert(wire::path(path))),
                [b'S', path @ ..] => drop(state.submodules.insert(wire::path(path))),
                _ => {}
            }
        }
        state
    }

    pub(super) fn save(&self, dir: &Path) -> Result<()> {
        let commit = self.commit.iter().map(|commit| (b"H", commit.as_str().as_bytes()));
        let copied = self.copied.iter().map(|path| (b"C", wire::bytes(path)));
        let submodules = self.submodules.iter().map(|path| (b"S", wire::bytes(path)));
        let mut bytes = FORMAT.to_vec();
        for (kind, value) in commit.chain(copied).chain(submodules) {
            bytes.extend([kind, value, b"\0"].concat());
        }
        let (draft, file) = (dir.join("state.new"), dir.join("state"));
        std::fs::write(&draft, bytes).and_then(|()| std::fs::rename(draft, &file)).at(file)
    }
}
