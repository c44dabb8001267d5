//! What git says changed lately.
//!
//! Only objects and references are read. The repository's configuration is never opened, since an
//! agent or a stranger may have written it.

use std::path::Path;

use gix::diff::tree::{Recorder, State, recorder::Change};
use gix::hash::Kind;
use gix::objs::{FindExt, TreeRefIter};
use gix::refs::file::{ReferenceExt, Store};
use gix::{ObjectId, discover, odb};
use rustc_hash::FxHashSet;

use super::corpus::Corpus;
use super::fault::Fault;

const COMMITS: usize = 100;
/// How many of the newest files are compared with the last commit.
const EDITS: usize = 200;
const LARGEST_OBJECT: usize = 64 << 20;

/// A file's latest change.
pub(super) struct Changed {
    pub(super) file: usize,
    /// 0 for an edit that is not committed, 1 for the last commit, and so on.
    pub(super) age: usize,
    pub(super) reason: String,
    /// The content before it.
    before: Option<ObjectId>,
}

/// The changes, newest first, and the objects that hold what came before.
pub(super) struct History {
    pub(super) changes: Vec<Changed>,
    objects: Option<odb::Handle>,
}

impl History {
    /// Goes by modification times where there is no history that gix can read.
    pub(super) fn of(corpus: &Corpus) -> Self {
        let mut newest: Vec<_> = (0..corpus.files.len()).collect();
        newest.sort_by_key(|&file| std::cmp::Reverse(corpus.files[file].modified));
        newest.truncate(EDITS);
        Self::from_git(corpus, &newest).unwrap_or_else(|cause| {
            tracing::debug!(%cause, "no git history; using modification times");
            let reason = "among the newest files by modification time";
            let changed = |(age, &file)| Changed { file, age, reason: reason.into(), before: None };
            Self { changes: newest.iter().enumerate().map(changed).collect(), objects: None }
        })
    }

    fn from_git(corpus: &Corpus, newest: &[usize]) -> Result<Self, Fault> {
        let (objects, head) = open(&corpus.tree)?;
        let (mut one, mut other) = (Vec::new(), Vec::new());
        let mut changes = Vec::new();
        let mut top = objects.find_commit(&head, &mut one)?.tree();
        for &file in newest {
            let root = objects.find_tree_iter(&top, &mut one)?;
            let entry = root.lookup_entry_by_path(&objects, &mut other, corpus.path(file))?;
            let before = entry.map(|entry| entry.oid);
            let text = corpus.text(file);
            let is = |text: &str| {
                gix::objs::compute_hash(Kind::Sha1, gix::objs::Kind::Blob, text.as_bytes()).ok()
                    == before
            };
            // Git may have changed the line ends, and reading takes off a byte order mark.
            if !is(&text) && !is(&text.replace("\r\n", "\n")) && !is(&format!("\u{feff}{text}")) {
                changes.push(Changed {
                    file,
                    age: 0,
                    reason: "edited since the last commit".into(),
                    before,
                });
            }
        }
        let mut seen: FxHashSet<_> = changes.iter().map(|change| change.file).collect();
        let mut next = Some(head);
        for age in 1..=COMMITS {
            let Some(id) = next else { break };
            let commit = objects.find_commit(&id, &mut one)?;
            let subject: String = commit.message_summary().to_string().chars().take(72).collect();
            let subject = omh_validator::redact(&subject).replace(char::is_control, " ");
            let reason = format!("changed in {}: {subject}", id.to_hex_with_len(7));
            next = commit.parents().next();
            drop(commit);
            // A shallow clone lacks its oldest commit's parent.
            let parent = next.and_then(|id| Some(objects.find_commit(&id, &mut one).ok()?.tree()));
            next = next.filter(|_| parent.is_some());
            let old = match parent {
                Some(tree) => objects.find_tree_iter(&tree, &mut one)?,
                None => TreeRefIter::from_bytes(&[], Kind::Sha1),
            };
            let new = objects.find_tree_iter(&top, &mut other)?;
            let mut recorder = Recorder::default();
            gix::diff::tree(old, new, State::default(), &objects, &mut recorder)?;
            for record in recorder.records {
                let (path, before) = match record {
                    Change::Addition { path, .. } => (path, None),
                    Change::Modification { path, previous_oid, .. } => (path, Some(previous_oid)),
                    Change::Deletion { .. } => continue,
                };
                if let Some(file) = corpus.find(&path.to_string()).filter(|&file| seen.insert(file))
                {
                    changes.push(Changed { file, age, reason: reason.clone(), before });
                }
            }
            top = parent.unwrap_or(top);
        }
        Ok(Self { changes, objects: Some(objects) })
    }

    /// The lines of the text that the file did not have before the change, counted from 0.
    pub(super) fn new_lines(&self, change: &Changed, text: &str) -> Vec<usize> {
        let mut buffer = Vec::new();
        let blob = self.objects.as_ref().zip(change.before);
        let Some(blob) = blob.and_then(|(objects, id)| objects.find_blob(&id, &mut buffer).ok())
        else {
            return Vec::new();
        };
        let before = String::from_utf8_lossy(blob.data);
        let before: FxHashSet<_> = before.lines().collect();
        text.lines()
            .enumerate()
            .filter(|(_, line)| !before.contains(line))
            .map(|(at, _)| at)
            .collect()
    }
}

/// The objects of the repository at the top of the tree, and its current commit.
fn open(tree: &Path) -> Result<(odb::Handle, ObjectId), Fault> {
    let mut own = tree.join(".git");
    if own.is_file() {
        own = discover::path::from_gitdir_file(&own)?;
    }
    // Opening a named pipe would wait for ever.
    let odd = |name: &str| own.join(name).metadata().is_ok_and(|meta| !meta.is_file());
    if ["HEAD", "commondir", "packed-refs", "objects/info/alternates"].into_iter().any(odd) {
        return Err("the repository holds something that is no file".into());
    }
    let common = discover::path::from_plain_file(&own.join("commondir")).transpose()?;
    let (references, common) = match common.map(|common| own.join(common)) {
        Some(common) => (Store::for_linked_worktree(own, common.clone(), Kind::Sha1), common),
        None => (Store::at(own.clone(), Kind::Sha1), own),
    };
    let options =
        odb::store::init::Options { alloc_limit_bytes: Some(LARGEST_OBJECT), ..Default::default() };
    let objects = odb::at_opts(common.join("objects"), Kind::Sha1, None, options)?;
    let head = references.find("HEAD")?.peel_to_id(&references, &objects)?;
    Ok((objects, head))
}
