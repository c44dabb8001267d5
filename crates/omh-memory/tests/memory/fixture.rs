use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicI64, Ordering};

use jiff::Timestamp;
use omh_core::memory::{LearnerReply, Proposal, Tuning};
use omh_core::{Id, Role, Task};
use omh_memory::{Added, Episode, Files, Learned, Memory, MemoryStore, Recalled, Scope};
use serde_json::{Value, json};

pub(crate) struct Project {
    _guard: tempfile::TempDir,
    pub(crate) dir: PathBuf,
    pub(crate) memory: Memory,
    clock: AtomicI64,
}

pub(crate) fn tuning(keys: Value) -> Tuning {
    serde_json::from_value(keys).unwrap()
}

pub(crate) fn task(title: &str, owns: &[&str]) -> Task {
    let digest = title.bytes().fold(7u128, |sum, it| sum.wrapping_mul(1_000_003) ^ u128::from(it));
    let mut task = Task::new(Id::derived('T', digest), title);
    task.owns = strings(owns);
    task
}

pub(crate) fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|it| (*it).to_owned()).collect()
}

pub(crate) fn reply(json: Value) -> LearnerReply {
    serde_json::from_value(json).unwrap()
}

pub(crate) fn lesson(text: &str, surprise: u8, importance: u8) -> LearnerReply {
    reply(json!({"lessons": [Proposal::new(text, surprise, importance)]}))
}

/// A rule that passes the gate, with some fields changed.
pub(crate) fn rule(changes: Value) -> String {
    let mut rule = json!({
        "harness_rule": "Run the schema linter before finishing",
        "trigger": "A migration is edited",
        "preferred_behavior": "Run `make lint-schema` and mend what it reports",
        "failure_avoided": "Pushing a broken schema without approval",
        "verification_cue": "The linter exits 0",
        "decision_delta": "The linter is run unasked",
        "scope": "repo",
        "authority": "explicit-correction",
        "condition": "asked-to-persist",
    });
    rule.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    rule.to_string()
}

impl Project {
    pub(crate) fn new() -> Self {
        Self::tuned(json!({}))
    }

    pub(crate) fn tuned(keys: Value) -> Self {
        let guard = tempfile::tempdir().unwrap();
        let dir = guard.path().join("project");
        std::fs::create_dir(&dir).unwrap();
        let memory = Memory::at(&dir, tuning(keys)).unwrap();
        Self { _guard: guard, dir, memory, clock: AtomicI64::new(1_800_000_000) }
    }

    pub(crate) fn now(&self) -> Timestamp {
        Timestamp::from_second(self.clock.fetch_add(3600, Ordering::Relaxed)).unwrap()
    }

    pub(crate) fn outside(&self, name: &str) -> PathBuf {
        self.dir.with_file_name(name)
    }

    pub(crate) fn write(&self, file: &str, text: impl AsRef<[u8]>) {
        let path = self.dir.join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    /// The text of every file under `folder`.
    pub(crate) fn files(&self, folder: &str) -> BTreeMap<String, String> {
        let all = self.dir.list().unwrap().into_iter().filter(|it| it.starts_with(folder));
        all.filter_map(|it| Some((it.clone(), String::from_utf8(self.dir.read(&it)?).unwrap())))
            .collect()
    }

    pub(crate) fn notes(&self) -> BTreeMap<String, String> {
        self.files(".omh/memory/notes")
    }

    pub(crate) fn episode(&self, task: Task, passed: bool, files: &[&str]) -> Episode {
        let at = self.now();
        let mut episode = Episode::new(Id::new('R', at, 0), at, task, passed);
        episode.files = strings(files);
        episode
    }

    pub(crate) fn learn(&self, episode: &Episode, reply: &LearnerReply) -> Learned {
        self.memory.learn(episode, Some(reply), &self.dir).unwrap()
    }

    /// A round that passed, on a task that is related to nothing.
    pub(crate) fn teach(&self, reply: &LearnerReply) -> Learned {
        self.learn(&self.episode(task("Add a thing", &[]), true, &[]), reply)
    }

    /// A round that was shown all entries.
    pub(crate) fn show_all(&self, passed: bool) {
        let mut episode = self.episode(task("Add a thing", &[]), passed, &[]);
        episode.shown = self.memory.list().unwrap().iter().map(|it| it.id.to_string()).collect();
        self.memory.learn(&episode, None, &self.dir).unwrap();
    }

    pub(crate) fn add(&self, text: &str, surprise: u8, importance: u8) -> Added {
        self.memory.add(text, surprise, importance, self.now(), &self.dir).unwrap()
    }

    pub(crate) fn consolidate(&self) -> omh_memory::Consolidation {
        self.memory.consolidate(self.now(), &self.dir).unwrap()
    }

    pub(crate) fn texts(&self) -> Vec<String> {
        self.memory.list().unwrap().into_iter().map(|it| it.text).collect()
    }

    pub(crate) fn recall(&self, task: &Task) -> Vec<Recalled> {
        self.memory.recall(&Scope::new(Role::Executor, Some(task), &self.dir)).unwrap()
    }

    /// Runs a program in the project, with a home of its own.
    pub(crate) fn run(&self, program: &str, args: &[&str]) -> String {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.env("HOME", self.outside("home")).env("GIT_CONFIG_NOSYSTEM", "1");
        let output = command.args(args).current_dir(&self.dir).output().unwrap();
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success(), "{program} {args:?}: {said}");
        said
    }

    pub(crate) fn git(&self, args: &[&str]) -> String {
        self.run("git", &[&["-c", "user.name=A", "-c", "user.email=a@example.com"], args].concat())
    }

    pub(crate) fn commit(&self) {
        self.git(&["init", "-q"]);
        self.git(&["add", "."]);
        self.git(&["commit", "-qm", "Work"]);
    }

    /// A clone whose checkout has CRLF line endings.
    pub(crate) fn clone_of(origin: &Path) -> Self {
        let clone = Self::new();
        clone.git(&["clone", "-q", "-c", "core.autocrlf=true", origin.to_str().unwrap(), "."]);
        clone
    }
}
