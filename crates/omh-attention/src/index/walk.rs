//! Lists a tree's files, with enough of their metadata to tell whether they changed.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Mutex;
use std::time::SystemTime;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ignore::{DirEntry, WalkBuilder, WalkState};
use omh_store::settled_stamp;

use super::{admit, parallel};
use crate::Error;

const MOST_FILES: usize = 500_000;
/// Threads cost more than a walk over this many files and folders.
const FEW: usize = 500;

/// A file that may be indexed.
#[derive(Debug)]
pub(super) struct File {
    pub(super) path: String,
    /// Changes whenever the file does. `None` while it is too fresh for its times to be trusted.
    pub(super) stamp: Option<u64>,
    /// Seconds since 1970.
    pub(super) modified: i64,
    /// Names the content in the index. `None` for a file that stays out, or was not read yet.
    pub(super) key: Option<u64>,
}

/// The files that nothing ignores, sorted by path. Links are not followed.
pub(super) fn files(tree: &Path, global_ignore: bool) -> Result<Vec<File>, Error> {
    let now = SystemTime::now();
    let marked = marked_in_attributes(tree);
    let mut builder = WalkBuilder::new(tree);
    builder.hidden(false).parents(false).require_git(false).git_global(global_ignore);
    builder.current_dir(tree).threads(parallel::threads()).filter_entry(|entry| {
        !entry.file_type().is_some_and(|kind| kind.is_dir()) || admit::folder(entry.path())
    });
    let wanted = |entry: Result<DirEntry, _>| {
        describe(tree, &entry.ok()?, now).filter(|it| !marked.matched(&it.path, false).is_ignore())
    };
    let first: Vec<_> = builder.build().take(FEW).collect();
    let mut files = if first.len() < FEW {
        first.into_iter().filter_map(wanted).collect()
    } else {
        let found = Mutex::new(Vec::new());
        builder.build_parallel().run(|| {
            Box::new(|entry| {
                let (Some(file), Ok(mut found)) = (wanted(entry), found.lock()) else {
                    return WalkState::Continue;
                };
                found.push(file);
                if found.len() > MOST_FILES { WalkState::Quit } else { WalkState::Continue }
            })
        });
        found.into_inner().unwrap_or_default()
    };
    if files.len() > MOST_FILES {
        return Err(Error::TooManyFiles { path: tree.into(), limit: MOST_FILES });
    }
    files.sort_unstable_by(|one, other| one.path.cmp(&other.path));
    Ok(files)
}

fn describe(tree: &Path, entry: &DirEntry, now: SystemTime) -> Option<File> {
    entry.file_type().filter(fs::FileType::is_file)?;
    let path = entry.path().as_os_str().as_encoded_bytes().get(tree.as_os_str().len()..)?;
    let path = str::from_utf8(path).ok()?.trim_start_matches('/').to_owned();
    let meta = entry.metadata().ok()?;
    Some(File { path, stamp: settled_stamp(&meta, now), modified: meta.mtime(), key: None })
}

/// The files that the project's `.gitattributes` calls generated or vendored.
fn marked_in_attributes(tree: &Path) -> Gitignore {
    let mut builder = GitignoreBuilder::new("");
    for line in admit::read(tree, ".gitattributes").unwrap_or_default().lines() {
        let mut words = line.split_whitespace();
        let Some(pattern) = words.next().filter(|word| !word.starts_with('#')) else { continue };
        let marks = |word: &&str| {
            ["linguist-generated", "linguist-vendored"].iter().any(|mark| word.contains(mark))
        };
        if let Some(mark) = words.find(marks) {
            let is_unset = mark.starts_with(['-', '!']) || mark.ends_with("=false");
            // Git too passes over a pattern that it cannot read.
            let _ =
                builder.add_line(None, &format!("{}{pattern}", if is_unset { "!" } else { "" }));
        }
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}
