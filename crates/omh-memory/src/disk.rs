//! Bounded reads and whole writes.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use omh_core::FORMAT;
use omh_store::{Writer, first_link};
use serde::de::DeserializeOwned;

use crate::Error;

const LARGEST_MB: u64 = 8;

/// The path of `file` in the project at `top`, unless a symbolic link is on the way.
pub(crate) fn inside(top: &Path, file: &str) -> Result<PathBuf, Error> {
    let Some(link) = first_link(top, file) else { return Ok(top.join(file)) };
    let problem = "omh does not follow this symbolic link";
    Err(Error::at(link, 1, problem, "Replace the link with what it points to."))
}

/// The text of the file that errors call `name`, with LF endings and no byte order mark.
pub(crate) fn read(path: &Path, name: &str) -> Result<Option<String>, Error> {
    match path.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Ok(it) if !it.is_file() || it.len() > LARGEST_MB << 20 => {
            let problem = format!("this is not a plain file of at most {LARGEST_MB} MB");
            return Err(Error::at(name, 1, &problem, "Move it away, or name another file."));
        }
        _ => {}
    }
    let text = String::from_utf8(fs::read(path).map_err(Error::io(path))?)
        .map_err(|_| Error::at(name, 1, "the file is not UTF-8 text", "Save it as UTF-8."))?;
    Ok(Some(text.trim_start_matches('\u{feff}').replace("\r\n", "\n")))
}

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
    if format > u64::from(FORMAT) {
        return Err(Error::Newer { file: file.to_owned(), format });
    }
    serde_json::from_str(json).map_err(unreadable)
}

/// Waits for other writers in a folder, and keeps them waiting until the result is dropped.
pub(crate) fn lock(path: &Path) -> Result<File, Error> {
    let file = File::open(path).map_err(Error::io(path))?;
    file.lock().map_err(Error::io(path))?;
    Ok(file)
}
