//! Codex's record of a thread, the only place where it counts tokens while a call runs.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde_json::Value;

/// How far back the latest count is looked for, in bytes.
const TAIL: u64 = 1024 * 1024;

pub(super) struct Rollout {
    sessions: Option<PathBuf>,
    pub(super) thread: String,
    /// The model that the thread has turned out to use.
    pub(super) model: Option<String>,
    file: Option<File>,
}

impl Rollout {
    pub(super) fn new(home: Option<&Path>) -> Self {
        Self {
            sessions: home.map(|it| it.join("sessions")),
            thread: String::new(),
            model: None,
            file: None,
        }
    }

    /// The latest `token_count` event that has `info`.
    pub(super) fn latest(&mut self) -> Option<Value> {
        if self.file.is_none() && !self.thread.is_empty() {
            let suffix = format!("-{}.jsonl", self.thread);
            let path = find(self.sessions.as_ref()?, &suffix, 3).filter(|it| it.is_file())?;
            self.file = File::open(path).ok();
        }
        let file = self.file.as_mut()?;
        file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TAIL))).ok()?;
        let mut tail = Vec::new();
        file.take(2 * TAIL).read_to_end(&mut tail).ok()?;
        let tail = String::from_utf8_lossy(&tail);
        let events = |kind: &'static str| {
            let lines = tail.lines().rev().filter(move |line| line.contains(kind));
            lines.filter_map(|line| serde_json::from_str::<Value>(line).ok())
        };
        if self.model.is_none() {
            let context = events("\"turn_context\"").find(|it| it["type"] == "turn_context");
            self.model = context.and_then(|it| Some(it["payload"]["model"].as_str()?.to_owned()));
        }
        let mut payloads = events("\"token_count\"").filter_map(|it| it.get("payload").cloned());
        payloads.find(|it| it["type"] == "token_count" && it["info"].is_object())
    }
}

/// Looks in the two latest folders of each level (year, month, day), in case midnight has passed.
fn find(dir: &Path, suffix: &str, levels: u8) -> Option<PathBuf> {
    let mut entries: Vec<_> = dir.read_dir().ok()?.flatten().map(|it| it.path()).collect();
    if levels == 0 {
        return entries.into_iter().find(|it| it.to_string_lossy().ends_with(suffix));
    }
    entries.retain(|it| it.is_dir());
    entries.sort();
    entries.iter().rev().take(2).find_map(|it| find(it, suffix, levels - 1))
}
