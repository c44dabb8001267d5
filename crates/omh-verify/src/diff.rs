//! A candidate's changes and the base's files, with their text.

use std::collections::{BTreeMap, HashMap};

use omh_core::{Entry, Fault, Sha};

use crate::Trees;
use crate::bar::Language;

/// How much of a file is inspected.
pub(crate) const TEXT_LIMIT: usize = 8 << 20;
/// How many blobs are held in memory at once, of which the binary ones are then dropped.
const BATCH: usize = 64;

/// What a candidate changes.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Diff {
    /// The files that differ from the base.
    pub files: Vec<FileChange>,
}

/// One file that differs from the base.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FileChange {
    /// The path from the top of the project.
    pub path: String,
    /// The file at the base, if it existed.
    pub old: Option<Version>,
    /// The file in the candidate, if it exists.
    pub new: Option<Version>,
}

/// A file in one commit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Version {
    /// Its mode and blob.
    pub entry: Entry,
    /// Its first 8 MiB, or a link's target. Empty for a binary file or a submodule.
    pub text: String,
    /// Whether `text` is all of it.
    pub whole: bool,
    /// How many bytes git stores for it.
    pub size: usize,
}

impl FileChange {
    /// The text at the base, which is empty for a new file.
    pub fn before(&self) -> &str {
        self.old.as_ref().map_or("", |old| &old.text)
    }

    /// The text in the candidate, which is empty for a removed file.
    pub fn after(&self) -> &str {
        self.new.as_ref().map_or("", |new| &new.text)
    }

    pub(crate) fn language(&self) -> Language {
        Language::of(&self.path, if self.old.is_some() { self.before() } else { self.after() })
    }
}

impl Diff {
    pub(crate) async fn load(trees: &dyn Trees, base: &Sha, new: &Sha) -> Result<Self, Fault> {
        let changes = trees.changes(base, new).await?;
        let sides = changes.iter().flat_map(|change| {
            [&change.old, &change.new].into_iter().flatten().map(|it| (change.path.as_str(), it))
        });
        let mut versions = read(trees, sides.collect()).await?.into_iter();
        let files = changes.iter().map(|change| FileChange {
            path: change.path.clone(),
            old: change.old.as_ref().and_then(|_| versions.next()),
            new: change.new.as_ref().and_then(|_| versions.next()),
        });
        Ok(Self { files: files.collect() })
    }

    pub(crate) fn added(&self) -> impl Iterator<Item = &FileChange> {
        self.files.iter().filter(|file| file.old.is_none())
    }
}

/// A commit's files, read on demand.
#[derive(Default)]
pub(crate) struct Snapshot {
    pub(crate) entries: BTreeMap<String, Entry>,
    pub(crate) texts: HashMap<String, String>,
}

impl Snapshot {
    pub(crate) async fn list(trees: &dyn Trees, commit: &Sha) -> Result<Self, Fault> {
        Ok(Self { entries: trees.list(commit).await?.into_iter().collect(), ..Self::default() })
    }

    pub(crate) async fn load(&mut self, trees: &dyn Trees, paths: &[String]) -> Result<(), Fault> {
        let unread = paths.iter().filter(|path| !self.texts.contains_key(*path));
        let files: Vec<_> =
            unread.filter_map(|path| Some((path.as_str(), self.entries.get(path)?))).collect();
        for ((path, _), version) in files.iter().zip(read(trees, files.clone()).await?) {
            self.texts.insert((*path).to_owned(), version.text);
        }
        Ok(())
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.entries.contains_key(path)
    }

    pub(crate) fn text(&self, path: &str) -> &str {
        self.texts.get(path).map_or("", String::as_str)
    }
}

async fn read(trees: &dyn Trees, files: Vec<(&str, &Entry)>) -> Result<Vec<Version>, Fault> {
    let mut versions = Vec::with_capacity(files.len());
    for batch in files.chunks(BATCH) {
        let is_blob = |entry: &Entry| entry.mode != Entry::GITLINK;
        let objects: Vec<_> =
            batch.iter().filter(|it| is_blob(it.1)).map(|it| it.1.object.clone()).collect();
        let mut blobs = trees.read_starts(&objects, TEXT_LIMIT).await?.into_iter();
        for (path, entry) in batch {
            let (head, size) = is_blob(entry).then(|| blobs.next()).flatten().unwrap_or_default();
            // A NUL must not take source code out of sight.
            let binary = head.contains(&0) && Language::of(path, "") == Language::Data;
            let text = String::from_utf8_lossy(if binary { &[] } else { &head });
            versions.push(Version {
                entry: (*entry).clone(),
                text: text.trim_start_matches('\u{feff}').to_owned(),
                size,
                whole: !binary && head.len() == size,
            });
        }
    }
    Ok(versions)
}
