//! Goes through a file group by group, as its runner would, and has each test followed.

use std::collections::HashSet;

use super::assertions::Style;
use super::found::{Found, Member};
use super::runners::{HOOKS, is_collected_name, is_for_tests};
use super::scope::{MEMBER, Scope};
use super::trace::{Exit, FUEL, Tracer};
use super::{Act, Frame, Role, Suite, Unit};
use crate::code::{Code, Expr, Grammar, Kind, is_typed, listed};
use crate::pattern::re;

/// What files of helpers offer to the tests beside them.
#[derive(Default)]
pub(crate) struct Exports(Vec<(String, Scope)>);

impl Exports {
    pub(crate) fn of<'a>(files: impl Iterator<Item = &'a Code>) -> Self {
        Self(files.map(|it| (it.source.path.clone(), Tracer::exports(it))).collect())
    }
}

impl Suite {
    /// Follows `code`, whose helpers may be in `others`. In a file of the program, only what is
    /// compiled for tests alone is followed.
    pub(crate) fn of(code: &Code, others: &Exports, is_program: bool) -> Self {
        Tracer::suite(code, &others.0, is_program)
    }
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

    fn suite(code: &'a Code, others: &'a [(String, Scope)], is_program: bool) -> Suite {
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
    fn exports(code: &'a Code) -> Scope {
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
