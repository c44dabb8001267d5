//! Whether the checkout can follow a landing with all of the user's work intact.
//!
//! Git's own check overwrites ignored files and brings back deleted ones, so this one is stricter.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use omh_core::{Entry, Sha};

use super::request::Landing;
use crate::wire::{self, Delta, Placement};
use crate::{FOLDER, Repository, Result, disk};

const NAMED: usize = 10;

/// How the checkout follows a landing.
pub(super) struct Update {
    /// Entries that go straight into the index, since their files are as they should be.
    pub(super) entries: Vec<Placement>,
    /// The trees from and to which git then brings the files, if any must be written.
    pub(super) files: Option<[Sha; 2]>,
    /// Whether some of those files start from one of `entries`, which git must first see on disk.
    pub(super) is_held: bool,
}

impl Repository {
    /// How to bring the checkout to `tree`, or why it cannot be done.
    pub(super) async fn plan_update(
        &self,
        landing: &Landing,
        tree: &Sha,
        own: &[Delta],
        mut code: Vec<Delta>,
    ) -> Result<Result<Update, String>> {
        let before = self.before(landing);
        let (operation, staged) = tokio::join!(self.operation(), self.staged(&before));
        if let Some(operation) = operation? {
            return Ok(Err(format!("a {operation} is in progress in the checkout")));
        }
        let staged = staged?;

        let (mut entries, mut spared) = (Vec::new(), Vec::new());
        for delta in own {
            let users = staged.contains_key(&delta.path) && !delta.path.starts_with(FOLDER);
            entries.extend((!users).then(|| delta.applied()));
            spared.extend((users || delta.new.is_none()).then(|| delta.undone()));
        }
        if code.is_empty() {
            return Ok(Ok(Update { entries, files: None, is_held: false }));
        }
        let held = self.take_held(landing, &mut code, &staged).await?;
        entries.extend(held.iter().cloned());
        let obstacles = self.obstacles(&code, &staged, &mut entries).await?;
        if !obstacles.is_empty() {
            return Ok(Err(in_the_way(&obstacles)));
        }
        let from = self.tree_with(&before, &held).await?;
        let files = Some([from, self.tree_with(tree, &spared).await?]);
        Ok(Ok(Update { entries, files, is_held: !held.is_empty() }))
    }

    /// How the user's index differs from `tree`.
    pub(crate) async fn staged(&self, tree: &Sha) -> Result<BTreeMap<PathBuf, Delta>> {
        let call = self.git(["diff-index", "--cached", "-z", "--ignore-submodules=none"]);
        let deltas = wire::deltas(&call.args([tree.as_str(), "--"]).run().await?);
        Ok(deltas.into_iter().map(|delta| (delta.path.clone(), delta)).collect())
    }

    /// The user's files that `code` would harm. One that already is what `code` would make it goes
    /// to `entries` instead.
    async fn obstacles(
        &self,
        code: &[Delta],
        staged: &BTreeMap<PathBuf, Delta>,
        entries: &mut Vec<Placement>,
    ) -> Result<BTreeSet<PathBuf>> {
        let top = &self.top;
        let found = self.on_disk(top, &code.iter().map(Delta::undone).collect::<Vec<_>>()).await?;
        let removed: BTreeSet<_> =
            code.iter().filter(|d| d.new.is_none()).map(|d| &*d.path).collect();
        let is_gitlink =
            |entry: &Option<Entry>| entry.as_ref().is_some_and(|e| e.mode == Entry::GITLINK);
        let (mut obstacles, mut missing) = (BTreeSet::new(), BTreeSet::new());
        for Delta { path, old, new } in code {
            if let Some(staged) = staged.get(path) {
                obstacles.extend((staged.new != *new).then(|| path.clone()));
                continue;
            }
            if new.is_some() {
                let below = staged.range(path.clone()..).take_while(|(p, _)| p.starts_with(path));
                let above = path.ancestors().filter_map(|dir| staged.get_key_value(dir));
                let clashes = below.chain(above).filter(|(_, staged)| staged.new.is_some());
                obstacles.extend(clashes.map(|(path, _)| path.clone()));
            }
            match (disk::stat(top, path), found.get(path)) {
                (_, Some(file)) if Some(file) == old.as_ref() => {}
                (_, Some(file)) if Some(file) == new.as_ref() => {
                    entries.push((path.clone(), new.clone()))
                }
                (Some(meta), None) if meta.is_dir() => {
                    // Git leaves the files of a submodule alone.
                    if !(is_gitlink(new) || is_gitlink(old) && new.is_none()) {
                        let inside = disk::files_under(top, path).into_iter();
                        obstacles.extend(inside.filter(|file| !removed.contains(&**file)));
                    }
                }
                (Some(_), _) => drop(obstacles.insert(path.clone())),
                (None, _) => {
                    let blocker = disk::blocker(top, path).filter(|file| !removed.contains(file));
                    obstacles.extend(blocker.map(PathBuf::from));
                    missing.extend((old.is_some() && new.is_some()).then_some(path));
                }
            }
        }
        if !missing.is_empty() {
            // Files that a sparse checkout leaves out are missing too, but not deleted.
            let deleted = wire::paths(&self.git(["ls-files", "--deleted", "-z"]).run().await?);
            obstacles.extend(deleted.into_iter().filter(|path| missing.contains(path)));
        }
        Ok(obstacles)
    }
}

fn in_the_way(paths: &BTreeSet<PathBuf>) -> String {
    let mut names: Vec<_> = paths.iter().take(NAMED).map(|path| format!("{path:?}")).collect();
    names.extend((paths.len() > NAMED).then(|| format!("and {} more", paths.len() - NAMED)));
    format!("uncommitted or ignored files are in the way: {}", names.join(", "))
}
