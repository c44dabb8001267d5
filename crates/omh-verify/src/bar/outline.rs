//! A file of tests as lines, each with the test or function that it belongs to.

use std::collections::{BTreeMap, BTreeSet};

use omh_core::text::one_line;

use super::Language;
use crate::pattern::{capture, re};

/// Deeper nesting is read as this deep.
const MAX_DEPTH: usize = 64;

pub(crate) struct Outline {
    pub(super) lines: Vec<Line>,
}

pub(super) struct Line {
    /// The line without its comment.
    pub(super) code: String,
    /// The same with empty strings.
    pub(super) bare: String,
    /// What is left when layout and quotes are taken away.
    pub(super) essence: String,
    /// The line that this one is indented under.
    pub(super) parent: Option<usize>,
    /// The line that this decorator or attribute applies to.
    pub(super) target: Option<usize>,
    /// The test, function or group that this line opens.
    pub(super) opens: Option<(Block, String)>,
    pub(super) owner: Owner,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Block {
    Test,
    Function,
    Group,
}

/// The outermost test or function around a line, if any.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Owner {
    pub(super) groups: String,
    pub(super) name: String,
    pub(super) is_test: bool,
}

impl Outline {
    pub(crate) fn new(text: &str, language: Language) -> Self {
        let masked = language.mask(text);
        let (mut lines, mut open) = (Vec::<Line>::new(), Vec::<(usize, usize)>::new());
        let test_marker = re!(r"^(#\[[\w:]*test\b|@\w*Test\b)");
        let mut decorators = Vec::<usize>::new();
        for (code, bare) in masked.code.lines().zip(masked.bare.lines()) {
            let essence = essence(code, bare, language);
            if essence.is_empty() {
                continue;
            }
            // A line of a long string belongs to whatever the string does.
            let in_string = bare.trim().is_empty() || bare.trim() == "\"";
            let indent = if in_string { usize::MAX } else { code.len() - code.trim_start().len() };
            while open.pop_if(|(_, outer)| *outer >= indent).is_some() {}
            let (index, parent) = (lines.len(), open.last().map(|(line, _)| *line));
            if open.len() < MAX_DEPTH {
                open.push((index, indent));
            }
            let (code, bare) = (code.trim().to_owned(), bare.trim().to_owned());
            let mut marked = test_marker.is_match(&bare);
            if language != Language::Data && re!(r"^(@[\w.]+(\(.*)?|#\[[^\]]*\]?)$").is_match(&bare)
            {
                decorators.push(index);
            } else if decorators.first().is_none_or(|first| parent.is_none_or(|it| it < *first)) {
                for decorator in decorators.drain(..) {
                    lines[decorator].target = Some(index);
                    marked |= test_marker.is_match(&lines[decorator].bare);
                }
            }
            let opens = (!in_string).then(|| opens(&code, language, marked)).flatten();
            lines.push(Line {
                code,
                bare,
                essence,
                parent,
                target: None,
                opens,
                owner: Owner::default(),
            });
        }
        let mut outline = Self { lines };
        for index in 0..outline.lines.len() {
            outline.lines[index].owner = outline.owner(index);
        }
        outline
    }

    /// The names of the tests that the file defines.
    pub(crate) fn tests(&self) -> BTreeSet<String> {
        let owners = self.lines.iter().map(|line| &line.owner);
        owners.filter(|owner| owner.is_test).map(|owner| owner.name.clone()).collect()
    }

    /// The line at `index`, then each line around it. A decorator is inside what it decorates.
    pub(super) fn outwards(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |at| self.lines[*at].target.or(self.lines[*at].parent))
    }

    pub(super) fn by_owner(&self) -> BTreeMap<&Owner, Vec<usize>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (index, line) in self.lines.iter().enumerate() {
            groups.entry(&line.owner).or_default().push(index);
        }
        groups
    }

    fn owner(&self, index: usize) -> Owner {
        let blocks: Vec<_> =
            self.outwards(index).filter_map(|at| self.lines[at].opens.as_ref()).collect();
        let mut groups = String::new();
        for (block, name) in blocks.into_iter().rev() {
            if *block != Block::Group {
                return Owner { groups, name: name.clone(), is_test: *block == Block::Test };
            }
            groups.extend([name, "/"]);
        }
        Owner { groups, ..Owner::default() }
    }
}

fn essence(code: &str, bare: &str, language: Language) -> String {
    match language {
        Language::Data => code.trim_end().trim_end_matches(',').to_owned(),
        Language::Shell => one_line(code),
        _ => {
            let is_layout = |at: usize, c: char| {
                c.is_whitespace()
                    || matches!(c, '\\' | '\'' | '"' | '`')
                    || ("(){}[],;".contains(c)
                        && bare.get(at..).is_some_and(|it| it.starts_with(c)))
            };
            let kept = code.char_indices().filter(|(at, c)| !is_layout(*at, *c));
            kept.map(|(_, c)| c).collect()
        }
    }
}

fn opens(code: &str, language: Language, marked_as_test: bool) -> Option<(Block, String)> {
    let titled = re!(
        r#"^(?:await )?(?:[xf]?(it|test)|[xf]?describe|suite|context)(?:\.\w+)*"#,
        r#"(?:\(\s*| )(?:'(.+?)'|"(.+?)"|`(.+?)`)\s*(?:[,)]|do)"#
    );
    let function = re!(
        r"^(?:#\[.*?\] *)*(?:(?:pub(?:\(\w+\))?|export|async|public|private|static) +)*",
        r"(?:def|fn|func(?: \(.*?\))?|function|void) +(\w+)"
    );
    match language {
        Language::Data => None,
        Language::Shell => capture(re!(r#"^@test +["'](.+)["']"#), code)
            .map(|title| (Block::Test, title.to_owned()))
            .or_else(|| {
                Some((Block::Function, capture(re!(r"^(\w+) *\(\) *\{"), code)?.to_owned()))
            }),
        _ => {
            if let Some(it) = titled.captures(code) {
                let title = it.iter().skip(2).flatten().next()?.as_str().to_owned();
                Some((if it.get(1).is_some() { Block::Test } else { Block::Group }, title))
            } else if let Some(name) = capture(function, code) {
                let by_name =
                    matches!(language, Language::Python | Language::Curly | Language::Hashed)
                        && re!(r"^[Tt]est").is_match(name);
                let block = if marked_as_test || by_name { Block::Test } else { Block::Function };
                Some((block, name.to_owned()))
            } else {
                let group = capture(re!(r"^(?:pub |public )?(?:class|mod) +(\w+)"), code)?;
                Some((Block::Group, group.to_owned()))
            }
        }
    }
}
