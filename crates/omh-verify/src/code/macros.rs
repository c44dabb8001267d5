//! Macros and attributes, whose arguments a grammar leaves as tokens. They are parsed again as code.

use omh_syntax::Node;

use super::lower::{Lowering, children, field};
use super::statements::assign;
use super::{Expr, Kind};
use crate::pattern::re;

impl Lowering<'_> {
    pub(super) fn macro_use(&mut self, node: Node<'_>) -> Option<Expr> {
        Some(match node.kind() {
            "macro_invocation" => {
                let (name, tokens) = (self.get(node, "macro"), *children(node).last()?);
                let mut arguments = self.arguments(tokens);
                match name.last_name() {
                    "vec" if !self.spelling(tokens).contains(';') => {
                        Expr::of(Kind::List, arguments)
                    }
                    "matches" if arguments.len() == 2 => {
                        Expr::op("matches", std::mem::take(&mut arguments))
                    }
                    _ => name.call(arguments),
                }
            }
            "macro_definition" => {
                let (name, rules) = (self.spelling(field(node, "name")?), children(node));
                self.define(name, rules.iter().filter_map(|it| field(*it, "left")));
                let only = if let [_, only] = rules[..] { self.rule(name, only) } else { None };
                only.unwrap_or_else(|| {
                    let tokens =
                        rules.iter().skip(1).map(|it| self.tokens(*it)).collect::<Vec<_>>();
                    assign("let", Expr::name(name), Expr::op("macro", tokens))
                })
            }
            "preproc_def" | "preproc_function_def" => {
                let (name, list) = (self.spelling(field(node, "name")?), field(node, "parameters"));
                self.define(name, list);
                let body = field(node, "value").map(|it| {
                    let code = self.spelling(it).replace("\\\n", " \n").replace('#', " ");
                    self.framed(it.start_byte(), "void f(){", &code, ";}")
                        .map_or_else(|| self.tokens(it), |it| it.part(0).part(1))
                });
                let body = body.unwrap_or_else(Expr::nothing);
                let value = if body.parts.len() == 1 { body.part(0) } else { body };
                match list {
                    Some(list) => {
                        let body =
                            Expr::new(Kind::Leave, "return", vec![value.clone()]).from(&value);
                        Expr::new(
                            Kind::Function,
                            name,
                            vec![Expr::new(Kind::List, "macro", self.all(list)), body],
                        )
                    }
                    None => assign("let", Expr::name(name), value),
                }
            }
            "do_statement" => self.get(node, "body"),
            _ => return None,
        })
    }

    /// A decorator or a Rust attribute, as a call or a name.
    pub(super) fn mark(&mut self, node: Node<'_>) -> Expr {
        let Some(attribute) = node.named_child(0).filter(|_| node.kind() != "decorator") else {
            return self.lower(node);
        };
        let arguments =
            field(attribute, "arguments").map(|it| self.arguments(it)).unwrap_or_default();
        let mark = self.first(attribute).call(arguments);
        self.place(mark, node.byte_range())
    }

    fn arguments(&mut self, tokens: Node<'_>) -> Vec<Expr> {
        let (text, start) = (self.spelling(tokens), tokens.start_byte() + 1);
        let inside = text.get(1..text.len().saturating_sub(1)).unwrap_or_default();
        if let Some(call) = self.framed(start, "fn f(){f(", inside, "\n);}") {
            return call.part(0).part(1).part(0).rest().to_vec();
        }
        match self.framed(start, "fn f(){", inside, "\n}") {
            Some(items) => vec![items.part(0).part(1)],
            None => vec![self.tokens(tokens)],
        }
    }

    /// A Rust macro with one plain rule, as a function.
    fn rule(&mut self, name: &str, rule: Node<'_>) -> Option<Expr> {
        let (left, right) = (
            self.spelling(field(rule, "left")?),
            field(rule, "right").filter(|it| !self.spelling(*it).contains("$("))?,
        );
        // With any other pattern, the arguments of a use are not those of a call.
        if !re!(r"^.\s*(?:\$\w+\s*:\s*\w+\s*,?\s*)*(?:\$\(,\)[?*]\s*)?.$").is_match(left) {
            return None;
        }
        let body = self.framed(
            right.start_byte() + 1,
            "fn f(){",
            &self
                .spelling(right)
                .get(1..right.byte_range().len().checked_sub(1)?)?
                .replace('$', "_"),
            "\n}",
        )?;
        let names =
            re!(r"\$(\w+)").captures_iter(left).map(|it| Expr::name(&format!("_{}", &it[1])));
        Some(Expr::new(
            Kind::Function,
            name,
            vec![Expr::new(Kind::List, "macro", names.collect()), body.part(0).part(1)],
        ))
    }

    /// `code`, which stands at `start`, if it is valid between `before` and `after`.
    fn framed(&self, start: usize, before: &str, code: &str, after: &str) -> Option<Expr> {
        let text = format!("{before}{code}{after}");
        let tree = self.grammar.parse(&text).filter(|it| !it.root_node().has_error())?;
        let shift = self.shift + start.cast_signed() - before.len().cast_signed();
        // Each level parses all that is inside it again, so few levels are allowed.
        let depth = self.depth + 20;
        Some(
            Lowering { text: &text, shift, depth, in_function: true, ..Lowering::new(self.source) }
                .block(tree.root_node()),
        )
    }

    fn tokens(&self, node: Node<'_>) -> Expr {
        let token = re!(r#"//.*|"(?:\\.|[^"\\])*"|\w+|[^\s,]"#)
            .find_iter(self.spelling(node))
            .map(|it| it.as_str());
        let leaf = |token: &str| match token.chars().next() {
            Some(first) if first.is_alphabetic() => Expr::name(token),
            _ => Expr::leaf(Kind::Text, token),
        };
        self.place(
            Expr::op(
                "tokens",
                token.filter(|it| !it.starts_with("//")).map(leaf).collect::<Vec<_>>(),
            ),
            node.byte_range(),
        )
    }
}
