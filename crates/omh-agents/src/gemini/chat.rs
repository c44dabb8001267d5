//! Gemini's record of a chat, the only place where it counts tokens while a call runs.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde_json::Value;

/// The most of one line that is held.
const LONGEST_LINE: u64 = 8 << 20;

pub(super) struct Chat {
    /// Holds one folder for the one project.
    projects: PathBuf,
    file: Option<BufReader<File>>,
    line: Vec<u8>,
    counted: HashSet<String>,
}

impl Chat {
    pub(super) fn new(home: &Path) -> Self {
        let projects = home.join(".gemini/tmp");
        Self { projects, file: None, line: Vec::new(), counted: HashSet::new() }
    }

    /// The next of the model's messages that has token counts. Each is written several times.
    pub(super) fn next_message(&mut self) -> Option<Value> {
        if self.file.is_none() {
            let inside = |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten();
            let chats =
                inside(self.projects.clone()).flat_map(|it| inside(it.path().join("chats")));
            let path = chats.map(|it| it.path()).find(|it| it.is_file())?;
            self.file = File::open(path).ok().map(BufReader::new);
        }
        loop {
            self.file.as_mut()?.take(LONGEST_LINE).read_until(b'\n', &mut self.line).ok()?;
            if !self.line.ends_with(b"\n") && (self.line.len() as u64) < LONGEST_LINE {
                return None;
            }
            let line = std::mem::take(&mut self.line);
            let message: Value = serde_json::from_slice(&line).unwrap_or_default();
            if message["tokens"].is_object() && self.counted.insert(message["id"].to_string()) {
                return Some(message);
            }
        }
    }
}
