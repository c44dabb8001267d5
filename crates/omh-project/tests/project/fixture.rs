//! A project in a temporary folder, and short ways to make its tasks and records.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, ops};

use jiff::Timestamp;
use omh_core::{Ask, Audit, Decision, Fact, Finding, Goal, Id, Objection, Pending};
use omh_core::{Record, Round, Sha, Task, Verdict};
use omh_project::{Project, SetUp};
use omh_validator::Validator;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

pub(crate) const QUEUE: &str = ".omh/goals/todo.md";
pub(crate) const MANIFEST: &str = ".omh/harness_manifest.md";

pub(crate) struct Fixture {
    project: Project,
    home: TempDir,
}

impl ops::Deref for Fixture {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl Fixture {
    pub(crate) fn empty() -> Self {
        let home = tempfile::tempdir().unwrap();
        fs::create_dir(home.path().join("my project")).unwrap();
        Self { project: open(home.path()), home }
    }

    pub(crate) fn new() -> Self {
        let it = Self::empty();
        it.set_up(&SetUp::default()).unwrap();
        it
    }

    pub(crate) fn with_queue(text: &str) -> Self {
        let it = Self::new();
        it.write(QUEUE, text);
        it
    }

    /// The project as another process finds it.
    pub(crate) fn reopened(&self) -> Project {
        open(self.home.path())
    }

    pub(crate) fn path(&self, file: &str) -> PathBuf {
        self.dir().join(file)
    }

    pub(crate) fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    pub(crate) fn write(&self, file: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), bytes).unwrap();
    }

    pub(crate) fn append(&self, file: &str, text: &str) {
        self.write(file, self.read(file) + text);
    }

    pub(crate) fn files(&self) -> BTreeMap<String, Vec<u8>> {
        let (mut files, mut folders) = (BTreeMap::new(), vec![self.dir().to_owned()]);
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()) {
                let name = path.strip_prefix(self.dir()).unwrap().display().to_string();
                match fs::read(&path) {
                    Ok(bytes) => _ = files.insert(name, bytes),
                    Err(_) => folders.push(path),
                }
            }
        }
        files
    }

    /// Stores each fact an hour after the last.
    pub(crate) fn happen(&self, facts: impl IntoIterator<Item = Fact>) {
        for fact in facts {
            let latest = self.ledger().unwrap().latest.unwrap_or(hour(0));
            let records = [record(latest + jiff::SignedDuration::from_hours(1), fact)];
            self.store(&records).unwrap();
        }
    }

    pub(crate) fn tasks(&self) -> Vec<Task> {
        self.ledger().unwrap().tasks.into_iter().map(|it| it.task).collect()
    }

    /// Each task as `title=state`.
    pub(crate) fn states(&self) -> String {
        let tasks = self.ledger().unwrap().tasks;
        let states: Vec<_> =
            tasks.iter().map(|it| format!("{}={}", it.task.title, it.state)).collect();
        states.join(" ")
    }

    /// Each finding as `path:line rule`.
    pub(crate) fn findings(&self) -> Vec<String> {
        let report = self.validate(Validator::new()).unwrap();
        report.findings.iter().map(|it| format!("{}:{} {}", it.path, it.line, it.rule)).collect()
    }

    /// A command in the project, with a home of its own.
    pub(crate) fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.dir()).env_clear().env("HOME", self.home.path());
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    pub(crate) fn git(&self, arguments: &[&str]) -> String {
        let identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"];
        let output = self.command("git").args(identity).args(arguments).output().unwrap();
        assert!(output.status.success(), "git {arguments:?}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    pub(crate) fn commit(&self) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "Work"]);
    }
}

fn open(home: &Path) -> Project {
    Project::at(home.join("my project")).with_cache(home.join("cache"))
}

pub(crate) fn hour(number: i64) -> Timestamp {
    Timestamp::from_second(1_800_000_000 + 3600 * number).unwrap()
}

pub(crate) fn record(at: Timestamp, fact: Fact) -> Record {
    Record::new(Id::new('R', at, 7), at, fact)
}

pub(crate) fn id(kind: char, name: &str) -> Id {
    let sum = name.bytes().fold(7_u64, |sum, byte| sum.wrapping_mul(257).wrapping_add(byte.into()));
    Id::new(kind, hour(0), sum)
}

pub(crate) fn task(title: &str) -> Task {
    Task::new(id('T', title), title)
}

pub(crate) fn goal(name: &str) -> Fact {
    Fact::Goal(Goal::new(id('G', name), name))
}

pub(crate) fn planned(goal: &str, title: &str) -> Task {
    let mut task = task(title);
    task.goal = Some(id('G', goal));
    task
}

pub(crate) fn round(task: Task, verdict: Verdict) -> Fact {
    let mut round = Round::new(task, Sha::new("0".repeat(40)), hour(0));
    round.verdict = verdict;
    round.reason = (verdict != Verdict::Pass).then(|| "it failed".into());
    Fact::Round(Box::new(round))
}

pub(crate) fn audit(goal: &str, is_proven: bool) -> Fact {
    let findings = (!is_proven).then(|| Finding::new(Objection::Criterion, "C1", "not yet"));
    let commit = Sha::new("0".repeat(40));
    Fact::Audit(Box::new(Audit::new(id('G', goal), commit, vec![], Vec::from_iter(findings))))
}

pub(crate) fn question(text: &str, task: Option<&str>) -> Pending {
    Pending::new(id('Q', text), task.map(|it| id('T', it)), Ask::Question { text: text.into() })
}

pub(crate) fn decision(request: Pending, granted: bool) -> Fact {
    Fact::Decision(Decision::new(request, granted, Some("because".into())))
}

pub(crate) fn secret() -> String {
    ["ghp", "_", "9fK2mQ7xLp4Zr8Tn1Vb6", "Yc3Hd5Js0WgEuA7o"].concat()
}

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// Pieces that mean something to Markdown, YAML, a shell or the queue.
#[rustfmt::skip]
const PIECES: &[&str] = &[
    "word", "snake_case", "a", " ", " ", " ", " ", "  ", "\n", "\r\n", "\n\n", "\t", "`", "``", "```",
    "`code`", "*", "**", "_", "~~", "#", "-", "+", ">", "<", "1.", "2)", "---", "===", "|", "\\", "$",
    "&", "&amp;", "<!--", "-->", "<b>", "[ ]", "[x]", "- [ ] ", "[a](b.md)", "![", "(", ")", "{", "}",
    "{{NAME}}", "{%", ",", ":", ": ", "!", "\"", "'", "json ", "json `\"a\"`", "check: ", "%", "@",
    "(T-1m5k0c9qz7h3xw)", "<<<<<<< ", "https://example.com/a_b", "é", "漢字", "。", "Привет", "😀",
    "漢\u{3000}字", "true", "null", "0x1F", "?",
];

pub(crate) fn awkward_text() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(PIECES), 0..8).prop_map(|it| it.concat())
}

pub(crate) fn awkward_task() -> impl Strategy<Value = Task> {
    use omh_core::{Authority, AuthorityClass, Category, Priority, Stakes};
    use prop::{option::of, sample::select};
    let list = || prop::collection::btree_set(awkward_text(), 0..3).prop_map(Vec::from_iter);
    let title = awkward_text().prop_filter("a title is needed", |it| !it.trim().is_empty());
    let words = (select(Category::ALL), select(Stakes::ALL), select(Priority::ALL));
    let authority = (select(AuthorityClass::ALL), awkward_text());
    let notes = (of(awkward_text()), of(awkward_text()), of(authority));
    (any::<u128>(), title, [list(), list(), list(), list()], words, notes).prop_map(
        |(digest, title, lists, words, (milestone, prediction, authority))| {
            let mut it = Task::new(Id::derived('T', digest), title);
            [it.criteria, it.checks, it.owns, it.changes_tests] = lists;
            (it.category, it.stakes, it.priority) = words;
            (it.milestone, it.prediction) = (milestone, prediction);
            it.authority = authority.map(|(class, action)| Authority::new(class, action));
            it
        },
    )
}
