//! The project's instructions, skills and settings for agents, as verified work has left them.

use std::collections::BTreeSet;
use std::fs;
use std::mem::take;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Component, Path};

use omh_core::{Entry, Fault, Sha};
use omh_git::Repository;

use crate::disk::remove;
use crate::error::at;

/// Files at any depth.
const INSTRUCTIONS: &[&str] = &["AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "GEMINI.md"];
/// Files and folders at the top.
const SETTINGS: &[&str] = &[
    ".agents",
    ".claude",
    ".codex",
    ".gemini",
    ".github/copilot-instructions.md",
    ".opencode",
    ".pi/skills",
    "opencode.json",
    "opencode.jsonc",
];
/// A person's own, which no commit has.
const PERSONAL: &[&str] = &[".claude/settings.local.json", "CLAUDE.local.md"];
/// How far links and `@path` imports are followed, as in Claude Code.
const MAX_DEPTH: usize = 5;
const MAX_FILES: usize = 5000;
const MAX_BYTES: usize = 16 << 20;

/// Fills `folder` with those of `commit`, and with what they bring in.
pub(crate) async fn export(
    repo: &Repository,
    commit: &Sha,
    folder: &Path,
    is_in_checkout: bool,
) -> Result<(), Fault> {
    let mut wanted: Vec<String> = SETTINGS.iter().map(|it| it.to_string()).collect();
    wanted.extend(repo.files_named(commit, INSTRUCTIONS).await?);
    let (mut seen, mut imports) = (BTreeSet::new(), Vec::new());

    remove(folder)?;
    fs::create_dir_all(folder).map_err(at(folder))?;
    let mut links = Vec::new();
    for _ in 0..=MAX_DEPTH {
        let mut batch = repo.files_at(commit, &take(&mut wanted)).await?;
        // A link brings in a whole folder, and an import only a file.
        let named = take(&mut imports);
        batch.extend(
            repo.files_at(commit, &named).await?.into_iter().filter(|it| named.contains(&it.0)),
        );
        batch.retain(|(path, entry)| entry.mode != Entry::GITLINK && seen.insert(path.clone()));
        batch.truncate(MAX_FILES);
        if batch.is_empty() {
            break;
        }
        let objects: Vec<_> = batch.iter().map(|it| it.1.object.clone()).collect();
        let contents = batch.iter().zip(repo.read_starts(&objects, MAX_BYTES).await?);
        for ((path, entry), (bytes, _)) in contents.filter(|(_, (_, size))| *size <= MAX_BYTES) {
            let path = Path::new(path);
            let (text, from) = (String::from_utf8_lossy(&bytes), path.parent().unwrap_or(path));
            if entry.mode == Entry::SYMLINK {
                let target = inside(from, &text).filter(|it| !it.is_empty());
                wanted.extend(target.clone());
                links.extend(target.map(|it| (folder.join(path), folder.join(it))));
                continue;
            }
            if path.extension().is_some_and(|it| it == "md") {
                let named =
                    text.split_whitespace().filter_map(|it| inside(from, it.strip_prefix('@')?));
                imports.extend(
                    named.filter(|it| !it.is_empty()).take(MAX_FILES.saturating_sub(imports.len())),
                );
            }
            write(
                &folder.join(path),
                &bytes,
                if entry.mode == Entry::FILE { 0o644 } else { 0o755 },
            )?;
        }
    }
    // An agent that works in the checkout could have written those.
    for name in PERSONAL
        .iter()
        .filter(|it| !is_in_checkout || it.ends_with("json"))
        .filter(|it| !folder.join(it).exists())
    {
        let own = Some(repo.top().join(name))
            .filter(|it| it.canonicalize().is_ok_and(|real| real == *it) && it.is_file());
        own.and_then(|it| fs::read(it).ok())
            .map(|it| write(&folder.join(name), &it, 0o644))
            .transpose()?;
    }
    // Last, so that nothing is written through one.
    for (link, target) in links {
        let _ = fs::create_dir_all(link.parent().unwrap_or(folder))
            .and_then(|()| symlink(target, link));
    }
    Ok(())
}

/// Where `path` leads from the folder `from`, unless that is out of the project.
fn inside(from: &Path, path: &str) -> Option<String> {
    let whole =
        Path::new(path).components().try_fold(from.to_owned(), |mut whole, part| match part {
            Component::Normal(name) => Some(whole.join(name)),
            Component::CurDir => Some(whole),
            Component::ParentDir => whole.pop().then_some(whole),
            _ => None,
        });
    Some(whole?.to_str()?.to_owned())
}

fn write(file: &Path, bytes: &[u8], mode: u32) -> Result<(), Fault> {
    let made =
        fs::create_dir_all(file.parent().unwrap_or(file)).and_then(|()| fs::write(file, bytes));
    made.and_then(|()| fs::set_permissions(file, PermissionsExt::from_mode(mode))).map_err(at(file))
}
