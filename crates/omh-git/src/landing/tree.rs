//! The tree of a landing: code from a commit, records from the desk.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;

use omh_core::Sha;

use super::Landing;
use crate::error::At;
use crate::index::Index;
use crate::{DESK, Error, Repository, Result, disk, wire};

impl Repository {
    pub(super) async fn landing_tree(&self, landing: &Landing) -> Result<Sha> {
        let listed = landing.also.iter().chain(landing.files.iter().map(|(path, _)| path));
        listed.into_iter().try_for_each(|path| disk::check_relative(Path::new(path)))?;
        // The last landing's index spares reading every record again. It is only a cache, and may
        // be torn or name objects that git has since collected.
        let cache = self.workshop()?.join("desk-index");
        match self.build_tree(landing, &cache).await {
            Err(Error::Command { .. }) if cache.exists() => {
                disk::remove(&cache)?;
                self.build_tree(landing, &cache).await
            }
            outcome => outcome,
        }
    }

    async fn build_tree(&self, landing: &Landing, cache: &Path) -> Result<Sha> {
        let before = self.before(landing);
        let code = landing.code.as_ref().unwrap_or(&before);
        let desk = landing.desk.as_deref().unwrap_or(&self.top);
        let desk = &desk.canonicalize().at(desk)?;

        let index = self.index(desk)?;
        if landing.desk.is_some() {
            let records = desk_files(desk)?;
            match disk::copy_index(cache, &index.file) {
                Ok(()) => index.graft(code, &format!(":(exclude){DESK}")).await?,
                Err(_) => index.read(code).await?,
            }
            let known = wire::paths(&index.call.git(["ls-files", "-z", DESK]).run().await?);
            let gone = known.into_iter().filter(|path| !records.contains(path.as_os_str()));
            index.place(&gone.map(|path| (path, None)).collect::<Vec<_>>()).await?;
            index.add(&records).await?;
        } else {
            index.read(code).await?;
            index.graft(&before, DESK).await?;
        }
        index.take(desk, landing.also.iter().map(Into::into).collect()).await?;
        self.lay_over(&index, &landing.files).await?;
        let tree = index.write().await?;
        if landing.desk.is_some() && index.file.exists() {
            std::fs::rename(&index.file, cache).at(cache)?;
        }
        Ok(tree)
    }

    /// Adds `files` from a working tree, so that git treats them as it will the desk's copies.
    async fn lay_over(&self, index: &Index, files: &[(String, Vec<u8>)]) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let dir = self.scratch()?;
        files.iter().try_for_each(|(path, bytes)| disk::write(dir.path(), path, bytes))?;
        let call = self.through(dir.path(), &index.file);
        let call = call.args(["update-index", "--add", "--replace", "-z", "--stdin"]);
        call.stdin(wire::joined(files.iter().map(|(path, _)| path))).run().await.map(drop)
    }
}

/// The files under `.omh` that the ignore files in it allow. The user's own rules have no say.
fn desk_files(desk: &Path) -> Result<BTreeSet<OsString>> {
    let root = desk.join(DESK);
    // Committing a missing desk would delete every record.
    if !root.symlink_metadata().at(&root)?.is_dir() {
        return Err(Error::BadPath { path: root, problem: "is not a folder" });
    }
    let mut walk = ignore::WalkBuilder::new(&root);
    walk.standard_filters(false).add_custom_ignore_filename(".gitignore");
    walk.filter_entry(|entry| !is_litter(&entry.file_name().to_string_lossy()));
    let mut files = BTreeSet::new();
    for entry in walk.build() {
        let entry = entry.map_err(std::io::Error::other).at(&root)?;
        if entry.file_type().is_some_and(|kind| kind.is_file() || kind.is_symlink()) {
            files.extend(entry.path().strip_prefix(desk).map(OsString::from));
        }
    }
    Ok(files)
}

/// What editors and file managers leave behind, which people ignore in their own rules.
fn is_litter(name: &str) -> bool {
    matches!(name, ".git" | ".DS_Store")
        || name.starts_with(".#")
        || [".swp", ".swo", "~"].iter().any(|end| name.ends_with(end))
}
