//! Reading commits, and making variants of them that are on no branch.

use std::path::{Path, PathBuf};

use gix::objs::Kind;
use omh_core::{Change, Edit, Entry, Sha};

use crate::config::{EMAIL, NAME};
use crate::store::{Store, Stored, sha};
use crate::wire::{self, Delta, Placement};
use crate::{Error, Repository, Result, disk};

const DATE: &str = "946684800 +0000";

const ZERO: &str = "0000000000000000000000000000000000000000000000000000000000000000";

impl Repository {
    /// The paths that differ between two commits. A name that is not UTF-8 is an error.
    pub async fn changes(&self, base: &Sha, candidate: &Sha) -> Result<Vec<Change>> {
        let change = |Delta { path, old, new }| match path.to_str() {
            Some(path) => Ok(Change { path: path.into(), old, new }),
            None => Err(Error::BadPath { path, problem: "is not valid UTF-8" }),
        };
        self.deltas(base, candidate).await?.into_iter().map(change).collect()
    }

    /// Every file of `commit`. Bytes in a name that are not UTF-8 read as U+FFFD.
    pub async fn list(&self, commit: &Sha) -> Result<Vec<(String, Entry)>> {
        let entries = self.entries(commit).await?.into_iter();
        Ok(entries.map(|(path, entry)| (wire::lossy(path), entry)).collect())
    }

    /// The files of `commit`, at any depth, that have one of `names`.
    pub async fn files_named(&self, commit: &Sha, names: &[&str]) -> Result<Vec<String>> {
        let is_named = |name: &[u8]| names.iter().any(|it| it.as_bytes() == name);
        let found = self.with_store(|store| {
            store.list(store.tree_of(commit)?, |mode, name| mode.is_no_tree() && is_named(name))
        });
        Ok(found.await?.into_iter().map(|it| wire::lossy(it.0)).collect())
    }

    /// The file of `commit` at each of `paths`, or the files in that folder.
    pub async fn files_at(&self, commit: &Sha, paths: &[String]) -> Result<Vec<(String, Entry)>> {
        let found = self.with_store(|store| {
            let top = store.tree_of(commit)?;
            paths.iter().map(|it| store.files_at(top, Path::new(it))).collect::<Stored<Vec<_>>>()
        });
        Ok(found
            .await?
            .concat()
            .into_iter()
            .map(|(path, entry)| (wire::lossy(path), entry))
            .collect())
    }

    /// The contents of `objects`, in order.
    pub async fn read(&self, objects: &[Sha]) -> Result<Vec<Vec<u8>>> {
        let mut contents = Vec::new();
        self.with_store(|store| {
            // What was read before a fetch is not read again.
            while let Some(object) = objects.get(contents.len()) {
                contents.push(store.read(object)?);
            }
            Ok(std::mem::take(&mut contents))
        })
        .await
    }

    /// At most the first `limit` bytes of each of `objects`, with its whole size.
    pub async fn read_starts(
        &self,
        objects: &[Sha],
        limit: usize,
    ) -> Result<Vec<(Vec<u8>, usize)>> {
        let mut starts = Vec::new();
        self.with_store(|store| {
            while let Some(object) = objects.get(starts.len()) {
                let size = store.size(object)?;
                starts.push((if size > limit { Vec::new() } else { store.read(object)? }, size));
            }
            Ok(())
        })
        .await?;
        for (object, (start, _)) in objects.iter().zip(&mut starts).filter(|it| it.1.1 > limit) {
            // Git unpacks a file bit by bit, which gix does not.
            let call = self.git(["cat-file", "blob", object.as_str()]);
            let answer = call.limit(limit as u64).answer().await?;
            *start = if answer.stdout.len() == limit { answer.stdout } else { answer.bytes()? };
        }
        Ok(starts)
    }

    /// A child of `commit` with `edits` made. The same arguments give the same commit.
    pub async fn overlay(&self, commit: &Sha, edits: &[(String, Edit)]) -> Result<Sha> {
        let contents = edits.iter().filter_map(|(_, edit)| match edit {
            Edit::Write(bytes) => Some(bytes),
            _ => None,
        });
        let mut blobs = self.store(contents.collect()).await?.into_iter();
        let mut placements = Vec::new();
        for (path, edit) in edits {
            disk::check_relative(Path::new(path))?;
            let entry = match edit {
                Edit::Set(entry) => Some(entry.clone()),
                Edit::Write(_) => blobs.next().map(|object| Entry { mode: Entry::FILE, object }),
                _ => None,
            };
            placements.push((path.into(), entry));
        }
        self.variant(commit, &placements, commit).await
    }

    /// The name of `commit`'s tree without `.omh`: equal for commits whose code is equal.
    pub async fn fingerprint(&self, commit: &Sha) -> Result<String> {
        Ok(self.code_tree(commit).await?.to_string())
    }

    /// A commit with no files and no parent, always the same: the base of a branch with no commit.
    pub async fn empty_commit(&self) -> Result<Sha> {
        // Stored, since a slot's git and `fsck` look for it.
        self.with_store(|store| {
            store.synthetic(&sha(&store.write(Kind::Tree, &[])?), None, "Empty")
        })
        .await
    }

    pub(crate) fn zero(&self) -> &'static str {
        if self.sha256 { ZERO } else { &ZERO[..40] }
    }

    pub(crate) fn empty_tree(&self) -> Sha {
        sha(&self.hash().empty_tree())
    }

    pub(crate) async fn entries(&self, commit: &Sha) -> Result<Vec<(PathBuf, Entry)>> {
        self.with_store(|store| store.list(store.tree_of(commit)?, |mode, _| mode.is_no_tree()))
            .await
    }

    pub(crate) async fn deltas(&self, old: &Sha, new: &Sha) -> Result<Vec<Delta>> {
        self.with_store(|store| store.deltas(old, new)).await
    }

    /// `commit`'s tree without `.omh`.
    pub(crate) async fn code_tree(&self, commit: &Sha) -> Result<Sha> {
        let none = self.hash().empty_tree();
        self.with_store(|store| Ok(sha(&store.with_folder(store.tree_of(commit)?, none)?))).await
    }

    /// The tree of `code`, with the `.omh` of `other`.
    pub(crate) async fn with_own_folder(&self, code: &Sha, other: &Sha) -> Result<Sha> {
        self.with_store(|store| {
            let folder = store.folder(store.tree_of(other)?)?;
            Ok(sha(&store.with_folder(store.tree_of(code)?, folder)?))
        })
        .await
    }

    /// The files of `commit` with `placements` made, as a tree or, with none, as `commit` itself.
    pub(crate) async fn tree_with(&self, commit: &Sha, placements: &[Placement]) -> Result<Sha> {
        if placements.is_empty() {
            return Ok(commit.clone());
        }
        self.with_store(|store| Ok(sha(&store.edit(store.tree_of(commit)?, placements)?))).await
    }

    /// A child of `parent` that holds `commit`'s files with `placements` made.
    pub(crate) async fn variant(
        &self,
        commit: &Sha,
        placements: &[Placement],
        parent: &Sha,
    ) -> Result<Sha> {
        self.synthetic(&self.tree_with(commit, placements).await?, Some(parent), "Candidate").await
    }

    /// A commit of the files of `tree`, which may be a commit, that depends on nothing else.
    pub(crate) async fn synthetic(
        &self,
        tree: &Sha,
        parent: Option<&Sha>,
        message: &str,
    ) -> Result<Sha> {
        self.with_store(|store| store.synthetic(tree, parent, message)).await
    }

    /// Stores each of `contents` as a blob, exactly as it is.
    pub(crate) async fn store(&self, contents: Vec<&Vec<u8>>) -> Result<Vec<Sha>> {
        self.with_store(|store| {
            contents.iter().map(|bytes| Ok(sha(&store.write(Kind::Blob, bytes)?))).collect()
        })
        .await
    }
}

impl Store<'_> {
    fn synthetic(&self, tree: &Sha, parent: Option<&Sha>, message: &str) -> Stored<Sha> {
        let who = format!("{NAME} <{EMAIL}> {DATE}");
        let mut text = format!("tree {}\n", self.tree_of(tree)?);
        if let Some(parent) = parent {
            // Reading it proves that it is there.
            self.read(parent)?;
            text += &format!("parent {parent}\n");
        }
        text += &format!("author {who}\ncommitter {who}\n\n{message}\n");
        Ok(sha(&self.write(Kind::Commit, text.as_bytes())?))
    }
}

/// The contents of `objects`, as the git of `call` finds them.
pub(crate) async fn read_through(call: crate::call::Call, objects: &[Sha]) -> Result<Vec<Vec<u8>>> {
    if objects.is_empty() {
        return Ok(Vec::new());
    }
    let names: String = objects.iter().map(|object| format!("{object}\n")).collect();
    let batch = call.args(["cat-file", "--batch=%(objectsize)"]).stdin(names).run().await?;
    let mut rest = &batch[..];
    let mut next = || {
        let (size, after) = rest.split_at(rest.iter().position(|byte| *byte == b'\n')?);
        let size: usize = std::str::from_utf8(size).ok()?.parse().ok()?;
        rest = after.get(size + 2..)?;
        after.get(1..=size).map(<[u8]>::to_vec)
    };
    let missing = |object| Error::Command {
        command: "cat-file".into(),
        output: format!("the repository has no object {object}"),
    };
    objects.iter().map(|object| next().ok_or_else(|| missing(object))).collect()
}
