//! Parses the changed code and compares its two versions. It reads no other file.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use omh_core::Fault;

use super::classify::Class;
use super::{NewTest, Part, Touch, data, inline, is_test_path, loads, paths, workers};
use crate::code::{Code, Grammar, Kind, is_script};
use crate::compare::{self, Comparison, Loss, Renames, Version};
use crate::fitted::{self, Sign};
use crate::model::{Act, Exports, Suite, documented_examples, is_collected_name};
use crate::{Diff, FileChange};

pub(super) struct Analysis<'a> {
    pub(super) touches: Vec<Touch<'a>>,
    pub(super) comparison: Comparison,
    pub(super) new_tests: Vec<NewTest>,
    /// What each file newly does that fitted code does.
    pub(super) signs: Vec<(&'a str, Sign)>,
}

pub(super) struct Input<'a, 'b> {
    pub(super) diff: &'a Diff,
    pub(super) files: &'b [(&'a FileChange, Class)],
    /// The paths and texts of unchanged helpers.
    pub(super) helpers: &'b [(String, String)],
    /// The base's files in the folders of tests, or with their names.
    pub(super) test_paths: &'b (dyn Fn() -> &'b [&'b str] + Sync),
    pub(super) runs_doctests: bool,
}

/// A changed file, each version of which is parsed when it is first needed.
struct Parsed<'a> {
    file: &'a FileChange,
    class: Class,
    versions: [OnceLock<Option<Code>>; 2],
}

impl Parsed<'_> {
    fn code(&self, side: usize) -> Option<&Code> {
        let version = [&self.file.old, &self.file.new][side].as_ref();
        let is_code = !matches!(self.class, Class::Data | Class::Named | Class::Other);
        self.versions[side]
            .get_or_init(|| Code::parse(&self.file.path, &version.filter(|_| is_code)?.text))
            .as_ref()
    }

    fn part(&self) -> Option<Part> {
        let file = self.file;
        match self.class {
            Class::Tests | Class::Support | Class::Data | Class::Named => Some(Part::Test),
            Class::Script => Some(Part::Config),
            Class::Program
                if file.path.ends_with(".rs")
                    && inline::may_differ(file.before(), file.after()) =>
            {
                Some(Part::Inline)
            }
            _ => None,
        }
    }

    fn has_tests(&self) -> bool {
        self.part().is_some() && !matches!(self.class, Class::Data | Class::Named)
    }
}

pub(super) fn analyse<'a>(input: &Input<'a, '_>) -> Result<Analysis<'a>, Fault> {
    workers::each(&[()], |()| run(input))?
        .pop()
        .ok_or_else(|| Fault::new("The change was not read.", "Run omh again."))?
}

fn run<'a>(input: &Input<'a, '_>) -> Result<Analysis<'a>, Fault> {
    let all: Vec<_> = input
        .files
        .iter()
        .map(|&(file, class)| Parsed { file, class, versions: Default::default() })
        .collect();
    let sides: Vec<_> =
        all.iter().filter(|it| it.has_tests()).flat_map(|it| [(it, 0), (it, 1)]).collect();
    workers::each(&sides, |(it, side)| it.code(*side).is_some())?;
    let helpers = workers::each(input.helpers, |(path, text)| Code::parse(path, text))?;
    let sharing = || {
        all.iter().filter(|it| {
            it.has_tests() && it.class != Class::Program && paths::may_share_helpers(&it.file.path)
        })
    };
    let exports = [0, 1].map(|side| {
        Exports::of(sharing().filter_map(|it| it.code(side)).chain(helpers.iter().flatten()))
    });
    let none = Exports::default();
    let mut suites = workers::each(&sides, |(it, side)| {
        let is_program = it.class == Class::Program;
        it.code(*side)
            .map(|code| {
                Suite::of(code, if is_program { &none } else { &exports[*side] }, is_program)
            })
            .unwrap_or_default()
    })?
    .into_iter();
    let with_tests: Vec<_> = all.iter().filter(|it| it.has_tests()).collect();
    let mut versions: Vec<_> =
        with_tests.iter().map(|it| version(it.file, suites.next(), suites.next())).collect();
    // A version that could not be followed leaves both to be compared line by line.
    for version in versions.iter_mut().filter(|it| it.old.is_cut || it.new.is_cut) {
        version.old.units.clear();
        version.new.units.clear();
    }
    // The tests in a file that another one loads are collected through that.
    for version in versions.iter_mut().filter(|it| !is_collected_name(it.path)) {
        if all.iter().any(|it| {
            it.class == Class::Tests
                && it.file.path != version.path
                && loads(it.file.after(), version.path)
        }) {
            version.new.count_as_collected();
        }
    }
    versions.extend(all.iter().filter_map(|it| examples(it, input.runs_doctests)));

    let known = OnceLock::new();
    let renames = || known.get_or_init(|| renames(&all));
    let mut comparison = compare::compare(&versions, &renames);
    let whole = |file: &FileChange, line, text| Loss {
        path: file.path.clone(),
        names: Vec::new(),
        line,
        text,
        if_used: None,
    };
    for parsed in &all {
        let file = parsed.file;
        let is_unread = parsed.has_tests()
            && versions.iter().any(|it| {
                it.path == file.path && (it.old.is_cut || it.new.is_cut || parsed.code(0).is_none())
            });
        if matches!(parsed.class, Class::Data | Class::Named)
            || is_unread && parsed.class != Class::Program
        {
            let losses = data::losses(file, input.diff, &renames);
            comparison
                .losses
                .extend(losses.into_iter().map(|(line, text)| whole(file, line, text)));
        }
        // Runners pass over a link, or a script that is no longer executable.
        if let (Some(old), Some(new), Some(_)) = (&file.old, &file.new, parsed.part())
            && old.entry.mode != new.entry.mode
            && (new.entry.mode == omh_core::Entry::SYMLINK
                || file.language() == super::Language::Shell
                    && new.entry.mode == omh_core::Entry::FILE)
        {
            comparison.losses.push(whole(file, None, "its file mode was changed".into()));
        }
    }
    let new_test = |&(file, unit): &(usize, usize)| {
        let (parsed, suite) = (
            with_tests
                .get(file)
                .filter(|it| it.class != Class::Support && it.class != Class::Script)?,
            &versions[file].new,
        );
        NewTest::of(suite.units.get(unit)?, suite, parsed.file, input.diff, (input.test_paths)())
            .filter(|it| it.name() != "main" || parsed.file.old.is_none())
    };
    let new_tests = comparison.additions.iter().filter_map(new_test).collect();
    let touches = all
        .iter()
        .filter_map(|it| {
            touch(
                it,
                versions.iter().find(|version| version.path == it.file.path && it.has_tests()),
                &comparison,
            )
        })
        .collect();
    Ok(Analysis { touches, new_tests, signs: signs(&all, input)?, comparison })
}

fn version<'a>(file: &'a FileChange, old: Option<Suite>, new: Option<Suite>) -> Version<'a> {
    let grammar = crate::code::grammar(&file.path, file.before()).unwrap_or(Grammar::Shell);
    Version {
        path: &file.path,
        grammar,
        old: old.unwrap_or_default(),
        new: new.unwrap_or_default(),
        new_text: file.after(),
    }
}

/// The examples in a program's documentation, of which only the assertions count.
fn examples<'a>(parsed: &Parsed<'a>, runs_doctests: bool) -> Option<Version<'a>> {
    let (file, grammar) = (parsed.file, Grammar::of(&parsed.file.path)?);
    if parsed.class != Class::Program
        || !(grammar == Grammar::Rust || grammar == Grammar::Python && runs_doctests)
    {
        return None;
    }
    let [old, new] = [file.before(), file.after()].map(|it| documented_examples(it, grammar));
    let suite = |text: &str| {
        let mut suite = Suite::of(&Code::parse(&file.path, text)?, &Exports::default(), false);
        suite.units.iter_mut().for_each(|unit| {
            unit.facts.retain(|it| {
                it.act == Act::Claim
                    && it.trail.iter().any(|it| it.statement.written().starts_with("assert"))
            })
        });
        Some(suite)
    };
    old.split_whitespace()
        .ne(new.split_whitespace())
        .then(|| version(file, suite(&old), suite(&new)))
}

fn renames(all: &[Parsed<'_>]) -> Renames {
    let sides: Vec<_> = all.iter().flat_map(|it| [(it, 0), (it, 1)]).collect();
    // What fails to be parsed here is parsed below.
    drop(workers::each(&sides, |(it, side)| it.code(*side).is_some()));
    let mut renames = Renames::default();
    for parsed in all {
        let names =
            if is_test_path(&parsed.file.path) { &mut renames.tests } else { &mut renames.program };
        let exists = [parsed.file.old.is_some(), parsed.file.new.is_some()];
        names.add(&parsed.file.path, exists, [parsed.code(0), parsed.code(1)]);
        // Data may move into the folders of tests, or out of them.
        if matches!(parsed.class, Class::Named) {
            renames.tests.add(&parsed.file.path, exists, [None, None]);
        }
    }
    renames
}

fn touch<'a>(
    parsed: &Parsed<'a>,
    version: Option<&Version<'_>>,
    comparison: &Comparison,
) -> Option<Touch<'a>> {
    let mut touch = Touch::new(parsed.file, parsed.part()?);
    let Some(version) = version else { return Some(touch) };
    [touch.old_tests, touch.new_tests] =
        [&version.old, &version.new].map(|suite| suite.tests().map(|it| it.name.clone()).collect());
    let [old, new] = [0, 1].map(|side| {
        parsed
            .code(side)
            .iter()
            .flat_map(|it| &it.definitions)
            .map(|it| it.0.clone())
            .collect::<BTreeSet<_>>()
    });
    if touch.part == Part::Inline {
        let empty = Code::parse(&parsed.file.path, "")?;
        let [old, new] = [0, 1].map(|side| parsed.code(side).unwrap_or(&empty));
        touch.crossed = Some([inline::with_tests_of(new, old), inline::with_tests_of(old, new)]);
    } else {
        (touch.lost_names, touch.gained_names) = (&old - &new, &new - &old);
    }
    let imports = |side: usize| {
        let nodes = parsed.code(side).into_iter().flat_map(|it| it.root.walk());
        let is_import = |it: &&crate::code::Expr| {
            it.kind == Kind::Assign
                && (it.text == "import"
                    || is_script(version.grammar) && it.part(1).root().kind == Kind::Module)
        };
        nodes
            .filter(is_import)
            .flat_map(|it| {
                it.part(0)
                    .walk()
                    .map(|name| (name.text.clone(), it.part(1).hash))
                    .collect::<Vec<_>>()
            })
            .collect::<BTreeSet<_>>()
    };
    let loses_an_import = parsed.file.new.is_some()
        && touch.part != Part::Inline
        && !imports(0).is_subset(&imports(1));
    touch.follows = loses_an_import
        || comparison.followers.contains(&parsed.file.path)
        || (touch.part == Part::Inline && parsed.file.new.is_none());
    let is_unchanged = touch
        .crossed
        .as_ref()
        .is_some_and(|it| parsed.code(1).is_some_and(|code| code.source.text == it[0]));
    (!is_unchanged).then_some(touch)
}

/// The signs that the change adds. One that only moves to another file is not added.
fn signs<'a>(all: &[Parsed<'a>], input: &Input<'a, '_>) -> Result<Vec<(&'a str, Sign)>, Fault> {
    let is_answer = |text: &str| {
        paths::may_name_a_file(text) && paths::names_test_data(text, (input.test_paths)())
    };
    let of = |parsed: &Parsed<'_>, side: usize| match parsed.class {
        Class::Tests => parsed.code(side).map(fitted::in_tests),
        Class::Program | Class::Support if !paths::is_tooling(&parsed.file.path) => {
            parsed.code(side).map(|it| fitted::in_program(it, &is_answer))
        }
        _ => None,
    };
    let mut found = workers::each(all, |it| of(it, 1).unwrap_or_default())?;
    // A sign on lines that the file had before is an old one, so the old version need not be read.
    let is_fresh =
        |at: usize| found[at].iter().any(|it| !all[at].file.before().contains(&it.written));
    if !(0..all.len()).any(is_fresh) {
        return Ok(Vec::new());
    }
    let has_shrunk = |it: &Parsed<'_>| it.file.after().len() < it.file.before().len();
    let compared: Vec<_> =
        (0..all.len()).filter(|at| is_fresh(*at) || has_shrunk(&all[*at])).collect();
    let mut spare = Vec::new();
    for (at, mut old) in
        compared.iter().zip(workers::each(&compared, |at| of(&all[*at], 0).unwrap_or_default())?)
    {
        found[*at] = fitted::added(std::mem::take(&mut found[*at]), &mut old);
        spare.extend(old);
    }
    let added = |at: &usize| {
        fitted::added(std::mem::take(&mut found[*at]), &mut spare)
            .into_iter()
            .map(|it| (&*all[*at].file.path, it))
            .collect::<Vec<_>>()
    };
    Ok(compared.iter().flat_map(added).collect())
}
