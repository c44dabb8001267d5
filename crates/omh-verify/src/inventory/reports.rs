//! The reports that runners write as files: JUnit XML, Visual Studio's TRX and RSpec's JSON.

use std::collections::HashMap;

use roxmltree::{Document, Node};
use serde_json::Value;

use super::{Inventory, Outcome, scoped};
use crate::pattern::re;

pub(super) fn parse(text: &str) -> Option<Inventory> {
    let (mut tests, text) = (Inventory::default(), text.trim_start_matches('\u{feff}'));
    let mut add = |name: &str, outcome| {
        tests.name(name, outcome);
        tests.count(1, outcome);
    };
    if text.starts_with('{') {
        rspec(&serde_json::from_str(text).ok()?, &mut add)?;
    } else {
        let document = Document::parse(text).ok()?;
        match document.root_element().tag_name().name() {
            "testsuite" | "testsuites" => junit(document.root(), &mut add),
            "TestRun" => trx(document.root(), &mut add),
            _ => return None,
        }
    }
    tests.repeats.clear();
    Some(tests)
}

fn junit(root: Node<'_, '_>, add: &mut impl FnMut(&str, Outcome)) {
    for case in root.descendants().filter(|node| node.has_tag_name("testcase")) {
        let child = |tag| case.children().find(|child| child.has_tag_name(tag));
        // CTest has a test whose program was not built as skipped.
        let is_missing = |it: Node<'_, '_>| {
            it.attribute("message").is_some_and(|it| it.starts_with("Unable to find"))
        };
        let outcome = match (child("failure").or(child("error")), child("skipped")) {
            (None, None) if case.attribute("status") == Some("disabled") => Outcome::Skipped,
            (None, None) => Outcome::Passed,
            (None, Some(skipped)) if !is_missing(skipped) => Outcome::Skipped,
            _ => Outcome::Failed,
        };
        let mut parts: Vec<_> =
            ["classname", "name"].iter().filter_map(|it| case.attribute(*it)).collect();
        parts.dedup();
        add(&re!(" with data set (.*)").replace(&parts.join("::"), "[$1]"), outcome);
    }
}

fn trx(root: Node<'_, '_>, add: &mut impl FnMut(&str, Outcome)) {
    let named = |tag| root.descendants().filter(move |it| it.tag_name().name() == tag);
    let classes = named("TestMethod")
        .filter_map(|it| Some((it.parent()?.attribute("id")?, it.attribute("className")?)));
    let classes: HashMap<_, _> = classes.collect();
    for result in named("UnitTestResult") {
        let outcome = match result.attribute("outcome") {
            Some("Passed") => Outcome::Passed,
            Some("NotExecuted" | "Inconclusive") => Outcome::Skipped,
            _ => Outcome::Failed,
        };
        let name = result.attribute("testName").unwrap_or_default();
        // xUnit starts a name with its class, and MSTest and NUnit do not.
        let class = result.attribute("testId").and_then(|id| classes.get(id)).unwrap_or(&"");
        let own = name.strip_prefix(&format!("{class}.")).unwrap_or(name);
        add(&format!("{class}::{own}"), outcome);
    }
}

fn rspec(report: &Value, add: &mut impl FnMut(&str, Outcome)) -> Option<()> {
    for example in report["examples"].as_array()? {
        let text = |key: &str| example[key].as_str().unwrap_or_default();
        let outcome = match text("status") {
            "passed" => Outcome::Passed,
            "pending" => Outcome::Skipped,
            _ => Outcome::Failed,
        };
        let (own, whole) = (text("description"), text("full_description"));
        let group = whole.strip_suffix(own).unwrap_or(whole).trim();
        add(&scoped([text("file_path").trim_start_matches("./"), group, own]), outcome);
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dotnet_is_read_from_its_report_or_its_console() {
        let trx = r#"<TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010"><Results>
            <UnitTestResult testId="1" testName="Shop.Cart.Adds(n: 1)" outcome="Passed"/>
            <UnitTestResult testId="2" testName="Pays" outcome="Failed"/>
            <UnitTestResult testId="2" testName="Later" outcome="NotExecuted"/></Results><TestDefinitions>
            <UnitTest id="1"><TestMethod className="Shop.Cart"/></UnitTest>
            <UnitTest id="2"><TestMethod className="Shop.Till"/></UnitTest></TestDefinitions></TestRun>"#;
        let filed = parse(&format!("\u{feff}{trx}")).unwrap();
        assert!(filed.passed.contains("Shop.Cart::Adds(n: 1)") && filed.fails("Shop.Till::Pays"));
        let printed = Inventory::from_output(
            "  Failed Pays [11 ms]\nFailed!  - Failed:     1, Passed:     1, Skipped:     1, \
             Total:     3, Duration: 12 ms - Shop.dll (net8.0)",
        );
        let printed = printed.unwrap();
        assert!(printed.fails("Pays") && printed.counts == filed.counts);
    }
}
