//! One tree as the index sees it, brought up to date.

use std::fs;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::document::{Document, Field};
use super::fault::Fault;
use super::manifest::Manifest;
use super::paths::Kind;
use super::postings::Postings;
use super::walk::File;
use super::{admit, parallel, paths};

/// Change it with anything that changes what is stored for a file.
const FORMAT: &str = "v1";
/// How many files are in memory at once.
const BATCH: usize = 128;
/// The index starts afresh when it holds this many contents more than twice those in use.
const SPARE: usize = 500;

pub(super) struct Corpus {
    pub(super) tree: PathBuf,
    /// Sorted by path. Elsewhere a file is known by its position here.
    pub(super) files: Vec<File>,
    /// Each file's length in words.
    pub(super) lengths: Vec<u32>,
    pub(super) kinds: Vec<Kind>,
    postings: Postings,
    /// The first file with each content, and for each file the next with the same.
    first: Vec<Option<u32>>,
    next: Vec<Option<u32>>,
}

impl Corpus {
    /// Indexes what changed, while other processes wait. `afresh` first throws the index away.
    pub(super) fn open(
        store: &Path,
        tree: &Path,
        mut files: Vec<File>,
        afresh: bool,
    ) -> Result<Self, Fault> {
        fs::create_dir_all(store)?;
        let lock = fs::File::options().append(true).create(true).open(store.join("lock"))?;
        lock.lock()?;
        let root = store.join(FORMAT);
        if afresh && root.exists() {
            fs::remove_dir_all(&root).or_else(|_| fs::remove_file(&root))?;
        }
        let (trees, terms) = (root.join("trees"), root.join("terms"));
        let manifest = Manifest::of(&trees, tree);
        let mut postings = Postings::open(&terms)?;
        let changed = manifest.recall(&mut files, |key| postings.entries.contains_key(&key));
        if !changed.is_empty() || manifest.len() != files.len() {
            postings = update(postings, tree, &mut files, &changed)?;
            Manifest::save(&trees, tree, &files)?;
            let is_bloated = |live: usize| postings.len() > 2 * live + SPARE;
            let own = files.iter().filter(|file| file.key.is_some()).count();
            if (manifest.len() == 0 || is_bloated(own)) && is_bloated(Manifest::count_live(&trees))
            {
                fs::remove_dir_all(&terms)?;
                let all: Vec<_> = (0..files.len()).collect();
                postings = update(Postings::open(&terms)?, tree, &mut files, &all)?;
            }
        }
        // A child forked meanwhile by another thread would hold the lock on past this file's close.
        lock.unlock()?;
        Ok(Self::new(tree, files, postings))
    }

    fn new(tree: &Path, mut files: Vec<File>, postings: Postings) -> Self {
        let (mut first, mut next, mut lengths) = (vec![None; postings.len()], vec![], vec![]);
        files.retain(|file| {
            let entry = file.key.and_then(|key| postings.entries.get(&key));
            let entry = entry.inspect(|entry| {
                next.push(first[entry.number as usize].replace(lengths.len() as u32));
                lengths.push(entry.length);
            });
            entry.is_some()
        });
        let kinds = Kind::of_each(files.iter().map(|file| file.path.as_str()));
        Self { tree: tree.into(), files, lengths, kinds, postings, first, next }
    }

    /// The files that have the term, and how often each has it.
    pub(super) fn holders(&self, field: Field, term: &str) -> Result<Vec<(usize, u32)>, Fault> {
        let mut holders = Vec::new();
        self.postings.each(field, term, |number, count| {
            let first = self.first.get(number).copied().flatten();
            let files = std::iter::successors(first, |&file| self.next[file as usize]);
            holders.extend(files.map(|file| (file as usize, count)));
        })?;
        Ok(holders)
    }

    pub(super) fn path(&self, file: usize) -> &str {
        &self.files[file].path
    }

    pub(super) fn find(&self, path: &str) -> Option<usize> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok()
    }

    /// The file as it is now, or nothing if it has just gone.
    pub(super) fn text(&self, file: usize) -> String {
        admit::read(&self.tree, self.path(file)).unwrap_or_default()
    }
}

/// Reads the changed files, and indexes the contents that no tree had before.
fn update(
    postings: Postings,
    tree: &Path,
    files: &mut [File],
    changed: &[usize],
) -> Result<Postings, Fault> {
    let (mut additions, mut added) = (postings.extend(changed.len()), FxHashSet::default());
    for batch in changed.chunks(BATCH) {
        let read = parallel::map(batch, |&file| {
            let path = &files[file].path;
            let text = admit::read(tree, path)?;
            // The extension decides how declarations and imports are read.
            let key =
                xxh3_64_with_seed(text.as_bytes(), xxh3_64(paths::extension(path).as_bytes()));
            let is_new = !additions.postings.entries.contains_key(&key) && !added.contains(&key);
            Some((key, is_new.then(|| Document::new(key, path, &text))))
        });
        for (&file, read) in batch.iter().zip(read) {
            files[file].key = read.as_ref().map(|(key, _)| *key);
            let document = read.and_then(|(_, document)| document);
            if let Some(document) = document.filter(|document| added.insert(document.key)) {
                additions.add(document)?;
            }
        }
    }
    additions.finish()
}
