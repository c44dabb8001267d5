//! A project's instructions for agents, from the folder that a call takes them from.

use std::io::Read;
use std::path::{Path, PathBuf};

use omh_core::Fault;
use omh_core::text::head_and_tail;
use serde_json::Value;

use crate::host::loose_json;

/// The most of one file that is read, in bytes.
const LARGEST: u64 = 4 << 20;
/// How many bytes of subfolders' instructions are sent whole. Further files are only named.
const NESTED_LIMIT: usize = 24 << 10;
const MAX_NAMED: usize = 200;

/// The text of the file `name` in `root`. A link must not lead outside it, or to a pipe.
pub(crate) fn read(root: &Path, name: impl AsRef<Path>) -> Option<String> {
    let root = root.canonicalize().ok()?;
    let path =
        root.join(name).canonicalize().ok().filter(|it| it.starts_with(&root) && it.is_file())?;
    let mut bytes = Vec::new();
    std::fs::File::open(path).ok()?.take(LARGEST).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
}

/// The project's JSON settings in the file `name`. Going on without them would lift what they forbid.
pub(crate) fn settings(root: &Path, name: &str) -> Result<Value, Fault> {
    let text = read(root, name).filter(|it| !it.trim().is_empty());
    text.map_or(Ok(Value::Null), |it| loose_json(&it)).map_err(|why| {
        let cure = "Mend that file, and commit it: it may forbid things to the agent.";
        Fault::new(format!("cannot read the project's {name}: {why}"), cure)
    })
}

/// What the subfolders of `root` say in files that have one of `names`, for a system prompt.
pub(crate) fn nested(root: &Path, names: &[&str]) -> String {
    let (mut text, mut named) = (String::new(), Vec::new());
    for folder in subfolders(root) {
        let mut seen = None;
        for file in names.iter().map(|name| folder.join(name)) {
            let Some(said) = read(root, &file).filter(|it| seen.as_ref() != Some(it)) else {
                continue;
            };
            if text.len() + said.len() <= NESTED_LIMIT {
                text += &format!(
                    "\n\nFor work under {}/, the project says:\n\n{said}",
                    folder.display()
                );
            } else if named.len() < MAX_NAMED {
                named.push(format!("- {}/: {}", folder.display(), root.join(file).display()));
            }
            seen = Some(said);
        }
    }
    if !named.is_empty() {
        text += "\n\nBefore you work under one of these folders, read its instructions:\n";
        text += &head_and_tail(&named.join("\n"), NESTED_LIMIT);
    }
    text
}

/// The folders under `root`, nearest first, without hidden ones.
fn subfolders(root: &Path) -> Vec<PathBuf> {
    let (mut folders, mut next) = (vec![PathBuf::new()], 0);
    while let Some(folder) = folders.get(next).cloned() {
        let entries = root.join(&folder).read_dir().into_iter().flatten().flatten();
        let inside = entries
            .filter(|it| it.file_type().is_ok_and(|it| it.is_dir()))
            .map(|it| it.file_name());
        let mut inside: Vec<_> =
            inside.filter(|it| !it.as_encoded_bytes().starts_with(b".")).collect();
        inside.sort();
        folders.extend(inside.into_iter().map(|it| folder.join(it)));
        next += 1;
    }
    folders.split_off(1)
}
