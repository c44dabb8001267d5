//! Files of JSON, and files outside the project.

use std::fs::File;
use std::path::Path;

use omh_store::Writer;
use serde::de::DeserializeOwned;

use crate::Error;

/// Writes a file in one step, so that a crash leaves the old one or the new one.
pub(crate) fn write(path: &Path, text: &str) -> Result<(), Error> {
    Writer::durable().write(path, text).map_err(Error::io(path))
}

/// Reads JSON that has a `format`. `damaged` gets the line within the JSON and the problem.
pub(crate) fn versioned<T: DeserializeOwned>(
    file: &str,
    json: &str,
    damaged: impl Fn(usize, &str) -> Error,
) -> Result<T, Error> {
    #[derive(serde::Deserialize)]
    struct Header {
        format: u64,
    }
    let unreadable = |error: serde_json::Error| {
        damaged(error.line(), error.to_string().split(" at line ").next().unwrap_or_default())
    };
    let Header { format } = serde_json::from_str(json).map_err(unreadable)?;
    Error::unless_known(file, format)?;
    serde_json::from_str(json).map_err(unreadable)
}

/// Waits for other writers in a folder, and keeps them waiting until the result is dropped.
pub(crate) fn lock(path: &Path) -> Result<File, Error> {
    let file = File::open(path).map_err(Error::io(path))?;
    file.lock().map_err(Error::io(path))?;
    Ok(file)
}
