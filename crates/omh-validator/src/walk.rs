//! Reads files and folders in parallel.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use ignore::{WalkBuilder, WalkState};

use crate::encoding::{self, Content};
use crate::{Error, Finding, Report, Validator};

/// The largest text file that is read, in bytes.
const LARGEST_FILE: u64 = 512 << 20;

impl Validator {
    /// Checks files, and folders in parallel.
    ///
    /// Within a folder, ignore files are honoured, and `.git`, links and binaries are skipped. A
    /// path that is named here is checked even if it is ignored; one that is missing is an error.
    pub fn check_paths(&self, paths: &[PathBuf]) -> Result<Report, Error> {
        for path in paths {
            require_checkable(path).map_err(|cause| Error::Path { path: name(path), cause })?;
        }
        // The walker reads a bare "-" as standard input.
        let mut roots = paths.iter().map(|path| Path::new(".").join(path));
        let Some(first) = roots.next() else { return Ok(Report::default()) };
        let mut walk = WalkBuilder::new(first);
        for root in roots {
            walk.add(root);
        }
        // A person's global ignore file would make the result differ from machine to machine.
        walk.hidden(false).git_global(false).filter_entry(|entry| entry.file_name() != ".git");
        // Outside a repository nothing else tells the walker to honour `.gitignore`. Inside one, this
        // stops the ignore files above the repository from applying.
        walk.require_git(paths.iter().all(|path| is_in_repository(path)));

        let (sender, receiver) = mpsc::channel();
        walk.build_parallel().run(|| {
            let (sender, mut buffer) = (sender.clone(), Vec::new());
            Box::new(move |entry| {
                let outcome = match entry {
                    Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) => {
                        check_file(self, entry.path(), &mut buffer)
                            .map(|found| (entry.into_path(), found))
                    }
                    Err(ignore::Error::WithPath { path, err }) if err.is_io() => {
                        Some((path.clone(), unreadable(self, &name(&path), &err)))
                    }
                    _ => None,
                };
                match outcome.map(|outcome| sender.send(outcome)) {
                    Some(Err(_)) => WalkState::Quit,
                    _ => WalkState::Continue,
                }
            })
        });
        drop(sender);

        // A file may be reached through two of the paths.
        let files: HashMap<PathBuf, Vec<Finding>> = receiver.into_iter().collect();
        let count = files.len();
        Ok(Report::new(files.into_values().flatten().collect(), count))
    }
}

fn require_checkable(path: &Path) -> io::Result<()> {
    let metadata = fs::metadata(path)?;
    if metadata.is_file() || metadata.is_dir() {
        Ok(())
    } else {
        Err(io::Error::other("it is a pipe, a socket or a device"))
    }
}

fn is_in_repository(path: &Path) -> bool {
    fs::canonicalize(path)
        .is_ok_and(|path| path.ancestors().any(|folder| folder.join(".git").exists()))
}

fn name(path: &Path) -> String {
    path.strip_prefix(".").unwrap_or(path).to_string_lossy().into_owned()
}

/// The file's findings, unless it is binary.
fn check_file(validator: &Validator, path: &Path, buffer: &mut Vec<u8>) -> Option<Vec<Finding>> {
    let name = name(path);
    match read(path, &name, buffer) {
        Ok(Content::Binary) => None,
        Ok(content) => Some(validator.check_content(&name, buffer, content)),
        Err(error) => Some(unreadable(validator, &name, &error)),
    }
}

/// Reads no more of a binary file than it takes to tell that it is one.
fn read(path: &Path, name: &str, buffer: &mut Vec<u8>) -> io::Result<Content> {
    let file = File::open(path)?;
    buffer.clear();
    let head = (&file).take(encoding::HEAD as u64).read_to_end(buffer)?;
    let content = Content::of(name, buffer);
    if content == Content::Text && head == encoding::HEAD {
        if file.metadata()?.len() > LARGEST_FILE {
            return Err(io::Error::other(format!("it is over {} MiB", LARGEST_FILE >> 20)));
        }
        (&file).read_to_end(buffer)?;
    }
    Ok(content)
}

fn unreadable(validator: &Validator, name: &str, cause: &dyn std::fmt::Display) -> Vec<Finding> {
    let message =
        format!("this could not be checked: {cause}; mend that, or list it in an ignore file");
    validator.settle(vec![Finding::new(name, 1, 1, "unreadable", message)])
}
