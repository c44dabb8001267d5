//! Entries whose content is not in the commit.

use std::collections::HashMap;

use omh_core::{Entry, Finding, Objection, Task};

use crate::globs::folder;
use crate::pattern::quoted;
use crate::{Diff, FileChange};

/// As many links as Linux follows in one path.
const MAX_LINKS: usize = 40;

pub(super) fn escapes(diff: &Diff, _: &Task) -> Vec<Finding> {
    let is_now =
        |file: &FileChange, mode| file.new.as_ref().is_some_and(|it| it.entry.mode == mode);
    let links = diff.files.iter().filter(|file| is_now(file, Entry::SYMLINK));
    let links: HashMap<_, _> = links.map(|file| (file.path.as_str(), file.after())).collect();
    let object = |file: &FileChange| {
        let name = quoted(&file.path);
        let was_submodule = file.old.as_ref().is_some_and(|it| it.entry.mode == Entry::GITLINK);
        let message = if is_now(file, Entry::GITLINK) && !was_submodule {
            format!(
                "{name} is a git repository of its own, so its files are not in the commit. \
                 Remove its `.git`, or the whole folder."
            )
        } else if is_now(file, Entry::SYMLINK) && leaves_tree(&file.path, &links) {
            format!(
                "{name} is a symbolic link to {}, which is outside the project's files. Commit \
                 the content itself, or use a relative link that stays inside.",
                quoted(file.after())
            )
        } else {
            return None;
        };
        Some(Finding::new(Objection::Escape, &file.path, message).at(&file.path, None))
    };
    diff.files.iter().filter_map(object).collect()
}

/// Follows `path` a step at a time, since `..` after a link does not undo the link.
fn leaves_tree(path: &str, links: &HashMap<&str, &str>) -> bool {
    let mut ahead: Vec<_> = path.rsplit('/').collect();
    let (mut here, mut followed) = (String::new(), 0);
    while let Some(step) = ahead.pop() {
        match step {
            "" | "." => {}
            ".." if here.is_empty() => return true,
            ".." => here.truncate(folder(&here).len()),
            _ if step.eq_ignore_ascii_case(".git") => return true,
            _ => {
                let next = crate::globs::join(&here, step);
                match links.get(next.as_str()) {
                    None => here = next,
                    Some(target) if target.starts_with('/') || followed == MAX_LINKS => {
                        return true;
                    }
                    Some(target) => {
                        followed += 1;
                        ahead.extend(target.rsplit('/'));
                    }
                }
            }
        }
    }
    false
}
