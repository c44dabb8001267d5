//! Reads a check's output in every runner's dialect at once.

use std::collections::BTreeMap;

use super::consoles::Consoles;
use super::{Dialect, Inventory, MAX_PACKAGES, ava, go, javascript, python, reports, rust, tap};
use crate::pattern::re;

/// No runner's verdict on a test is longer.
const MAX_LINE: usize = 2000;

impl Inventory {
    /// Reads the output of cargo test, nextest, pytest, unittest, go test, node's runner, Jest,
    /// Vitest, Mocha, AVA, CTest, RSpec, Minitest, PHPUnit, `dotnet test` or anything that speaks
    /// TAP, or of several in a row.
    pub fn from_output(output: &str) -> Option<Self> {
        let mut reader = Reader::default();
        output.lines().for_each(|line| reader.line(&plain(line)));
        reader.finish().with_reports(None, None)
    }

    /// Reads a JUnit XML report, or one in Visual Studio's TRX or RSpec's JSON.
    pub fn from_junit(xml: &str) -> Option<Self> {
        reports::parse(xml)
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
            Box::<ava::Ava>::default(),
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
    consoles: Box<Consoles>,
    stopped_early: bool,
}

/// The tests that a check has printed.
pub(crate) struct Printed {
    /// Those of runners that write a report when they are asked to.
    replaceable: Option<Inventory>,
    others: Option<Inventory>,
}

impl Printed {
    /// The same without what those runners have passed on of their tests' own output.
    pub(crate) fn only_replaceable(self) -> Self {
        if self.replaceable.is_some() { Self { others: None, ..self } } else { self }
    }

    /// These tests in the light of the reports that omh `asked` for, and of those that it `found`.
    pub(crate) fn with_reports(
        self,
        asked: Option<Inventory>,
        found: Option<Inventory>,
    ) -> Option<Inventory> {
        let best = |printed: Option<Inventory>, filed: Option<Inventory>| match (printed, filed) {
            // A runner that is started twice may write over its first report.
            (Some(printed), Some(filed))
                if filed.executed() < printed.executed()
                    && (printed.shows_failure() || !filed.shows_failure()) =>
            {
                Some(printed)
            }
            (Some(printed), Some(mut filed)) => {
                filed.unloaded.extend(printed.unloaded);
                filed.stopped_early |= printed.stopped_early;
                Some(filed)
            }
            (printed, filed) => printed.or(filed),
        };
        let own = best(self.replaceable, asked);
        match (self.others.into_iter().chain(own).reduce(Inventory::merge), found) {
            // Such names say in which file a test is, which JUnit XML does not.
            (Some(all), Some(found))
                if all.is_named() && (all.shows_failure() || !found.shows_failure()) =>
            {
                Some(all)
            }
            (all, found) => best(all, found),
        }
    }
}

impl Reader {
    /// Takes a line that has been through [`plain`].
    pub(crate) fn line(&mut self, mut line: &str) {
        let prefixed =
            re!(r"^([\w@./-]+)[ :](?:[\w-]+:)*(?:test|check|spec|ci|cov)[\w:-]*:(?: |$)");
        self.stopped_early |= line.contains("ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL");
        self.consoles.line(line);
        let mut dialects = &mut self.own;
        if let Some(it) = prefixed.captures(line)
            && (self.packages.len() < MAX_PACKAGES || self.packages.contains_key(&it[1]))
        {
            dialects = self.packages.entry(it[1].to_owned()).or_default();
            line = &line[it[0].len()..];
        }
        dialects.0.iter_mut().for_each(|dialect| dialect.line(line));
    }

    pub(crate) fn finish(self) -> Printed {
        let packages = self.packages.into_iter();
        let packages = packages.filter_map(|(name, it)| Some(it.finish()?.within(&name)));
        let others = self.own.finish().into_iter().chain(packages).reduce(Inventory::merge);
        let close = |mut tests: Inventory| {
            tests.stopped_early |= self.stopped_early;
            tests.repeats.clear();
            tests
        };
        Printed { replaceable: self.consoles.finish().map(close), others: others.map(close) }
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
