//! The page that takes what is important but expected. People own it, and recall reads it.

use std::collections::BTreeSet;
use std::path::Path;

use crate::text::{LONGEST, brief, prose};
use crate::words::entry_id;
use crate::{Error, disk};

/// The page that takes what is important but expected.
pub(crate) const PROJECT_FACTS: &str = ".omh/memory/project_facts.md";

const ATTRIBUTES: &str = ".omh/memory/.gitattributes";
const OPENING: &str = "# Project facts\n\nomh lists here what is important but no surprise, and \
    shows a role the lines that bear on its work. Edit them, delete them or move them to other documents.\n";

/// Recall considers this many of the newest lines.
const MOST_LINES: usize = 200;

/// The page's newest lines.
pub(crate) fn read(top: &Path) -> Result<Vec<String>, Error> {
    let page = disk::read(&disk::inside(top, PROJECT_FACTS)?, PROJECT_FACTS)?.unwrap_or_default();
    Ok(items(&page).rev().take(MOST_LINES).map(|it| brief(it, LONGEST)).collect())
}

/// Adds the texts that the page does not have yet.
pub(crate) fn append(top: &Path, texts: &[String]) -> Result<(), Error> {
    if texts.is_empty() {
        return Ok(());
    }
    let (path, attributes) = (disk::inside(top, PROJECT_FACTS)?, disk::inside(top, ATTRIBUTES)?);
    if !attributes.exists() {
        disk::write(&attributes, "project_facts.md merge=union\n")?;
    }
    let _lock = disk::lock(path.parent().unwrap_or(top))?;
    let page = disk::read(&path, PROJECT_FACTS)?.unwrap_or_else(|| OPENING.to_owned());
    let mut present: BTreeSet<_> = items(&page).map(entry_id).collect();
    let new = texts.iter().map(|it| prose(it)).filter(|it| present.insert(entry_id(it)));
    let new: String = new.map(|it| format!("- {it}\n")).collect();
    if new.is_empty() {
        return Ok(());
    }
    let page = page.trim_end();
    let gap =
        if page.lines().next_back().is_some_and(|it| it.starts_with("- ")) { "" } else { "\n" };
    disk::write(&path, format!("{page}\n{gap}{new}").trim_start())
}

fn items(page: &str) -> impl DoubleEndedIterator<Item = &str> {
    page.lines().filter_map(|line| {
        let (bullet, text) = line.trim().split_once([' ', '\t'])?;
        let number = bullet.strip_suffix(['.', ')']).and_then(|it| it.parse::<u32>().ok());
        (matches!(bullet, "-" | "*" | "+") || number.is_some()).then_some(text.trim())
    })
}
