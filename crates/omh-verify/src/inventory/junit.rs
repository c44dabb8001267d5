//! JUnit XML, which a check leaves in the tree.

use super::{Inventory, Outcome};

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
    tests.repeats.clear();
    Some(tests)
}
