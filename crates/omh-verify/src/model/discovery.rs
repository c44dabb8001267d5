//! Finds the tests of a file as its runner would, and follows each with its hooks.

use std::collections::HashSet;

use super::assertions::Style;
use super::calls::placeholders;
use super::marks::{is_hook_mark, is_input, is_test_configuration, is_test_mark};
use super::scope::{MEMBER, Scope};
use super::trace::{Exit, FUEL, Tracer};
use super::{Act, Frame, Role, Suite, Unit};
use crate::code::{Code, Expr, Grammar, Kind, is_script, is_typed, listed, words};
use crate::pattern::re;

const HOOKS: &str = "setUp setUpClass setUpModule asyncSetUp setup setup_method setup_class setup_module \
    setup_function tearDown teardown teardown_method SetUp TearDown SetupTest SetupSuite TestMain";
const HOOK_CALLS: &str =
    "before beforeEach beforeAll after afterEach afterAll around setup teardown";
const TEST_CALLS: &str = "it test specify example scenario its TEST_CASE SCENARIO";
const GROUP_CALLS: &str = "describe context suite feature shared_examples shared_examples_for";

/// What has been seen of the group that is being read.
#[derive(Clone, Default)]
pub(super) struct Found {
    /// Whether statements declare tests, as they do until a test itself is followed.
    is_open: bool,
    groups: Vec<String>,
    marks: Vec<Expr>,
    hooks: Vec<Expr>,
    members: Vec<Member>,
    /// Tests that are defined inside a test, where no runner looks.
    pub(super) nested: Vec<Expr>,
    /// Where the variables begin that only the current statement can see.
    transient: usize,
}

/// A test or group, which is followed once all that is around it is known.
#[derive(Clone)]
struct Member {
    name: String,
    /// The function or class.
    code: Expr,
    /// All of it as it was written.
    whole: Expr,
    is_group: bool,
    marks: Vec<Expr>,
    conditions: Vec<Expr>,
    captured: Scope,
}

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

impl<'a> Tracer<'a> {
    fn new(code: &'a Code, others: &'a [(String, Scope)]) -> Self {
        let (grammar, text) = (code.source.grammar, &code.source.text);
        let message_first = grammar == Grammar::Java
            && re!(r"junit\.(Assert|framework)|extends TestCase").is_match(text);
        Self {
            grammar,
            style: Style { grammar, message_first },
            path: &code.source.path,
            others: others.iter().filter(|it| it.0 != code.source.path).collect(),
            scope: Scope::default(),
            locals: 0,
            guards: Vec::new(),
            exits: Vec::new(),
            trail: vec![Frame {
                name: String::new(),
                function: code.root.clone(),
                statement: code.root.clone(),
            }],
            results: Vec::new(),
            entry: 0,
            facts: Vec::new(),
            failed_under: None,
            branch: None,
            is_awaited: false,
            is_strict: code.source.path.ends_with(".bats") || re!(r"^#!.* -\w*e").is_match(text),
            used: HashSet::new(),
            found: Found { is_open: true, ..Found::default() },
            units: Vec::new(),
            fuel: FUEL,
        }
    }

    pub(super) fn suite(code: &'a Code, others: &'a [(String, Scope)], is_program: bool) -> Suite {
        let mut tracer = Tracer::new(code, others);
        let root = if is_program { tests_of(&code.root) } else { code.root.clone() };
        let build = re!(r"(?m)^//go:build (.*)")
            .captures(&code.source.text)
            .filter(|_| tracer.grammar == Grammar::Go);
        for term in build.iter().flat_map(|it| it[1].split("&&")) {
            tracer
                .exits
                .push((Exit::Test, Expr::op("unless", [Expr::leaf(Kind::Text, term.trim())])));
        }
        if !is_collected_name(tracer.path) {
            tracer.exits.push((Exit::Test, Expr::op("collected", [Expr::name("file")])));
        }
        tracer.group(&root, false);
        if tracer.fuel == 0 {
            return Suite { units: Vec::new(), is_cut: true };
        }
        let mut module = tracer.unit(Role::Module, "", &root);
        module.facts.iter_mut().for_each(|it| it.guards.retain(|it| !it.is_op("collected")));
        // Without `set -e`, a script's last command is its verdict.
        if tracer.grammar == Grammar::Shell
            && root.parts.last().is_some_and(|it| listed("echo printf true : rm", it.last_name()))
        {
            let lenient =
                module.facts.iter_mut().filter(|it| it.guards.iter().any(|it| it.is_op("lenient")));
            lenient.for_each(|it| it.act = Act::Step);
        }
        let is_unused = |it: &Unit| it.role == Role::Test || !tracer.used.contains(&it.code.hash);
        let units = tracer.units.into_iter().filter(is_unused).chain([module]).collect();
        Suite { units, is_cut: false }
    }

    /// What other files can take from this one.
    pub(super) fn exports(code: &'a Code) -> Scope {
        let mut tracer = Self::new(code, &[]);
        tracer.declare_members(&code.root, false);
        for class in tracer.found.members.clone().iter().filter(|it| it.code.kind == Kind::Class) {
            tracer.declare_members(&class.code.part(1), !class.code.part(0).is(Kind::List, "mod"));
        }
        tracer.scope
    }

    /// Reads the statements of a file, class or titled group, and then follows its tests.
    fn group(&mut self, body: &Expr, is_class: bool) {
        let outer = std::mem::take(&mut self.found.members);
        let start = self.scope.len();
        self.declare_members(body, is_class);
        let members = std::mem::replace(&mut self.found.members, outer);
        let marks = self.scope.get("pytestmark").cloned();
        let is_off = [".__test__", "__test__"]
            .iter()
            .any(|it| self.scope.get(it) == Some(&Expr::boolean(false)));
        for (at, member) in members.iter().enumerate() {
            // In Python and Ruby, a later definition replaces an earlier one.
            let can_be_replaced = matches!(self.grammar, Grammar::Python | Grammar::Ruby)
                && !member.code.text.is_empty()
                && !(member.is_group && self.grammar == Grammar::Ruby);
            let is_replaced = can_be_replaced
                && (members[at + 1..]
                    .iter()
                    .any(|it| it.name == member.name && it.conditions == member.conditions)
                    || self.is_reassigned(member, is_class));
            let saved = (
                self.scope.clone(),
                self.exits.clone(),
                self.found.marks.clone(),
                self.found.hooks.clone(),
            );
            self.scope.0.extend(member.captured.0.iter().cloned());
            self.found.marks.extend(member.marks.iter().chain(&marks).cloned());
            self.exits.extend(member.conditions.iter().map(|it| (Exit::Test, it.clone())));
            self.exits
                .extend((is_replaced || is_off).then(|| (Exit::Test, Expr::op("collected", []))));
            // GoogleTest's `TEST_F` names the class that sets it up.
            let fixture = members.iter().find(|it| {
                self.grammar == Grammar::Cpp
                    && !member.is_group
                    && it.is_group
                    && it.name == member.code.part(0).part(0).text
            });
            if let Some(fixture) = fixture {
                let known = self.found.members.len();
                self.declare_members(&fixture.code.part(1), true);
                self.found.members.truncate(known);
            }
            if member.is_group {
                self.subgroup(member, &members)
            } else {
                self.test(member)
            }
            (self.scope, self.exits, self.found.marks, self.found.hooks) = saved;
        }
        self.helpers(start);
    }

    fn is_reassigned(&self, member: &Member, is_class: bool) -> bool {
        let name = if is_class { format!("{MEMBER}{}", member.name) } else { member.name.clone() };
        self.scope
            .get(&name)
            .is_some_and(|it| it.unmarked().0.kind != member.code.kind && it.kind != Kind::Name)
    }

    fn declare_members(&mut self, body: &Expr, is_class: bool) {
        let prefix = if is_class { MEMBER.to_string() } else { String::new() };
        let items =
            if body.kind == Kind::Block { &body.parts[..] } else { std::slice::from_ref(body) };
        let is_function =
            |it: &&Expr| it.unmarked().0.kind == Kind::Function && !it.last_name().is_empty();
        for function in items
            .iter()
            .filter(is_function)
            .filter(|it| self.test_name(it).is_none())
            .collect::<Vec<_>>()
        {
            self.scope.declare(
                &format!("{prefix}{}", function.last_name()),
                function.clone(),
                self.guards.len(),
            );
        }
        // Where the order of constants is free, a first pass lets each see the later ones.
        let is_constant =
            |it: &&Expr| it.unmarked().0.kind == Kind::Assign && is_typed(self.grammar);
        let (constants, facts) =
            (items.iter().filter(is_constant).collect::<Vec<_>>(), self.facts.len());
        for (at, item) in constants.iter().copied().chain(items).enumerate() {
            if at == constants.len() {
                self.facts.truncate(facts);
            }
            self.found.transient = self.scope.len();
            self.statement(item);
            let fresh = self.scope.0.iter_mut().skip(self.found.transient).filter(|it| {
                is_class && !it.name.starts_with(MEMBER) && !item.is(Kind::Assign, "import")
            });
            fresh.for_each(|it| it.name.insert(0, MEMBER));
        }
    }

    fn test_name(&self, code: &Expr) -> Option<String> {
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

    /// The title, function, kind and marks of what a call such as `it.skip('..', ..)` declares.
    /// The inner value is none for a call that declares something else, such as a hook.
    fn declared_by(&mut self, call: &Expr) -> Option<Option<(String, Expr, bool, Vec<Expr>)>> {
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
    fn declared_by_macro(
        &mut self,
        call: &Expr,
    ) -> Option<Option<(String, Expr, bool, Vec<Expr>)>> {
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

    fn subgroup(&mut self, group: &Member, siblings: &[Member]) {
        self.found.groups.push(group.name.clone());
        if group.code.kind == Kind::Class {
            let bases = group.code.part(0);
            let is_base = siblings
                .iter()
                .any(|it| it.code.part(0).parts.iter().any(|it| it.last_name() == group.name));
            let has_no_base = bases.parts.iter().all(|it| it.last_name() == "object");
            let is_inner = self.grammar == Grammar::Java
                && self.found.groups.len() > 1
                && !group
                    .whole
                    .written()
                    .lines()
                    .take(4)
                    .any(|it| it.contains("static class") || it.contains("@Nested"));
            if is_inner
                || (self.grammar == Grammar::Python
                    && has_no_base
                    && !group.name.starts_with("Test")
                    && !is_base)
            {
                self.exits.push((Exit::Test, Expr::op("collected", [])));
            }
            let mut body = Vec::new();
            inherit(&group.code, siblings, &mut body, 0);
            self.group(&Expr::of(Kind::Block, body), !bases.is(Kind::List, "mod"));
        } else {
            // Shared examples see the variables of whichever group takes them in.
            if group.whole.last_name().starts_with("shared") {
                self.scope
                    .0
                    .retain(|it| !it.name.starts_with(MEMBER) && it.name != "described_class");
            }
            let marks: Vec<_> =
                self.found.marks.extract_if(.., |it| it.last_name() == "each").collect();
            for row in self.rows(&group.code, &marks) {
                let saved = (self.scope.clone(), self.found.hooks.clone());
                self.take_row(&group.code, &row.values);
                self.group(&group.code.part(1), false);
                (self.scope, self.found.hooks) = saved;
            }
        }
        self.found.groups.pop();
    }

    fn take_row(&mut self, function: &Expr, values: &[Expr]) {
        for parameter in &function.part(0).parts {
            let name = parameter.walk().find(|it| it.kind == Kind::Name).map_or("", |it| &it.text);
            let value = values.iter().find(|it| it.key() == Some(name)).map(|it| it.part(1));
            let value = value.unwrap_or_else(|| self.fixture(name));
            self.bind(
                parameter,
                if parameter.part(1).is(Kind::Name, "t") { Expr::nothing() } else { value },
                "parameter",
            );
        }
    }

    /// What pytest hands to a parameter of this name.
    fn fixture(&mut self, name: &str) -> Expr {
        let known =
            self.scope.get(&format!("{MEMBER}{name}")).cloned().or_else(|| self.look_up(name));
        match known.filter(|_| self.grammar == Grammar::Python && self.trail.len() < 8) {
            Some(fixture) if fixture.unmarked().0.kind == Kind::Function => {
                let (function, marks) = fixture.unmarked();
                // A fixture may ask for the one of the same name that it overrides.
                self.scope.declare(name, Expr::name(name), 0);
                let arguments: Vec<_> = function
                    .part(0)
                    .parts
                    .iter()
                    .map(|it| self.fixture(it.root().last_name()))
                    .collect();
                let cases = marks
                    .iter()
                    .flat_map(|it| it.rest())
                    .find(|it| it.key() == Some("params"))
                    .map(|it| Expr::op("each", [self.value(&it.part(1))]));
                let request = |it: &Expr| {
                    cases.clone().filter(|_| it.is(Kind::Name, "request")).map_or_else(
                        || it.clone(),
                        |it| Expr::of(Kind::List, [Expr::pair("param", it)]),
                    )
                };
                let value =
                    self.enter(&fixture, &arguments.iter().map(request).collect::<Vec<_>>());
                let value = if value.kind == Kind::List && value.parts.is_empty() {
                    Expr::op("changed", [value])
                } else {
                    value
                };
                self.scope.declare(name, value.clone(), 0);
                value
            }
            Some(value) => value,
            None => Expr::name(name),
        }
    }

    fn test(&mut self, test: &Member) {
        let (marks, outer) = (
            self.found.marks.clone(),
            (std::mem::take(&mut self.facts), std::mem::take(&mut self.trail)),
        );
        self.found.is_open = false;
        let conditions = self.conditions(&marks);
        self.exits.extend(conditions.into_iter().map(|it| (Exit::Test, it)));
        let frame = Frame {
            name: test.name.clone(),
            function: test.whole.clone(),
            statement: test.whole.clone(),
        };
        let mut skips = Vec::new();
        self.trail = vec![frame];
        for row in self.rows(&test.code, &marks) {
            let saved = (self.scope.clone(), self.exits.clone(), self.locals);
            self.exits.extend(row.conditions.iter().map(|it| (Exit::Test, it.clone())));
            for mark in marks.iter().filter(|it| is_input(it)) {
                self.statement(mark);
            }
            let (after, before): (Vec<_>, Vec<_>) =
                self.found.hooks.clone().into_iter().partition(|it| {
                    [it].into_iter()
                        .chain(it.unmarked().1)
                        .flat_map(|it| words(it.last_name()))
                        .any(|it| listed("after tear teardown", &it))
                });
            before.iter().for_each(|it| self.hook(it));
            self.locals = self.scope.len();
            self.take_row(&test.code, &row.values);
            let start = self.facts.len();
            self.statement(&test.code.part(1));
            if let Some(expected) = self.expected_failure(&marks) {
                let subject = self.take_last_step(start);
                self.exits.retain(|it| !it.1.is_op("swallowed"));
                self.claim(Expr::op("raises", [subject, expected.part(0), expected.part(1)]));
            }
            self.example_output(test);
            skips = self
                .exits
                .iter()
                .filter(|it| it.0 == Exit::Test && !it.1.is_op("swallowed"))
                .map(|it| it.1.clone())
                .collect();
            self.exits.retain(|it| it.0 == Exit::Test);
            after.iter().for_each(|it| self.hook(it));
            (self.scope, self.exits, self.locals) = saved;
        }
        let unit = Unit { conditions: skips, ..self.unit(Role::Test, &test.name, &test.whole) };
        self.units.push(unit);
        for nested in std::mem::take(&mut self.found.nested)
            .iter()
            .filter(|it| !self.used.contains(&it.hash))
            .collect::<Vec<_>>()
        {
            let unit = Unit {
                conditions: vec![Expr::op("collected", [])],
                ..self.unit(Role::Test, &nested.text, nested)
            };
            self.units.push(unit);
        }
        (self.facts, self.trail) = outer;
        self.found.is_open = true;
    }

    fn hook(&mut self, hook: &Expr) {
        let arguments: Vec<_> = hook
            .unmarked()
            .0
            .part(0)
            .parts
            .iter()
            .map(|it| self.fixture(it.root().last_name()))
            .collect();
        self.enter(hook, &arguments);
    }

    /// Go compares what an example prints with its last comment.
    fn example_output(&mut self, test: &Member) {
        let comment = re!(r"(?si)//\s*(?:unordered )?output:(.*)\}")
            .captures(test.whole.written())
            .filter(|_| self.grammar == Grammar::Go);
        if let Some(comment) = comment {
            let expected =
                Expr::leaf(Kind::Text, omh_core::text::one_line(&comment[1].replace("//", "")));
            self.claim(Expr::op("==", [Expr::name("output"), expected]));
        }
    }

    /// Follows by itself each function and constant declared since `start`, for the sake of other files.
    fn helpers(&mut self, start: usize) {
        let outer = (
            std::mem::take(&mut self.facts),
            std::mem::take(&mut self.exits),
            std::mem::take(&mut self.used),
            std::mem::take(&mut self.trail),
        );
        self.found.is_open = false;
        let mut seen = HashSet::new();
        for binding in self
            .scope
            .0
            .get(start..)
            .unwrap_or_default()
            .to_vec()
            .iter()
            .rev()
            .filter(|it| seen.insert(it.name.clone()))
        {
            let (name, (code, marks)) =
                (binding.name.trim_start_matches(MEMBER), binding.value.unmarked());
            if outer.2.contains(&code.hash)
                || code.root().kind == Kind::Module && code.path().is_some()
                || code.source().is_some_and(|it| it.path != self.path)
            {
                continue;
            }
            let scope = self.scope.clone();
            self.trail = vec![Frame {
                name: name.to_owned(),
                function: Expr::nothing().from(code),
                statement: code.clone(),
            }];
            let result = if code.kind == Kind::Function {
                self.enter(code, &placeholders(code))
            } else {
                code.clone()
            };
            let cases = marks
                .iter()
                .flat_map(|it| it.rest())
                .filter(|it| it.key() == Some("params"))
                .map(|it| Expr::op("each", [self.value(&it.part(1))]))
                .collect::<Vec<_>>();
            self.exits.clear();
            cases
                .into_iter()
                .chain((result.kind != Kind::Nothing).then_some(result))
                .for_each(|it| self.emit(Act::Result, it));
            let unit = self.unit(Role::Helper, name, code);
            self.units.push(unit);
            self.scope = scope;
        }
        self.found.is_open = true;
        (self.facts, self.exits, self.used, self.trail) = outer;
    }

    fn unit(&mut self, role: Role, name: &str, code: &Expr) -> Unit {
        let mut facts = std::mem::take(&mut self.facts);
        // A value that a later fact holds is compared there.
        let mut held = HashSet::new();
        let is_held: Vec<_> = (facts.iter().rev())
            .map(|fact| {
                let is_held = fact.act == Act::Value && held.contains(&fact.what.hash);
                let mut ahead: Vec<_> = fact.guards.iter().chain([&fact.what]).collect();
                while let Some(next) = ahead.pop() {
                    ahead.extend(next.parts.iter().filter(|_| !held.contains(&next.hash)));
                    held.insert(next.hash);
                }
                is_held
            })
            .collect();
        let mut is_held = is_held.into_iter().rev();
        facts.retain(|_| is_held.next() == Some(false));
        Unit {
            role,
            name: name.to_owned(),
            groups: self.found.groups.clone(),
            code: code.clone(),
            facts,
            conditions: Vec::new(),
        }
    }
}

/// The statements of `class`, after those of its bases among `siblings`.
fn inherit(class: &Expr, siblings: &[Member], body: &mut Vec<Expr>, depth: usize) {
    for base in class.part(0).parts.iter().filter(|_| depth < 8) {
        let base = siblings.iter().find(|it| {
            it.name == base.last_name() && it.code.kind == Kind::Class && it.code != *class
        });
        base.into_iter().for_each(|it| inherit(&it.code, siblings, body, depth + 1));
    }
    let own = class.part(1);
    let is_overridden = |it: &Expr| {
        it.unmarked().0.kind == Kind::Function
            && !listed(HOOKS, it.last_name())
            && own.parts.iter().any(|own| own.last_name() == it.last_name())
    };
    body.retain(|it| !is_overridden(it));
    body.extend(own.parts.iter().cloned());
}

/// The imports and test items of a Rust program's file, at any depth.
fn tests_of(block: &Expr) -> Expr {
    let part = |item: &Expr| match item.unmarked().0 {
        _ if is_for_tests(item) => Some(item.clone()),
        module if module.kind == Kind::Class && module.part(0).is(Kind::List, "mod") => {
            Some(module.with(vec![module.part(0), tests_of(&module.part(1))]))
        }
        import if import.is(Kind::Assign, "import") => Some(import.clone()),
        shadow
            if shadow.last_name().starts_with("assert")
                && shadow.part(0).is(Kind::List, "macro") =>
        {
            Some(shadow.clone())
        }
        _ => None,
    };
    block.with(block.parts.iter().filter_map(part).collect())
}
