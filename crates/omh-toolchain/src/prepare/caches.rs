//! Discarding what another tree left in a slot, where it could decide a check.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use omh_core::Fault;

use super::error::At;
use super::listing::Listing;
use super::slot::Slot;
use super::stamp::Fingerprint;
use crate::detect::{CMAKE_BUILD_DIR, MAKEFILES};
use crate::files;

const COMPILED: &[&str] = &["c", "cc", "cpp", "cxx", "m", "s", "S", "f", "f90", "cu"];
const INCLUDED: &[&str] = &["h", "hh", "hpp", "hxx", "inc", "inl", "def", "mk"];

pub(super) async fn discard_stale(slot: &Slot<'_>, listing: &Listing) -> Result<(), Fault> {
    slot.remove_untracked(&listing.caches).await?;
    discard_bytecode(slot)?;
    if listing.has_file(&MAKEFILES) && !slot.is_checkout() {
        outdate_objects(slot, listing)?;
    }
    forget_cmake_options(slot, listing).await
}

/// CMake keeps an option's first value, whatever default a later tree gives it.
async fn forget_cmake_options(slot: &Slot<'_>, listing: &Listing) -> Result<(), Fault> {
    let builds = listing.entries.iter().filter(|it| it.ends_with(CMAKE_BUILD_DIR));
    let caches: Vec<_> = builds.map(|it| it.join("CMakeCache.txt")).collect();
    let is_script =
        |it: &&PathBuf| it.ends_with("CMakeLists.txt") || files::name(it).ends_with(".cmake");
    if !listing.has_file(&["CMakeLists.txt"]) {
        return Ok(());
    }
    let mut fingerprint = Fingerprint::default();
    for file in listing.sources.iter().filter(is_script) {
        fingerprint.add(file, &files::bytes(&slot.tree.join(file)).unwrap_or_default());
    }
    let (stamp, fingerprint) = (slot.state.join("cmake-inputs"), fingerprint.finish());
    if files::text(&stamp) != fingerprint {
        slot.remove_untracked(&caches).await?;
    }
    fs::write(&stamp, fingerprint).at(&stamp)
}

/// Where Python keeps bytecode in place of `__pycache__`, under each source's whole path.
pub(super) fn bytecode_dir(slot: &Slot<'_>) -> PathBuf {
    slot.scratch.join("pycache")
}

/// Removes the bytecode of the tree's own files. That of installed packages stays, for speed.
fn discard_bytecode(slot: &Slot<'_>) -> Result<(), Fault> {
    let root = bytecode_dir(slot);
    for tree in BTreeSet::from([&slot.tree, &slot.request.tree]) {
        let mirror = root.join(tree.strip_prefix("/").unwrap_or(tree));
        if files::real(&mirror) != mirror {
            return files::remove(&root).at(&root);
        }
        for path in files::children(&mirror).iter().filter(|it| files::name(it) != ".venv") {
            files::remove(path).at(path)?;
        }
    }
    Ok(())
}

/// Few Makefiles rebuild when a header or the Makefile changes, and none relinks when a source is
/// removed. After such a change every source is made newer than its object.
fn outdate_objects(slot: &Slot<'_>, listing: &Listing) -> Result<(), Fault> {
    let is = |file: &Path, kinds: &[&str]| {
        file.extension().is_some_and(|it| kinds.iter().any(|kind| it == *kind))
    };
    let mut fingerprint = Fingerprint::default();
    let mut compiled = Vec::new();
    for file in &listing.sources {
        let path = slot.tree.join(file);
        if is(file, COMPILED) {
            fingerprint.add(file, b"");
            compiled.push(path);
        } else if is(file, INCLUDED) || MAKEFILES.contains(&files::name(file)) {
            let changed = path.metadata().map(|meta| (meta.ctime(), meta.ctime_nsec(), meta.len()));
            fingerprint.add(file, format!("{:?}", changed.ok()).as_bytes());
        }
    }
    let (stamp, fingerprint) = (slot.state.join("make-inputs"), fingerprint.finish());
    if files::text(&stamp) == fingerprint {
        return Ok(());
    }
    let now = SystemTime::now();
    for path in compiled.iter().filter(|it| it.symlink_metadata().is_ok_and(|it| it.is_file())) {
        File::open(path).and_then(|file| file.set_modified(now)).at(path)?;
    }
    fs::write(&stamp, fingerprint).at(&stamp)
}
