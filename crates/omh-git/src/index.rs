//! Private indexes, in which trees are built without touching the user's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use omh_core::{Entry, Sha};
use tempfile::TempDir;

use crate::call::Call;
use crate::error::At;
use crate::wire::{self, Placement};
use crate::{Repository, Result, Turn, disk};

/// Whatever the user's checkout is tuned for, a private index is whole, is one file, and notices
/// every change.
const WHOLE: [(&str, &str); 7] = [
    ("core.sparseCheckout", "false"),
    ("index.sparse", "false"),
    ("core.splitIndex", "false"),
    ("core.untrackedCache", "false"),
    ("core.ignoreStat", "false"),
    ("core.trustctime", "true"),
    ("core.checkStat", "default"),
];

/// An index that lasts as long as this value.
pub(crate) struct Index {
    pub(crate) call: Call,
    pub(crate) file: PathBuf,
    zero: &'static str,
    _dir: TempDir,
}

impl Repository {
    /// A call that sees `tree` through the index in `file`.
    pub(crate) fn through(&self, tree: &Path, file: &Path) -> Call {
        let call = self.call_in(tree).env("GIT_INDEX_FILE", file);
        WHOLE.iter().fold(call, |call, (key, value)| call.set(key, value))
    }

    /// The index in `file`. Like git, this leaves its checksum to `git fsck`.
    pub(crate) fn open_index(&self, file: &Path) -> gix::Result<gix::index::File> {
        gix::index::File::at(file, self.hash(), true, Default::default())
    }

    /// omh's own folder in the git directory, where no agent can write.
    pub(crate) fn work_folder(&self) -> Result<PathBuf> {
        let dir = self.aside.as_ref().map_or(&self.git_dir, |it| &it.dir).join("omh-work");
        std::fs::create_dir_all(&dir).at(&dir)?;
        Ok(dir)
    }

    /// Waits until nobody else who works in this checkout has the turn called `name`.
    pub async fn turn(&self, name: &str) -> Result<Turn> {
        Turn::take(&self.work_folder()?.join(name)).await
    }

    /// A temporary folder for what is going to be part of a commit.
    pub(crate) fn scratch(&self) -> Result<TempDir> {
        disk::scratch_in(&self.work_folder()?)
    }

    /// An empty index over the files in `tree`.
    pub(crate) fn index(&self, tree: &Path) -> Result<Index> {
        Ok(self.index_in(self.scratch()?, tree))
    }

    fn index_in(&self, dir: TempDir, tree: &Path) -> Index {
        let file = dir.path().join("index");
        Index { call: self.through(tree, &file), file, zero: self.zero(), _dir: dir }
    }

    /// What git would store for those of `paths` that are files in `tree`, given what each held
    /// before. Nothing is stored.
    pub(crate) async fn on_disk(
        &self,
        tree: &Path,
        before: &[Placement],
    ) -> Result<BTreeMap<PathBuf, Entry>> {
        let files: Vec<_> =
            before.iter().filter(|(p, _)| disk::is_blob(tree, p)).cloned().collect();
        if files.is_empty() {
            return Ok(BTreeMap::new());
        }
        // The earlier entry decides how line endings and modes are read.
        let index = self.index_in(disk::scratch_in(&std::env::temp_dir())?, tree);
        index.place(&files).await?;
        let args = ["--add", "--replace", "--info-only", "--stdin"];
        index.update(&args, wire::joined(files.iter().map(|(path, _)| path))).await?;
        let listing = index.call.git(["ls-files", "--stage", "-z"]).run().await?;
        Ok(wire::entries(&listing).into_iter().collect())
    }
}

impl Index {
    /// Holds `tree` from now on, and keeps what it knows of files that stay the same.
    pub(crate) async fn read(&self, tree: &Sha) -> Result<()> {
        self.call.git(["read-tree", "--reset", "-i", tree.as_str()]).run().await.map(drop)
    }

    pub(crate) async fn write(&self) -> Result<Sha> {
        self.call.git(["write-tree"]).sha().await
    }

    pub(crate) async fn place(&self, placements: &[Placement]) -> Result<()> {
        self.update(&["--index-info"], wire::index_info(placements, self.zero)).await
    }

    /// Takes `paths` as they are in `tree`, its working tree. Where there is no file, it removes.
    pub(crate) async fn take(&self, tree: &Path, paths: Vec<PathBuf>) -> Result<()> {
        let (files, gone): (Vec<_>, _) = paths.into_iter().partition(|p| disk::is_blob(tree, p));
        self.place(&gone.into_iter().map(|path| (path, None)).collect::<Vec<_>>()).await?;
        self.add(&files).await
    }

    pub(crate) async fn add(
        &self,
        files: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<()> {
        self.update(&["--add", "--replace", "--stdin"], wire::joined(files)).await
    }

    async fn update(&self, args: &[&str], input: Vec<u8>) -> Result<()> {
        if input.is_empty() {
            return Ok(());
        }
        let answer = self.call.git(["update-index", "-z"]).args(args).stdin(input).answer().await?;
        // Git passes over such a path, and still succeeds.
        if let Some(path) = answer.stderr.lines().find_map(|l| l.strip_prefix("Ignoring path ")) {
            return Err(crate::trees::unstorable(path.as_ref()));
        }
        answer.bytes().map(drop)
    }
}
