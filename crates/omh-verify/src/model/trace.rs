//! Follows code as if it ran: values and variables.

use std::collections::HashSet;

use super::assertions::{self, Style};
use super::found::Found;
use super::logic::{conjuncts, equal, matches, not, operate, project, truth, variant};
use super::scope::{MEMBER, Scope};
use super::{Act, Fact, Frame, Unit};
use crate::code::{Expr, Grammar, Kind, is_script, is_typed, listed};
use crate::globs::{folder, module_name};

/// How many nodes are visited in one file.
pub(super) const FUEL: usize = 2_000_000;
/// A value of more nodes is known by its hash alone.
const LARGEST_VALUE: usize = 50_000;

/// How far an early exit reaches.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Exit {
    Iteration,
    Loop,
    Function,
    Test,
}

pub(super) struct Tracer<'a> {
    pub(super) grammar: Grammar,
    pub(super) style: Style,
    pub(super) path: &'a str,
    /// What the other files define, by their paths.
    pub(super) others: Vec<&'a (String, Scope)>,
    pub(super) scope: Scope,
    /// Where the variables of the current function begin.
    pub(super) locals: usize,
    /// The conditions around the current statement.
    pub(super) guards: Vec<Expr>,
    /// The conditions under which no earlier statement has left.
    pub(super) exits: Vec<(Exit, Expr)>,
    pub(super) trail: Vec<Frame>,
    /// What the current function has returned so far.
    pub(super) results: Vec<Expr>,
    /// How many conditions stood around the current function.
    pub(super) entry: usize,
    pub(super) facts: Vec<Fact>,
    /// The guards of the last failure, after which leaving hides nothing.
    pub(super) failed_under: Option<Vec<Expr>>,
    /// The innermost `if`, which a failure inside it stands for.
    pub(super) branch: Option<Expr>,
    pub(super) is_awaited: bool,
    /// Whether a shell script stops at its first failure.
    pub(super) is_strict: bool,
    /// The functions that were followed from a test.
    pub(super) used: HashSet<u64>,
    pub(super) found: Found,
    pub(super) units: Vec<Unit>,
    pub(super) fuel: usize,
}

impl Tracer<'_> {
    pub(super) fn emit(&mut self, act: Act, what: Expr) {
        // A fact costs more to keep and compare than a node does to visit.
        self.fuel = self.fuel.saturating_sub(10);
        let all = self.exits.iter().map(|it| &it.1).chain(&self.guards);
        let guards = all.filter(|it| !it.is_op("callback")).cloned().flat_map(conjuncts);
        let guards: Vec<_> = guards.filter(|it| truth(it) != Some(true)).collect();
        for what in if act == Act::Claim { conjuncts(what) } else { vec![what] } {
            self.facts.push(Fact { act, what, guards: guards.clone(), trail: self.trail.clone() });
        }
    }

    pub(super) fn all(&mut self, code: &[Expr]) -> Vec<Expr> {
        code.iter().map(|it| self.value(it)).collect()
    }

    pub(super) fn value(&mut self, code: &Expr) -> Expr {
        let value = self.reference(code);
        match value.unmarked().0.kind {
            // Ruby calls a method by its name alone.
            Kind::Function
                if self.grammar == Grammar::Ruby
                    && code.kind != Kind::Function
                    && !value.text.is_empty() =>
            {
                self.enter(&value, &[])
            }
            Kind::Function => self.callback(&value, false),
            _ => value,
        }
    }

    /// The value of `code`, with a function left as it is.
    pub(super) fn reference(&mut self, code: &Expr) -> Expr {
        if self.fuel == 0 {
            return Expr::nothing();
        }
        self.fuel -= 1;
        let value = match code.kind {
            Kind::Name => self.variable(code),
            Kind::Member => self.member(code),
            Kind::Call => self.call(code),
            Kind::Op => self.operation(code),
            Kind::List | Kind::Pair => {
                let parts = self.all(&code.parts);
                let spread = |it: &Expr| match &it.parts[..] {
                    [list]
                        if it.kind == Kind::Op
                            && list.kind == Kind::List
                            && (it.text.contains("splat") || it.text.contains("spread")) =>
                    {
                        list.parts.clone()
                    }
                    _ => vec![it.clone()],
                };
                code.with(if code.kind == Kind::List {
                    parts.iter().flat_map(spread).collect()
                } else {
                    parts
                })
            }
            Kind::Class => self.local_class(code, &[]),
            Kind::Function
            | Kind::Text
            | Kind::Number
            | Kind::Constant
            | Kind::Module
            | Kind::Nothing => code.clone(),
            _ => self.control(code),
        };
        if value.size > LARGEST_VALUE {
            Expr::leaf(Kind::Text, value.hash.to_string())
        } else {
            value.from(code)
        }
    }

    pub(super) fn look_up(&self, name: &str) -> Option<Expr> {
        let sees_members =
            matches!(self.grammar, Grammar::Java | Grammar::CSharp | Grammar::Cpp | Grammar::Ruby);
        let member = || self.scope.get(&format!("{MEMBER}{name}")).filter(|_| sees_members);
        // Go, C and Ruby see what the files beside them define, and pytest finds its fixtures.
        let is_seen = |path: &str| match self.grammar {
            Grammar::Go => folder(path) == folder(self.path),
            Grammar::Python => {
                module_name(path) == "conftest" && self.path.starts_with(folder(path))
            }
            _ => !is_script(self.grammar),
        };
        let others = self.others.iter().filter(|it| is_seen(&it.0));
        let other = || {
            others
                .clone()
                .find_map(|it| {
                    it.1.get(name)
                        .or_else(|| it.1.get(&format!("{MEMBER}{name}")).filter(|_| sees_members))
                })
                .filter(|it| it.root().kind != Kind::Module)
        };
        self.scope.get(name).or_else(member).or_else(other).cloned()
    }

    fn variable(&mut self, code: &Expr) -> Expr {
        match (self.look_up(&code.text), &*code.text) {
            (Some(value), _) => value,
            (None, "None" | "NULL") => Expr::null(),
            (None, "__dirname") => Expr::name("import.meta").member("dirname"),
            (None, "cls" | "Self") => Expr::name("self"),
            (None, "is_expected") => assertions::subject(self.value(&Expr::name("subject"))),
            _ => code.clone(),
        }
    }

    fn member(&mut self, code: &Expr) -> Expr {
        let (object, name) = (self.value(&code.part(0)), &*code.text);
        if object.is(Kind::Name, "self") {
            let inherited =
                || self.others.iter().find_map(|it| it.1.get(&format!("{MEMBER}{name}")));
            if let Some(value) = self.scope.get(&format!("{MEMBER}{name}")).or_else(inherited) {
                return value.clone();
            }
        }
        if object.last_name() == "Boolean" && listed("TRUE FALSE", name) {
            return Expr::boolean(name == "TRUE");
        }
        if let Some(chain) = assertions::link(&object, name, self.grammar) {
            return chain;
        }
        let whole = match (object.kind, name) {
            (_, "length" | "Length" | "Count")
                if !matches!(
                    self.grammar,
                    Grammar::Ruby | Grammar::Cpp | Grammar::Go | Grammar::Rust | Grammar::Python
                ) =>
            {
                return operate("len", vec![object], false);
            }
            (Kind::List, _) => project(
                &object,
                &Expr::leaf(
                    if name.parse::<usize>().is_ok() { Kind::Number } else { Kind::Text },
                    name,
                ),
            ),
            _ => object.clone().member(name),
        };
        // Go fills in the fields that a row leaves out.
        let is_left_out = self.grammar == Grammar::Go
            && object.is(Kind::List, "")
            && whole.kind == Kind::Member
            && whole.part(0) == object;
        if is_left_out { Expr::null() } else { self.imported(whole) }
    }

    /// What `path` stands for, where it leads into one of the other files.
    pub(super) fn imported(&self, path: Expr) -> Expr {
        let found = path.path().and_then(|names| {
            let (name, modules) = names.split_last()?;
            let is_meant = |file: &str| {
                modules.contains(&module_name(file))
                    || (self.grammar == Grammar::Go
                        && modules.last() == folder(file).rsplit('/').next().as_ref())
            };
            let mut meant = self.others.iter().filter(|it| is_meant(&it.0));
            meant
                .find_map(|it| it.1.get(name).or_else(|| it.1.get(&format!("{MEMBER}{name}"))))
                .cloned()
        });
        found.unwrap_or(path)
    }

    fn operation(&mut self, code: &Expr) -> Expr {
        let (typed, first) = (is_typed(self.grammar), code.part(0));
        match &*code.text {
            "&" if code.parts.len() == 1 => {
                self.change(&first);
                self.value(&first)
            }
            "await" => {
                let was_awaited = std::mem::replace(&mut self.is_awaited, true);
                let value = self.value(&first);
                self.is_awaited = was_awaited;
                if value.kind == Kind::Call { Expr::op("await", [value]) } else { value }
            }
            "matches" => {
                let (value, pattern) = (self.value(&first), self.pattern(&code.part(1)));
                self.bind(&code.part(1), value.clone(), "match");
                matches(value, &pattern)
            }
            // GoogleTest streams its message into the assertion.
            "<<" if self.grammar == Grammar::Cpp
                && code.walk().find(|it| !it.is_op("<<")).is_some_and(|it| {
                    it.kind == Kind::Call && !it.last_name().contains(char::is_lowercase)
                }) =>
            {
                self.value(&first)
            }
            "macro" | "tokens" => code.clone(),
            text => {
                let parts = self.all(&code.parts);
                match (text, &parts[..]) {
                    ("==" | "!=" | "===" | "!==", [a, b]) if is_script(self.grammar) => {
                        let same = equal(
                            if text.len() == 2 { "~=" } else { "is" },
                            a.clone(),
                            b.clone(),
                            false,
                        );
                        if text.starts_with('!') { not(same) } else { same }
                    }
                    ("==", [a, b]) if a.is_op("subject") => {
                        self.claim(equal("==", a.part(0), b.clone(), false))
                    }
                    _ => operate(text, parts, typed),
                }
            }
        }
    }

    /// `pattern` with `_` for each variable that it binds.
    fn pattern(&mut self, pattern: &Expr) -> Expr {
        match pattern.kind {
            Kind::Name if self.binds(pattern) => Expr::name("_"),
            Kind::Call => pattern.with(
                [
                    vec![self.value(&pattern.part(0))],
                    pattern.rest().iter().map(|it| self.pattern(it)).collect(),
                ]
                .concat(),
            ),
            Kind::List | Kind::Pair | Kind::Op => {
                pattern.with(pattern.parts.iter().map(|it| self.pattern(it)).collect())
            }
            _ => self.value(pattern),
        }
    }

    fn binds(&self, name: &Expr) -> bool {
        matches!(self.grammar, Grammar::Rust | Grammar::Python)
            && !name.text.starts_with(char::is_uppercase)
    }

    /// Gives the variables of `target` their parts of `value`. `how` is `=`, or else declares.
    pub(super) fn bind(&mut self, target: &Expr, value: Expr, how: &str) {
        let is_member =
            target.kind == Kind::Member && self.reference(&target.part(0)).is(Kind::Name, "self");
        match target.kind {
            Kind::Name if how == "match" && !self.binds(target) => {}
            Kind::Name => self.set(&target.text, value, how),
            Kind::Member
                if is_member
                    && !listed(
                        "assert fail",
                        crate::code::words(&target.text).first().map_or("", |it| it),
                    ) =>
            {
                self.set(&format!("{MEMBER}{}", target.text), value, how)
            }
            Kind::List => {
                for (at, part) in target.parts.iter().enumerate() {
                    let (index, inner) = if part.kind == Kind::Pair {
                        (part.part(0), part.part(1))
                    } else {
                        (Expr::numeral(at as f64), part.clone())
                    };
                    self.bind(&inner, self.imported(project(&value, &index)), how);
                }
            }
            Kind::Call if variant(target) == Some(false) => {
                self.bind(&target.part(1), Expr::op("error", [value]), how)
            }
            Kind::Call if let [only] = target.rest() => self.bind(only, value, how),
            Kind::Call => self.bind(&Expr::of(Kind::List, target.rest()), value, how),
            Kind::Assign => {
                let value =
                    if value.kind == Kind::Nothing { self.value(&target.part(1)) } else { value };
                self.bind(&target.part(0), value, how);
            }
            Kind::Op if !target.is_op("[]") => {
                target.parts.iter().for_each(|it| self.bind(it, value.clone(), how))
            }
            Kind::Member | Kind::Op if how == "=" => {
                let place = self.value(target);
                self.emit(Act::Step, Expr::new(Kind::Assign, "=", vec![place, value]));
                self.change(target.root());
            }
            _ => {}
        }
    }

    fn set(&mut self, name: &str, value: Expr, how: &str) {
        // An empty collection is there to be filled.
        let is_unset = (value.kind == Kind::List && value.parts.is_empty())
            || (value.kind == Kind::Nothing && !is_script(self.grammar));
        let value =
            if is_unset && how != "parameter" { Expr::op("changed", [value]) } else { value };
        let is_local =
            matches!(self.grammar, Grammar::Python | Grammar::Ruby) && !name.starts_with(MEMBER);
        let name = match self.look_up(name) {
            Some(_) if how == "=" && !is_local && self.scope.get(name).is_none() => {
                format!("{MEMBER}{name}")
            }
            _ => name.to_owned(),
        };
        match self
            .scope
            .get_mut(&name, if is_local { self.locals } else { 0 })
            .filter(|_| how == "=")
        {
            Some(known) if known.depth < self.guards.len() => {
                let conditions =
                    self.guards[known.depth..].iter().filter(|it| !it.is_op("swallowed")).cloned();
                known.value = Expr::op(
                    "either",
                    [known.value.clone(), value].into_iter().chain(conditions).collect::<Vec<_>>(),
                );
            }
            Some(known) => known.value = value,
            None => self.scope.declare(&name, value, self.guards.len()),
        }
    }

    /// Notes that `variable` may no longer hold the literal that it was given.
    pub(super) fn change(&mut self, variable: &Expr) {
        let known = self.scope.get_mut(&variable.text, 0).filter(|_| variable.kind == Kind::Name);
        if let Some(known) = known.filter(|it| it.value.is_scalar() || it.value.kind == Kind::List)
        {
            known.value = Expr::op("changed", [known.value.clone()]);
        }
    }

    pub(super) fn claim(&mut self, condition: Expr) -> Expr {
        self.emit(Act::Claim, condition);
        Expr::boolean(true)
    }
}
