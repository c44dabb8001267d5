//! A repository, a gate and a clock that exist only in memory.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

use async_trait::async_trait;
use jiff::Timestamp;
use omh_core::{CheckResult, Fault, Finding, GateReport, Goal, Id, Objection, Sha, Task};
use omh_engine::{
    Checkpoints, Clock, Delivered, Delivery, Examined, Moved, Verifier, View, WorkDir, Workshop,
};
use tokio::time::Instant;

pub type Files = BTreeMap<String, String>;

#[derive(Default)]
pub struct State {
    /// A commit's name is its number here.
    commits: Vec<Files>,
    tip: usize,
    /// The executor's files.
    pub slot: Files,
    /// The checkpoints, with their messages.
    pub landed: Vec<(Sha, String)>,
    /// The work that is kept under a ref or on a side branch.
    pub kept: Vec<Files>,
    /// The files that a person has edited and not committed.
    pub edited: Vec<String>,
    /// What the gate was given.
    pub examined: Vec<Files>,
}

impl State {
    fn commit(&mut self, files: Files) -> Sha {
        self.commits.push(files);
        Sha::new((self.commits.len() - 1).to_string())
    }

    fn files(&self, commit: &Sha) -> Files {
        self.commits[commit.as_str().parse::<usize>().unwrap()].clone()
    }

    fn changes(&self, base: &Sha, candidate: &Sha) -> Files {
        let (old, mut new) = (self.files(base), self.files(candidate));
        new.retain(|name, text| old.get(name) != Some(text));
        new
    }

    pub fn tip(&self) -> Files {
        self.commits[self.tip].clone()
    }

    /// A person's commit on the branch.
    pub fn commit_by_hand(&mut self, name: &str, text: &str) {
        let mut files = self.tip();
        files.insert(name.into(), text.into());
        self.commit(files);
        self.tip = self.commits.len() - 1;
    }
}

/// Its gate refuses a file that says `wrong`, and one that the task does not own.
pub struct Repository {
    state: Mutex<State>,
    dir: PathBuf,
}

impl Repository {
    pub fn new(dir: PathBuf) -> Self {
        Self { state: Mutex::new(State { commits: vec![Files::new()], ..State::default() }), dir }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

#[async_trait]
impl Workshop for Repository {
    async fn open(&self, view: View<'_>) -> Result<WorkDir, Fault> {
        if let View::Work { files, keep: false, .. } = view {
            let mut state = self.state();
            state.slot = state.files(files);
        }
        let mut place = WorkDir::default();
        (place.dir, place.scratch) = (self.dir.clone(), self.dir.clone());
        Ok(place)
    }

    async fn capture(&self, _: &Sha) -> Result<Sha, Fault> {
        let mut state = self.state();
        let files = state.slot.clone();
        Ok(state.commit(files))
    }

    async fn rewrite(&self, commit: &Sha, files: &[(String, Vec<u8>)]) -> Result<Sha, Fault> {
        let mut all = self.state().files(commit);
        all.extend(files.iter().map(|it| (it.0.clone(), String::from_utf8_lossy(&it.1).into())));
        Ok(self.state().commit(all))
    }

    async fn rebase_with_markers(&self, base: &Sha, work: &Sha, onto: &Sha) -> Result<Sha, Fault> {
        let mut state = self.state();
        let mut files = state.files(onto);
        files.extend(state.changes(base, work).into_keys().map(|it| (it, "<<<<<<< ours".into())));
        Ok(state.commit(files))
    }

    async fn digests(&self, _: &WorkDir) -> Result<BTreeMap<String, String>, Fault> {
        Ok(BTreeMap::new())
    }
}

#[async_trait]
impl Verifier for Repository {
    async fn baseline(&self, _: &Sha) -> Result<Vec<CheckResult>, Fault> {
        Ok(Vec::new())
    }

    async fn examine(
        &self,
        base: &Sha,
        candidate: &Sha,
        task: &Task,
        _: Option<&Goal>,
        messages: &[String],
    ) -> Result<Examined, Fault> {
        let (mut state, mut report) = (self.state(), GateReport::default());
        let changes = state.changes(base, candidate);
        if changes.is_empty() {
            report.findings.push(Finding::new(Objection::EmptyDiff, "diff", "No file changed."));
        }
        for (name, text) in changes {
            if text == "wrong" {
                report.findings.push(Finding::new(Objection::TaskCheck, &name, "It is wrong."));
            } else if !task.owns.is_empty() && !task.owns.contains(&name) {
                report.findings.push(Finding::new(Objection::Scope, &name, "It is not owned."));
            }
            report.files.push(name);
        }
        let files = state.files(candidate);
        state.examined.push(files);
        Ok(Examined::new(candidate.clone(), messages[0].clone(), report))
    }

    async fn find_programs(&self, _: &Sha, _: &[String]) -> Result<(), Fault> {
        Ok(())
    }

    async fn holds_secret(&self, _: &Sha, _: &Sha, _: &Task) -> Result<bool, Fault> {
        Ok(false)
    }

    async fn audit(&self, _: &Sha, _: &[String]) -> Result<Vec<CheckResult>, Fault> {
        Ok(Vec::new())
    }
}

#[async_trait]
impl Checkpoints for Repository {
    fn branch(&self) -> &str {
        "main"
    }

    async fn tip(&self) -> Result<Sha, Fault> {
        Ok(Sha::new(self.state().tip.to_string()))
    }

    async fn reconcile(&self) -> Result<(), Fault> {
        Ok(())
    }

    async fn diff(&self, base: &Sha, candidate: &Sha) -> Result<String, Fault> {
        let part = |(name, text)| format!("diff --git a/{name} b/{name}\n+{text}\n");
        Ok(self.state().changes(base, candidate).into_iter().map(part).collect())
    }

    async fn rebase(&self, base: &Sha, candidate: &Sha, onto: &Sha) -> Result<Moved, Fault> {
        let mut state = self.state();
        let (ours, theirs) = (state.changes(base, candidate), state.changes(base, onto));
        let clashes = ours.iter().filter(|it| theirs.get(it.0).is_some_and(|text| text != it.1));
        let clashes: Vec<_> = clashes.map(|it| it.0.clone()).collect();
        let files = state.files(onto).into_iter().chain(ours).collect();
        Ok(match clashes.is_empty() {
            true if files == state.files(onto) => Moved::Absorbed,
            true => Moved::Clean(state.commit(files)),
            false => Moved::Conflict(clashes),
        })
    }

    async fn find(&self, round: &Id) -> Result<Option<Sha>, Fault> {
        Ok(self
            .state()
            .landed
            .iter()
            .find(|it| it.1.contains(round.as_str()))
            .map(|it| it.0.clone()))
    }

    async fn land(
        &self,
        Delivery { base, candidate, message, .. }: &Delivery,
    ) -> Result<Delivered, Fault> {
        let mut state = self.state();
        let changes = state.changes(base, candidate);
        if let Some(name) = state.edited.iter().find(|it| changes.contains_key(*it)) {
            return Ok(Delivered::Obstructed(format!("{name} is edited")));
        }
        if changes.is_empty() {
            return Ok(Delivered::Empty);
        }
        state.tip = candidate.as_str().parse().unwrap();
        state.landed.push((candidate.clone(), message.clone()));
        Ok(Delivered::At(candidate.clone()))
    }

    async fn park(&self, delivery: &Delivery) -> Result<String, Fault> {
        self.keep("side", &delivery.candidate).await
    }

    async fn keep(&self, name: &str, work: &Sha) -> Result<String, Fault> {
        let files = self.state().files(work);
        self.state().kept.push(files);
        Ok(name.into())
    }

    async fn save(&self) -> Result<(), Fault> {
        Ok(())
    }
}

/// The time of day by Tokio's clock, which skips ahead whenever everything waits.
pub struct Skipping(pub Timestamp, pub Instant);

impl Clock for Skipping {
    fn now(&self) -> Timestamp {
        self.0 + self.1.elapsed()
    }
}
