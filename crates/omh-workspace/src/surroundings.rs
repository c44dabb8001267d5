//! What lies outside a commit, and can decide a check all the same.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use omh_core::Fault;
use omh_toolchain::BUILD_OUTPUT;
use omh_verify::Origin;

use crate::disk::{digest, entries};
use crate::pool::{Kind, Pool};

/// How many entries of one ignored folder are looked at.
const MAX_ENTRIES: usize = 2000;

impl Pool {
    /// A digest of the files that are copied into a slot, and of every program on the path, since
    /// any of them may start another, and of the set-up command and the hosts that are approved.
    pub(crate) async fn surroundings(&self) -> Result<String, Fault> {
        let (mut files, build) = (Vec::new(), self.build().clone());
        if !build.copy.is_empty() {
            let copied = self.peek(Kind::Check, 0).originals(&self.unborn).await?;
            files.extend(copied.iter().map(|it| self.checkout.repo.top().join(it)));
        }
        let folders =
            std::env::split_paths(&self.tools.path).filter_map(|it| it.canonicalize().ok());
        files.extend(folders.collect::<BTreeSet<_>>().iter().flat_map(|it| entries(it)));
        let stamp = |file: &PathBuf| {
            let facts = file.metadata().ok().filter(|it| it.is_file())?;
            Some(format!("{file:?} {} {} {}", facts.len(), facts.ctime(), facts.ctime_nsec()))
        };
        let stamps = files.iter().filter_map(stamp).chain(self.tools.sandbox.approved_hosts());
        let stamps = stamps.chain(build.setup);
        Ok(digest(stamps.collect::<String>().as_bytes()))
    }

    /// The ignored files at `origin` that the check slot lacks, apart from what tools install.
    pub(crate) async fn ignored_elsewhere(
        &self,
        origin: Origin,
        job: usize,
        is_in_slot: bool,
    ) -> Result<Vec<String>, Fault> {
        let (repo, work, check) =
            (&self.checkout.repo, self.peek(Kind::Work, job), self.peek(Kind::Check, job));
        let (top, ignored) = match origin {
            Origin::Candidate if is_in_slot && !work.tree().is_dir() => {
                return Ok(Vec::new());
            }
            Origin::Candidate if is_in_slot => (work.tree(), work.ignored().await?),
            _ => (repo.top(), repo.ignored().await?),
        };
        Ok(lacking(top, &ignored, check.tree()))
    }
}

/// The files among what git has `ignored` in `top` that `slot` does not have.
pub(crate) fn lacking(top: &Path, ignored: &[PathBuf], slot: &Path) -> Vec<String> {
    let files = ignored.iter().flat_map(|it| own_files(top.join(it)));
    let paths = files.filter_map(|it| Some(it.strip_prefix(top).ok()?.to_str()?.to_owned()));
    paths.collect::<BTreeSet<_>>().into_iter().filter(|it| !slot.join(it).exists()).collect()
}

/// The first files at or under `path`, outside the folders that tools fill.
fn own_files(path: PathBuf) -> Vec<PathBuf> {
    let is_a_tools = |dir: &Path| {
        let mut names = BUILD_OUTPUT.iter().map(|it| it.trim_matches('/')).chain([".omh", ".git"]);
        names.any(|name| dir.ends_with(name)) || dir.join("pyvenv.cfg").exists()
    };
    let (mut found, mut at) = (vec![path], 0);
    while let Some(next) = found.get(at).filter(|_| found.len() < MAX_ENTRIES) {
        if next.is_dir() && !next.is_symlink() && !is_a_tools(next) {
            found.extend(entries(next));
        }
        at += 1;
    }
    found.into_iter().take(MAX_ENTRIES).filter(|it| it.is_file()).collect()
}
