//! The record of a slot's last set-up.

use std::path::Path;

use omh_core::Fault;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::error::At;
use crate::files;

const FILE: &str = "setup.json";
const FORMAT: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Stamp {
    format: u32,
    /// Fingerprints of the command and its inputs as it found and as it left them. There are none
    /// unless it succeeded.
    pub(super) inputs: Vec<String>,
    /// A fingerprint of the packages that it installed.
    pub(super) installed: String,
    /// What it created, relative to the tree.
    pub(super) outputs: Vec<String>,
}

impl Stamp {
    /// A stamp that is missing, cut short or of another format vouches for nothing.
    pub(super) fn load(state: &Path) -> Self {
        let stamp = serde_json::from_str::<Self>(&files::text(state.join(FILE))).ok();
        stamp.filter(|it| it.format == FORMAT).unwrap_or(Self { format: FORMAT, ..Self::default() })
    }

    pub(super) fn save(&self, state: &Path) -> Result<(), Fault> {
        let (file, json) = (state.join(FILE), serde_json::to_vec(self).map_err(Into::into));
        json.and_then(|json| omh_store::Writer::quick().write(&file, json)).at(&file)
    }
}

/// Anchored gitignore patterns for the paths that the set-up command created in the slot whose
/// [`state`](super::Preparation::state) this is. Add them to the slot's excludes after each
/// [`prepare`](crate::Toolchain::prepare), so that they survive resets and stay out of commits.
pub fn outputs(state: &Path) -> Vec<String> {
    let pattern = |path: &String| {
        let mut pattern = String::from("/");
        for c in path.chars() {
            match c {
                // A pattern is one line.
                '\n' | '\r' => pattern.push('?'),
                '*' | '?' | '[' | '\\' | ' ' => pattern.extend(['\\', c]),
                _ => pattern.push(c),
            }
        }
        pattern
    };
    Stamp::load(state).outputs.iter().map(pattern).collect()
}

/// A hash of named contents.
#[derive(Default)]
pub(super) struct Fingerprint(Sha256);

impl Fingerprint {
    pub(super) fn add(&mut self, name: impl AsRef<Path>, content: &[u8]) {
        for part in [name.as_ref().as_os_str().as_encoded_bytes(), content] {
            self.0.update(part.len().to_le_bytes());
            self.0.update(part);
        }
    }

    pub(super) fn finish(self) -> String {
        hex(&self.0.finalize())
    }
}

pub(super) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
