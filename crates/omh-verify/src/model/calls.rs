//! Follows code as if it ran: calls, and the functions that they lead into.

use super::assertions::{Meaning, subject};
use super::library::{self, Effect};
use super::logic::{is_null, not};
use super::scope::MEMBER;
use super::trace::{Exit, Tracer};
use super::{Act, Frame};
use crate::code::{Expr, Grammar, Kind, is_script, listed, words};

/// How many helpers deep a test is followed.
const MAX_HELPERS: usize = 12;

impl Tracer<'_> {
    pub(super) fn call(&mut self, code: &Expr) -> Expr {
        let callee = self.reference(&code.part(0));
        if callee.unmarked().0.kind == Kind::Function {
            let arguments: Vec<_> = code.rest().iter().map(|it| self.reference(it)).collect();
            return self.enter(&callee, &arguments);
        }
        if let Some(value) = self.higher_order(&callee, code.rest()) {
            return value;
        }
        let swallows = library::swallows(&callee)
            || (callee.is_op("subject") && code.last_name().contains("raise"));
        let mut arguments = Vec::new();
        for argument in code.rest() {
            let value = self.reference(argument);
            let is_called = self.grammar == Grammar::Ruby && argument.kind == Kind::Name;
            arguments.push(match value.unmarked().0.kind {
                Kind::Function if is_called && !value.text.is_empty() => self.enter(&value, &[]),
                Kind::Function => self.callback(
                    &value,
                    swallows || (callee.last_name() == "then" && !self.is_awaited),
                ),
                _ => value,
            });
        }
        let (name, object) = (callee.last_name(), callee.part(0));
        if self.grammar == Grammar::Rust
            && callee.kind == Kind::Member
            && listed("unwrap expect unwrap_err expect_err", name)
        {
            let is_error = name.ends_with("err");
            self.claim(
                if is_error { is_null(object.clone()) } else { not(is_null(object.clone())) }
                    .from(code),
            );
            return if is_error { Expr::op("error", [object]) } else { object };
        }
        if let Some(value) = self.react(&callee, &arguments) {
            return value;
        }
        if callee.is_op("macro") {
            return self.claim(callee.call(arguments));
        }
        match self.style.meaning(&callee, &arguments).filter(|_| self.grammar != Grammar::Shell) {
            Some(Meaning::Claim(claim)) => self.assertion(&callee, claim.from(code)),
            Some(Meaning::Raising(kind, pattern)) => Expr::op("raising", [kind, pattern]),
            Some(Meaning::Chain(chain)) => chain,
            None => match library::value(&callee, &arguments, self.grammar) {
                // Rust's format strings name variables.
                Some(text) if text.is_op("concat") && self.grammar == Grammar::Rust => {
                    let parts = text
                        .parts
                        .iter()
                        .map(|it| if it.kind == Kind::Name { self.value(it) } else { it.clone() });
                    super::operate("concat", parts.collect(), true)
                }
                Some(value) => value,
                None => callee.call(arguments),
            },
        }
    }

    fn react(&mut self, callee: &Expr, arguments: &[Expr]) -> Option<Expr> {
        let said = words(callee.last_name());
        if self.grammar == Grammar::Ruby && callee.is(Kind::Name, "raise") {
            return Some(self.control(&Expr::new(
                Kind::Leave,
                "throw",
                vec![Expr::of(Kind::List, arguments)],
            )));
        }
        if said.first().is_some_and(|it| listed("assume importorskip", it)) {
            let condition = callee.clone().call(arguments.first().cloned());
            self.exits.push((
                Exit::Test,
                Expr::op("unless", [condition]).from(&self.trail.last()?.statement),
            ));
            return Some(Expr::leaf(Kind::Module, &arguments.first()?.text));
        }
        if let Some(failures) = library::failures_of_exit(callee, arguments) {
            failures.into_iter().rev().for_each(|it| self.emit(Act::Claim, super::logic::not(it)));
            self.leave_by(Exit::Test);
            return Some(Expr::op("left", []));
        }
        match library::effect(callee, arguments, self.grammar)? {
            Effect::Fails => self.fail(),
            Effect::Skips => self.leave_by(Exit::Test),
            // What a script prints when something goes wrong may be all that tells of it.
            Effect::Idle
                if self.grammar == Grammar::Shell
                    && (!self.guards.is_empty()
                        || self.trail.last()?.statement.kind != Kind::Call) =>
            {
                let printed = callee.clone().call(arguments.to_vec());
                if arguments.iter().any(|it| it.text.starts_with("not")) {
                    self.emit(Act::Step, printed.clone());
                }
                return Some(if self.trail.last()?.statement.kind == Kind::Call {
                    Expr::nothing()
                } else {
                    printed
                });
            }
            Effect::Idle => {
                arguments
                    .iter()
                    .filter(|it| it.kind == Kind::Call)
                    .for_each(|it| self.emit(Act::Value, Expr::op("shown", [it.clone()])));
                return Some(Expr::nothing());
            }
        }
        Some(Expr::op("left", []))
    }

    /// Records an assertion, and gives what a chain goes on from.
    fn assertion(&mut self, callee: &Expr, claim: Expr) -> Expr {
        let is_promise = callee.last_name().ends_with("Async")
            || is_script(self.grammar)
                && (callee.last_name() == "rejects"
                    || callee.is_op("subject")
                        && callee.parts[1..].iter().any(|it| listed("rejects resolves", &it.text)));
        if is_promise && !self.is_awaited {
            self.under(Expr::op("unawaited", []), |it| it.emit(Act::Claim, claim.clone()));
        } else {
            self.emit(Act::Claim, claim.clone());
        }
        match &*claim.text {
            _ if callee.is_op("subject") => subject(callee.part(0)),
            _ if callee.last_name() == "Single" => {
                super::project(&claim.part(0).part(0), &Expr::numeral(0.0))
            }
            "raises" if listed("assertThatThrownBy isThrownBy", callee.last_name()) => {
                subject(Expr::op("error", [claim.part(0)]))
            }
            "raises" => Expr::op("error", [claim.part(0)]),
            // Such as supertest's `.expect(200)`, or a helper that hands on what it checked.
            "asserts" if claim.part(0).text == "verify" => claim,
            "asserts" if claim.parts.len() > 1 && callee.parts.first() == claim.parts.get(1) => {
                claim.part(1)
            }
            "asserts"
                if self.grammar != Grammar::Go
                    || !callee.chain().any(|it| listed("assert require", it.last_name())) =>
            {
                claim
            }
            _ => Expr::boolean(true),
        }
    }

    /// Loops and subtests that are written as calls.
    fn higher_order(&mut self, callee: &Expr, arguments: &[Expr]) -> Option<Expr> {
        let (name, object) = (callee.last_name(), callee.part(0));
        let is_loop =
            listed("forEach for_each each each_pair ForEach", name) && callee.kind == Kind::Member;
        let is_subtest = listed("Run test", name) && listed("t self", object.last_name())
            || listed("SECTION SUBCASE GIVEN WHEN THEN assertAll aggregate_failures", name);
        if !is_loop && !is_subtest {
            return None;
        }
        let function =
            Some(self.reference(arguments.last()?)).filter(|it| it.kind == Kind::Function)?;
        if is_loop {
            return Some(self.iterate(&object, |it, item| {
                let spreads = it.grammar == Grammar::Ruby && function.part(0).parts.len() > 1;
                let items = (0..function.part(0).parts.len())
                    .map(|at| super::project(&item, &Expr::numeral(at as f64)));
                it.enter(&function, &if spreads { items.collect() } else { vec![item.clone()] });
                Expr::nothing()
            }));
        }
        for function in arguments.iter().filter(|it| {
            it.kind == Kind::Function || name == "Run" && *it == &arguments[arguments.len() - 1]
        }) {
            let (function, exits) = (self.reference(function), self.exits.len());
            self.enter(&function, &[Expr::name("t")]);
            self.exits.truncate(exits);
        }
        Some(Expr::nothing())
    }

    /// Follows a function that is handed to other code, and gives what stands for it there.
    pub(super) fn callback(&mut self, function: &Expr, is_swallowed: bool) -> Expr {
        let (start, exits) = (self.facts.len(), self.exits.len());
        let arguments = placeholders(function.unmarked().0);
        let guard = Expr::op(if is_swallowed { "swallowed" } else { "callback" }, []);
        let result = self.under(guard, |it| it.enter(function, &arguments));
        self.exits.truncate(exits);
        // A function that only hands on its arguments is the function that it hands them to.
        if !arguments.is_empty()
            && result.kind == Kind::Call
            && result.rest() == arguments
            && result.part(0).path().is_some()
            && self.facts.len() <= start + 1
        {
            self.facts.truncate(start);
            return result.part(0);
        }
        let only_step = self.facts.len() > start
            && self
                .facts
                .last()
                .is_some_and(|it| it.what == result || result.kind == Kind::Nothing);
        Expr::op(
            "function",
            [if is_swallowed && only_step { self.take_last_step(start) } else { result }],
        )
    }

    /// Follows `function` with `arguments`, and gives its result.
    pub(super) fn enter(&mut self, marked: &Expr, arguments: &[Expr]) -> Expr {
        let function = marked.unmarked().0;
        if function.kind != Kind::Function
            || self.trail.len() > MAX_HELPERS
            || self.trail.iter().any(|it| it.function == *function)
        {
            return Expr::name(&function.text)
                .call(arguments.iter().filter(|it| it.kind != Kind::Function).cloned());
        }
        self.used.insert(function.hash);
        let home = function
            .source()
            .and_then(|source| self.others.iter().copied().find(|it| it.0 == source.path));
        let start = self.scope.len();
        // A helper sees the imports and constants of its own file.
        self.scope.0.extend(
            home.iter().flat_map(|it| &it.1.0).filter(|it| !it.name.starts_with(MEMBER)).cloned(),
        );
        let is_named = !function.text.is_empty();
        let locals = if is_named || self.grammar == Grammar::Python {
            self.scope.len()
        } else {
            self.locals
        };
        let outer = (
            std::mem::replace(&mut self.locals, locals),
            std::mem::replace(&mut self.entry, self.guards.len()),
            std::mem::take(&mut self.results),
        );
        let exits = self.exits.len();
        self.take_arguments(&function.part(0), arguments);
        let name = if is_named {
            function.text.clone()
        } else {
            self.trail.last().map(|it| it.name.clone()).unwrap_or_default()
        };
        self.trail.push(Frame { name, function: function.clone(), statement: function.clone() });
        let was_awaited = std::mem::take(&mut self.is_awaited);
        let last = self.statement(&function.part(1));
        self.is_awaited = was_awaited;
        self.trail.pop();
        self.close_exits(exits, Exit::Function);
        // A C macro leaves the function that uses it, and a shell function shares its variables.
        if self.grammar != Grammar::Shell {
            self.scope.close(start);
        }
        let mut results = std::mem::replace(&mut self.results, outer.2);
        (self.locals, self.entry) = (outer.0, outer.1);
        if matches!(self.grammar, Grammar::Rust | Grammar::Ruby)
            && !last.is_op("left")
            && !last.is_op("subject")
            && last != Expr::boolean(true)
        {
            results.push(last);
        }
        results.retain(|it| it.kind != Kind::Nothing && !it.is_op("left"));
        match results.len() {
            0 | 1 => results.pop().unwrap_or_else(Expr::nothing),
            _ => Expr::op("one of", results),
        }
    }

    fn take_arguments(&mut self, parameters: &Expr, arguments: &[Expr]) {
        let is_named = |it: &&Expr| it.kind == Kind::Pair && self.grammar != Grammar::Shell;
        let (named, plain): (Vec<_>, Vec<_>) = arguments.iter().partition(is_named);
        if self.grammar == Grammar::Shell {
            (1..).zip(&plain).for_each(|(at, it)| {
                self.scope.declare(&format!("{at}"), (*it).clone(), self.guards.len())
            });
        }
        if let Some(block) =
            plain.last().filter(|it| it.kind == Kind::Function && self.grammar == Grammar::Ruby)
        {
            self.scope.declare("&block", (*block).clone(), self.guards.len());
        }
        for (at, parameter) in parameters.parts.iter().enumerate() {
            let name = parameter.walk().find(|it| it.kind == Kind::Name).map(|it| &*it.text);
            let value = match named.iter().find(|it| it.key() == name) {
                Some(pair) => pair.part(1),
                None if parameter.kind == Kind::Op
                    && (parameter.text.contains("dictionary")
                        || parameter.text.contains("hash")) =>
                {
                    Expr::of(Kind::List, named.iter().copied().cloned().collect::<Vec<_>>())
                }
                None if parameter.kind == Kind::Op => Expr::of(
                    Kind::List,
                    plain.iter().skip(at).copied().cloned().collect::<Vec<_>>(),
                ),
                None => plain.get(at).map_or_else(Expr::nothing, |it| (*it).clone()),
            };
            let value = match parameter.kind {
                _ if parameter.part(1).is(Kind::Name, "t") => Expr::name("t"),
                Kind::Name if value.kind == Kind::Nothing => {
                    Expr::leaf(Kind::Constant, "undefined")
                }
                _ => value,
            };
            self.bind(parameter, value, "parameter");
        }
    }

    /// A function or class that is defined inside a test.
    pub(super) fn define(&mut self, code: &Expr) -> Expr {
        let (item, marks) = code.unmarked();
        let value = match item.kind {
            Kind::Class => self.local_class(item, marks),
            // A decorator hands the function to other code.
            Kind::Function if self.grammar == Grammar::Python && !marks.is_empty() => {
                let function = self.callback(item, false);
                let value =
                    marks.iter().rfold(function, |inner, mark| self.value(mark).call([inner]));
                self.emit(Act::Value, value.clone());
                value
            }
            Kind::Function if item.text.is_empty() => return self.callback(item, false),
            Kind::Function => {
                let is_a_test = self.grammar == Grammar::Python && item.text.starts_with("test_")
                    || marks.iter().any(super::marks::is_test_mark);
                let is_in_a_macro =
                    self.trail.iter().any(|it| it.function.part(0).is(Kind::List, "macro"));
                if is_a_test && is_in_a_macro {
                    self.enter(item, &[]);
                }
                self.found.nested.extend(is_a_test.then(|| item.clone()));
                code.clone()
            }
            _ => {
                let conditions = self.conditions(marks);
                return if conditions.is_empty() {
                    self.statement(item)
                } else {
                    self.under(Expr::op("and", conditions), |it| it.statement(item))
                };
            }
        };
        self.scope.declare(&item.text, value, self.guards.len());
        Expr::nothing()
    }

    pub(super) fn local_class(&mut self, class: &Expr, marks: &[Expr]) -> Expr {
        let (start, outer) = (self.scope.len(), self.locals);
        self.locals = start;
        let mut members = self.all(&class.part(0).parts);
        for member in &class.part(1).parts {
            let item = member.unmarked().0;
            let (name, value) = match item.kind {
                Kind::Assign => (item.part(0).text.clone(), self.value(&item.part(1))),
                Kind::Function => (item.text.clone(), self.callback(item, false)),
                _ => (String::new(), self.statement(member)),
            };
            members.extend((value.kind != Kind::Nothing).then(|| Expr::pair(&name, value)));
        }
        self.scope.0.truncate(start);
        self.locals = outer;
        let class = Expr::new(Kind::List, "class", members);
        let value = marks.iter().rfold(class, |inner, mark| self.value(mark).call([inner]));
        self.emit(Act::Value, value.clone());
        value
    }
}

/// Stand-ins for the arguments of a function whose caller is not known.
pub(super) fn placeholders(function: &Expr) -> Vec<Expr> {
    let placeholder = |(at, parameter): (usize, &Expr)| {
        let name = parameter.walk().find(|it| it.kind == Kind::Name).map_or("", |it| &it.text);
        let default = (parameter.kind == Kind::Assign).then(|| parameter.part(1));
        Expr::op(
            "parameter",
            [Expr::name(name), Expr::numeral(at as f64)]
                .into_iter()
                .chain(default)
                .collect::<Vec<_>>(),
        )
    };
    function.part(0).parts.iter().enumerate().map(placeholder).collect()
}
