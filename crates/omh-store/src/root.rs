//! Bounded reads and atomic writes that never follow a link out of the project.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::Error;
use crate::names::first_link;
use crate::writer::Writer;

const FOLDER: &str = ".omh";
const LARGEST_MB: u64 = 32;

/// The folder that holds `.omh`. Files are named from here, with `/`.
#[derive(Clone, Debug)]
pub struct Root {
    /// The folder.
    pub dir: PathBuf,
    /// What is read in place of some files.
    pub newer: Arc<BTreeMap<String, Vec<u8>>>,
}

impl Root {
    /// The files under `dir`.
    pub fn at(dir: PathBuf) -> Self {
        Self { dir, newer: Arc::default() }
    }

    /// The path of `file`, provided that no part of it is a symbolic link.
    pub fn path(&self, file: &str) -> Result<PathBuf, Error> {
        first_link(&self.dir, file)
            .map_or_else(|| Ok(self.dir.join(file)), |link| Err(linked(link)))
    }

    /// Whether anything is there, if only a dangling link.
    pub fn holds(&self, file: &str) -> bool {
        self.newer.contains_key(file) || self.dir.join(file).symlink_metadata().is_ok()
    }

    /// The content of `file`, if it is there.
    pub fn bytes(&self, file: &str) -> Result<Option<Vec<u8>>, Error> {
        read_bytes(&self.path(file)?, file)
    }

    /// The same, which must be UTF-8.
    pub fn text(&self, file: &str) -> Result<Option<String>, Error> {
        match self.newer.get(file) {
            Some(bytes) => Ok(Some(String::from_utf8_lossy(bytes).into())),
            None => read_text(&self.path(file)?, file),
        }
    }

    /// Replaces `file` in one step.
    pub fn write(&self, file: &str, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
        let (path, folder) = (self.path(file)?, self.path(FOLDER)?);
        // Only in omh's folder does git ignore a draft.
        let writer = match Path::new(file).starts_with(FOLDER) {
            true => Writer::durable(),
            false => Writer::durable().drafting_in(&folder),
        };
        writer.write(&path, bytes).map_err(Error::io(&path))
    }

    /// What a folder holds, by name. A missing folder holds nothing.
    pub fn list(&self, folder: &str) -> Result<Vec<(String, Metadata)>, Error> {
        let path = self.path(folder)?;
        let Some(entries) = found(fs::read_dir(&path), &path)? else { return Ok(Vec::new()) };
        let mut listed = Vec::new();
        for entry in entries {
            let entry = entry.map_err(Error::io(&path))?;
            if let Some(metadata) = found(entry.metadata(), &path)? {
                listed.push((entry.file_name().to_string_lossy().into_owned(), metadata));
            }
        }
        listed.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(listed)
    }

    /// The folders in `folder`, by name. A link among them is refused.
    pub fn folders(&self, folder: &str) -> Result<Vec<(String, Metadata)>, Error> {
        let mut entries = self.list(folder)?;
        if let Some((name, _)) = entries.iter().find(|(_, it)| it.is_symlink()) {
            return Err(linked(&format!("{folder}/{name}")));
        }
        entries.retain(|(_, it)| it.is_dir());
        Ok(entries)
    }
}

fn linked(file: &str) -> Error {
    let cure = "Put the real file or folder in its place.";
    Error::at(file, 1, "this is a symbolic link, which omh does not follow", cure)
}

fn found<T>(result: io::Result<T>, path: &Path) -> Result<Option<T>, Error> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some).map_err(Error::io(path)),
    }
}

fn read_bytes(path: &Path, file: &str) -> Result<Option<Vec<u8>>, Error> {
    let Some(metadata) = found(path.metadata(), path)? else { return Ok(None) };
    if !metadata.is_file() {
        return Err(Error::at(file, 1, "this is not a plain file", "Move it out of the way."));
    }
    if metadata.len() > LARGEST_MB << 20 {
        let problem = format!("the file is larger than {LARGEST_MB} MB");
        return Err(Error::at(file, 1, problem, "Move what omh does not need to another place."));
    }
    found(fs::read(path), path)
}

/// The text at `path`, which errors call `file`.
pub fn read_text(path: &Path, file: &str) -> Result<Option<String>, Error> {
    let Some(bytes) = read_bytes(path, file)? else { return Ok(None) };
    // UTF-16 without a byte order mark is valid UTF-8, but full of NULs.
    let (text, offset) = match String::from_utf8(bytes) {
        Ok(text) => match text.find('\0') {
            None => return Ok(Some(text)),
            Some(offset) => (text.into_bytes(), offset),
        },
        Err(error) => (error.as_bytes().to_vec(), error.utf8_error().valid_up_to()),
    };
    let line = text[..offset].split(|byte| *byte == b'\n').count();
    Err(Error::at(file, line, "the file is not UTF-8 text", "Save it as UTF-8."))
}

/// `text` with line feeds alone and no byte order mark.
pub fn normalized(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}
