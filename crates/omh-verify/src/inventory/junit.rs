//! JUnit XML, which a check leaves in the tree.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{Inventory, Outcome};
use crate::pattern::re;

const MAX_ENTRIES: usize = 50_000;
const MAX_BYTES: u64 = 64 << 20;

pub(super) fn parse(xml: &str) -> Option<Inventory> {
    let document = roxmltree::Document::parse(xml).ok()?;
    if !matches!(document.root_element().tag_name().name(), "testsuite" | "testsuites") {
        return None;
    }
    let mut tests = Inventory::default();
    for case in document.descendants().filter(|node| node.has_tag_name("testcase")) {
        let has = |tag| case.children().any(|child| child.has_tag_name(tag));
        let outcome = match (has("failure") || has("error"), has("skipped")) {
            (true, _) => Outcome::Failed,
            (false, true) => Outcome::Skipped,
            (false, false) => Outcome::Passed,
        };
        let parts = ["classname", "name"].iter().filter_map(|part| case.attribute(*part));
        tests.name(&parts.collect::<Vec<_>>().join("::"), outcome);
        tests.count(1, outcome);
    }
    Some(tests)
}

/// The files in a tree that may be reports, as they stood at one moment.
pub(crate) struct Reports(BTreeSet<(PathBuf, Option<SystemTime>)>);

impl Reports {
    /// Looks where runners put reports, and at any XML file that `command` names.
    pub(crate) fn find(top: &Path, command: &str) -> Self {
        let barren = re!(
            r"^(\..*|node_modules|venv|vendor|debug|release|__pycache__|(test-)?classes",
            r"|resources|fixtures|testdata)$"
        );
        let named = re!(r#"[^\s='"]+\.xml\b"#).find_iter(command);
        let mut paths: Vec<_> = named.map(|name| top.join(name.as_str())).collect();
        let (mut folders, mut budget) =
            (std::collections::VecDeque::from([top.to_owned()]), MAX_ENTRIES);
        while let Some(folder) = folders.pop_front() {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten().take(budget) {
                budget -= 1;
                let name = entry.file_name().to_string_lossy().into_owned();
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.extend((!barren.is_match(&name)).then(|| entry.path()));
                } else if name.ends_with(".xml") {
                    paths.push(entry.path());
                }
            }
        }
        let stamp = |path: PathBuf| {
            let facts = fs::symlink_metadata(&path).ok()?;
            (facts.is_file() && facts.len() <= MAX_BYTES).then(|| (path, facts.modified().ok()))
        };
        Self(paths.into_iter().filter_map(stamp).collect())
    }

    /// The tests in the reports that were written after `earlier`.
    pub(crate) fn since(&self, earlier: &Self) -> Option<Inventory> {
        let fresh = self.0.difference(&earlier.0);
        fresh
            .filter_map(|(path, _)| parse(&fs::read_to_string(path).ok()?))
            .reduce(Inventory::merge)
    }
}
