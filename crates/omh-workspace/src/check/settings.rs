//! The settings and the checks of the base, read from its commit.

use std::fs;
use std::path::Path;

use omh_core::{Change, Entry, Fault, Manifest, Sha};
use omh_git::Repository;
use omh_project::Project;
use omh_project::layout::MANIFEST;
use omh_toolchain::{Detected, Toolchain};

use super::range::Range;
use crate::error::{Error, Result, at};

type File = (String, Entry);

pub(super) async fn manifest(
    repo: &Repository,
    base: &Sha,
    files: &[File],
    dir: &Path,
) -> Result<Option<Manifest>> {
    let Some(file) = files.iter().find(|(path, _)| path == MANIFEST) else { return Ok(None) };
    let dir = dir.join("settings");
    write(repo, &[file], &dir).await?;
    Project::at(dir).manifest().map(Some).map_err(|error| {
        let Fault { cause, cure, .. } = error.into();
        let cause = format!("The settings at the base, {}, cannot be used. {cause}", base.short());
        Error::usage(cause, format!("{cure} Then commit that to the base branch."))
    })
}

/// The checks that the base's files call for, with only the files that tell written out.
pub(super) async fn detect_by_reading(
    repo: &Repository,
    files: &[File],
    dir: &Path,
    toolchain: &Toolchain,
) -> Result<Detected> {
    let plain = files.iter().filter(|it| ![Entry::SYMLINK, Entry::GITLINK].contains(&it.1.mode));
    let clues = omh_toolchain::clues(&plain.clone().map(|it| it.0.as_str()).collect::<Vec<_>>());
    let dir = dir.join("clues");
    write(repo, &plain.filter(|it| clues.contains(it.0.as_str())).collect::<Vec<_>>(), &dir)
        .await?;
    Ok(toolchain.detect_for_any_machine(&dir))
}

async fn write(repo: &Repository, files: &[&File], dir: &Path) -> Result<(), Fault> {
    let objects: Vec<_> = files.iter().map(|it| it.1.object.clone()).collect();
    for ((path, _), bytes) in files.iter().zip(repo.read(&objects).await?) {
        let file = dir.join(path);
        fs::create_dir_all(file.parent().unwrap_or(dir))
            .and_then(|()| fs::write(&file, bytes))
            .map_err(at(&file))?;
    }
    Ok(())
}

/// What a reviewer should know of omh's own files, none of which has a say in this verdict.
pub(super) async fn unused(
    repo: &Repository,
    range: &Range,
    base_has_manifest: bool,
) -> Result<Vec<String>> {
    let (changes, mut notes) = (repo.changes(&range.base, &range.head).await?, Vec::new());
    if changes.iter().any(|it| it.path == MANIFEST) {
        notes.push(format!(
            "{MANIFEST}:1: This changes omh's settings. The verdict follows the base's, and the \
             new ones apply once they are merged."
        ));
    } else if !base_has_manifest && repo.top().join(MANIFEST).exists() {
        notes.push(format!("The base has no {MANIFEST}, so the checkout's was not used."));
    }
    let instructs = |it: &&Change| {
        [".omh/prompts/", ".omh/goals/core"].iter().any(|dir| it.path.starts_with(dir))
    };
    let instructions = changes.iter().filter(instructs).filter(|_| base_has_manifest);
    notes.extend(
        instructions.map(|it| format!("{}:1: This changes what omh tells its roles.", it.path)),
    );
    Ok(notes)
}
