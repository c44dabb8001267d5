//! The assertions of every test library, as plain conditions.
//!
//! Libraries build their names from the same few words, so a name is read word by word:
//! `assertNotIn`, `refute_includes` and `.not.toContain` are one relation.

use super::logic::{equal, is_null, not};
use crate::code::{Expr, Grammar, Kind, is_script, is_typed, listed, words};

/// Words with which the name of an assertion begins.
const VERBS: &str = "assert expect require refute must wont should check verify";
const FILLERS: &str = "assert expect require must should check verify test debug boost ck cu g prop to be is \
    has have are does a an and that of with than value int uint str string float double ptr cmpint cmpstr \
    list dict tuple set sequence multi line array";
const NEGATIONS: &str = "not refute wont no never";
/// Objects whose methods are all assertions.
const NAMESPACES: &str =
    "assert require Assert Assertions CollectionAssert StringAssert ClassicAssert";

/// How a file's assertions are to be read.
#[derive(Clone, Copy)]
pub(super) struct Style {
    pub(super) grammar: Grammar,
    /// JUnit 4 takes the message before the operands.
    pub(super) message_first: bool,
}

pub(super) enum Meaning {
    Claim(Expr),
    /// The block that follows must raise this type, with a message that fits this pattern.
    Raising(Expr, Expr),
    /// The start or a link of a chain such as `expect(a).not`.
    Chain(Expr),
}

/// What `expect(value)` gives. The names that follow it are added as further parts.
pub(super) fn subject(value: Expr) -> Expr {
    Expr::op("subject", [value])
}

/// `object.name`, where that starts or continues a chain.
pub(super) fn link(object: &Expr, name: &str, grammar: Grammar) -> Option<Expr> {
    let starts = match grammar {
        Grammar::Ruby => listed("must wont should", name.split('_').next()?),
        Grammar::CSharp => name.starts_with("Should"),
        _ => name == "should" && is_script(grammar),
    };
    let start = if object.is_op("subject") {
        object.clone()
    } else {
        starts.then(|| subject(object.clone()))?
    };
    Some(start.with([&start.parts[..], &[Expr::leaf(Kind::Text, name)]].concat()))
}

impl Style {
    /// What a call means, if it is an assertion.
    pub(super) fn meaning(self, callee: &Expr, arguments: &[Expr]) -> Option<Meaning> {
        let mut arguments: Vec<_> = arguments
            .iter()
            .filter(|it| !it.is(Kind::Name, "t") && !it.is_op("T"))
            .cloned()
            .collect();
        // Mockito expects one call unless it is told otherwise.
        arguments.pop_if(|it| {
            callee.last_name() == "verify"
                && it.last_name() == "times"
                && it.part(1).is(Kind::Number, "1")
        });
        if callee.is_op("subject") {
            return Some(self.chained(callee, &arguments));
        }
        let (name, object) = (callee.last_name(), callee.parts.first());
        let mut said = words(name);
        // Mockito names the expected call after the mock.
        if let Some(mock) = object.filter(|it| it.is_op("asserts") && it.part(0).text == "verify") {
            return Some(Meaning::Claim(unknown(
                name,
                &[],
                [&[mock.clone().member(name)], &arguments[..]].concat(),
            )));
        } else if let (Some(kind), "isThrownBy", [callable]) =
            (object.filter(|it| it.is_op("raising")), name, &arguments[..])
        {
            return Some(Meaning::Claim(raises(callable, kind.part(0), Expr::nothing())));
        } else if name == "assertThatExceptionOfType" {
            return Some(Meaning::Raising(arguments.first()?.clone(), Expr::nothing()));
        }
        // Truth takes its message first.
        if name == "assertWithMessage" {
            return Some(Meaning::Chain(Expr::name("assert_")));
        } else if name == "that"
            && let (Some(_), [value]) =
                (object.filter(|it| it.last_name() == "assert_"), &arguments[..])
        {
            return Some(Meaning::Chain(subject(value.clone())));
        }
        let is_start = matches!(
            name,
            "expect"
                | "_"
                | "value"
                | "assertThat"
                | "assertThatThrownBy"
                | "assertThatCode"
                | "Expect"
                | "expectTypeOf"
        ) && object.is_none_or(|it| {
            it.path().is_some()
                && (it.root().kind == Kind::Module || listed(NAMESPACES, it.last_name()))
        }) && (listed("expect Expect expectTypeOf", name)
            || self.grammar == Grammar::Ruby
            || name.starts_with("assert"));
        if is_start && (arguments.len() == 1 || (name == "expect" && !arguments.is_empty())) {
            let start = subject(arguments[0].clone());
            return Some(match name {
                "assertThatThrownBy" => {
                    Meaning::Claim(raises(&arguments[0], Expr::nothing(), Expr::nothing()))
                }
                _ => Meaning::Chain(start),
            });
        }
        let is_in =
            |names: &str| callee.chain().skip(1).take(3).any(|it| listed(names, it.last_name()));
        let is_named = said.iter().take(2).position(|it| listed(VERBS, it)).is_some_and(|at| {
            match &*said[at] {
                "assert" => true,
                _ if at == 1 => !name.contains(char::is_lowercase),
                "check" | "require" => !name.contains(char::is_lowercase),
                "verify" => {
                    self.grammar == Grammar::CSharp
                        || self.grammar == Grammar::Java
                            && object.is_none_or(|it| it.path().is_some())
                }
                _ => self.grammar != Grammar::Go || name.starts_with(char::is_lowercase),
            }
        });
        let is_anywhere = is_named
            || (is_in(NAMESPACES) && name != "New")
            || (name == "strict" && is_in("assert"));
        let is_if_known =
            is_in("t pytest self") && (self.grammar != Grammar::Python || is_in("pytest"));
        if !is_anywhere && !is_if_known {
            return None;
        }
        if said.last().is_some_and(|it| it == "that") && arguments.len() > 1 {
            let at = usize::from(self.grammar == Grammar::Java && arguments.len() > 2);
            return Some(Meaning::Claim(self.matched(
                arguments[at].clone(),
                Vec::new(),
                &arguments[at + 1..],
            )));
        }
        if is_script(self.grammar)
            && is_in("assert")
            && !is_in("strict")
            && listed("equal deepEqual notEqual notDeepEqual", name)
        {
            said.push("values".into());
        }
        let receiver = object.filter(|it| {
            !is_in(NAMESPACES) && !is_in("t self pytest") && it.root().kind != Kind::Module
                || it.kind == Kind::Call && !is_in(NAMESPACES)
        });
        let mut operands = [receiver.cloned().as_slice(), &arguments].concat();
        let is_message = |it: &Expr| it.kind == Kind::Text || it.is_op("concat");
        let arity = if said.iter().any(|it| listed("true false null", it)) { 1 } else { 2 };
        if self.message_first && operands.len() > arity && is_message(&operands[0]) {
            operands.remove(0);
        }
        match self
            .relation(&said, &operands, false)
            .filter(|_| receiver.is_none() && name != "verify")
        {
            Some(meaning) => Some(meaning),
            None if is_anywhere => Some(Meaning::Claim(unknown(name, &said, operands))),
            None => None,
        }
    }

    fn chained(self, chain: &Expr, arguments: &[Expr]) -> Meaning {
        let (value, names) = (chain.part(0), &chain.parts[1..]);
        let said: Vec<_> = names.iter().flat_map(|it| words(&it.text)).collect();
        let last = names.last().map_or("", |it| &it.text);
        let is_verb = |it: &String| {
            listed(
                "is has contains does matches starts ends satisfies all any none should be have contain not throw",
                it,
            )
        };
        if let ("withMessage" | "hasMessage", [text], true) =
            (last, arguments, value.is_op("error"))
        {
            Meaning::Claim(equal("==", value.member("getMessage").call([]), text.clone(), true))
        } else if last == "Should" || listed("as describedAs withFailMessage withMessage", last) {
            Meaning::Chain(if last == "Should" { chain.clone() } else { subject(value) })
        } else if listed("to not_to to_not should should_not To ToNot NotTo", last) {
            Meaning::Claim(self.matched(value, said, arguments))
        } else if self.grammar == Grammar::Java && !said.first().is_some_and(is_verb) {
            Meaning::Chain(subject(value.member(last).call(arguments.to_vec())))
        } else {
            Meaning::Claim(self.fluent(value, &said, arguments))
        }
    }

    /// A chain that is a statement without being called, as Chai's `.to.be.true` is.
    pub(super) fn property(self, chain: &Expr) -> Option<Expr> {
        let names = &chain.parts[1..];
        let said: Vec<_> = names.iter().flat_map(|it| words(&it.text)).collect();
        let is_whole = names.len() > 1 && names.iter().any(|it| listed("to should", &it.text));
        is_whole.then(|| self.fluent(chain.part(0), &said, &[]))
    }

    /// `value` against a matcher, such as `eq(1)`, `is(not(a))` or `Is.EqualTo(1).Within(2)`.
    fn matched(self, value: Expr, mut said: Vec<String>, matchers: &[Expr]) -> Expr {
        let (mut matcher, mut arguments) =
            (matchers.first().cloned().unwrap_or_else(Expr::nothing), Vec::new());
        if matcher.parts.iter().any(|it| it.is(Kind::Name, "be")) && matcher.kind == Kind::Op {
            let claim = matcher.with(
                matcher
                    .parts
                    .iter()
                    .map(|it| if it.is(Kind::Name, "be") { value.clone() } else { it.clone() })
                    .collect(),
            );
            return if said.iter().any(|it| it == "not") { not(claim) } else { claim };
        }
        while let [inner] = matcher.rest()
            && listed("is not Not", matcher.last_name())
            && inner.kind == Kind::Call
        {
            said.extend(words(matcher.last_name()));
            matcher = inner.clone();
        }
        // An imported matcher has its package before it.
        let links: Vec<_> = matcher
            .chain()
            .take_while(|it| it.root().kind != Kind::Module || it.kind == Kind::Call)
            .collect();
        for link in links.into_iter().rev() {
            arguments.extend(link.rest().iter().cloned());
            if link.kind != Kind::Call || link.root().kind == Kind::Module {
                said.extend(words(link.last_name()));
            }
        }
        self.fluent(value, &said, &arguments)
    }

    fn fluent(self, value: Expr, said: &[String], arguments: &[Expr]) -> Expr {
        let has = |word: &str| said.iter().any(|it| it == word);
        let value = if has("resolves") { Expr::op("await", [value]) } else { value };
        let said: Vec<_> = said.iter().filter(|it| *it != "resolves").cloned().collect();
        let operands = [&[value], arguments].concat();
        match self.relation(&said, &operands, true) {
            Some(Meaning::Claim(claim)) => claim,
            _ => unknown("", &said, operands),
        }
    }

    fn relation(self, said: &[String], operands: &[Expr], is_fluent: bool) -> Option<Meaning> {
        let is_negated = said.iter().filter(|it| listed(NEGATIONS, it)).count() % 2 == 1;
        let key: String = said
            .iter()
            .filter(|it| !listed(FILLERS, it) && !listed(NEGATIONS, it))
            .map(String::as_str)
            .collect();
        let (options, plain): (Vec<_>, Vec<_>) =
            operands.iter().cloned().partition(|it| it.kind == Kind::Pair);
        let option = |names: &str| {
            options
                .iter()
                .find(|it| listed(names, it.key().unwrap_or_default()))
                .map(|it| it.part(1))
        };
        let (typed, script) = (is_typed(self.grammar), is_script(self.grammar));
        if listed(
            "raises raisesregex raisesregexp raise raiseerror raiseexception throws throw throwerror throwsasync throwsany throwsanyasync throwsexactly rejects rejectsthrow rejectsthrowerror warns warnsregex panics",
            &key,
        ) {
            let (callable, rest): (Vec<_>, Vec<_>) =
                plain.iter().cloned().partition(|it| it.is_op("function"));
            let has_subject =
                callable.is_empty() && (is_fluent || script || self.grammar == Grammar::Cpp);
            let (callable, rest) = if has_subject {
                rest.split_at(rest.len().min(1))
            } else {
                (&callable[..], &rest[..])
            };
            let is_pattern =
                |it: &&Expr| it.kind == Kind::Text || it.is_op("regex") || it.is_op("concat");
            let has_pattern = is_fluent || key.contains("regex");
            let pattern = option("match").or(rest
                .iter()
                .find(|it| is_pattern(it) && (has_pattern || it.is_op("regex")))
                .cloned());
            let mut kinds = rest.iter().filter(|it| !is_pattern(it));
            let (kind, pattern) = (
                kinds.next().cloned().unwrap_or_else(Expr::nothing),
                pattern.unwrap_or_else(Expr::nothing),
            );
            let claim = match (
                callable.first(),
                kinds.next().filter(|_| self.grammar == Grammar::Python),
            ) {
                (Some(callable), _) => raises(callable, kind, pattern),
                (None, Some(function)) => {
                    let after =
                        plain.iter().skip_while(|it| *it != function).skip(1).chain(&options);
                    Expr::op("raises", [function.clone().call(after.cloned()), kind, pattern])
                }
                (None, None) => return Some(Meaning::Raising(kind, pattern)),
            };
            return Some(Meaning::Claim(if is_negated {
                Expr::op("survives", [claim.part(0)])
            } else {
                claim
            }));
        }
        let a = plain.first()?.clone();
        // Ruby lets a hash go without its braces.
        let hash = || {
            (self.grammar == Grammar::Ruby && !options.is_empty())
                .then(|| Expr::of(Kind::List, options.clone()))
        };
        let b = || plain.get(1).cloned().or_else(hash);
        let is_reversed = |grammars: &[Grammar]| !is_fluent && grammars.contains(&self.grammar);
        let ordered = |text: &str, is_reversed: bool| {
            Some(Expr::op(text, if is_reversed { [b()?, a.clone()] } else { [a.clone(), b()?] }))
        };
        let near = |tolerance: Expr| Some(Expr::op("near", [a.clone(), b()?, tolerance]));
        let places = |digits: Option<Expr>, usual: f64| {
            digits.map_or(Some(usual), |it| it.number()).map_or_else(
                || Expr::of(Kind::List, &operands[2..]),
                |it| Expr::numeral(0.5 / 10f64.powf(it)),
            )
        };
        let third = plain
            .get(2)
            .filter(|it| it.kind != Kind::Text && !it.is_op("concat") && !it.is_op("function"))
            .cloned();
        let length = |it: Expr| super::operate("len", vec![it], typed);
        let identity = if typed { "==" } else { "is" };
        let claim = match &*key {
            "" if said.iter().any(|it| listed("be is", it))
                && plain.len() > 1
                && !said.iter().any(|it| listed("a an", it)) =>
            {
                equal(identity, a, b()?, typed)
            }
            "" if said.iter().any(|it| listed("a an", it)) => ordered("instanceof", false)?,
            "" if is_fluent || said.len() > 2 => return None,
            "" | "true" | "ok" | "truthy" => a,
            "false" | "falsy" | "falsey" => not(a),
            "none" | "nil" | "null" | "nilvalue" => is_null(a),
            "undefined" => equal("==", a, Expr::leaf(Kind::Constant, "undefined"), typed),
            "defined" => not(equal("==", a, Expr::leaf(Kind::Constant, "undefined"), typed)),
            "error" | "iferror" if plain.len() == 1 || self.grammar == Grammar::Go => {
                if key == "error" { not(is_null(a)) } else { is_null(a) }
            }
            "empty" => equal("==", length(a), Expr::numeral(0.0), typed),
            "matchinlinesnapshot" => {
                let text = b()
                    .filter(|it| it.kind == Kind::Text)?
                    .text
                    .trim()
                    .lines()
                    .map(str::trim_start)
                    .collect::<Vec<_>>()
                    .join("\n");
                let string = text.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
                equal(
                    "==",
                    a,
                    string.map_or_else(
                        || text.parse().map_or(Expr::leaf(Kind::Text, &text), Expr::numeral),
                        |it| Expr::leaf(Kind::Text, it),
                    ),
                    typed,
                )
            }
            "matchobject" if !is_negated => has_entries(
                &a,
                &b().filter(|it| {
                    it.kind == Kind::List
                        && !it.parts.is_empty()
                        && it.parts.iter().all(|it| it.key().is_some())
                })?,
            ),
            "single" if plain.len() == 1 => equal("==", length(a), Expr::numeral(1.0), typed),
            "zero" => equal("==", a, Expr::numeral(0.0), typed),
            "len" | "length" | "size" | "count" => equal("==", length(a), b()?, typed),
            "equal" | "equals" | "eq" | "eql" | "deepequal" | "deepstrictequal" | "streq"
            | "equalf" | "exactly" => match third.or(option("precision tolerance delta")) {
                Some(digits)
                    if self.grammar == Grammar::CSharp
                        && digits.number().is_some_and(|it| it >= 1.0) =>
                {
                    near(places(Some(digits), 0.0))?
                }
                Some(tolerance) if matches!(self.grammar, Grammar::Java | Grammar::CSharp) => {
                    near(tolerance)?
                }
                _ => equal("==", a, b()?, typed),
            },
            "equalvalues" | "deepequalvalues" => equal("~=", a, b()?, typed),
            "strictequal" if is_fluent => equal("===", a, b()?, typed),
            "strictequal" | "same" | "sameas" | "sameinstanceas" => equal("is", a, b()?, typed),
            "ne" | "strne" => not(equal("==", a, b()?, typed)),
            "less" | "lt" | "below" => ordered("<", false)?,
            "greater" | "gt" | "above" => ordered("<", true)?,
            "lessequal" | "lessorequal" | "le" | "lte" | "atmost" => ordered("<=", false)?,
            "greaterequal" | "greaterorequal" | "ge" | "gte" | "atleast" => ordered("<=", true)?,
            "in" => ordered("in", false)?,
            "contain" | "contains" | "include" | "includes" if !is_fluent || plain.len() == 2 => {
                ordered("in", !is_reversed(&[Grammar::CSharp]))?
            }
            "startswith" | "starts" | "start" => {
                ordered("starts", !is_reversed(&[Grammar::CSharp]))?
            }
            "match" | "regex" | "regexp" | "regexpmatches" => {
                let found = ordered("in", !is_reversed(&[Grammar::Ruby, Grammar::Go]))?;
                if found.part(0).kind == Kind::Text && !script {
                    found.with(vec![Expr::op("regex", [found.part(0)]), found.part(1)])
                } else {
                    found
                }
            }
            "instance" | "kind" => ordered(
                "instanceof",
                is_reversed(&[Grammar::Ruby, Grammar::Java, Grammar::CSharp]),
            )?,
            "almostequal" | "almostequals" => {
                near(option("delta").unwrap_or_else(|| places(option("places").or(third), 7.0)))?
            }
            "close"
                if self.grammar != Grammar::Java
                    && !said.iter().any(|it| it == "be" && !script) =>
            {
                near(places(third, 2.0))?
            }
            "within" if is_fluent => Expr::op("near", [a, plain.get(2)?.clone(), b()?]),
            "close" | "near" | "indelta" | "approximately" | "equalwithin" => near(
                third.map_or(Expr::numeral(0.001), |it| it.rest().first().cloned().unwrap_or(it)),
            )?,
            _ => return None,
        };
        Some(Meaning::Claim(if is_negated { not(claim) } else { claim }))
    }
}

fn raises(callable: &Expr, kind: Expr, pattern: Expr) -> Expr {
    Expr::op(
        "raises",
        [
            if callable.is_op("function") { callable.part(0) } else { callable.clone() },
            kind,
            pattern,
        ],
    )
}

/// Whether `value` has each entry of `wanted`, at any depth.
fn has_entries(value: &Expr, wanted: &Expr) -> Expr {
    if wanted.kind != Kind::List
        || wanted.parts.is_empty()
        || wanted.parts.iter().any(|it| it.key().is_none())
    {
        return equal("==", value.clone(), wanted.clone(), false);
    }
    let entries =
        wanted.parts.iter().map(|it| has_entries(&super::project(value, &it.part(0)), &it.part(1)));
    Expr::op("and", entries.collect::<Vec<_>>())
}

/// An assertion whose words are not known here. It can only be compared with its like.
fn unknown(name: &str, said: &[String], operands: Vec<Expr>) -> Expr {
    let said = said.iter().filter(|it| !listed("to be have been assert expect", it));
    let said = Expr::new(Kind::List, name, said.map(|it| Expr::name(it)).collect());
    Expr::op("asserts", [vec![said], operands].concat())
}

/// `pytest.approx(value, ..)`, with its tolerance as a distance where the value is known.
pub(super) fn approx(arguments: &[Expr]) -> Expr {
    let value = arguments.first().cloned().unwrap_or_else(Expr::nothing);
    let given = |name, at: usize| {
        let named = arguments.iter().find(|it| it.key() == Some(name)).map(|it| it.part(1));
        named.or(arguments.get(at).filter(|it| it.kind != Kind::Pair).cloned())
    };
    let (relative, absolute) = (given("rel", 1), given("abs", 2));
    let relative =
        relative.unwrap_or_else(|| Expr::numeral(if absolute.is_some() { 0.0 } else { 1e-6 }));
    let absolute = absolute.unwrap_or_else(|| Expr::numeral(1e-12));
    let tolerance = match (value.number(), relative.number(), absolute.number()) {
        (Some(value), Some(relative), Some(absolute)) => {
            Expr::numeral(absolute.max(relative * value.abs()))
        }
        (_, Some(0.0), _) => absolute,
        _ => Expr::of(Kind::List, [relative, absolute]),
    };
    Expr::op("approx", [value, tolerance])
}
