//! The desk's `.omh` as a tree, at a cost that does not grow with the project's code.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;

use omh_core::{Entry, Sha};
use omh_disk::is_litter;

use super::look::Look;
use super::tree::Overlay;
use crate::attributes::{ATTRIBUTES, ON_STORING, mentions};
use crate::config::Config;
use crate::error::At;
use crate::index::Index;
use crate::plain::is_plain;
use crate::store::sha;
use crate::{DESK, Error, Repository, Result, disk};

impl Repository {
    /// A tree whose `.omh` is `desk`'s with `new` laid over it, stored by the rules of `code`.
    pub(super) async fn records(&self, desk: &Path, code: &Sha, new: &[&Overlay]) -> Result<Sha> {
        let (config, files) = (self.config().await?, desk_files(desk)?);
        let (rules, committed) =
            (self.only(code, &[ATTRIBUTES]).await?, self.only(code, &[DESK]).await?);
        let is_ruled = self.may_change(&config, desk, &rules, new).await?;
        let (plain, for_git): (Vec<&Overlay>, Vec<_>) =
            new.iter().partition(|it| !is_ruled && is_plain(&it.1));
        let mut look = Look::at(desk, &files, rules);
        let changed = self.changed_records(&look, &committed).await;
        let stored = match changed.filter(|_| !is_ruled && for_git.is_empty()) {
            Some(changed) => self.store_plain(&config, desk, &changed).await?,
            None => None,
        };
        let (tree, mut placements) = match stored {
            Some(placements) => (committed, placements),
            None => (self.through_index(desk, code, &files, &for_git).await?, Vec::new()),
        };
        let blobs = self.store(plain.iter().map(|(_, bytes)| bytes).collect()).await?;
        let entries = blobs.into_iter().map(|object| Some(Entry { mode: Entry::FILE, object }));
        placements.extend(plain.iter().map(|(path, _)| path.into()).zip(entries));
        let tree = self.tree_with(&tree, &placements).await?;

        look.doubt(new.iter().map(|(path, _)| path));
        self.last_look.keep(look, tree.clone());
        Ok(tree)
    }

    /// Whether an attribute could change `new`, or one of `rules` any record.
    async fn may_change(
        &self,
        config: &Config,
        desk: &Path,
        rules: &Sha,
        new: &[&Overlay],
    ) -> Result<bool> {
        let rules: Vec<_> = self.entries(rules).await?.into_iter().map(|it| it.1.object).collect();
        let paths = new.iter().map(|(path, _)| Path::new(path));
        Ok(paths.clone().any(|it| it.ends_with(ATTRIBUTES))
            || self.may_say(config, desk, paths, ON_STORING)
            || self.read(&rules).await?.iter().any(|it| mentions(it, ON_STORING)))
    }

    /// Has git store `files` and `new`, and gives a tree whose `.omh` is just those.
    async fn through_index(
        &self,
        desk: &Path,
        code: &Sha,
        files: &BTreeSet<OsString>,
        new: &[&Overlay],
    ) -> Result<Sha> {
        // An earlier landing's index spares reading every record again. It is only a cache, and may
        // be torn, follow other rules, or name objects that git has since collected.
        let (cache, index) = (self.workshop()?.join("desk-index"), self.index(desk)?);
        let tree = if disk::copy_index(&cache, &index.file).is_ok()
            && let Ok(made) = self.hold_only(&index, files, new).await
            && self.only(&made, &[ATTRIBUTES]).await? == self.only(code, &[ATTRIBUTES]).await?
        {
            made
        } else {
            disk::remove(&index.file)?;
            index.read(&self.only(code, &[ATTRIBUTES, DESK]).await?).await?;
            self.hold_only(&index, files, new).await?
        };
        std::fs::rename(&index.file, &cache).at(cache)?;
        Ok(tree)
    }

    /// Makes `files` and `new` all the records in `index`, and gives its tree.
    async fn hold_only(
        &self,
        index: &Index,
        files: &BTreeSet<OsString>,
        new: &[&Overlay],
    ) -> Result<Sha> {
        index.add(files).await?;
        self.lay_over(index, new).await?;
        let tree = index.write().await?;
        let stays = |path: &Path| {
            files.contains(path.as_os_str())
                || path == ATTRIBUTES
                || new.iter().any(|(new, _)| path == new)
        };
        let gone = self.entries(&tree).await?.into_iter().filter(|(path, _)| !stays(path));
        let gone: Vec<_> = gone.map(|(path, _)| (path, None)).collect();
        if gone.is_empty() {
            return Ok(tree);
        }
        index.place(&gone).await?;
        index.write().await
    }

    /// `commit`'s tree with nothing at its top but `names`.
    async fn only(&self, commit: &Sha, names: &[&str]) -> Result<Sha> {
        self.with_store(|store| Ok(sha(&store.only(store.tree_of(commit)?, names)?))).await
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
    walk.filter_entry(|it| {
        it.file_name() != ".git" && !is_litter(&it.file_name().to_string_lossy())
    });
    let mut files = BTreeSet::new();
    for entry in walk.build() {
        let entry = entry.map_err(std::io::Error::other).at(&root)?;
        if entry.file_type().is_some_and(|kind| kind.is_file() || kind.is_symlink()) {
            files.extend(entry.path().strip_prefix(desk).map(OsString::from));
        }
    }
    Ok(files)
}
