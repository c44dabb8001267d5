//! What a person has approved on this machine. It is kept in omh's state, so no clone carries it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use omh_core::{Ask, Fault, Id, Pending};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::error::at;
use crate::versioned;

/// The most hosts that wait for an answer. Further ones are refused, and not asked about.
const MAX_ASKED: usize = 50;

/// The file of one checkout.
#[derive(Clone)]
pub struct Permits(PathBuf);

/// The decisions, and the hosts that wait for one.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Book {
    /// For each kind of request, its values and whether each was approved.
    decided: BTreeMap<String, BTreeMap<String, bool>>,
    /// The hosts that were refused and are not decided, each with the tasks that wait for it.
    asked: BTreeMap<String, BTreeSet<Id>>,
}

impl Permits {
    /// The file in the state folder `state`.
    pub fn in_state(state: &Path) -> Self {
        Self(state.join("permits.json"))
    }

    /// What it says now.
    pub fn read(&self) -> Book {
        versioned::read(&self.0).unwrap_or_default()
    }

    /// A run and a person's command may do this at the same time.
    fn change<T>(&self, change: impl FnOnce(&mut Book) -> T) -> Result<T, Fault> {
        let path = self.0.with_extension("lock");
        let made = path.parent().map_or(Ok(()), fs::create_dir_all);
        let lock = made.and_then(|()| File::create(&path)).map_err(at(&path))?;
        lock.lock().map_err(at(&path))?;
        let mut book = self.read();
        let result = change(&mut book);
        versioned::write(&self.0, &book).map(|()| result)
    }

    /// Keeps a person's word on `asks`, and gives the tasks that now wait for no host.
    pub fn decide(&self, asks: &[Ask], granted: bool) -> Result<Vec<Id>, Fault> {
        let subjects: Vec<_> = asks.iter().filter_map(subject).collect();
        if subjects.is_empty() {
            return Ok(Vec::new());
        }
        self.change(|book| {
            let mut freed = Vec::new();
            for (kind, values) in subjects {
                freed.extend(
                    values
                        .iter()
                        .filter(|_| kind == HOST)
                        .filter_map(|it| book.asked.remove(it))
                        .flatten(),
                );
                book.decided
                    .entry(kind.into())
                    .or_default()
                    .extend(values.into_iter().map(|it| (it, granted)));
            }
            freed.retain(|task| book.asked.values().all(|it| !it.contains(task)));
            freed
        })
    }

    /// The one request for `host`, unless it is decided. Its answer frees `task`.
    pub fn ask_for_host(&self, host: &str, task: Option<&Id>) -> Result<Option<Pending>, Fault> {
        self.change(|book| {
            let has_room = book.asked.len() < MAX_ASKED || book.asked.contains_key(host);
            (has_room && book.word_on(HOST, host).is_none()).then(|| {
                book.asked.entry(host.into()).or_default().extend(task.cloned());
                request(Ask::Host { host: host.into() }, task)
            })
        })
    }
}

const HOST: &str = "host";

impl Book {
    /// Whether `value` of that `kind` was approved, if it has been decided.
    pub fn word_on(&self, kind: &str, value: &str) -> Option<bool> {
        self.decided.get(kind)?.get(value).copied()
    }

    /// The same for all values of `ask`.
    pub fn word_on_all(&self, ask: &Ask) -> Option<bool> {
        let (kind, values) = subject(ask)?;
        values.iter().try_fold(true, |all, it| Some(all && self.word_on(kind, it)?))
    }

    /// The requests for hosts.
    pub fn asked_hosts(&self) -> impl Iterator<Item = Pending> {
        self.asked
            .iter()
            .map(|(host, tasks)| request(Ask::Host { host: host.clone() }, tasks.last()))
    }

    /// The hosts that are approved.
    pub fn hosts(&self) -> impl Iterator<Item = &String> {
        self.decided.get(HOST).into_iter().flatten().filter(|it| *it.1).map(|it| it.0)
    }
}

/// The kind and values under which an answer to `ask` is kept, if that is on this machine.
fn subject(ask: &Ask) -> Option<(&str, Vec<String>)> {
    match ask {
        Ask::Host { host } => Some((HOST, vec![host.clone()])),
        Ask::Remote { name, url } => Some(("remote", vec![format!("{name} {url}")])),
        Ask::Setting { key, values } => Some((key, values.clone())),
        _ => None,
    }
}

/// The id follows from what is asked, so an approval cannot be of something that has changed since.
pub fn request(ask: Ask, task: Option<&Id>) -> Pending {
    let digest = Sha256::digest(serde_json::json!(ask).to_string());
    let seed = digest.iter().take(16).fold(0, |seed, byte| seed << 8 | u128::from(*byte));
    Pending::new(Id::derived('P', seed), task.cloned(), ask)
}
