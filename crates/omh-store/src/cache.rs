//! A file that only saves time. One that is lost, damaged or another version's is an empty one.

use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::writer::Writer;

/// Raise the number with any change to what a cache holds.
const EDITION: (&str, u32) = (env!("CARGO_PKG_VERSION"), 5);

/// Where a value is cached, if anywhere.
#[derive(Clone, Debug, Default)]
pub struct Cache(pub Option<PathBuf>);

impl Cache {
    /// What this version of omh has saved there.
    pub fn load<T: DeserializeOwned + Default>(&self) -> T {
        let bytes = self.0.as_ref().and_then(|it| std::fs::read(it).ok());
        let cached = bytes.and_then(|it| serde_json::from_slice::<(String, u32, T)>(&it).ok());
        cached.filter(|it| (&*it.0, it.1) == EDITION).unwrap_or_default().2
    }

    /// Saves `value`. Without that omh is slower, and no less right.
    pub fn save(&self, value: &impl Serialize) {
        if let Some(path) = &self.0
            && let Ok(json) = serde_json::to_vec(&(EDITION.0, EDITION.1, value))
        {
            let _ = Writer::quick().write(path, json);
        }
    }
}
