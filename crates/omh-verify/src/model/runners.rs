//! What declares a test, a group of tests or a hook, for each language's runners.

use super::found::Member;
use super::marks::{is_hook_mark, is_test_configuration, is_test_mark};
use super::scope::{MEMBER, Scope};
use super::trace::{Exit, Tracer};
use crate::code::{Expr, Grammar, Kind, is_script, listed};
use crate::pattern::re;

/// A title, a function, whether it is a group of tests, and its marks.
type Declaration = (String, Expr, bool, Vec<Expr>);

pub(super) const HOOKS: &str = "setUp setUpClass setUpModule asyncSetUp setup setup_method setup_class setup_module \
    setup_function tearDown teardown teardown_method SetUp TearDown SetupTest SetupSuite TestMain";

const HOOK_CALLS: &str =
    "before beforeEach beforeAll after afterEach afterAll around setup teardown";

const TEST_CALLS: &str = "it test specify example scenario its TEST_CASE SCENARIO";

const GROUP_CALLS: &str = "describe context suite feature shared_examples shared_examples_for";

/// Whether the language's usual runners look for tests in a file of this name.
pub(crate) fn is_collected_name(path: &str) -> bool {
    match Grammar::of(path) {
        Some(Grammar::Python) => re!(r"(^|/)(test[^/]*|[^/]*_test)\.py$").is_match(path),
        Some(Grammar::Go) => {
            re!(r"_test\.go$").is_match(path) && !re!(r"(^|/)(testdata/|_)").is_match(path)
        }
        Some(Grammar::Java) => re!(r"/(Test\w*|\w*(Tests?|TestCase|IT))\.java$").is_match(path),
        Some(Grammar::Ruby) => {
            re!(r"(^|/)((test|spec)_[^/]*|[^/]*_(test|spec))\.rb$").is_match(path)
        }
        Some(grammar) if is_script(grammar) => {
            re!(r"(^|/)(test|__tests__)/|[._-](test|spec)\.\w+$|(^|/)test(-[^/]*)?\.\w+$")
                .is_match(path)
        }
        _ => true,
    }
}

/// Whether an item of a Rust program is compiled for its tests alone.
pub(crate) fn is_for_tests(item: &Expr) -> bool {
    item.unmarked().1.iter().any(|it| is_test_configuration(it) || is_test_mark(it))
}

impl Tracer<'_> {
    pub(super) fn test_name(&self, code: &Expr) -> Option<String> {
        let (function, marks) = code.unmarked();
        let (name, parameters) = (&function.text, function.part(0));
        let is_test = match self.grammar {
            Grammar::Python => {
                name.starts_with("test") && !marks.iter().any(|it| it.last_name() == "fixture")
            }
            Grammar::Ruby => name.starts_with("test_"),
            Grammar::Go => {
                re!(r"^(Test|Fuzz|Example)([^a-z]|$)").is_match(name) && name != "TestMain"
            }
            Grammar::C | Grammar::Cpp if re!(r"^[A-Z_]*TEST[A-Z_]*$").is_match(name) => {
                return Some(parameters.parts.last()?.text.clone());
            }
            Grammar::C | Grammar::Cpp => name == "main",
            Grammar::Java if self.style.message_first && name.starts_with("test") => {
                !self.trail[0].function.written().contains("@Test")
                    || marks.iter().any(is_test_mark)
            }
            _ => marks.iter().any(is_test_mark),
        };
        is_test.then(|| name.clone())
    }

    /// Takes note of a statement that declares a test, a group or a hook.
    pub(super) fn discovers(&mut self, code: &Expr) -> bool {
        if !self.found.is_open {
            return false;
        }
        let (item, marks) = code.unmarked();
        let call = if item.is_op("await") { item.part(0) } else { item.clone() };
        let (name, function, is_group, marks) = match item.kind {
            Kind::Class => (item.text.clone(), item.clone(), true, marks.to_vec()),
            Kind::Function => match self.test_name(code) {
                Some(name) => (name, item.clone(), false, marks.to_vec()),
                None => {
                    let is_constructor = self.grammar == Grammar::CSharp
                        && self.found.groups.last() == Some(&item.text);
                    let is_hook = listed(HOOKS, &item.text)
                        || is_constructor
                        || marks.iter().any(is_hook_mark);
                    self.found.hooks.extend(is_hook.then(|| code.clone()));
                    // It was declared before the first statement, unless it is under a condition.
                    return self.guards.is_empty() && self.trail.len() == 1
                        || self.look_up(&item.text).is_some()
                        || self.scope.get(&format!("{MEMBER}{}", item.text)).is_some();
                }
            },
            Kind::Call | Kind::Op => match self.declared_by(&call) {
                Some(Some(member)) => (member.0, member.1, member.2, [marks, &member.3].concat()),
                other => return other.is_some(),
            },
            _ => return false,
        };
        let mut conditions: Vec<_> =
            self.guards.iter().filter(|it| !it.is_op("callback")).cloned().collect();
        conditions.extend(self.exits.iter().filter(|it| it.0 != Exit::Test).map(|it| it.1.clone()));
        conditions.extend(
            (name.starts_with("DISABLED_") || item.part(0).part(0).text.starts_with("DISABLED_"))
                .then(|| Expr::op("unless", []).from(code)),
        );
        // Go declares the methods of a type one by one.
        if let Some(known) =
            self.found.members.iter_mut().find(|it| {
                self.grammar == Grammar::Go && is_group && it.is_group && it.name == name
            })
        {
            known.code = known.code.with(vec![
                known.code.part(0),
                Expr::of(
                    Kind::Block,
                    [&known.code.part(1).parts[..], &function.part(1).parts].concat(),
                ),
            ]);
            return true;
        }
        let captured = Scope(self.scope.0.get(self.found.transient..).unwrap_or_default().to_vec());
        self.found.members.push(Member {
            name,
            code: function,
            whole: code.clone(),
            is_group,
            marks,
            conditions,
            captured,
        });
        true
    }

    /// What a call such as `it.skip('..', ..)` declares.
    /// The inner value is none for a call that declares something else, such as a hook.
    fn declared_by(&mut self, call: &Expr) -> Option<Option<Declaration>> {
        let links: Vec<_> = call.chain().skip(1).collect();
        let written = links
            .iter()
            .rev()
            .find(|it| it.kind != Kind::Call && !listed("RSpec t Deno tap", &it.text))?
            .last_name();
        let verb = links
            .iter()
            .map(|it| it.last_name())
            .find(|it| listed(GROUP_CALLS, it) || listed(HOOK_CALLS, it))
            .unwrap_or(written);
        let plain = verb
            .strip_prefix(['x', 'f'])
            .filter(|it| listed("it test describe context specify", it))
            .unwrap_or(verb);
        let function = call.rest().iter().rev().take(2).find_map(|it| match it.kind {
            Kind::Function => Some(it.clone()),
            Kind::Name => self.look_up(&it.text).filter(|it| it.kind == Kind::Function),
            _ => None,
        });
        if self.grammar == Grammar::Rust {
            return self.declared_by_macro(call);
        }
        if self.grammar == Grammar::Ruby && listed("let let! subject subject!", verb) {
            let function = function?;
            let names = call
                .rest()
                .iter()
                .filter(|it| it.kind == Kind::Text)
                .map(|it| &*it.text)
                .chain(verb.starts_with("subject").then_some("subject"));
            names.for_each(|name| {
                self.scope.declare(
                    &format!("{MEMBER}{name}"),
                    Expr::new(Kind::Function, name, function.parts.clone()).from(call),
                    0,
                )
            });
            return Some(None);
        }
        if listed(HOOK_CALLS, verb) && (is_script(self.grammar) || self.grammar == Grammar::Ruby) {
            self.found
                .hooks
                .push(Expr::new(Kind::Function, verb, function?.parts.clone()).from(call));
            return Some(None);
        }
        let is_group = listed(GROUP_CALLS, plain);
        if !is_group && !listed(TEST_CALLS, plain)
            || matches!(self.grammar, Grammar::Python | Grammar::Shell | Grammar::Go)
        {
            return None;
        }
        // A test that is wrapped, as in `it('..', async(() => ..))`, has the wrapper for its body.
        let wrapped = || {
            call.rest().get(1).filter(|it| it.kind == Kind::Call).map(|it| {
                Expr::of(
                    Kind::Function,
                    [Expr::of(Kind::List, []), Expr::of(Kind::Block, [it.clone()])],
                )
            })
        };
        let function = function.or_else(wrapped)?;
        let first = call
            .rest()
            .first()
            .filter(|it| it.kind != Kind::Function)
            .cloned()
            .unwrap_or_else(Expr::nothing);
        let title = if first.kind == Kind::Text {
            first.text.clone()
        } else {
            first.written().trim_matches(['`', '"']).to_owned()
        };
        let is_called = |link: &&&Expr| {
            link.kind == Kind::Call
                || !links.iter().any(|it| it.kind == Kind::Call && it.part(0) == ***link)
        };
        let mut marks: Vec<_> = links
            .iter()
            .filter(is_called)
            .filter(|it| it.last_name() != verb)
            .map(|it| Expr::name(it.last_name()).call(it.rest().to_vec()).from(call))
            .collect();
        marks.extend(
            (verb != plain && verb.starts_with('x'))
                .then(|| Expr::name("skip").call([]).from(&call.part(0))),
        );
        let options = call.rest().iter().skip(1).flat_map(|it| {
            if it.kind == Kind::List { &it.parts[..] } else { std::slice::from_ref(it) }
        });
        for option in options.filter(|it| {
            listed("skip todo pending", it.key().unwrap_or(&it.text))
                && it.part(1) != Expr::boolean(false)
        }) {
            let condition = Some(self.value(&option.part(1)))
                .filter(|it| !it.is_scalar() && it.kind != Kind::Nothing);
            marks.push(
                Expr::name(if condition.is_some() { "skipif" } else { "skip" })
                    .call(condition)
                    .from(option),
            );
        }
        if is_group && first.path().is_some() && self.grammar == Grammar::Ruby {
            self.scope.declare("described_class", first, 0);
        }
        Some(Some((title, function, is_group, marks)))
    }

    /// A Rust macro among the items declares the tests that it holds, or is one itself.
    fn declared_by_macro(&mut self, call: &Expr) -> Option<Option<Declaration>> {
        let first = call.rest().first().filter(|_| self.trail.len() == 1)?;
        if first.kind == Kind::Block {
            first.parts.iter().for_each(|it| drop(self.statement(it)));
            return Some(None);
        }
        let name = first.walk().find(|it| it.kind == Kind::Name)?;
        let rest = call.with(
            [
                &[call.part(0), if first == name { Expr::nothing() } else { first.clone() }],
                &call.rest()[1..],
            ]
            .concat(),
        );
        let is_known = self.look_up(call.last_name()).is_some();
        let body = Expr::of(
            Kind::Block,
            [if is_known { rest } else { Expr::name("assert").call([rest]).from(call) }],
        );
        Some(Some((
            name.text.clone(),
            Expr::of(Kind::Function, [Expr::of(Kind::List, []), body]).from(call),
            false,
            Vec::new(),
        )))
    }
}
