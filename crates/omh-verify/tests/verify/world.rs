//! A scratch repository with a gate in front of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use omh_core::{Check, GateReport, Id, Objection, Sha, Task};
use omh_process::LocalLauncher;
use omh_verify::{Gate, Options};

use crate::git::{Slot, git};

/// Pairs of a path and its text. The text `GONE` removes the file.
pub(crate) type Files<'a> = &'a [(&'a str, &'a str)];
pub(crate) const GONE: &str = "\0";

pub(crate) struct World {
    top: tempfile::TempDir,
    pub(crate) slot: Arc<Slot>,
    pub(crate) base: Sha,
    pub(crate) task: Task,
    pub(crate) checks: Vec<Check>,
    pub(crate) options: Options,
}

impl World {
    pub(crate) fn new(check: &str, files: Files<'_>) -> Self {
        let top = tempfile::tempdir().unwrap();
        git(top.path(), &["init", "--template=", "the slot"], b"").unwrap();
        let dir = top.path().canonicalize().unwrap().join("the slot");
        let slot = Arc::new(Slot { dir, scratch: top.path().into() });
        let mut options = Options::default();
        options.cache = Some(top.path().join("cache"));
        let task = Task::new(Id::derived('T', 1), "Work");
        let checks = Vec::from_iter((!check.is_empty()).then(|| Check::new(check)));
        let mut world = Self { top, slot, base: Sha::new(""), task, checks, options };
        world.base = world.write(files);
        world
    }

    /// A gate that shares only what is on disk with any other.
    pub(crate) fn gate(&self) -> Gate {
        let kept = ["PATH", "RUSTUP_TOOLCHAIN", "RUSTUP_HOME", "CARGO_HOME", "PYENV_ROOT"];
        let inherited = env::vars_os().filter(|(name, _)| kept.iter().any(|it| name == it));
        let own = [("HOME", self.top.path().into()), ("COUNTER", self.path("counter"))];
        let own = own.map(|(name, path): (_, PathBuf)| (name.into(), path.into()));
        let launcher = LocalLauncher::new(omh_process::Options::new(inherited.chain(own)));
        Gate::new(self.slot.clone(), self.slot.clone(), Arc::new(launcher), self.options.clone())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.top.path().join(name)
    }

    /// How many lines the checks have added to `$COUNTER` since this was last asked.
    pub(crate) fn runs(&self) -> usize {
        let lines = fs::read_to_string(self.path("counter")).unwrap_or_default().lines().count();
        fs::write(self.path("counter"), "").unwrap();
        lines
    }

    /// The base with `files` changed.
    pub(crate) fn candidate(&self, files: Files<'_>) -> Sha {
        self.slot.ask(&["reset", "--hard", self.base.as_str()], b"").unwrap();
        self.slot.ask(&["clean", "-fdx"], b"").unwrap();
        self.write(files)
    }

    pub(crate) async fn examine(&self, files: Files<'_>) -> GateReport {
        let candidate = self.candidate(files);
        self.gate().examine(&self.base, &candidate, &self.task, &self.checks).await.unwrap()
    }

    /// What reading alone tells of the base with `files` changed.
    pub(crate) async fn review(&self, files: Files<'_>) -> GateReport {
        let candidate = self.candidate(files);
        self.gate().review(&self.base, &candidate, &self.task, &self.checks).await.unwrap()
    }

    /// Commits `files`. A text that starts with `-> ` makes a symbolic link.
    pub(crate) fn write(&self, files: Files<'_>) -> Sha {
        for (name, text) in files {
            let path = self.slot.dir.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            match text.strip_prefix("-> ") {
                Some(target) => std::os::unix::fs::symlink(Path::new(target), path).unwrap(),
                None if *text == GONE => fs::remove_file(path).unwrap(),
                None => fs::write(path, text).unwrap(),
            }
        }
        self.slot.ask(&["add", "--all"], b"").unwrap();
        self.slot.ask(&["commit", "--allow-empty", "-m", "Work"], b"").unwrap();
        Sha::new(self.slot.ask(&["rev-parse", "HEAD"], b"").unwrap())
    }
}

pub(crate) fn objections(report: &GateReport) -> Vec<(Objection, &str)> {
    report.findings.iter().map(|finding| (finding.rule, finding.subject.as_str())).collect()
}

#[track_caller]
pub(crate) fn assert_passed(report: &GateReport) {
    assert!(report.passed(), "{:#?}", report.findings);
}

#[track_caller]
pub(crate) fn assert_noted(report: &GateReport, note: &str) {
    assert!(report.notes.iter().any(|it| it.contains(note)), "{note}\n{report:#?}");
}
