//! Follows one test with its hooks, fixtures and cases, or one helper by itself.

use std::collections::HashSet;

use super::calls::placeholders;
use super::found::Member;
use super::marks::is_input;
use super::scope::MEMBER;
use super::trace::{Exit, Tracer};
use super::{Act, Frame, Role, Unit};
use crate::code::{Expr, Grammar, Kind, listed, words};
use crate::pattern::re;

impl Tracer<'_> {
    pub(super) fn test(&mut self, test: &Member) {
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

    pub(super) fn take_row(&mut self, function: &Expr, values: &[Expr]) {
        for parameter in &function.part(0).parts {
            let name = parameter.walk().find(|it| it.kind == Kind::Name).map_or("", |it| &it.text);
            let value = values.iter().find(|it| it.key() == Some(name)).map(|it| it.part(1));
            let value = value.unwrap_or_else(|| self.fixture(name, &[]));
            self.bind(
                parameter,
                if parameter.part(1).is(Kind::Name, "t") { Expr::nothing() } else { value },
                "parameter",
            );
        }
    }

    /// What pytest hands to a parameter of this name, for which the fixtures `askers` wait.
    fn fixture(&mut self, name: &str, askers: &[Expr]) -> Expr {
        let member = self.scope.get(&format!("{MEMBER}{name}")).filter(|it| !askers.contains(it));
        let known = member.cloned().or_else(|| self.look_up(name));
        let may_follow = self.trail.len() < 8 && askers.len() < 32 && self.fuel > 0;
        match known.filter(|_| self.grammar == Grammar::Python && may_follow) {
            Some(fixture) if fixture.unmarked().0.kind == Kind::Function => {
                let (function, marks) = fixture.unmarked();
                // A fixture may ask for the one of the same name that it overrides.
                self.scope.declare(name, Expr::name(name), 0);
                let askers = [askers, std::slice::from_ref(&fixture)].concat();
                let arguments: Vec<_> = function
                    .part(0)
                    .parts
                    .iter()
                    .map(|it| self.fixture(it.root().last_name(), &askers))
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

    fn hook(&mut self, hook: &Expr) {
        let arguments: Vec<_> = hook
            .unmarked()
            .0
            .part(0)
            .parts
            .iter()
            .map(|it| self.fixture(it.root().last_name(), &[]))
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
    pub(super) fn helpers(&mut self, start: usize) {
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

    pub(super) fn unit(&mut self, role: Role, name: &str, code: &Expr) -> Unit {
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
