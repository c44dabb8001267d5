//! Reads a check's output in every runner's dialect at once.

use std::collections::BTreeMap;

use super::{Dialect, Inventory, MAX_PACKAGES, go, javascript, junit, python, rust, tap};
use crate::pattern::re;

/// No runner's verdict on a test is longer.
const MAX_LINE: usize = 2000;

impl Inventory {
    /// Reads the output of cargo test, nextest, pytest, unittest, go test, node's runner, Jest,
    /// Vitest, Mocha or anything that speaks TAP, or of several in a row.
    pub fn from_output(output: &str) -> Option<Self> {
        let mut reader = Reader::default();
        output.lines().for_each(|line| reader.line(&plain(line)));
        reader.finish()
    }

    /// Reads a JUnit XML report.
    pub fn from_junit(xml: &str) -> Option<Self> {
        junit::parse(xml)
    }
}

/// Every dialect at once.
struct Dialects(Vec<Box<dyn Dialect>>);

impl Default for Dialects {
    fn default() -> Self {
        Self(vec![
            Box::<python::Unittest>::default(),
            Box::<python::Pytest>::default(),
            Box::<rust::Cargo>::default(),
            Box::<go::Go>::default(),
            Box::<tap::Tap>::default(),
            Box::<javascript::Ticks>::default(),
        ])
    }
}

impl Dialects {
    fn finish(self) -> Option<Inventory> {
        self.0.into_iter().filter_map(Dialect::finish).reduce(Inventory::merge)
    }
}

/// Follows output in bounded memory.
#[derive(Default)]
pub(crate) struct Reader {
    own: Dialects,
    /// pnpm and Turborepo mix their packages' lines, and start each with whose it is.
    packages: BTreeMap<String, Dialects>,
    stopped_early: bool,
}

impl Reader {
    /// Takes a line that has been through [`plain`].
    pub(crate) fn line(&mut self, mut line: &str) {
        let prefixed =
            re!(r"^([\w@./-]+)[ :](?:[\w-]+:)*(?:test|check|spec|ci|cov)[\w:-]*:(?: |$)");
        self.stopped_early |= line.contains("ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL");
        let mut dialects = &mut self.own;
        if let Some(it) = prefixed.captures(line)
            && (self.packages.len() < MAX_PACKAGES || self.packages.contains_key(&it[1]))
        {
            dialects = self.packages.entry(it[1].to_owned()).or_default();
            line = &line[it[0].len()..];
        }
        dialects.0.iter_mut().for_each(|dialect| dialect.line(line));
    }

    pub(crate) fn finish(self) -> Option<Inventory> {
        let packages = self.packages.into_iter();
        let packages = packages.filter_map(|(name, it)| Some(it.finish()?.within(&name)));
        let mut tests = self.own.finish().into_iter().chain(packages).reduce(Inventory::merge)?;
        tests.stopped_early |= self.stopped_early;
        tests.repeats.clear();
        Some(tests)
    }
}

/// The start of `line` as a terminal would show it, without colour.
pub(crate) fn plain(line: &str) -> String {
    let line = line.trim_end();
    let line = line.rsplit('\r').next().unwrap_or(line);
    let head = &line[..line.floor_char_boundary(MAX_LINE)];
    let mut plain = re!(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]").replace_all(head, "");
    if head.len() < line.len() {
        // The cut could leave a part of a secret that no longer looks like one.
        let kept = plain.trim_end_matches(|c: char| c.is_ascii_graphic());
        let kept = if kept.is_empty() { &plain[..plain.floor_char_boundary(80)] } else { kept };
        plain = format!("{kept} [… the rest of a long line left out …]").into();
    }
    plain.into_owned()
}
