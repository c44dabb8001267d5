//! The page that takes what is important but expected. People own it, and recall reads it.

use std::collections::BTreeSet;

use omh_store::{Root, normalized};

use crate::text::{LONGEST, brief, prose};
use crate::words::entry_id;
use crate::{Error, disk};

/// The page that takes what is important but expected.
pub(crate) const PROJECT_FACTS: &str = ".omh/memory/project_facts.md";

const OPENING: &str = "# Project facts\n\nomh lists here what is important but no surprise, and \
    shows a role the lines that bear on its work. Edit them, delete them or move them to other documents.\n";

/// Recall considers this many of the newest lines.
const MOST_LINES: usize = 200;

/// The page's newest lines.
pub(crate) fn read(root: &Root) -> Result<Vec<String>, Error> {
    let page = normalized(&root.text(PROJECT_FACTS)?.unwrap_or_default());
    Ok(items(&page).rev().take(MOST_LINES).map(|it| brief(it, LONGEST)).collect())
}

/// Adds the texts that the page does not have yet.
pub(crate) fn append(root: &Root, texts: &[String]) -> Result<(), Error> {
    if texts.is_empty() {
        return Ok(());
    }
    let folder = root.path(".omh/memory")?;
    std::fs::create_dir_all(&folder).map_err(Error::io(&folder))?;
    let _lock = disk::lock(&folder)?;
    let page = normalized(root.text(PROJECT_FACTS)?.as_deref().unwrap_or(OPENING));
    let mut present: BTreeSet<_> = items(&page).map(entry_id).collect();
    let new = texts.iter().map(|it| prose(it)).filter(|it| present.insert(entry_id(it)));
    let new: String = new.map(|it| format!("- {it}\n")).collect();
    if new.is_empty() {
        return Ok(());
    }
    let page = page.trim_end();
    let gap =
        if page.lines().next_back().is_some_and(|it| it.starts_with("- ")) { "" } else { "\n" };
    root.write(PROJECT_FACTS, format!("{page}\n{gap}{new}").trim_start())
}

fn items(page: &str) -> impl DoubleEndedIterator<Item = &str> {
    page.lines().filter_map(|line| {
        let (bullet, text) = line.trim().split_once([' ', '\t'])?;
        let number = bullet.strip_suffix(['.', ')']).and_then(|it| it.parse::<u32>().ok());
        (matches!(bullet, "-" | "*" | "+") || number.is_some()).then_some(text.trim())
    })
}
