//! The JSON that is kept in omh's state folder, each piece with its format's version.
//!
//! What is damaged or newer reads as absent. A newer omh's journal is refused before that matters.

use std::path::Path;

use omh_core::{FORMAT, Fault};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::disk::write_state;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    content: T,
}

/// One line.
pub fn encode(content: &impl Serialize) -> String {
    serde_json::to_string(&Versioned { format: FORMAT, content }).unwrap_or_default() + "\n"
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let read: Versioned<T> = serde_json::from_slice(bytes).ok()?;
    (read.format <= FORMAT).then_some(read.content)
}

pub fn write(path: &Path, content: &impl Serialize) -> Result<(), Fault> {
    write_state(path, &encode(content))
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    decode(&std::fs::read(path).ok()?)
}
