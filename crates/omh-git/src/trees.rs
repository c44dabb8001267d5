//! Listing, comparing and editing trees.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gix::ObjectId;
use gix::bstr::BStr;
use gix::diff::tree::{Recorder, State, recorder::Change};
use gix::hash::oid;
use gix::objs::tree::{Editor, EntryKind, EntryMode};
use gix::objs::{FindExt, Kind, Tree, WriteTo};
use gix::validate::path::component;
use omh_core::{Entry, Sha};

use crate::store::{Store, Stored, id, sha};
use crate::wire::{self, Delta, Placement};
use crate::{Error, FOLDER};

impl Store<'_> {
    /// Whatever in `tree`, at any depth, is `wanted` by its kind and name. A folder comes before its files.
    pub(crate) fn list(
        &self,
        tree: ObjectId,
        wanted: impl Fn(EntryMode, &[u8]) -> bool,
    ) -> Stored<Vec<(PathBuf, Entry)>> {
        let (mut found, mut buffer) = (Vec::new(), Vec::new());
        let mut pending = vec![(PathBuf::new(), tree)];
        while let Some((folder, tree)) = pending.pop() {
            for item in self.find_tree_iter(&tree, &mut buffer)? {
                let item = item?;
                let path = || folder.join(wire::path(item.filename));
                // Such a name would lead whoever makes the folders out of the tree.
                if matches!(&**item.filename, b"" | b"." | b"..") || item.filename.contains(&b'/') {
                    return Err(unstorable(&path()).into());
                }
                pending.extend(item.mode.is_tree().then(|| (path(), item.oid.to_owned())));
                found.extend(
                    wanted(item.mode, item.filename).then(|| (path(), entry(item.mode, item.oid))),
                );
            }
        }
        found.sort_unstable_by(|one, other| wire::bytes(&one.0).cmp(wire::bytes(&other.0)));
        Ok(found)
    }

    /// The file at `path` in `tree`, or the files in that folder.
    pub(crate) fn files_at(
        &self,
        mut tree: ObjectId,
        path: &Path,
    ) -> Stored<Vec<(PathBuf, Entry)>> {
        for (above, name) in path.iter().rev().enumerate().collect::<Vec<_>>().into_iter().rev() {
            match self.tree(tree)?.entries.iter().find(|it| it.filename == name.as_encoded_bytes())
            {
                Some(it) if it.mode.is_tree() => tree = it.oid,
                Some(it) if above == 0 => return Ok(vec![(path.into(), entry(it.mode, &it.oid))]),
                _ => return Ok(Vec::new()),
            }
        }
        let inside = self.list(tree, |mode, _| mode.is_no_tree())?.into_iter();
        Ok(inside.map(|(inner, entry)| (path.join(inner), entry)).collect())
    }

    /// The files that differ between two trees or commits, in git's order.
    pub(crate) fn deltas(&self, old: &Sha, new: &Sha) -> Stored<Vec<Delta>> {
        let (mut one, mut other, mut changes) = (Vec::new(), Vec::new(), Recorder::default());
        let old = self.find_tree_iter(&self.tree_of(old)?, &mut one)?;
        let new = self.find_tree_iter(&self.tree_of(new)?, &mut other)?;
        gix::diff::tree(old, new, State::default(), self, &mut changes)?;
        let file = |mode: EntryMode, id: ObjectId| mode.is_no_tree().then(|| entry(mode, &id));
        let delta = |change| {
            let (path, old, new) = match change {
                Change::Addition { path, entry_mode, oid, .. } => {
                    (path, None, file(entry_mode, oid))
                }
                Change::Deletion { path, entry_mode, oid, .. } => {
                    (path, file(entry_mode, oid), None)
                }
                Change::Modification {
                    path,
                    previous_entry_mode,
                    previous_oid,
                    entry_mode,
                    oid,
                } => (path, file(previous_entry_mode, previous_oid), file(entry_mode, oid)),
            };
            (old != new).then(|| Delta { path: wire::path(&path), old, new })
        };
        let mut deltas: Vec<_> = changes.records.into_iter().filter_map(delta).collect();
        deltas.sort_by(|one, other| wire::bytes(&one.path).cmp(wire::bytes(&other.path)));
        Ok(deltas)
    }

    /// `tree` with `placements` made. A file replaces a folder that is in its way, and the reverse.
    pub(crate) fn edit(&self, tree: ObjectId, placements: &[Placement]) -> Stored<ObjectId> {
        let mut editor = Editor::new(self.tree(tree)?, self, self.hash);
        let last: BTreeMap<_, _> = placements.iter().map(|(path, entry)| (path, entry)).collect();
        for (path, entry) in last {
            let parts = path.iter().map(|part| BStr::new(part.as_encoded_bytes()));
            match entry {
                Some(entry) => editor.upsert(parts, kind(path, entry)?, id(&entry.object)?)?,
                None => editor.remove_if_leaf(parts)?,
            };
        }
        editor.write(|tree| self.write_tree(tree))
    }

    /// The tree of `tree`'s `.omh`, which may be empty.
    pub(crate) fn folder(&self, tree: ObjectId) -> Stored<ObjectId> {
        let top = self.tree(tree)?.entries;
        let folder = top.iter().find(|it| it.filename == FOLDER && it.mode.is_tree());
        Ok(folder.map_or(self.hash.empty_tree(), |it| it.oid))
    }

    /// `tree` with `folder` for its `.omh`.
    pub(crate) fn with_folder(&self, tree: ObjectId, folder: ObjectId) -> Stored<ObjectId> {
        let mut editor = Editor::new(self.tree(tree)?, self, self.hash);
        match folder.is_empty_tree() {
            true => editor.remove([FOLDER])?,
            false => editor.upsert([FOLDER], EntryKind::Tree, folder)?,
        };
        editor.write(|tree| self.write_tree(tree))
    }

    pub(crate) fn tree(&self, id: ObjectId) -> Stored<Tree> {
        Ok(self.find_tree(&id, &mut Vec::new())?.into())
    }

    fn write_tree(&self, tree: &Tree) -> Stored<ObjectId> {
        let mut bytes = Vec::new();
        tree.write_to(&mut bytes)?;
        self.write(Kind::Tree, &bytes)
    }
}

fn entry(mode: EntryMode, object: &oid) -> Entry {
    Entry { mode: mode.kind() as u32, object: sha(object) }
}

/// What `entry` is, if git would check it out at `path`.
pub(crate) fn kind(path: &Path, entry: &Entry) -> Result<EntryKind, Error> {
    let mode = EntryMode::try_from(entry.mode).ok().filter(EntryMode::is_no_tree);
    let link = (entry.mode == Entry::SYMLINK).then_some(component::Mode::Symlink);
    let as_git = component::Options {
        protect_windows: false,
        protect_hfs: cfg!(target_os = "macos"),
        protect_ntfs: true,
    };
    let allowed = path.iter().rev().enumerate().all(|(above, part)| {
        component(part.as_encoded_bytes().into(), link.filter(|_| above == 0), as_git).is_ok()
    });
    mode.filter(|_| allowed).map(|mode| mode.kind()).ok_or_else(|| unstorable(path))
}

pub(crate) fn unstorable(path: &Path) -> Error {
    Error::BadPath { path: path.into(), problem: "cannot be stored in git" }
}
