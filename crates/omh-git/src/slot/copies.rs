//! Files that are in the user's checkout and in no commit, such as `.env`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use omh_core::Sha;

use super::Slot;
use crate::config::Config;
use crate::error::At;
use crate::{Result, disk, wire};

/// A user's instructions apply in a slot even if they keep them out of git.
const ALWAYS: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];

impl Slot {
    /// The untracked files in the user's checkout that the options name. A tracked one is no
    /// original, or it would come back in a slot whose commit deletes it.
    #[doc(hidden)]
    pub async fn originals(&self, files: &Sha) -> Result<BTreeSet<PathBuf>> {
        let top = &self.repository.top;
        let lacking = self.repository.with_store(|store| {
            let names = store.tree(store.tree_of(files)?)?.entries;
            Ok(ALWAYS
                .into_iter()
                .filter(|name| names.iter().all(|it| it.filename != *name))
                .collect())
        });
        let lacking: Vec<_> = lacking.await?;
        let mut pathspecs = Vec::new();
        for name in self.options.copy.iter().map(String::as_str).chain(lacking) {
            let path: PathBuf = Path::new(name.trim_start_matches("./")).components().collect();
            disk::check_relative(&path)?;
            if top.join(&path).exists() {
                pathspecs.push(wire::literal(&wire::lossy(path)));
            } else if name.contains(['*', '?', '[']) {
                pathspecs.push(format!(":(glob){}", path.display()));
            }
        }
        if pathspecs.is_empty() {
            return Ok(BTreeSet::new());
        }
        let call = self.repository.git(["ls-files", "-z", "--others", "--"]).args(pathspecs);
        let copyable = |file: PathBuf| file.is_file() || file.is_symlink() && file.is_dir();
        let found = wire::paths(&call.run().await?).into_iter();
        Ok(found.filter(|path| copyable(top.join(path))).collect())
    }

    /// Copies those of `originals` that the commit lacks, and returns them.
    pub(super) async fn copy_in(
        &self,
        config: &Config,
        mut originals: BTreeSet<PathBuf>,
    ) -> Result<BTreeSet<PathBuf>> {
        if originals.is_empty() {
            return Ok(originals);
        }
        let tracked = self.tracked(config).await?;
        originals.retain(|path| !overlaps(&tracked, path));
        let top = &self.repository.top;
        for path in &originals {
            let (from, to) = (top.join(path), disk::make_room(&self.tree, path)?);
            let target = from.canonicalize().at(&from)?;
            // A link stays one where it leads to the same place in the slot as in the checkout.
            let in_slot = target
                .strip_prefix(top)
                .is_ok_and(|target| overlaps(&originals, target) || overlaps(&tracked, target));
            match fs::read_link(&from) {
                Ok(link) if in_slot && link.is_relative() => std::os::unix::fs::symlink(link, &to),
                Ok(_) if target.is_dir() => std::os::unix::fs::symlink(target, &to),
                _ => fs::copy(&from, &to).map(drop),
            }
            .at(from)?;
        }
        Ok(originals)
    }

    pub(crate) async fn tracked(&self, config: &Config) -> Result<BTreeSet<PathBuf>> {
        let listing = self.call(config).args(["ls-files", "-z"]).run().await?;
        Ok(wire::paths(&listing).into_iter().collect())
    }
}

/// Whether `path` is one of `files`, a folder of one, or below one.
fn overlaps(files: &BTreeSet<PathBuf>, path: &Path) -> bool {
    path.ancestors().any(|above| files.contains(above))
        || files.range(path.to_owned()..).next().is_some_and(|next| next.starts_with(path))
}
