//! The tree of a landing: code from a commit, records from the desk.

use std::path::{Path, PathBuf};

use omh_core::Sha;

use super::Landing;
use crate::error::At;
use crate::{DESK, Error, Repository, Result, disk, wire};

impl Repository {
    pub(super) async fn landing_tree(&self, landing: &Landing) -> Result<Sha> {
        let before = self.before(landing);
        let desk = landing.desk.as_deref().unwrap_or(&self.top);
        let desk = &desk.canonicalize().at(desk)?;
        let mut paths: Vec<PathBuf> = landing.also.iter().map(Into::into).collect();
        paths.iter().try_for_each(|path| disk::check_relative(path))?;

        let index = self.index(desk)?;
        index.read(landing.code.as_ref().unwrap_or(&before)).await?;
        if landing.desk.is_some() {
            paths.extend(desk_files(desk)?);
            index.graft(&self.empty_tree(), DESK).await?;
        } else if landing.code.is_some() {
            index.graft(&before, DESK).await?;
        }
        index.take(desk, paths).await?;

        if !landing.files.is_empty() {
            // As files in a working tree, so that git treats them as it will the desk's copies.
            let dir = disk::scratch()?;
            for (path, bytes) in &landing.files {
                disk::check_relative(Path::new(path))?;
                disk::write(dir.path(), path, bytes)?;
            }
            let call = self.through(dir.path(), &index.file);
            let call = call.args(["update-index", "--add", "--replace", "-z", "--stdin"]);
            call.stdin(wire::joined(landing.files.iter().map(|(path, _)| path))).run().await?;
        }
        index.write().await
    }
}

/// The files under `.omh` that the ignore files in it allow. The user's own rules have no say.
fn desk_files(desk: &Path) -> Result<Vec<PathBuf>> {
    let root = desk.join(DESK);
    // Committing a missing desk would delete every record.
    if !root.symlink_metadata().at(&root)?.is_dir() {
        return Err(Error::BadPath { path: root, problem: "is not a folder" });
    }
    let mut walk = ignore::WalkBuilder::new(&root);
    walk.standard_filters(false).add_custom_ignore_filename(".gitignore");
    walk.filter_entry(|entry| !is_litter(&entry.file_name().to_string_lossy()));
    let mut files = Vec::new();
    for entry in walk.build() {
        let entry = entry.map_err(std::io::Error::other).at(&root)?;
        if entry.file_type().is_some_and(|kind| !kind.is_dir()) {
            files.extend(entry.path().strip_prefix(desk).map(PathBuf::from));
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
