//! What git in a slot reads of the user's repository.

use std::fs;
use std::path::PathBuf;

use crate::Repository;

/// Git's own limit on alternates of alternates is lower.
const MAX_FOLDERS: usize = 1000;

impl Repository {
    /// The folders of objects that a slot borrows: this repository's, its submodules', and those
    /// that they borrow in turn. A confined job needs nothing else of the git directory.
    pub fn lent_folders(&self) -> Vec<PathBuf> {
        let mut lent = vec![self.objects()];
        let modules = fs::read_to_string(self.top.join(".gitmodules")).unwrap_or_default();
        let paths = modules
            .lines()
            .filter_map(|it| it.trim().strip_prefix("path")?.trim().strip_prefix('='));
        // One that was cloned by hand keeps its objects in the checkout.
        let unabsorbed = paths
            .filter_map(|it| self.top.join(it.trim()).join(".git/objects").canonicalize().ok());
        lent.extend(unabsorbed.filter(|it| it.starts_with(&self.top)));

        let mut open: Vec<_> = self.git_dirs().iter().map(|it| it.join("modules")).collect();
        while let Some(folder) = open.pop().filter(|_| lent.len() < MAX_FOLDERS) {
            if folder.join("HEAD").is_file() {
                lent.push(folder.join("objects"));
                open.push(folder.join("modules"));
            } else if !folder.is_symlink() {
                open.extend(folder.read_dir().into_iter().flatten().flatten().map(|it| it.path()));
            }
        }
        let mut next = 0;
        while let Some(folder) = lent.get(next).cloned().filter(|_| next < MAX_FOLDERS) {
            let alternates = fs::read_to_string(folder.join("info/alternates")).unwrap_or_default();
            lent.extend(alternates.lines().filter(|it| !it.is_empty()).map(|it| folder.join(it)));
            next += 1;
        }
        lent
    }
}
