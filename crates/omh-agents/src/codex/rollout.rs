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
    file: Option<File>,
}

impl Rollout {
    pub(super) fn new(home: Option<&Path>) -> Self {
        Self { sessions: home.map(|it| it.join("sessions")), thread: String::new(), file: None }
    }

    /// The `info` of the latest `token_count` event.
    pub(super) fn latest(&mut self) -> Option<Value> {
        if self.file.is_none() && !self.thread.is_empty() {
            let suffix = format!("-{}.jsonl", self.thread);
            self.file = File::open(find(self.sessions.as_ref()?, &suffix, 3)?).ok();
        }
        let file = self.file.as_mut()?;
        file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TAIL))).ok()?;
        let mut tail = Vec::new();
        file.take(2 * TAIL).read_to_end(&mut tail).ok()?;
        let tail = String::from_utf8_lossy(&tail);
        tail.lines().rev().filter(|line| line.contains("\"token_count\"")).find_map(|line| {
            let event: Value = serde_json::from_str(line).ok()?;
            let payload = Some(&event["payload"]).filter(|it| it["type"] == "token_count")?;
            Some(payload["info"].clone()).filter(Value::is_object)
        })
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
