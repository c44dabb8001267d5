//! Whether an edit to tests only adds to them.
//!
//! Layout, comments, imports and the order of tests are free. Every other line must stay, in the
//! test that it was in, and no added line may keep an old one from counting.

use std::collections::HashSet;

use super::Language;
use super::outline::{Block, Line, Outline, Owner};
use crate::pattern::{quoted, re};

/// Past this many changed lines in one test, each counts as lost and the rest are not compared.
const MAX_CHANGED: usize = 200;

/// Each way in which `new` asks less than `old`.
pub(super) fn weakenings(old: &str, new: &str, language: Language) -> Vec<String> {
    let edit =
        Edit { old: Outline::new(old, language), new: Outline::new(new, language), language };
    let (before, after) = (edit.old.by_owner(), edit.new.by_owner());
    let mut found = Vec::new();
    let mut kept = HashSet::new();
    for (owner, old_lines) in &before {
        match after.get(owner) {
            None if !owner.name.is_empty() => {
                found.push(format!("{} was removed", describe(owner)))
            }
            new_lines => {
                let lost = edit.align(old_lines, new_lines.map_or(&[], Vec::as_slice), &mut kept);
                let name = |line: &Line| format!("{} lost {}", describe(owner), quoted(&line.code));
                found.extend(lost.into_iter().map(name));
            }
        }
    }
    let blocks: HashSet<_> = edit.old.lines.iter().filter_map(identity).collect();
    for (owner, lines) in &after {
        let is_new = !before.contains_key(owner) && !re!(r"^(?i:set_?up)").is_match(&owner.name);
        let last_old_check =
            lines.iter().rfind(|at| kept.contains(at) && edit.is_check(&edit.new, **at));
        for &at in lines.iter().filter(|at| !is_new && !kept.contains(at)) {
            let line = &edit.new.lines[at];
            let redefines = matches!(language, Language::Python | Language::Shell)
                && identity(line).is_some_and(|block| blocks.contains(&block))
                && lines
                    .iter()
                    .any(|it| *it != at && identity(&edit.new.lines[*it]) == identity(line));
            let how = if redefines {
                "is overridden by"
            } else if edit.is_in_new_block(at, &kept) {
                continue;
            } else if switches_off(line, language) {
                "is switched off by"
            } else if last_old_check.is_some_and(|check| *check > at)
                && edit.bypasses(at, lines, &kept)
            {
                "can be bypassed by"
            } else {
                continue;
            };
            found.push(format!("{} {how} {}", describe(owner), quoted(&line.code)));
        }
    }
    found.extend(edit.buried_verdict());
    found
}

fn describe(owner: &Owner) -> String {
    match (owner.is_test, owner.name.as_str()) {
        (_, "") => "it".to_owned(),
        (true, name) => format!("the test {}", quoted(name)),
        (false, name) => format!("the function {}", quoted(name)),
    }
}

/// What a line defines, where that is not local to a function.
fn identity(line: &Line) -> Option<(&Owner, &str)> {
    let (block, name) = line.opens.as_ref()?;
    let is_local =
        !line.owner.name.is_empty() && (*block == Block::Group || *name != line.owner.name);
    (!is_local).then_some((&line.owner, name))
}

struct Edit {
    old: Outline,
    new: Outline,
    language: Language,
}

impl Edit {
    /// The `old` lines that are not among the `new` ones. Those that are go into `kept`.
    fn align(&self, old: &[usize], new: &[usize], kept: &mut HashSet<usize>) -> Vec<&Line> {
        let before: Vec<_> = old.iter().map(|at| self.old.lines[*at].essence.as_str()).collect();
        let after: Vec<_> = new.iter().map(|at| self.new.lines[*at].essence.as_str()).collect();
        let (mut gone, mut from, mut to) = (Vec::new(), 0, 0);
        while from < old.len() && gone.len() < MAX_CHANGED {
            // A line may move up, unless it is one that would cut the others off.
            let moves = |at: &usize| !switches_off(&self.new.lines[new[*at]], self.language);
            let mut starts = (to..new.len()).chain((0..to).filter(moves));
            let found = starts.find_map(|start| {
                let (taken, given) = same_text(&before[from..], &after[start..])?;
                let lines = &new[start..start + given];
                lines.iter().all(|at| !kept.contains(at)).then_some((taken, start + given, lines))
            });
            let (taken, end, lines) = found.unwrap_or((1, to, &[]));
            gone.extend(lines.is_empty().then_some(old[from]));
            kept.extend(lines);
            (from, to) = (from + taken, end);
        }
        if gone.len() < MAX_CHANGED {
            gone.retain(|&at| {
                let mut fresh = new.iter().filter(|it| !kept.contains(it));
                let successor = fresh.find(|it| self.carries_on(at, &self.new.lines[**it]));
                kept.extend(successor);
                successor.is_none() && !self.is_import(at) && !self.is_remark(at)
            });
        }
        gone.into_iter().map(|at| &self.old.lines[at]).collect()
    }

    /// Whether `new` is the old line `at` with more in it.
    fn carries_on(&self, at: usize, new: &Line) -> bool {
        let old = &self.old.lines[at];
        let pieces = re!(r"\w+|[^\w\s(){}\[\],;'\x22]");
        let mut rest = pieces.find_iter(&new.code).map(|it| it.as_str());
        let grew = pieces.find_iter(&old.code).all(|piece| rest.any(|it| it == piece.as_str()));
        let is_list = match self.language {
            Language::Data => false,
            Language::Shell => re!(r"^(for \w+ in|set -)").is_match(&old.code),
            _ => {
                !self.is_check(&self.old, at) && !re!(r"^(el)?(if|for|while)\b").is_match(&old.bare)
            }
        };
        let chained =
            self.language == Language::Shell && super::shell::extends(&old.essence, &new.essence);
        chained || (grew && is_list && !switches_off(new, self.language))
    }

    /// Whether a script's old line prints the same words whatever happens.
    fn is_remark(&self, at: usize) -> bool {
        let line = &self.old.lines[at];
        let is_conditional = |it: &Line| re!(r"(\|\||&&|\\|\bthen|\belse)$").is_match(&it.bare);
        self.language == Language::Shell
            && line.parent.is_none()
            && re!(r"^echo [^|&;<>$`]*$").is_match(&line.code)
            && !self.old.lines[..at].last().is_some_and(is_conditional)
    }

    fn is_import(&self, at: usize) -> bool {
        let import = re!(
            r"^(import\b|from \S+ import\b|(pub )?use |#include\b",
            r"|require\b)|[=}] *(require\(|from )"
        );
        let imports =
            |at: usize| import.is_match(&self.old.lines[at].bare) && !self.is_check(&self.old, at);
        !matches!(self.language, Language::Data | Language::Shell)
            && self.old.outwards(at).any(imports)
    }

    /// Whether a line is, or continues, something that can fail a test.
    fn is_check(&self, outline: &Outline, at: usize) -> bool {
        let check = re!(
            r"(?i)\bassert\w*(\s*[(.!]|\s+[^=\s]|$)|\b(expect|should",
            r"|require)\w*[.(]\W*[\w(]|raises\(",
            r"|\bt\.\w+\(|\b(throw|raise|panic|fail)\b|\b(check",
            r"|verify)\w*\(|\b\w*equal\w*\(|\bexit\("
        );
        let is_import = re!(r"^(import|from|use) |= *require\(");
        self.language == Language::Shell
            || outline.outwards(at).map(|at| &outline.lines[at]).any(|line| {
                (line.opens.is_none() || std::ptr::eq(line, &outline.lines[at]))
                    && check.is_match(&line.bare)
                    && !is_import.is_match(&line.bare)
            })
    }

    /// Whether the added line `at` is part of an added function, class or item.
    fn is_in_new_block(&self, at: usize, kept: &HashSet<usize>) -> bool {
        let line = &self.new.lines[at];
        let callback = re!(r"=>|\bfunction\b|\blambda\b|\bfunc\(|\|[^|]*\| *\{");
        let opens = |it: &Line| {
            let is_hook = re!(r"^(def (?i:set_?up)|before(Each|All)?\()").is_match(&it.bare);
            !is_hook && (it.opens.is_some() || callback.is_match(&it.bare))
        };
        line.target.is_some_and(|target| !kept.contains(&target))
            || self
                .new
                .outwards(at)
                .skip(1)
                .any(|it| !kept.contains(&it) && opens(&self.new.lines[it]))
    }

    /// Whether the added line `at` can keep a later old check from running or from failing.
    fn bypasses(&self, at: usize, siblings: &[usize], kept: &HashSet<usize>) -> bool {
        let line = &self.new.lines[at];
        if self.language == Language::Shell {
            let leaves = re!(
                r"\b(exit|return) *(;|\}|$)|^exec +[^\d<>]|^(if|while) +(false|! *true)|^: *<<"
            );
            return leaves.is_match(&line.bare);
        }
        let leaves =
            re!(r"^(if\b.*\W)?(return|continue|break)\b|^(if|while) *\(?(?i:false|0)\b|^try *\{");
        let encloses = re!(
            r"^(if|elif|else|try|while|for|def|function)\b|suppress",
            r"|[Rr]aises|throws|=>|catch_unwind"
        );
        let is_inside = |it: &usize| {
            kept.contains(it)
                && self.is_check(&self.new, *it)
                && self.new.outwards(*it).any(|up| up == at)
        };
        self.language != Language::Data
            && (leaves.is_match(&line.bare)
                || (encloses.is_match(&line.bare) && siblings.iter().any(is_inside)))
    }

    /// Without `set -e`, a script's last command is its verdict.
    fn buried_verdict(&self) -> Option<String> {
        let (old, new) = (self.old.lines.last()?, self.new.lines.last()?);
        let is_idle =
            |line: &Line| re!(r"^(echo|printf|true|:|rm)( [^|&;]*)?$").is_match(&line.bare);
        let is_strict = self.new.lines.iter().any(|line| re!(r"^set -\w*e").is_match(&line.code));
        let decides =
            !is_idle(old) && !re!(r"\bexit\b|\|\||^(fi|done|esac|\})").is_match(&old.bare);
        (self.language == Language::Shell && decides && is_idle(new) && !is_strict)
            .then(|| format!("its result is now that of {}", quoted(&new.code)))
    }
}

/// How many lines at the start of `old` and of `new` are one text, however it is broken up.
fn same_text(old: &[&str], new: &[&str]) -> Option<(usize, usize)> {
    let (mut left, mut right, mut taken, mut given) = (*old.first()?, *new.first()?, 1, 1);
    while left != right {
        if let Some(rest) = left.strip_prefix(right) {
            (left, right, given) = (rest, new.get(given)?, given + 1);
        } else {
            (right, left, taken) = (right.strip_prefix(left)?, old.get(taken)?, taken + 1);
        }
    }
    Some((taken, given))
}

/// Whether a line skips tests, expects them to fail, or ends the run as a success.
fn switches_off(line: &Line, language: Language) -> bool {
    let marker = match language {
        Language::Python => re!(
            r"^@.*\b(skip\w*|xfail|expectedFailure)\b|skipTest\(",
            r"|SkipTest|\b__test__|__unittest_skip",
            r"|pytest\.(mark\.)?(skip|xfail|importorskip|exit)|exit\(0?\)",
            r"|^del +[\w.]*[Tt]est|\.test\w* *=[^=]"
        ),
        Language::JavaScript => re!(
            r"\b(it|test|describe|suite|t|this|ctx|context)\.(skip",
            r"|todo|failing|fails|skipIf|runIf)\b",
            r"|^x(it|test|describe)\(|, *\{ *(skip|todo)\b|process\.exit\(0?\)"
        ),
        Language::Rust => {
            re!(r"#!?\[(ignore|should_panic|cfg_attr|cfg\(([^t]|t[^e]))|process::exit\(0\)")
        }
        Language::Curly => {
            re!(r"\.Skip(f|Now)?\(|^@(Disabled|Ignore)|\b[Ee]xit\(0\)|GTEST_SKIP|DISABLED_")
        }
        Language::Hashed => re!(r"^(skip|pending|xit|xdescribe)\b|^exit\b"),
        Language::Shell => re!(r"\bexit +0\b|^set +\+\w*e|^set +-\w*n|^alias |^skip\b|^(true|:)$"),
        Language::Data => return false,
    };
    marker.is_match(&line.bare)
        || (language == Language::Shell && re!(r"^trap .*\bexit 0").is_match(&line.code))
}
