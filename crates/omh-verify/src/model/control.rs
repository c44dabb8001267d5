//! Follows code as if it ran: statements, and the conditions under which each counts.

use super::logic::{not, operate, truth};
use super::trace::{Exit, Tracer};
use super::{Act, library};
use crate::code::{Expr, Grammar, Kind, is_script, listed};

/// A longer table is compared as a whole, and not row by row.
const MAX_ROWS: usize = 2000;
/// What a failed assertion can be caught as.
const FAILURES: &str = "AssertionError Exception BaseException Throwable Error AssertionFailedError \
    Minitest RSpec XunitException AssertionException";

impl Tracer<'_> {
    /// Follows a statement, and gives its value.
    pub(super) fn statement(&mut self, code: &Expr) -> Expr {
        let outer =
            self.trail.last_mut().map(|it| std::mem::replace(&mut it.statement, code.clone()));
        let value = match code.kind {
            _ if self.discovers(code) => Expr::nothing(),
            Kind::Function | Kind::Marked | Kind::Class => self.define(code),
            Kind::Name if self.grammar == Grammar::Ruby && self.look_up(&code.text).is_none() => {
                self.statement(&code.clone().call([]).from(code))
            }
            Kind::Op if self.grammar == Grammar::Shell && code.is_op("||") => {
                let rest = code.parts.iter().skip(1).cloned().collect::<Vec<_>>();
                self.branch(&Expr::of(
                    Kind::If,
                    [Expr::op("!", [code.part(0)]), Expr::of(Kind::Block, rest), Expr::nothing()],
                ))
            }
            Kind::Call | Kind::Op | Kind::Member => {
                let (before, value) = (self.facts.len(), self.value(code));
                self.perform(code, &value, before);
                value
            }
            _ => self.value(code),
        };
        if let Some((frame, outer)) = self.trail.last_mut().zip(outer) {
            frame.statement = outer;
        }
        value
    }

    /// Records a statement that is there for its effect.
    fn perform(&mut self, code: &Expr, value: &Expr, before: usize) {
        if value.is_op("subject") {
            self.style.property(value).into_iter().for_each(|it| self.emit(Act::Claim, it));
        } else if self.grammar == Grammar::Shell {
            self.command(value);
        } else if matches!(value.kind, Kind::Call | Kind::Op | Kind::Member)
            && !self.facts[before..].iter().any(|it| it.what.holds(value) && it.act != Act::Value)
        {
            self.emit(Act::Step, value.clone());
            if code.part(0).kind == Kind::Member || code.is_op("<<") {
                self.change(&if code.is_op("<<") { code.part(0) } else { code.root().clone() });
            }
            // A function that is called for nothing else may change what it is given.
            code.rest()
                .iter()
                .filter(|it| self.scope.get(&it.text).is_some_and(|it| it.kind == Kind::List))
                .cloned()
                .collect::<Vec<_>>()
                .iter()
                .for_each(|it| self.change(it));
        }
    }

    /// Any command can fail a shell script, but without `set -e` a later one can hide that.
    fn command(&mut self, value: &Expr) {
        let has = |pattern: &regex::Regex| value.rest().iter().any(|it| pattern.is_match(&it.text));
        match value.last_name() {
            _ if value.is_scalar() || value.kind == Kind::Nothing => {}
            "set" if has(crate::pattern::re!(r"^-\w*n")) => self.leave_by(Exit::Test),
            "set" => {
                self.is_strict = has(crate::pattern::re!(r"^-\w*e|^errexit"))
                    && !has(crate::pattern::re!(r"^\+"))
                    || self.is_strict && !has(crate::pattern::re!(r"^\+\w*e"))
            }
            "trap" if has(crate::pattern::re!(r"\bexit 0")) => self.leave_by(Exit::Test),
            "alias" => self.leave_by(Exit::Test),
            _ if crate::code::is_standard(value, self.grammar) => {
                self.emit(Act::Step, value.clone())
            }
            _ if self.is_strict => self.emit(Act::Claim, value.clone()),
            _ => self.under(Expr::op("lenient", []), |it| it.emit(Act::Claim, value.clone())),
        }
    }

    pub(super) fn under<T>(&mut self, guard: Expr, work: impl FnOnce(&mut Self) -> T) -> T {
        self.guards.push(guard);
        let result = work(self);
        self.guards.pop();
        self.scope.lift(self.guards.len());
        result
    }

    pub(super) fn control(&mut self, code: &Expr) -> Expr {
        let nothing = Expr::nothing();
        match code.kind {
            Kind::Block => self.block(code),
            Kind::Assign => {
                self.assign(code);
                if self.grammar == Grammar::Python {
                    self.look_up(&code.part(0).text).unwrap_or(nothing)
                } else {
                    nothing
                }
            }
            Kind::If => self.branch(code),
            Kind::For => {
                let collection = self.value(&code.part(1));
                self.iterate(&collection, |it, item| {
                    it.bind(&code.part(0), item, "let");
                    if code.part(2).kind == Kind::Block || is_statement(&code.part(2), it.grammar) {
                        it.statement(&code.part(2))
                    } else {
                        it.value(&code.part(2))
                    }
                })
            }
            Kind::While => {
                let targets = code.walk().filter(|it| it.kind == Kind::Assign && it.text != "let");
                targets.for_each(|it| self.change(&it.part(0)));
                let (condition, exits) = (self.value(&code.part(0)), self.exits.len());
                self.under(condition, |it| it.statement(&code.part(1)));
                self.close_exits(exits, Exit::Loop);
                nothing
            }
            Kind::Try => self.attempt(code),
            Kind::With => self.with(code),
            Kind::Leave => self.leave(code),
            Kind::Marked => self.define(code),
            _ => nothing,
        }
    }

    fn block(&mut self, code: &Expr) -> Expr {
        let start = self.scope.len();
        self.hoist(code);
        let value = code.parts.iter().fold(Expr::nothing(), |_, it| self.statement(it));
        if !matches!(self.grammar, Grammar::Python | Grammar::Ruby | Grammar::Shell)
            && code.text.is_empty()
        {
            self.scope.close(start);
        }
        value
    }

    /// A function can be called above its definition.
    pub(super) fn hoist(&mut self, block: &Expr) {
        for item in block
            .parts
            .iter()
            .filter(|it| it.unmarked().0.kind == Kind::Function && !it.last_name().is_empty())
        {
            self.scope.declare(item.last_name(), item.clone(), self.guards.len());
        }
    }

    pub(super) fn assign(&mut self, code: &Expr) {
        let (target, how) = (code.part(0), &*code.text);
        let value = match how {
            "import" => self.imported(code.part(1)),
            "=" if target.text == "exports" && code.part(1).kind == Kind::List => Expr::nothing(),
            "let" | "=" => self.reference(&code.part(1)),
            _ => operate(
                how.trim_end_matches('='),
                vec![self.value(&target), self.value(&code.part(1))],
                false,
            ),
        };
        if matches!(value.kind, Kind::Call | Kind::Op | Kind::Member)
            && code.part(1).walk().any(|it| it.kind == Kind::Call)
        {
            self.emit(Act::Value, value.clone());
        }
        if target.chain().any(|it| it.text == "exports") && is_script(self.grammar) {
            return self.export(&target.text, &code.part(1), value);
        }
        let is_stored =
            matches!(target.kind, Kind::Member | Kind::Op) && value.kind == Kind::Function;
        let value = if is_stored { self.callback(&value, false) } else { value };
        self.bind(&target, value, if listed("let import", how) { "let" } else { "=" });
    }

    /// What a CommonJS module exports is known by its name, like any other of its variables.
    fn export(&mut self, name: &str, code: &Expr, value: Expr) {
        if value.kind != Kind::Nothing {
            return self.scope.declare(
                if name == "exports" { &value.text } else { name },
                value.clone(),
                0,
            );
        }
        for entry in code
            .parts
            .iter()
            .filter(|it| it.key() != Some(&it.part(1).text) || it.kind == Kind::Function)
        {
            let value = if entry.kind == Kind::Pair {
                self.reference(&entry.part(1))
            } else {
                entry.clone()
            };
            self.scope.declare(entry.key().unwrap_or(&entry.text), value, 0);
        }
    }

    fn branch(&mut self, code: &Expr) -> Expr {
        let condition = self.value(&code.part(0));
        let follow = |it: &mut Self, part: &Expr| {
            if is_statement(part, it.grammar) { it.statement(part) } else { it.value(part) }
        };
        if let Some(holds) = truth(&condition) {
            return follow(self, &code.part(if holds { 1 } else { 2 }));
        }
        let outer = self.branch.replace(code.clone());
        let then = self.under(condition.clone(), |it| follow(it, &code.part(1)));
        let otherwise = self.under(not(condition.clone()), |it| follow(it, &code.part(2)));
        self.branch = outer;
        // A branch that fails or leaves gives nothing, so the value is the other one's.
        match (then.is_op("left"), otherwise.is_op("left")) {
            (true, _) => otherwise,
            (_, true) => then,
            _ if then == otherwise
                || code.part(1).kind == Kind::Block
                    && !matches!(self.grammar, Grammar::Rust | Grammar::Ruby) =>
            {
                Expr::nothing()
            }
            _ => Expr::op("either", [otherwise, then, condition]),
        }
    }

    /// Follows `body` for each row of a table, or else once for any item.
    pub(super) fn iterate(
        &mut self,
        collection: &Expr,
        mut body: impl FnMut(&mut Self, Expr) -> Expr,
    ) -> Expr {
        let is_counted = collection.is_op("enumerate");
        let mut collection = if is_counted { collection.part(0) } else { collection.clone() };
        if collection.is_op("changed") && !collection.part(0).parts.is_empty() {
            collection = collection.part(0);
        }
        let item = |it: &Expr| match it.kind {
            Kind::Pair => Expr::of(Kind::List, it.parts.clone()),
            _ if is_counted => Expr::of(Kind::List, [Expr::op("index", [it.clone()]), it.clone()]),
            _ => it.clone(),
        };
        let (first, exits, mut values) = (self.scope.len(), self.exits.len(), Vec::new());
        let mut once = |tracer: &mut Self, item: Expr| {
            let (start, exits) = (tracer.scope.len(), tracer.exits.len());
            // Nested tables multiply, so a row costs more than its nodes.
            tracer.fuel = tracer.fuel.saturating_sub(50);
            values.push(body(tracer, item));
            tracer.close_exits(exits, Exit::Iteration);
            if !matches!(tracer.grammar, Grammar::Python | Grammar::Shell) {
                tracer.scope.close(start);
            }
            tracer.scope.drop_shadowed(first);
        };
        if collection.kind == Kind::List && collection.parts.len() <= MAX_ROWS {
            collection.parts.iter().for_each(|it| once(self, item(it)));
        } else {
            let each = Expr::op("each", [collection]);
            self.under(Expr::op("some", [each.clone()]), |it| once(it, item(&each)));
        }
        self.close_exits(exits, Exit::Loop);
        values.retain(|it| it.kind != Kind::Nothing);
        Expr::of(Kind::List, values)
    }

    fn attempt(&mut self, code: &Expr) -> Expr {
        let handlers = code.parts.get(1..).unwrap_or_default();
        let ends_the_test = |it: &Expr| {
            it.is(Kind::Leave, "throw")
                || (it.kind == Kind::Call
                    && (it.last_name() == "raise"
                        || it.last_name() == "done" && it.parts.len() > 1
                        || library::effect(&it.part(0), it.rest(), self.grammar)
                            == Some(library::Effect::Fails)))
        };
        let swallowing = handlers.iter().filter(|it| !it.part(1).parts.iter().any(ends_the_test));
        let catches_failures = |it: &Expr| {
            it.part(0).parts.is_empty()
                || it.part(0).parts.iter().any(|it| listed(FAILURES, &it.text))
        };
        // Any handler hides a step's crash, but only some hide a failed assertion.
        let guard = match swallowing.clone().next() {
            Some(_) if swallowing.clone().any(catches_failures) => Expr::op("swallowed", []),
            Some(_) => Expr::op("caught", []),
            None => Expr::boolean(true),
        };
        let start = self.facts.len();
        let value = self.under(guard, |it| it.statement(&code.part(0)));
        // `try { f(); fail(); } catch (E) {}` asks that `f` throws.
        if let [.., step, last] = &self.facts[start..]
            && last.what == Expr::boolean(false)
            && let Some(handler) = handlers.first()
        {
            let (subject, kind) = (step.what.clone(), self.value(&handler.part(0).part(0)));
            self.facts.truncate(self.facts.len() - 2);
            self.emit(Act::Claim, Expr::op("raises", [subject, kind, Expr::nothing()]));
            self.statement(&handler.part(1));
            return value;
        }
        for handler in handlers {
            self.under(Expr::op("handling", []), |it| it.statement(&handler.part(1)));
        }
        value
    }

    fn with(&mut self, code: &Expr) -> Expr {
        let item = code.part(0);
        let context =
            self.value(&if item.kind == Kind::Assign { item.part(1) } else { item.clone() });
        if context.is_op("raising") {
            let start = self.facts.len();
            self.under(Expr::op("swallowed", []), |it| it.statement(&code.part(1)));
            let subject = self.take_last_step(start);
            self.bind(
                &item.part(0),
                Expr::op("error", [subject.clone()]),
                if item.kind == Kind::Assign { "=" } else { "match" },
            );
            return self.claim(Expr::op("raises", [subject, context.part(0), context.part(1)]));
        }
        if context.kind == Kind::Call && context.last_name() != "subTest" {
            self.emit(Act::Step, context.clone());
        }
        if item.kind == Kind::Assign {
            self.bind(&item.part(0), context.clone(), "=");
        }
        match context.last_name() {
            "suppress" => self.under(Expr::op("swallowed", []), |it| it.statement(&code.part(1))),
            _ => self.statement(&code.part(1)),
        }
    }

    /// Takes back the last thing done since `start`, which is what is expected to raise.
    pub(super) fn take_last_step(&mut self, start: usize) -> Expr {
        let is_step = self.facts.len() > start;
        self.facts
            .pop_if(|it| is_step && it.act != Act::Claim)
            .map_or_else(Expr::nothing, |it| it.what)
    }

    fn leave(&mut self, code: &Expr) -> Expr {
        let was_awaited = std::mem::replace(&mut self.is_awaited, true);
        let (before, value) = (self.facts.len(), self.value(&code.part(0)));
        self.is_awaited = was_awaited;
        let is_in_main =
            self.trail.last().is_some_and(|it| it.name == "main" || it.name.starts_with("test"))
                && matches!(self.grammar, Grammar::C | Grammar::Cpp);
        match &*code.text {
            "throw" if value.last_name() == "SkipTest" => self.leave_by(Exit::Test),
            "throw"
                if self.guards.iter().any(|it| it.is_op("callback") || it.is_op("swallowed"))
                    || self.guards.len() == self.entry =>
            {
                self.emit(Act::Step, Expr::op("throw", [value]));
            }
            "throw" => self.fail(),
            "return"
                if (is_in_main || self.grammar == Grammar::Shell)
                    && value.number().is_some_and(|it| it != 0.0) =>
            {
                self.fail()
            }
            "continue" => self.leave_by(Exit::Iteration),
            "break" => self.leave_by(Exit::Loop),
            how => {
                if value.kind == Kind::Call
                    && !self.facts[before..].iter().any(|it| it.what.holds(&value))
                {
                    self.emit(Act::Value, value.clone());
                }
                let conditions = self
                    .guards
                    .iter()
                    .skip(self.entry)
                    .filter(|it| !it.is_op("swallowed") && **it != Expr::boolean(true))
                    .cloned()
                    .collect::<Vec<_>>();
                let is_past_the_end = self
                    .exits
                    .iter()
                    .any(|it| it.0 == Exit::Function && it.1 == Expr::boolean(false));
                if value.kind != Kind::Nothing
                    && !is_past_the_end
                    && self.failed_under.as_ref() != Some(&self.guards)
                {
                    self.results.push(if conditions.is_empty() {
                        value
                    } else {
                        Expr::op("when", [vec![value], conditions].concat())
                    });
                }
                if how == "yield" {
                    return Expr::nothing();
                }
                self.leave_by(Exit::Function);
            }
        }
        Expr::op("left", [])
    }

    /// The test fails here, so it claims that the innermost condition does not hold.
    pub(super) fn fail(&mut self) {
        self.failed_under = Some(self.guards.clone());
        let is_condition = |it: &Expr| {
            *it != Expr::boolean(true)
                && !(it.kind == Kind::Op
                    && listed("callback swallowed caught some lenient", &it.text))
        };
        match self.guards.pop_if(|it| is_condition(it)) {
            Some(condition) => {
                if let Some((frame, branch)) = self
                    .trail
                    .last_mut()
                    .zip(self.branch.as_ref())
                    .filter(|it| it.1.range().contains(&it.0.statement.range().start))
                {
                    frame.statement = branch.clone();
                }
                if !condition.is_op("handling") {
                    self.emit(Act::Claim, not(condition.clone()));
                }
                self.guards.push(condition);
            }
            // What has not left by now has failed.
            None => match self.exits.pop_if(|it| it.0 != Exit::Test) {
                Some(stayed) => {
                    self.emit(Act::Claim, not(stayed.1.clone()));
                    self.exits.push(stayed);
                }
                None => self.emit(Act::Claim, Expr::boolean(false)),
            },
        }
    }

    pub(super) fn leave_by(&mut self, exit: Exit) {
        if self.failed_under.as_ref() == Some(&self.guards) {
            return;
        }
        let start = if exit == Exit::Test { 0 } else { self.entry };
        let is_condition = |it: &&Expr| {
            **it != Expr::boolean(true)
                && !(it.kind == Kind::Op && listed("callback swallowed caught some", &it.text))
        };
        let conditions: Vec<_> =
            self.guards.iter().skip(start).filter(is_condition).cloned().collect();
        let stays = match &conditions[..] {
            [] => Expr::boolean(false),
            [only] => not(only.clone()),
            _ => not(Expr::op("and", conditions)),
        };
        let statement = self.trail.last().map_or_else(Expr::nothing, |it| it.statement.clone());
        self.exits.push((
            exit,
            if stays.written().is_empty() {
                Expr::new(stays.kind, &stays.text, stays.parts.clone()).from(&statement)
            } else {
                stays
            },
        ));
    }

    /// Forgets the exits since `start` that reach no further than `end`.
    pub(super) fn close_exits(&mut self, start: usize, end: Exit) {
        let inner = self.exits.split_off(start.min(self.exits.len()));
        self.exits.extend(inner.into_iter().filter(|it| it.0 > end));
    }
}

/// Whether a branch or the body of a loop is there for its effect, and not for its value.
fn is_statement(code: &Expr, grammar: Grammar) -> bool {
    let is_plain = matches!(code.kind, Kind::Call | Kind::Op | Kind::Member | Kind::Name);
    !is_plain
        || matches!(grammar, Grammar::Ruby | Grammar::Shell)
        || (grammar != Grammar::Python && !is_script(grammar) && code.kind == Kind::Call)
}
